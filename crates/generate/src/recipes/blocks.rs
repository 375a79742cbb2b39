//! Randomisation by permuted blocks.

use survlab_core::{Frame, Groups, sort};

use crate::{DesignError, Source, Term};

/// The variable that holds the date of entry, if a design has one.
pub const ENTRY: &str = "entry";

/// Subjects, in order of [`ENTRY`] within each stratum, draw without replacement from one copy of
/// the block after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    /// The arms in a block, such as 0, 0, 1, 1. There is at least one.
    pub block: Vec<f64>,
    /// The formulas whose values define the strata of the randomisation.
    pub strata: Vec<Term>,
    /// The variable that orders subjects, if they have it.
    pub order: String,
}

impl Blocks {
    pub(crate) fn draw(
        &self,
        key: &str,
        source: &mut Source,
        frame: &Frame,
    ) -> Result<Vec<f64>, DesignError> {
        let strata = self.strata.iter().map(|term| term.evaluate_any(frame));
        let strata = strata.collect::<Result<Vec<_>, _>>()?;
        let mut arms = source.uniforms(key, frame.rows());
        let pick = |u: f64, among: usize| (u * among as f64) as usize;
        if source.is_lattice() {
            return Ok(arms
                .iter()
                .map(|&u| self.block[pick(u, self.block.len())])
                .collect());
        }
        let rows =
            (frame.numbers(&self.order)).map_or_else(|| (0..frame.rows()).collect(), sort::rising);
        let mut left = Vec::new();
        for block in Groups::new(&strata, rows)
            .iter()
            .flat_map(|it| it.chunks(self.block.len()))
        {
            left.clone_from(&self.block);
            for &row in block {
                arms[row] = left.swap_remove(pick(arms[row], left.len()));
            }
        }
        Ok(arms)
    }
}
