//! Checks of two assumptions: that labels fall at random, and that a stated propensity is true.

use serde_json::json;
use survlab_core::{Covariates, StreamKey, normal};
use survlab_estimate::missingness::{Hotelling, JamshidianJalal, MeanComparison};
use survlab_report::{Cell, Format, Table};

use super::patients::Patients;
use crate::fit::output::Output;
use crate::fit::text::{FIGURE, p_equals};

/// An assumption is questioned below this p-value, which a true one rarely reaches.
pub const STRONG_EVIDENCE: f64 = 0.001;

/// What is known of every row: the covariates and the arm.
pub fn observed(patients: &Patients<'_>) -> Covariates {
    let treatment = patients
        .sample
        .treatment
        .iter()
        .map(|&treated| f64::from(treated));
    let name = format!("{}={}", patients.treatment.name(), patients.arms[1]);
    patients
        .sample
        .covariates
        .clone()
        .with(&name, treatment.collect())
}

/// Adds the comparison of labelled with unlabelled rows, if there are both.
/// Gives whether the two differ at the 5% level.
pub fn compare_labelled(output: &mut Output, patients: &Patients<'_>, key: StreamKey) -> bool {
    let (sample, labelled) = (&patients.sample, patients.sample.labelled());
    if sample.rows() == labelled {
        return false;
    }
    let observed = observed(patients);
    let means = MeanComparison::of(&observed, labelled);
    let hotelling = Hotelling::test(&observed, labelled);
    let spread = JamshidianJalal::test(&observed, &sample.outcomes, key.child("missingness"));

    let headings = [
        "Mean of",
        "Labelled",
        "Unlabelled",
        "Difference in SDs",
        "p",
    ];
    let mut table = Table::new("Are the labelled rows like the others?", headings);
    for mean in &means {
        table.push([
            Cell::text(&mean.name),
            Cell::number(mean.labelled, FIGURE),
            Cell::number(mean.unlabelled, FIGURE),
            Cell::number(mean.standardised_difference, Format::Decimals(2)),
            Cell::number(mean.p_value, Format::PValue),
        ]);
    }
    let p_values = [
        (
            "All means at once (Hotelling)",
            hotelling.clone().map(|test| test.p_value),
        ),
        (
            "Spread alone (Jamshidian–Jalal, from one random imputation)",
            spread.clone().map(|test| test.p_value),
        ),
    ];
    for (test, p_value) in &p_values {
        table.note(match p_value {
            Ok(p_value) => format!("{test}: {}.", p_equals(*p_value)),
            Err(failure) => format!("{test}: no test, as {failure}."),
        });
    }
    output.table(table);
    let tests =
        json!({ "means": means, "hotelling": hotelling.ok(), "jamshidian_jalal": spread.ok() });
    output.set("labelled_against_unlabelled", tests);
    // Each of the two tests gets half of the 5%.
    p_values
        .iter()
        .any(|(_, p)| p.as_ref().is_ok_and(|&p| p < 0.025))
}

/// A warning if the labelled rows were plainly not each treated with this `probability`.
pub fn doubt_propensity(patients: &Patients<'_>, probability: f64) -> Option<String> {
    let (sample, labelled) = (&patients.sample, patients.sample.labelled());
    let (treated, controls): (Vec<usize>, Vec<usize>) =
        (0..labelled).partition(|&row| sample.treatment[row]);
    let by_arm = sample
        .covariates
        .select(&[&treated[..], &controls].concat());
    let share = treated.len() as f64 / labelled as f64;
    let z = (share - probability) / (probability * (1.0 - probability) / labelled as f64).sqrt();
    let evidence = match Hotelling::test(&by_arm, treated.len()) {
        Ok(test) if test.p_value < STRONG_EVIDENCE => {
            "the covariates differ between the arms".into()
        }
        _ if normal::two_sided_p(z) < STRONG_EVIDENCE => {
            format!("{} were treated", Format::Percent(0).show(share))
        }
        _ => return None,
    };
    Some(format!(
        "the labelled rows contradict a propensity of {probability}: {evidence} (p < \
         {STRONG_EVIDENCE}). The rule may only echo who was treated; leave out --propensity to \
         estimate it"
    ))
}
