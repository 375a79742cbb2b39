//! How alike the arms are in each covariate, before and after weighting by the propensity.

use serde::Serialize;
use survlab_core::sample::ItrSample;
use survlab_core::stats;
use survlab_estimate::itr::LEAST_PROPENSITY;
use survlab_report::{Cell, Format, Table};

use super::patients::ItrPatients;
use crate::text::FIGURE;

/// The balance of one covariate or confounder between two arms, among the labelled rows.
#[derive(Debug, Serialize)]
pub struct Balance {
    /// The term's name.
    pub name: String,
    /// The term's mean among the controls.
    pub control: f64,
    /// The term's mean among the treated.
    pub treated: f64,
    /// The standardised mean difference: treated minus control, over the root of the mean of the
    /// arms' variances.
    pub standardised_difference: f64,
    /// The standardised difference of means weighted by the inverse probability of the arm received.
    pub weighted_difference: f64,
}

/// The balance of each term, given the `propensity` of each labelled row.
pub fn of_terms(sample: &ItrSample, propensity: &[f64]) -> Vec<Balance> {
    let arms = [false, true].map(|treated| {
        let rows = (0..sample.labelled()).filter(|&row| sample.treatment()[row] == treated);
        Vec::from_iter(rows)
    });
    let weight = |row: usize| {
        let received = match sample.treatment()[row] {
            true => propensity[row],
            false => 1.0 - propensity[row],
        };
        1.0 / received.max(LEAST_PROPENSITY)
    };
    let balance = |(name, values): (&str, &[f64])| {
        let by_arm = arms
            .each_ref()
            .map(|rows| Vec::from_iter(rows.iter().map(|&row| values[row])));
        let [control, treated] = by_arm.each_ref().map(|arm| stats::mean(arm));
        let spread = stats::mean(&by_arm.each_ref().map(|arm| stats::variance(arm))).sqrt();
        let weighted = arms.each_ref().map(|rows| {
            let total: f64 = rows.iter().map(|&row| weight(row)).sum();
            rows.iter()
                .map(|&row| weight(row) * values[row])
                .sum::<f64>()
                / total
        });
        Balance {
            name: name.to_owned(),
            control,
            treated,
            standardised_difference: (treated - control) / spread,
            weighted_difference: (weighted[1] - weighted[0]) / spread,
        }
    };
    sample
        .covariates_and_confounders()
        .iter()
        .map(balance)
        .collect()
}

/// The table of `terms`. A stated propensity gives equal weights within an arm, so the column for
/// weighting is shown only if it `is_estimated`.
pub fn table(patients: &ItrPatients<'_>, terms: &[Balance], is_estimated: bool) -> Table {
    let rows = terms.iter().map(|term| {
        (
            &*term.name,
            vec![term.control, term.treated],
            [term.standardised_difference, term.weighted_difference],
        )
    });
    layout(patients, "Standardised difference", rows, is_estimated)
}

/// Lays out a balance table. Each of `rows` is a term, its mean in each arm, and its `difference`
/// before and after weighting.
fn layout<'a>(
    patients: &ItrPatients<'_>,
    difference: &str,
    rows: impl Iterator<Item = (&'a str, Vec<f64>, [f64; 2])>,
    is_estimated: bool,
) -> Table {
    let mut headings = vec!["Mean of".to_owned()];
    headings.extend((0..patients.arms.len()).map(|arm| patients.arm(arm)));
    headings.push(difference.into());
    headings.extend(is_estimated.then(|| "After weighting".into()));
    let title = format!(
        "Balance of the {} between the arms",
        patients.labelled("patients")
    );
    let mut table = Table::new(title, headings);
    let in_sds = |difference: f64| Cell::number(difference, Format::Decimals(2));
    for (name, means, [before, after]) in rows {
        let mut cells = vec![Cell::text(name)];
        cells.extend(means.into_iter().map(|mean| Cell::number(mean, FIGURE)));
        cells.push(in_sds(before));
        cells.extend(is_estimated.then(|| in_sds(after)));
        table.push(cells);
    }
    if is_estimated {
        table.note(
            "A patient's weight is the inverse of the estimated probability of the arm received. \
             Where a standardised difference stays above about 0.1, the comparison relies on the \
             outcome model.",
        );
    }
    table
}

/// The balance of one covariate or confounder among three or more arms, on the labelled rows.
#[derive(Debug, Serialize)]
pub struct ArmsBalance {
    /// The term's name.
    pub name: String,
    /// The term's mean in each arm.
    pub means: Vec<f64>,
    /// The largest absolute [`Balance::standardised_difference`] of any pair of arms.
    pub standardised_difference: f64,
    /// The largest absolute weighted difference of any pair of arms.
    pub weighted_difference: f64,
}

/// The balance of each term, given each labelled row's probability of the arm `received`.
pub fn of_arms(sample: &ItrSample, received: &[f64]) -> Vec<ArmsBalance> {
    let unseen = |name: &String| ArmsBalance {
        name: name.clone(),
        means: vec![0.0; sample.arm_count().into()],
        standardised_difference: 0.0,
        weighted_difference: 0.0,
    };
    let mut terms = Vec::from_iter(
        sample
            .covariates_and_confounders()
            .names()
            .iter()
            .map(unseen),
    );
    for arms in ItrSample::pairs(sample.arm_count()) {
        let (rows, pair) = sample.of_pair(arms, 0..sample.labelled());
        let propensity = |&row: &usize| match sample.arms()[row] == arms[1] {
            true => received[row],
            false => 1.0 - received[row],
        };
        let of_pair = of_terms(&pair, &Vec::from_iter(rows.iter().map(propensity)));
        for (term, own) in terms.iter_mut().zip(of_pair) {
            term.means[usize::from(arms[0])] = own.control;
            term.means[usize::from(arms[1])] = own.treated;
            term.standardised_difference = term
                .standardised_difference
                .max(own.standardised_difference.abs());
            term.weighted_difference = term.weighted_difference.max(own.weighted_difference.abs());
        }
    }
    terms
}

/// The balance table for three or more arms; see [`table`].
pub fn table_of_arms(
    patients: &ItrPatients<'_>,
    terms: &[ArmsBalance],
    is_estimated: bool,
) -> Table {
    let rows = terms.iter().map(|term| {
        (
            &*term.name,
            term.means.clone(),
            [term.standardised_difference, term.weighted_difference],
        )
    });
    layout(
        patients,
        "Largest standardised difference",
        rows,
        is_estimated,
    )
}

#[cfg(test)]
mod tests {
    use survlab_core::Covariates;
    use survlab_core::sample::Outcomes;

    use super::*;

    #[test]
    fn the_true_propensity_removes_a_difference_worked_out_by_hand() {
        // One in four is treated at x = 0, and three in four at x = 1. Each arm's SD is 0.5.
        let x = vec![0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];
        let propensity = Vec::from_iter(x.iter().map(|x| 0.25 + 0.5 * x));
        let arms = vec![true, false, false, false, true, true, true, false];
        let outcomes = Outcomes::new(vec![1.0; 8], vec![true; 8]).unwrap();
        let sample = ItrSample::new(outcomes, arms, Covariates::new(8).with("x", x)).unwrap();
        let term = &of_terms(&sample, &propensity)[0];
        assert_eq!(
            [term.control, term.treated, term.standardised_difference],
            [0.25, 0.75, 1.0]
        );
        assert!(term.weighted_difference.abs() < 1e-12);
    }
}
