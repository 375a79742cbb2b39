//! Any method of the catalogue on a user's table. Nothing here knows one method from another.

mod imputing;
mod outcome;
mod page;
mod patients;
mod plots;
mod predict;
mod roles;
mod source;
mod weights;

use serde::Serialize;
use survlab_core::options::{Given, Key, Options, Value};
use survlab_core::{Alternative, Estimate, Failure, options};
use survlab_estimate::catalogue::{
    Analysis, Answer, Form, Layout, Method, TargetPopulation, curves,
};
use survlab_io::{DataTable, TableError, to_csv};

use crate::findings::{Draft, Findings, Request};
use imputing::Imputing;
use patients::Patients;
pub use predict::{NewRows, Predictions, predict};
use roles::Roles;
pub use roles::role_keys;

/// The default number of bootstrap resamples for a method that has no standard errors of its own. A study
/// resamples only when asked, but a report on patients needs intervals.
const USUAL_RESAMPLES: u64 = 500;
const RESAMPLES: &str = "resamples";

options! {
    /// The options of tests, which in a study are set once for all methods.
    Testing {
        /// The alternative hypothesis of the tests: two-sided, or the side on which they reject.
        alternative: Alternative = Alternative::TwoSided,
    }
}

options! {
    /// The options of propensity weights.
    Weighting {
        /// The target population of --propensity weights: everyone ("ate", the default), the treated
        /// ("att"), or the patients who could get either arm ("overlap").
        target: Option<TargetPopulation> = None,
    }
}

/// What a method of the catalogue adds to its findings.
#[derive(Debug, Serialize)]
pub struct MethodDetails {
    /// The treatment column's values for the controls and for the treated, if curves or a test compare them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arms: Option<[String; 2]>,
    /// The time at which curves were read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    /// A regression's coefficients, on the scale on which it is fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coefficients: Option<Vec<Estimate>>,
    /// The covariance matrix of the coefficients, row by row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariance: Option<Vec<Vec<f64>>>,
    /// The regression's maximised log-likelihood, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_likelihood: Option<f64>,
    /// The resamples behind the standard errors; 0 if they are the method's own.
    pub resamples: u64,
    /// After imputation, the degrees of freedom of each estimate's t interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub degrees_of_freedom: Option<Vec<f64>>,
    #[serde(skip)]
    predictions: Option<Predictions>,
}

/// The options that [`fit`] takes for `method`, beside its [`role_keys`].
pub fn option_keys(method: &Method) -> Vec<Key> {
    let for_tables = |key: Key| match key.name {
        RESAMPLES => Key {
            help: "Bootstrap resamples, of clusters if there are any; by default 500 where the method has no \
                   standard errors of its own, and otherwise none.",
            ..key.optional()
        },
        _ => key,
    };
    let own = Analysis::keys(method).into_iter().map(for_tables);
    let weighting = Weighting::keys()
        .iter()
        .filter(|_| method.takes_propensity());
    let imputing = imputing::keys()
        .into_iter()
        .filter(|_| method.takes_imputation());
    own.chain(Testing::keys().iter().chain(weighting).copied())
        .chain(imputing)
        .collect()
}

/// Fits `method` to `table`. `given` has the values of its [`role_keys`] and [`option_keys`]. The
/// estimates have a study's names, and on a study's sample they are that study's numbers.
///
/// # Errors
/// If the table cannot be read in these roles, an option is wrong, or the method has no answer.
pub fn fit(
    table: &DataTable,
    method: &'static Method,
    given: &Given,
    request: &Request,
) -> Result<Findings<MethodDetails>, TableError> {
    analyse(table, method, given, request, None)
}

