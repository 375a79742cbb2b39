//! Whether labels are missing completely at random, and what follows if they are not.

use survlab_core::StreamKey;
use survlab_estimate::itr::{ItrOptions, Labelling};
use survlab_estimate::missingness::Comparison;
use survlab_report::{Cell, Format, Table};

use super::patients::ItrPatients;
use crate::findings::Draft;
use crate::text::{FIGURE, p_equals};

pub fn table(comparison: &Comparison) -> Table {
    let headings = [
        "Mean of",
        "Labelled",
        "Unlabelled",
        "Standardised difference",
        "p",
    ];
    let mut table = Table::new("Are the labelled rows like the others?", headings);
    for mean in &comparison.means {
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
            "Equal means (Hotelling)",
            comparison.hotelling.clone().map(|test| test.p_value),
        ),
        (
            "Equal covariances (Jamshidian–Jalal, from one random imputation)",
            comparison.jamshidian_jalal.clone().map(|test| test.p_value),
        ),
    ];
    for (test, p_value) in &p_values {
        table.note(match p_value {
            Ok(p_value) => format!("{test}: {}.", p_equals(*p_value)),
            Err(failure) => format!("{test}: no test, as {failure}."),
        });
    }
    table
}

/// Compares the labelled rows with any unlabelled ones, and adds the comparison to the page.
pub fn compare(
    draft: &mut Draft,
    patients: &ItrPatients<'_>,
    options: &ItrOptions,
    key: StreamKey,
) -> Option<Comparison> {
    let comparison = Comparison::of(&patients.observed(), patients.sample.outcomes(), key)?;
    draft.table(table(&comparison));
    if comparison.differ() {
        explain(draft, options);
    }
    Some(comparison)
}

/// Says what follows from labelled rows that differ from the others.
pub fn explain(draft: &mut Draft, options: &ItrOptions) {
    let differ = "the labelled rows differ from the others";
    match options.labelling {
        Some(Labelling::LabelledOnly) => {
            draft.say(format!("As {differ}, the value is theirs alone."))
        }
        Some(Labelling::Constant) => draft.warnings.push(format!(
            "{differ}, but --labelling constant assumes that they do not"
        )),
        None if options.entry().is_ok_and(|it| it.imputes) => draft.warnings.push(format!(
            "{differ}, but the rule of {} assumes that they do not",
            options.method.name
        )),
        _ if options.folds == 0 => {}
        _ => draft.say(format!(
            "As {differ}, their weights matter: the value is that of all rows, assuming that \
             having a label depends only on the covariates and the arm."
        )),
    }
}
