//! The tables that show log ratios as ratios.

use survlab_core::summary::{Measure, View};

use super::index::StudyIndex;
use super::pivot;
use crate::Table;

const NOTE: &str = "Each figure is the ratio itself, and not its logarithm. Ratio is the geometric \
                    mean of the estimates, and the limits are the geometric means of the ends of \
                    their 95% intervals.";

/// The tables of the estimands that are log ratios; none if the layout chooses its own measures.
pub(super) fn tables(index: &StudyIndex) -> Vec<Table> {
    let has_ratios = (0..index.shown_estimands).any(|estimand| index.has(estimand, Measure::Ratio));
    if !has_ratios || !index.study.layout.measures.is_empty() {
        return Vec::new();
    }
    let (mut study, shown) = (
        index.study.clone(),
        &index.estimands[..index.shown_estimands],
    );
    for results in study
        .scenarios
        .iter_mut()
        .map(|scenario| &mut scenario.performance)
    {
        results.retain(|result| {
            result.figure(Measure::Ratio).is_some() && shown.contains(&&*result.estimand)
        });
        for result in results {
            result.truth = result.truth.map(libm::exp);
        }
    }
    let ratios = StudyIndex::new(&study).showing("As ratios", &Measure::RATIOS);
    let tables = pivot::tables(&ratios, View::Own).into_iter();
    let mut tables = Vec::from_iter(tables.map(|own| own.table));
    for table in &mut tables {
        table.note(NOTE);
    }
    tables
}
