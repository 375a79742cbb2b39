//! Runs a study to its end, computing only what is not stored.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::pool::{self, Work};
use super::{Shard, planned_replications};
use crate::digest::CellKey;
use crate::{Error, Folder, Observer, Ranges, Study};

/// The fits that a run needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunCounts {
    /// Those that it computed.
    pub computed: u64,
    /// Those that were stored already.
    pub reused: u64,
}

/// Computes and stores what `folder` lacks of `shard`'s part of `study`, on rayon's global pool.
///
/// # Errors
/// [`Error::Stopped`] at the observer's request, and those of the file system. Whatever was
/// stored by then stays valid.
pub fn run(
    study: &Arc<Study>,
    folder: &Folder,
    shard: Shard,
    observer: &dyn Observer,
) -> Result<RunCounts, Error> {
    let (plan, chunks) = (folder.plan(), folder.chunks());
    let mut counts = RunCounts::default();
    // What each cell was found or made to hold, so that a shared cell is computed once.
    let mut settled: HashMap<CellKey, Ranges> = HashMap::new();
    let most = plan.target.replications;
    let own = (0..plan.cells.len()).filter(|&it| !shard.part(plan, it, most).is_empty());
    let mut open: Vec<(usize, u32)> = own.map(|scenario| (scenario, 0)).collect();
    // A fixed count takes one round. A precision takes one for each stop that falls short.
    while !open.is_empty() {
        let next = |&(scenario, reached): &(usize, u32)| {
            let needed = planned_replications(plan, &chunks, scenario, reached)?;
            Ok((needed > reached).then_some((scenario, needed)))
        };
        let next: Result<Vec<_>, Error> = open.par_iter().map(next).collect();
        open = next?.into_iter().flatten().collect();

        let mut work = Vec::new();
        for &(scenario, needed) in &open {
            if observer.should_stop() {
                return Err(Error::Stopped);
            }
            let part = Ranges::from(shard.part(plan, scenario, needed));
            let mut missing = Vec::new();
            for &cell in &plan.cells[scenario] {
                let known = settled.entry(cell).or_default();
                let wanted = part.without(known);
                *known = known.ranges().chain(part.ranges()).collect();
                let held = held_after_repair(folder, cell, &wanted, observer)?;
                counts.reused += held.count();
                counts.computed += wanted.count() - held.count();
                missing.push(wanted.without(&held));
            }
            work.push(Work { scenario, missing });
        }
        pool::compute(study, folder, work, observer)?;
    }
    Ok(counts)
}

/// Those of `wanted` that are soundly stored. Damaged chunks are removed.
fn held_after_repair(
    folder: &Folder,
    cell: CellKey,
    wanted: &Ranges,
    observer: &dyn Observer,
) -> Result<Ranges, Error> {
    let holdings = folder.chunks().survey(cell, wanted)?;
    for path in holdings.damaged {
        let name = path.display();
        observer.notice(&format!("{name} is damaged; its fits are computed again"));
        // Another shard may have removed it first, and one that stays is never used.
        std::fs::remove_file(path).ok();
    }
    Ok(holdings.held)
}
