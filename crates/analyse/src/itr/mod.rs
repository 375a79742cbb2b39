//! A treatment rule from a user's patients, and its use on new ones.

mod balance;
mod calibration;
pub(crate) mod labels;
pub(crate) mod page;
mod parts;
pub(crate) mod patients;
pub(crate) mod plots;
mod predict;
mod saved;
pub(crate) mod warnings;

use serde::Serialize;
use survlab_core::{Column, Estimate, Frame};
use survlab_estimate::itr::{
    GainGroup, ItrOptions, Propensity, Values, Verdict, analyse_with_gains,
};
use survlab_estimate::missingness::Comparison;
use survlab_io::{DataTable, TableError, to_csv};

use crate::findings::{Draft, Findings, Request};
pub use balance::Balance;
use patients::ItrPatients;
pub use patients::ItrRoles;
pub use predict::Advice;
use saved::Coefficient;
pub use saved::{RULE_FILE, SavedRule};

/// What a treatment rule adds to its findings, whose estimates are the rule at length 1 and
/// then its values and the average effect.
#[derive(Debug, Serialize)]
pub struct ItrDetails {
    /// The learner.
    pub method: String,
    /// The resamples behind the coefficients' standard errors.
    pub resamples: usize,
    /// The outcome is the time up to this one.
    pub horizon: f64,
    /// What the two tests show.
    pub verdict: Verdict,
    /// The test that treatment has no effect on anyone.
    pub p_no_effect: Option<f64>,
    /// The test that its effect is the same for everyone.
    pub p_no_heterogeneity: Option<f64>,
    /// The treatment column's value for the arm that is better on average, if the interval of the
    /// average effect excludes 0.
    pub better_arm: Option<String>,
    /// The splits into folds over which the value is averaged.
    pub splits: usize,
    /// The observed gain beside the expected one, in cross-fitted groups.
    pub calibration: Vec<GainGroup>,
    /// Each covariate and confounder by arm.
    pub balance: Vec<Balance>,
    /// The cross-fitted value of a curved rule less that of a line.
    pub gain_of_curve: Option<Estimate>,
    /// How many patients the rule treats.
    pub recommended: usize,
    /// The rule before scaling; none if it is curved.
    pub coefficients: Vec<Estimate>,
    /// Present if any row is unlabelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelled_against_unlabelled: Option<Comparison>,
    /// The rule, for new patients.
    #[serde(skip)]
    pub rule: SavedRule,
}

