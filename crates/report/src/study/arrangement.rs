//! Completes a layout: what runs down, what runs across, and what gets a table for each level.

use survlab_core::summary::Layout;

use super::index::StudyIndex;

/// A study with no more results than this has them all in one table.
const MOST_IN_ONE_TABLE: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dimension {
    /// A position in [`StudyIndex::factors`].
    Factor(usize),
    Method,
    Estimand,
    Measure,
}

/// Between them the three lists tell every figure of the study from every other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Arrangement {
    pub(super) tables: Vec<Dimension>,
    pub(super) rows: Vec<Dimension>,
    pub(super) columns: Vec<Dimension>,
}

impl Arrangement {
    pub(super) fn new(index: &StudyIndex, layout: &Layout) -> Self {
        use Dimension::{Estimand, Factor, Measure, Method};
        let mut placed = Vec::new();
        let mut place = |names: &[String]| {
            let start = placed.len();
            for dimension in names.iter().filter_map(|name| named(index, name)) {
                if !placed.contains(&dimension) {
                    placed.push(dimension);
                }
            }
            placed[start..].to_vec()
        };
        let (mut rows, mut columns) = (place(&layout.rows), place(&layout.columns));

        let given = placed.iter().filter_map(|dimension| match dimension {
            Factor(factor) => Some(*factor),
            _ => None,
        });
        let factors = match given.collect::<Vec<_>>().as_slice() {
            [] => index.labelling.clone(),
            given => index.needed_besides(given),
        };
        let mut rest = vec![Estimand];
        rest.extend(factors.into_iter().map(Factor));
        rest.extend([Method, Measure]);
        rest.retain(|dimension| !placed.contains(dimension));

        if columns.is_empty() {
            let across = [Measure, Estimand, Method].into_iter();
            columns.extend(across.filter(|dimension| rest.contains(dimension)).take(1));
            rest.retain(|dimension| !columns.contains(dimension));
        }
        if rows.is_empty() {
            let is_small = index.shown_estimands > 1 && index.shown().count() <= MOST_IN_ONE_TABLE;
            (rows, rest) = rest.iter().partition(|&&d| d != Estimand || is_small);
        }
        // Failures are counted along the measures, so those never get tables of their own.
        if rest.pop_if(|last| *last == Measure).is_some() {
            rows.push(Measure);
        }
        Self {
            tables: rest,
            rows,
            columns,
        }
    }

    /// Whether a score such as PCD, which is an estimand's only measure, stands in a column of
    /// its own beside the first measure of the others, instead of adding a row that is all but
    /// empty.
    pub(super) fn sets_scores_beside(&self) -> bool {
        self.rows.last() == Some(&Dimension::Measure) && self.columns.contains(&Dimension::Estimand)
    }
}

fn named(index: &StudyIndex, name: &str) -> Option<Dimension> {
    match name {
        "scenario" => Some(Dimension::Factor(index.names())),
        "method" => Some(Dimension::Method),
        "estimand" => Some(Dimension::Estimand),
        "measure" => Some(Dimension::Measure),
        _ => (index.study.factors.iter().position(|factor| factor == name)).map(Dimension::Factor),
    }
}
