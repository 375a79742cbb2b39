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
mod several_arms;
mod two_arms;
pub(crate) mod warnings;

use serde::Serialize;
use survlab_core::{Column, Estimate, Frame};
use survlab_estimate::itr::{GainGroup, ItrOptions, Verdict};
use survlab_estimate::missingness::Comparison;
use survlab_io::{DataTable, TableError, to_csv};

use crate::findings::{Draft, Findings, Request};
pub use balance::{ArmsBalance, Balance};
use patients::ItrPatients;
pub use patients::ItrRoles;
pub use predict::Advice;
pub use saved::{RULE_FILE, SavedRule};

/// The details of a fitted treatment rule. The estimates beside them are the normalised
/// coefficients, the values and the average effect. With several arms, they are the values and then
/// each pair's average effect.
#[derive(Debug, Serialize)]
pub struct ItrDetails {
    /// The name of the method that fitted the rule.
    pub method: String,
    /// The number of resamples behind the coefficients' standard errors.
    pub resamples: usize,
    /// The horizon τ of the restricted mean survival time.
    pub horizon: f64,
    /// The conclusion from the two tests, at the 5% level.
    pub verdict: Verdict,
    /// The p-value of the test that treatment has no effect on anyone.
    pub p_no_effect: Option<f64>,
    /// The p-value of the test that the effect of treatment is the same for everyone.
    pub p_no_heterogeneity: Option<f64>,
    /// The treatment column's value for the arm that is better on average, if the interval of the
    /// average effect excludes 0. With several arms, that must hold against each of the others.
    pub better_arm: Option<String>,
    /// The number of splits into folds over which the value is averaged.
    pub splits: usize,
    /// The details that depend on the number of arms.
    #[serde(flatten)]
    pub by_arm: ByArm,
    /// The cross-fitted value of a curved rule minus that of a linear rule.
    pub gain_of_curve: Option<Estimate>,
    /// The rule's unscaled coefficients; empty for a curved rule. With several arms, each name
    /// begins with its pair, as in `B vs A: age`.
    pub coefficients: Vec<Estimate>,
    /// The comparison of labelled with unlabelled rows, if any row is unlabelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelled_against_unlabelled: Option<Comparison>,
    /// The rule, for new patients.
    #[serde(skip)]
    pub rule: SavedRule,
}

/// The details that depend on the number of arms.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum ByArm {
    /// The details for two arms, control and treated.
    Two {
        /// The observed gain beside the expected one, in cross-fitted groups.
        calibration: Vec<GainGroup>,
        /// The balance of each covariate and confounder between the arms.
        balance: Vec<Balance>,
        /// How many patients the rule treats.
        recommended: usize,
    },
    /// The details for three or more arms.
    Several {
        /// The treatment column's value for each arm.
        arms: Vec<String>,
        /// The balance of each covariate and confounder among the arms.
        balance: Vec<ArmsBalance>,
        /// The number of patients to whom the rule gives each arm.
        recommended: Vec<usize>,
    },
}

/// Learns whom to treat, or which of several arms to give.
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
    let mut findings = match patients.sample.arm_count() {
        2 => two_arms::fit(&patients, options, request)?,
        _ => several_arms::fit(&patients, options, request)?,
    };
    // Programs get the same counts whether or not the page mentions them.
    findings.rows.kinds.extend(patients.counts());
    Ok(findings)
}

/// Accounts for the rows, and speaks of labels only if some rows have none.
fn count_rows(draft: &mut Draft, patients: &ItrPatients<'_>) {
    let counts @ [_, _, events] = patients.counts();
    match patients.has_unlabelled() {
        true => draft.rows(&counts),
        false => draft.rows(&[events]),
    }
}

/// Adds the Kaplan–Meier curves. `advised` has the arm that the rule gives each row.
fn plot_curves(draft: &mut Draft, patients: &ItrPatients<'_>, horizon: f64, advised: &[u8]) {
    draft.plot("kaplan_meier.svg", || plots::survival(patients, horizon));
    draft.plot("kaplan_meier_by_rule.svg", || {
        plots::survival_by_advice(patients, advised)
    });
}

/// Adds the files of the rule and of its recommendations.
fn save(draft: &mut Draft, patients: &ItrPatients<'_>, rule: &SavedRule) {
    draft.file(RULE_FILE, || rule.to_json());
    draft.file("recommendations.csv", || {
        to_csv(&recommendations(patients, rule))
    });
}

/// The recommendations, with one row for each patient in use, in the file's order.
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
