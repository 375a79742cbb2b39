//! The biomarker value of lowest risk, in a user's patients.

mod curves;
mod details;
mod model;
mod page;
mod patients;
mod plot;
mod recording;

use survlab_core::options::Options;
use survlab_core::stats;
use survlab_estimate::ushape::{
    Averaged, Mce, Method, Questions, Resolution, RiskLimit, UShapeOptions, bulk_rows,
};
use survlab_io::{DataTable, TableError, to_csv};

use crate::findings::{Draft, Findings, Request};
use crate::text::FIGURE;
pub use details::{Group, UShapeDetails};
use page::Fitted;
use patients::UShapePatients;
pub use patients::UShapeRoles;
pub use recording::Recording;

/// Finds the biomarker value of lowest risk, if the data support a U shape.
///
/// # Errors
/// If the table cannot be read in these roles, or no index can be fitted to it.
pub fn fit(
    table: &DataTable,
    roles: &UShapeRoles,
    options: &UShapeOptions,
    request: &Request,
) -> Result<Findings<UShapeDetails>, TableError> {
    roles.check().map_err(|error| table.error(error))?;
    let table = &roles.computed(table)?;
    let mut patients = UShapePatients::read(table, roles, request)?;
    let (horizon, profile) = (
        horizon(&patients, roles.horizon)?,
        patients.profile(&roles.at)?,
    );
    let questions = Questions {
        dose_response_time: request.with_files.then_some(horizon),
        risk_from: risk_from(&patients, roles.risk_from, horizon)?,
        at: profile.subjects,
        survival_time: profile.has_biomarker.then_some(horizon),
        region: roles.risk_limit.map(|risk| RiskLimit {
            time: horizon,
            risk,
        }),
    };
    let resolution = Resolution::of(&patients.sample.subjects().biomarker);
    // Jitter must not lend a biomarker the three values that a fit needs.
    if roles.jitter && resolution.distinct() > 2 {
        let mut subjects = patients.sample.subjects().clone();
        subjects.biomarker = resolution.jitter(&subjects.biomarker, request.key.child("jitter"));
        patients.sample = patients
            .sample
            .with_subjects(subjects)
            .map_err(|it| table.error(it))?;
    }
    let sample = &patients.sample;
    let refusal = |failure| table.error(format!("no U shape can be fitted: {failure}"));
    let is_averaged = roles.method == Method::Averaged;
    // Beside the average, the paper's estimate is only for comparison, and delayed entry rules it out.
    let has_mce = !is_averaged || sample.entry().is_none();
    let search = UShapeOptions {
        resamples: if is_averaged { 0 } else { options.resamples },
        ..*options
    };
    let (averaged, mce) = rayon::join(
        || is_averaged.then(|| Averaged::fit(sample, &questions, options, request.key)),
        || has_mce.then(|| Mce::fit_with_flat_top(sample, &questions, &search, request.key)),
    );
    let averaged = averaged.transpose().map_err(refusal)?;
    let mce = mce.transpose().map_err(refusal)?;
    let (fit, vee) = match (&averaged, &mce) {
        (Some(averaged), _) => (&averaged.answers, averaged.curves.vee()),
        (None, Some(mce)) => (&mce.answers, &mce.index),
        (None, None) => unreachable!("the method that was asked for is always fitted"),
    };
    let bulk_rows = bulk_rows(sample);
    let bulk = sample.select(&bulk_rows);
    let digits = model::digits(&bulk.subjects().biomarker);
    let fitted = Fitted {
        sample: &bulk,
        questions: &questions,
        options,
        fit,
        vee,
        mce: mce.as_ref(),
        curves: averaged.as_ref().map(|it| &it.curves),
        horizon,
        digits,
    };

    let mut draft = Draft::new("U-shaped risk", &patients.cohort, request);
    fitted
        .verdicts()
        .into_iter()
        .for_each(|verdict| draft.say(verdict));
    draft.rows(&[("events", sample.outcomes().events())]);
    draft.warnings.extend(
        patients
            .far_out(&bulk_rows)
            .into_iter()
            .chain(patients.long_tail()),
    );
    fitted.report(&mut draft, patients.cohort.coding.references());
    let recording = recording::report(&mut draft, &fitted, &resolution, roles.jitter);
    draft.plot("risk_curve.svg", || {
        plot::risk_curve(&fitted, patients.time.name())
    });
    if is_averaged {
        draft.plot("hazard_ratio.svg", || plot::hazard_ratio(&fitted));
    }
    draft.file("risk_curve.csv", || to_csv(&curves::frame(&fitted)));
    let (answers, parameters) = fit.claims();
    Ok(draft.finish(
        UShapeDetails::new(&fitted, recording),
        [answers, parameters].concat(),
    ))
}

fn horizon(patients: &UShapePatients<'_>, given: Option<f64>) -> Result<f64, TableError> {
    let times = patients.sample.outcomes().time();
    match (given, stats::range(times).1) {
        (Some(horizon), longest) if horizon > longest => Err(patients.cohort.table.error(format!(
            "--horizon {horizon} is beyond follow-up: the largest `{}` is {longest}",
            patients.time.name()
        ))),
        _ => Ok(given.unwrap_or_else(|| stats::quantile(&mut times.to_vec(), 0.5))),
    }
}

/// The time at which risks start, if entry is delayed.
fn risk_from(
    patients: &UShapePatients<'_>,
    given: Option<f64>,
    horizon: f64,
) -> Result<Option<f64>, TableError> {
    let refuse = |message: String| Err(patients.cohort.table.error(message));
    let Some(entry) = &patients.entry else {
        return given.map_or(Ok(None), |_| refuse("--risk-from needs --entry".into()));
    };
    let (from, earliest) = (
        given.unwrap_or_else(|| stats::quantile(&mut entry.clone(), 0.5)),
        stats::range(entry).0,
    );
    if from < earliest {
        return refuse(format!(
            "--risk-from {from} is before anyone is at risk: the earliest entry is {earliest}"
        ));
    }
    if from >= horizon {
        let [from, horizon] = [from, horizon].map(|time| FIGURE.show(time));
        return refuse(format!(
            "risk would run from time {from} to time {horizon}; give a later --horizon or an earlier --risk-from"
        ));
    }
    Ok(Some(from))
}
