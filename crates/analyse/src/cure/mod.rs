//! The mixture cure model on a user's doubly censored times.

mod curves;
mod page;
mod patients;
mod patterns;

use serde::Serialize;
use survlab_core::{Estimate, Failure};
use survlab_estimate::cure::{CureEvidence, CureFit, CureOptions, FollowUp};
use survlab_io::{DataTable, TableError, to_csv};

use crate::findings::{Draft, Findings, Request};
use crate::read::formulas::derive;
use curves::Curves;
use patients::CurePatients;
pub use patients::CureRoles;
use patterns::Patterns;

/// The details of a cure fit, beside its coefficients.
#[derive(Debug, Serialize)]
pub struct CureDetails {
    /// The cure fraction of each covariate pattern, if the data identify a cure fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure_fractions: Option<Vec<Estimate>>,
    /// The coefficients of a Cox model with no cure part, if the data identify no cure fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_cure: Option<Vec<Estimate>>,
    /// Whether the data identify a cure fraction.
    pub cure_identified: bool,
    /// The number of events whose time is known exactly.
    pub exact_events: usize,
    /// Whether the origins' distribution was found to depend on the covariates.
    pub origins_depend_on_covariates: bool,
    /// The maximised log-likelihood, given the origin intervals.
    pub log_likelihood: f64,
    /// The knots of the baseline hazard.
    pub knots: Vec<f64>,
    /// The number of bootstrap resamples behind the standard errors.
    pub resamples_used: usize,
    /// The evidence for a plateau.
    pub follow_up: FollowUp,
    /// The likelihood ratio tests against the model with no cure part; `None` if no cure part was
    /// fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against_no_cure: Option<CureEvidence>,
}

/// Fits the cure model. The options' `incidence` and `latency` list columns, as the roles'
/// `covariates` do. `patterns` holds covariate values at which to give fractions and curves.
///
/// # Errors
/// If a table cannot be read in these roles, or the likelihood cannot be computed.
pub fn fit(
    table: &DataTable,
    roles: &CureRoles,
    patterns: Option<&DataTable>,
    options: &CureOptions,
    request: &Request,
) -> Result<Findings<CureDetails>, TableError> {
    let table = &roles.computed(table, options)?;
    let patients = CurePatients::read(table, roles, options, request)?;
    let coding = &patients.cohort.coding;
    let mut patterns = patterns.cloned();
    if let Some(patterns) = &mut patterns {
        for formula in crate::read::coding::formulas(coding, table) {
            derive(patterns, &formula)?;
        }
    }
    let patterns = |varied| match &patterns {
        Some(table) => Patterns::read(table, coding),
        None => Patterns::typical(&patients, varied),
    };
    let (of_cure, of_curves) = (patterns(&patients.incidence)?, patterns(coding)?);
    let options = CureOptions {
        incidence: Some(patients.incidence.names()),
        latency: Some(patients.latency.names()),
        ..options.clone()
    };
    let refuse = |error: Failure| table.error(error);
    let fit = CureFit::new(&patients.sample, &options, request.key).map_err(refuse)?;

    let (title, latency) = match options.cure {
        true => ("Cure model", "Latency: the hazard of susceptible subjects"),
        false => ("Cox model", "The hazard"),
    };
    let mut draft = Draft::new(title, &patients.cohort, request);
    draft.say(page::headline(&fit, &options));
    draft.rows(&patients.counts());
    let exact_events = patients.exact_events();
    if exact_events > 0 {
        draft.say(format!(
            "Events with equal ends are read as exact times: {exact_events}."
        ));
    }
    let mut cure_fractions = fit.cure_fractions(&of_cure.covariates).map_err(refuse)?;
    if let Some(fractions) = &mut cure_fractions {
        fractions
            .iter_mut()
            .zip(&of_cure.labels)
            .for_each(|(it, label)| it.name.clone_from(label));
        draft.table(page::cure_fractions(&of_cure, fractions));
    }
    // The Cox model with no cure part needs no plateau, so it is offered instead if its own fit is
    // sound.
    let no_cure = CureOptions {
        cure: false,
        incidence: None,
        ..options.clone()
    };
    let instead = (options.cure && cure_fractions.is_none())
        .then(|| CureFit::new(&patients.sample, &no_cure, request.key));
    let instead = instead
        .and_then(Result::ok)
        .filter(|fit| fit.doubts().is_empty());
    let (estimates, without_cure) = (
        fit.coefficients(),
        instead.as_ref().map(CureFit::coefficients),
    );
    for (title, part, coefficients) in [
        (
            "Instead, a Cox model with no cure part (--no-cure)",
            "latency",
            without_cure.as_deref().unwrap_or_default(),
        ),
        (
            "Incidence: the odds of being susceptible",
            "incidence",
            &estimates,
        ),
        (latency, "latency", &estimates),
    ] {
        page::ratios(title, part, coefficients)
            .into_iter()
            .for_each(|it| draft.table(it));
    }
    coding.references().into_iter().for_each(|it| draft.say(it));
    draft.say(page::settings(&fit, &options));
    draft
        .warnings
        .extend(fit.doubts().iter().map(ToString::to_string));

    let curves = Curves::new(&fit, &of_curves).map_err(refuse)?;
    let instead = instead
        .map(|fit| Curves::new(&fit, &of_curves))
        .transpose()
        .map_err(refuse)?;
    draft.plot("survival.svg", || {
        curves.plot(options.cure, instead.as_ref())
    });
    draft.file("survival.csv", || to_csv(&curves.frame()));
    let details = CureDetails {
        cure_fractions,
        without_cure: without_cure.filter(|it| !it.is_empty()),
        cure_identified: fit.identifies_cure(),
        exact_events,
        origins_depend_on_covariates: fit.origins_depend_on_covariates(),
        log_likelihood: fit.log_likelihood(),
        knots: fit.knots().to_vec(),
        resamples_used: fit.resamples_used(),
        follow_up: fit.follow_up(),
        against_no_cure: fit.evidence(),
    };
    Ok(draft.finish(details, estimates))
}