/// As [`fit`], with the predictions for any `new` rows among its details.
fn analyse(
    table: &DataTable,
    method: &'static Method,
    given: &Given,
    request: &Request,
    new: Option<NewRows<'_>>,
) -> Result<Findings<MethodDetails>, TableError> {
    let roles = Roles::read(table, method, given)?;
    let (as_given, imputing) = (table, Imputing::read(table, given)?);
    let filled = imputing.as_ref().map(|own| own.filled(table)).transpose()?;
    let table = &roles.computed(filled.as_ref().unwrap_or(table))?;
    let reading = (
        method,
        method.form == Form::Regression && Analysis::standardises(given),
    );
    let patients = Patients::read(table, reading, &roles, request)?;
    let (sample, mut given) = (&patients.frame.sample, given.clone());
    let needs_resamples = method.needs_resamples(sample.has_dependent_events());
    let usual = Value::Count(if needs_resamples { USUAL_RESAMPLES } else { 0 });
    let resamples = match given.entry(RESAMPLES.into()).or_insert(usual) {
        Value::Count(count) => *count,
        _ => 0,
    };
    let alternative = Testing::read(&given)
        .map_err(|error| table.error(error))?
        .alternative;
    let target = Weighting::read(&given)
        .map_err(|error| table.error(error))?
        .target;
    let has_propensity = given.contains_key("propensity");
    if target.is_some() && !has_propensity {
        return Err(table.error("--target needs --propensity"));
    }
    let layout = Layout {
        terms: &patients.terms,
        has_arms: sample.treatment().is_some(),
        horizon: Some(f64::INFINITY),
        propensity: has_propensity.then(|| target.unwrap_or_default()),
        depends_on_time: roles.depends_on_time,
        imputes: imputing.is_some(),
        predicts: new.is_some(),
        alternative,
    };
    let analysis = Analysis::new(method, &given, layout).map_err(|error| table.error(error))?;
    let mut draft = Draft::new(method.title, &patients.cohort, request);
    draft.rows(&patients.counts());
    // Curves and weights are shown for the first imputation.
    let mut shown = None;
    let answer = match &imputing {
        None => analysis.fit(&patients.frame, request.key),
        Some(imputing) => {
            let completions = imputing.model(as_given, &patients)?;
            page::imputation(&mut draft, completions.counts(), imputing.draws);
            // Drawn values are no sign of a faulty table, and the user's own have been checked.
            let request = Request {
                as_is: true,
                ..request.clone()
            };
            let completed = |key| {
                let table = completions.draw(key)?;
                let frame = roles
                    .computed(&table)
                    .and_then(|table| Ok(Patients::read(&table, reading, &roles, &request)?.frame));
                let frame = frame.map_err(|error| Failure(error.to_string()))?;
                shown.get_or_insert_with(|| frame.sample.clone());
                Ok(frame)
            };
            analysis.fit_imputed(imputing.draws, completed, request.key)
        }
    };
    let answer = answer.map_err(|error| table.error(error))?;

    let weighted = analysis
        .weighted(shown.as_ref().unwrap_or(sample))
        .map_err(|error| table.error(error))?;
    match method.form {
        Form::Regression => {
            page::regression(&mut draft, &patients, &analysis, &answer);
            plots::regression(&mut draft, &patients, &answer)?;
        }
        Form::Curves | Form::Test => {
            let curves = curves(method.response, &weighted).map_err(|error| table.error(error))?;
            page::arms(&mut draft, &patients, &curves);
            draft.plot("curves.svg", || plots::curves(&patients, &answer, &curves));
            draft.file("curves.csv", || {
                to_csv(&plots::curves_frame(&patients, &curves))
            });
        }
        Form::Summary => {}
    }
    page::summaries(&mut draft, &answer);
    page::readings(&mut draft, &patients, &answer);
    weights::describe(&mut draft, &patients, &weighted, layout.propensity);
    page::inference(&mut draft, &patients, &analysis, &answer, resamples);
    let flags = answer
        .estimates
        .iter()
        .filter_map(|estimate| estimate.flag.clone());
    draft.warnings.extend(
        survlab_core::distinct(flags)
            .into_iter()
            .chain(answer.warning.clone()),
    );
    let mut details = details(&patients, &answer, resamples);
    let predictions = new.map(|rows| rows.predict(&patients, &roles, &answer.predictors));
    details.predictions = predictions.transpose()?;
    Ok(draft.finish(details, answer.estimates))
}

fn details(patients: &Patients<'_>, answer: &Answer, resamples: u64) -> MethodDetails {
    let rows = answer.covariance.as_ref().map(|covariance| {
        let is_known = |column: usize| answer.estimates[column].se.is_some();
        let columns = 0..covariance.nrows();
        let entry = |j, k| {
            if is_known(j) && is_known(k) {
                covariance[(j, k)]
            } else {
                f64::NAN
            }
        };
        Vec::from_iter(
            columns
                .clone()
                .map(|j| columns.clone().map(|k| entry(j, k)).collect()),
        )
    });
    MethodDetails {
        arms: patients.arms.as_ref().map(|(_, labels)| labels.clone()),
        horizon: answer.horizon,
        coefficients: rows
            .as_ref()
            .map(|rows| answer.estimates[..rows.len()].to_vec()),
        covariance: rows,
        log_likelihood: answer.log_likelihood,
        resamples,
        degrees_of_freedom: (answer.pooled.as_ref())
            .map(|pooled| Vec::from_iter((0..pooled.estimates.len()).map(|at| pooled.freedom(at)))),
        predictions: None,
    }
}
