//! What estimated weights do to a user's patients: each arm's effective size, and the balance.

use survlab_core::sample::{Purpose, TrialSample};
use survlab_core::stats;
use survlab_estimate::catalogue::{TargetPopulation, effective_size};
use survlab_report::{Cell, Format, Table};

use super::patients::Patients;
use crate::findings::Draft;

/// Adds a description of the estimated weights. `weighted` is the patients' sample with any propensity
/// weights applied.
pub fn describe(
    draft: &mut Draft<'_>,
    patients: &Patients<'_>,
    weighted: &TrialSample,
    target: Option<TargetPopulation>,
) {
    if weighted.auxiliary(Purpose::Censoring).is_some() {
        draft.say(
            "Patients are weighted by the inverse probability of remaining uncensored, from a Cox model \
             in each arm. Standard errors allow for that model.",
        );
    }
    let (Some(target), Some(weights), Some(arms)) =
        (target, weighted.weights(), weighted.treatment())
    else {
        return;
    };
    let of_arm = |values: &[f64], arm: bool| {
        Vec::from_iter(
            values
                .iter()
                .zip(arms)
                .filter(|(_, own)| **own == arm)
                .map(|(value, _)| *value),
        )
    };
    let (names, by_arm) = (
        patients.arm_names(),
        [false, true].map(|arm| of_arm(weights, arm)),
    );
    let whom = match target {
        TargetPopulation::Everyone => "all patients".into(),
        TargetPopulation::Treated => format!("the patients with {}", names[1]),
        TargetPopulation::Overlap => {
            "the overlap population, who could have had either treatment".into()
        }
    };
    let size = |arm: usize| {
        format!(
            "{:.0} of {} for {}",
            effective_size(&by_arm[arm]),
            by_arm[arm].len(),
            names[arm]
        )
    };
    draft.say(format!(
        "Both arms are weighted to resemble {whom}, by a logistic regression of the treatment. Standard \
         errors allow for that regression. The effective sample sizes are {}, and {}.",
        size(0),
        size(1)
    ));
    let mut table = Table::new(
        "Standardised differences between the arms",
        ["Covariate", "Unweighted", "Weighted"],
    );
    for (name, values) in weighted
        .auxiliary(Purpose::Propensity)
        .into_iter()
        .flat_map(|all| all.iter())
    {
        let values = [false, true].map(|arm| of_arm(values, arm));
        let spread =
            libm::hypot(stats::sd(&values[0]), stats::sd(&values[1])) / std::f64::consts::SQRT_2;
        let mean = |arm: usize| {
            let total: f64 = values[arm]
                .iter()
                .zip(&by_arm[arm])
                .map(|(value, weight)| value * weight)
                .sum();
            total / by_arm[arm].iter().sum::<f64>()
        };
        let differences = [
            stats::mean(&values[1]) - stats::mean(&values[0]),
            mean(1) - mean(0),
        ];
        let cells =
            differences.map(|difference| Cell::number(difference / spread, Format::Decimals(3)));
        table.push([Cell::text(name)].into_iter().chain(cells));
    }
    draft.table(table);
}
