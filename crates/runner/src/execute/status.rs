//! What a folder holds of a plan.

use std::path::Path;

use rayon::prelude::*;

use super::Shard;
use super::shard::Division;
use crate::results::need;
use crate::store::Chunks;
use crate::{Error, Plan, Ranges};

/// The state of one scenario. Each list has an entry for each method.
#[derive(Clone, Debug, Default)]
pub struct ScenarioStatus {
    /// The replications known to be needed; a precision may ask for more once they are done.
    pub planned: u32,
    /// The replications that are not stored, or are stored only in damaged chunks.
    pub missing: Vec<Ranges>,
    /// The replications whose fit failed. A failure is a result, and is tried again only on
    /// request.
    pub failed: Vec<Ranges>,
    /// How many chunks are damaged.
    pub damaged: usize,
}

/// Verifies the chunks in `folder` against `plan`. It changes nothing, and is safe during a run.
///
/// # Errors
/// If a file cannot be read.
pub fn status(plan: &Plan, folder: &Path) -> Result<Vec<ScenarioStatus>, Error> {
    let chunks = Chunks::of(folder);
    let scenario_status = |scenario: usize| {
        let mut status = ScenarioStatus {
            planned: need(plan, &chunks, scenario, 0, &|| Ok(()))?.known,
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

/// The numbers of the shards, among `count`, that have work to do in `folder`.
///
/// # Errors
/// If a file cannot be read.
pub fn unfinished_shards(plan: &Plan, folder: &Path, count: u32) -> Result<Vec<u32>, Error> {
    let (scenarios, division) = (status(plan, folder)?, Division::new(plan));
    let has_work = |&index: &u32| {
        scenarios.iter().enumerate().any(|(scenario, status)| {
            let part = division.part(Shard { index, count }, scenario, status.planned);
            let mut methods = division.methods[scenario].iter();
            !part.is_empty() && methods.any(|&it| status.missing[it].overlaps(&part))
        })
    };
    Ok((1..=count).filter(has_work).collect())
}