/// Learns whom to treat.
///
/// # Errors
/// If the table cannot be read in these roles, or cannot support a rule.
pub fn fit(
    table: &DataTable,
    roles: &ItrRoles,
    options: &ItrOptions,
    request: &Request,
) -> Result<Findings<ItrDetails>, TableError> {
    let table = &roles.computed(table)?;
    let patients = ItrPatients::read(table, roles, request)?;
    let sample = &patients.sample;
    let analysis = analyse_with_gains(sample, options, request.key)
        .map_err(|error| warnings::refusal(&patients, error))?;
    let (fit, horizon) = (&analysis.fit, analysis.horizon.time());
    let one_armed = warnings::levels_in_one_arm(&patients)?;
    let mut function = fit.rule.function().clone();
    for (value, unscaled) in function.coefficients.iter_mut().zip(&fit.coefficients) {
        *value = unscaled.estimate;
    }
    let names = sample.covariates().names().iter().cloned();
    let slopes =
        (names.zip(&function.coefficients[1..])).map(|(name, &value)| Coefficient { name, value });
    let rule = SavedRule {
        method: options.method.name.clone(),
        treatment: patients.treatment.name().into(),
        arms: patients.arms.clone(),
        id: patients.id.map(|id| id.name().into()),
        covariates: patients.coding.clone(),
        formulas: crate::read::coding::formulas(&patients.coding, table),
        missing: table.missing_codes().to_vec(),
        intercept: function.coefficients[0],
        coefficients: slopes.collect(),
        curves: function.curves.clone(),
        products: fit.rule.is_curved().then(|| function.products.clone()),
        expected_gain: analysis.expected_gain.clone(),
        cautions: [warnings::of_rule(&analysis), one_armed.clone()].concat(),
    };
    let index = function.at(sample.covariates());

    let mut draft = Draft::new("Treatment rule", &patients.cohort, request);
    draft.say(page::verdict(&analysis));
    if let Some(effect) = &analysis.average_effect {
        draft.say(page::average_effect(&patients, horizon, effect));
    }
    let counts @ [_, _, events] = patients.counts();
    match patients.has_unlabelled() {
        true => draft.rows(&counts),
        false => draft.rows(&[events]),
    }
    draft.say(page::settings(&patients, options, &analysis));
    draft.table(match fit.rule.is_curved() {
        true => parts::table(&patients, &function),
        false => page::coefficients(&patients, fit),
    });
    draft.plot("parts.svg", || parts::plot(&patients, &function));
    if let Some(values) = &analysis.values {
        draft.table(page::values(&patients, &analysis, values));
    }
    if let Some(gain) = &analysis.gain_of_curve {
        draft.say(page::curve_or_line(gain, fit.rule.is_curved()));
    }
    let gains = analysis
        .expected_gain
        .as_ref()
        .map(|gain| gain.at(sample.covariates()));
    draft.table(page::advice(&patients, &index, &gains.unwrap_or_default()));
    if !analysis.calibration.is_empty() {
        draft.plot("calibration.svg", || {
            calibration::plot(&patients, &analysis.calibration)
        });
    }
    let balance = balance::of_terms(sample, &analysis.propensity);
    draft.table(balance::table(
        &patients,
        &balance,
        options.propensity == Propensity::Logistic,
    ));
    let comparison = Comparison::of(&patients.observed(), sample.outcomes(), request.key);
    if let Some(comparison) = &comparison {
        draft.table(labels::table(comparison));
        if comparison.differ() {
            labels::explain(&mut draft, options);
        }
    }
    draft
        .warnings
        .extend([one_armed, warnings::of_analysis(&patients, &analysis)].concat());
    draft.plot("kaplan_meier.svg", || plots::survival(&patients, horizon));
    draft.plot("kaplan_meier_by_rule.svg", || {
        plots::survival_by_advice(&patients, &index)
    });
    draft.plot("overlap.svg", || {
        plots::overlap(&patients, &analysis.propensity)
    });
    draft.file(RULE_FILE, || rule.to_json());
    draft.file("recommendations.csv", || {
        to_csv(&recommendations(&patients, &rule))
    });

    let better_arm = analysis
        .average_effect
        .as_ref()
        .and_then(page::is_treatment_better);
    let details = ItrDetails {
        method: rule.method.clone(),
        resamples: fit.resamples,
        horizon,
        verdict: analysis.verdict(),
        p_no_effect: analysis.no_effect.p_value,
        p_no_heterogeneity: analysis.no_heterogeneity.p_value,
        better_arm: better_arm.map(|treated| patients.arms[usize::from(treated)].clone()),
        splits: analysis.splits,
        calibration: analysis.calibration.clone(),
        balance,
        gain_of_curve: analysis.gain_of_curve.clone(),
        recommended: index.iter().filter(|&&z| z > 0.0).count(),
        coefficients: fit.coefficients.clone(),
        labelled_against_unlabelled: comparison,
        rule,
    };
    let values = analysis.values.into_iter().flat_map(Values::into_array);
    let estimates = analysis.fit.direction.into_iter().chain(values);
    let mut findings = draft.finish(details, estimates.chain(analysis.average_effect).collect());
    // Programs get the same counts whether or not the page mentions them.
    findings.rows.kinds.extend(counts);
    Ok(findings)
}

/// One row for each patient in use, in the file's order.
fn recommendations(patients: &ItrPatients<'_>, rule: &SavedRule) -> Frame {
    let (sample, cohort) = (&patients.sample, &patients.cohort);
    let mut order: Vec<usize> = (0..sample.rows()).collect();
    order.sort_by_key(|&position| patients.rows[position]);
    let complete = (&patients.rows[..], sample.covariates());
    let mut frame = rule.recommendations(cohort.table, patients.id, &cohort.kept, complete);
    let received = (cohort.kept.iter()).map(|&row| Some(patients.treatment.written(row).into()));
    frame.set("received", Column::Text(received.collect()));
    let labelled = order
        .iter()
        .map(|&position| f64::from(position < sample.labelled()));
    frame.set("labelled", labelled.collect::<Vec<f64>>());
    frame
}
