//! The patients of two arms, as a sample for the two-arm machinery.

use survlab_core::Covariates;
use survlab_core::sample::ItrSample;

use crate::additive::Additive;
use crate::standardised::Standardised;

/// Some rows of two arms of a sample. The second arm counts as treated.
pub(super) struct Pair {
    pub arms: [u8; 2],
    pub sample: ItrSample,
    /// The position of each row in the whole sample.
    pub rows: Vec<usize>,
    /// The positions of the covariates that vary within the pair. A rare category may lie wholly in
    /// other rows.
    pub kept: Vec<usize>,
}

impl Pair {
    /// Each pair of arms among these `rows`, of which the labelled ones come first.
    pub fn all(whole: &ItrSample, rows: &[usize]) -> Vec<Self> {
        let pair = |arms: [u8; 2]| {
            let (rows, sample) = whole.of_pair(arms, rows.iter().copied());
            let design = Standardised::new(&sample.covariates().head(sample.labelled()));
            let independent = design.independent(&design.columns()[0]);
            let kept = Vec::from_iter(independent[1..].iter().map(|column| column - 1));
            Self {
                arms,
                sample: sample.with_only(&kept),
                rows,
                kept,
            }
        };
        ItrSample::pairs(whole.arm_count()).map(pair).collect()
    }

    /// A `function` of the pair's covariates, rewritten as a function of `all` the covariates of
    /// the whole sample.
    pub fn widened(&self, function: Additive, all: &Covariates) -> Additive {
        function.widened(&self.kept, all.names().len())
    }
}
