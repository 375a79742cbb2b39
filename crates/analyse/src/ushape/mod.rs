//! The biomarker value of lowest risk, in a user's patients.

mod details;
mod model;
mod page;
mod patients;
mod plot;
mod recording;

use survlab_core::options::Options;
use survlab_core::sample::UShapeSample;
use survlab_core::stats;
use survlab_estimate::ushape::{
    Averaged, Mce, Method, Questions, Resolution, RiskLimit, UShapeOptions, bulk_rows,
};
use survlab_io::{DataTable, TableError};

use crate::findings::{Draft, Findings, Request};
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
        patients.sample = UShapeSample::new(patients.sample.outcomes().clone(), subjects)
            .map_err(|it| table.error(it))?;
    }
    let sample = &patients.sample;
    let refusal = |failure| table.error(format!("no U shape can be fitted: {failure}"));
    let is_averaged = roles.method == Method::Averaged;
    // Beside the average, the paper's estimate is only for comparison.
    let search = UShapeOptions {
        resamples: if is_averaged { 0 } else { options.resamples },
        ..*options
    };
    let (averaged, mce) = rayon::join(
        || is_averaged.then(|| Averaged::fit(sample, &questions, options, request.key)),
        || Mce::fit_with_flat_top(sample, &questions, &search, request.key),
    );
    let averaged = averaged.transpose().map_err(refusal)?;
    let mce = &mce.map_err(refusal)?;
    let fit = averaged.as_ref().map_or(&mce.answers, |it| &it.answers);
    let bulk_rows = bulk_rows(sample);
    let bulk = sample.select(&bulk_rows);
    let digits = model::digits(&bulk.subjects().biomarker);
    let fitted = Fitted {
        sample: &bulk,
        questions: &questions,
        options,
        fit,
        mce,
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
