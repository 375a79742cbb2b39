//! What a folder holds of a plan.

use std::path::Path;

use rayon::prelude::*;

use super::{Shard, planned_replications};
use crate::store::Chunks;
use crate::{Error, Plan, Ranges};

/// The state of one scenario. Each list has an entry for each method.
#[derive(Clone, Debug, Default)]
pub struct ScenarioStatus {
    /// The replications known to be needed; a precision may ask for more once they are done.
    pub planned: u32,
    /// Those not stored, or stored only in damaged chunks.
    pub missing: Vec<Ranges>,
    /// Those whose fit failed, which is a result and is not tried again.
    pub failed: Vec<Ranges>,
    /// How many chunks are damaged.
    pub damaged: usize,
}

impl ScenarioStatus {
    /// Whether `shard` has work to do here, in scenario number `scenario` of `plan`.
    pub fn needs(&self, shard: Shard, plan: &Plan, scenario: usize) -> bool {
        let part = shard.part(plan, scenario, self.planned);
        !part.is_empty() && self.missing.iter().any(|missing| missing.overlaps(&part))
    }
}

/// Verifies the chunks in `folder` against `plan`. It changes nothing, and is safe during a run.
///
/// # Errors
/// Those of the file system.
pub fn status(plan: &Plan, folder: &Path) -> Result<Vec<ScenarioStatus>, Error> {
    let chunks = Chunks::of(folder);
    let scenario_status = |scenario: usize| {
        let mut status = ScenarioStatus {
            planned: planned_replications(plan, &chunks, scenario, 0)?,
            ..ScenarioStatus::default()
        };
        let wanted = Ranges::from(0..status.planned);
        for &cell in &plan.cells[scenario] {
            let holdings = chunks.survey(cell, &wanted)?;
            status.missing.push(wanted.without(&holdings.held));
            status.failed.push(holdings.failed);
            status.damaged += holdings.damaged.len();
        }
        Ok(status)
    };
    let scenarios = (0..plan.cells.len()).into_par_iter();
    scenarios.map(scenario_status).collect()
}
