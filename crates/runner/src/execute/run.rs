//! Runs a study to its end, computing only what is not stored.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::Shard;
use super::pool::{self, Work};
use super::shard::Division;
use crate::digest::CellKey;
use crate::results::{Need, need};
use crate::store::Chunks;
use crate::{Error, Folder, Observer, Ranges, Study};

/// Which fits a run computes.
#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    /// The part of the study.
    pub shard: Shard,
    /// Whether stored failures count as missing.
    pub retry_failed: bool,
}

/// The fits that a run needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunCounts {
    /// Those that it computed.
    pub computed: u64,
    /// Those that were stored already.
    pub reused: u64,
}

/// Computes and stores what `folder` lacks of `study`, on rayon's global pool.
///
/// # Errors
/// [`Error::Stopped`] at the observer's request, [`Error::Killed`] once all other fits are made,
/// and those of the file system. Whatever was stored by then stays valid.
pub fn run(
    study: &Arc<Study>,
    folder: &Folder,
    options: RunOptions,
    observer: &dyn Observer,
) -> Result<RunCounts, Error> {
    let (plan, chunks, started) = (folder.plan(), folder.chunks(), Instant::now());
    let division = Division::new(plan);
    let part = |scenario, count| Ranges::from(division.part(options.shard, scenario, count));
    let mut counts = RunCounts::default();
    // What each cell was found or made to hold, so that a shared cell is computed once.
    let mut settled: HashMap<CellKey, Ranges> = HashMap::new();
    let own = (0..plan.cells.len()).filter(|&it| !part(it, plan.target.replications).is_empty());
    let mut open = Vec::from_iter(own.map(|scenario| (scenario, Need::default())));
    // A fixed count takes one round. A precision takes more, until a stop reaches it.
    while !open.is_empty() {
        let next = |&(scenario, last): &(usize, Need)| {
            // Fits that are tried again may change which stop that is.
            let least = if options.retry_failed { 0 } else { last.known };
            let need = need(plan, &chunks, scenario, least, &|| observer.go_on())?;
            Ok((need.known > last.likely).then_some((scenario, need)))
        };
        let next: Result<Vec<_>, Error> = open.par_iter().map(next).collect();
        open = next?.into_iter().flatten().collect();

        let mut wanted = Vec::new();
        for &(scenario, need) in &open {
            let part = part(scenario, need.likely);
            for &method in &division.methods[scenario] {
                let known = settled.entry(plan.cells[scenario][method]).or_default();
                wanted.push((scenario, method, part.without(known)));
                *known = known.ranges().chain(part.ranges()).collect();
            }
        }
        let lacking = |(scenario, method, wanted): &(usize, usize, Ranges)| {
            let cell = plan.cells[*scenario][*method];
            lacking(&chunks, cell, wanted, options.retry_failed, observer)
        };
        let lacking: Vec<_> = wanted.par_iter().map(lacking).collect::<Result<_, _>>()?;
        let (mut work, mut fits) = (Vec::<Work>::new(), 0);
        for ((scenario, method, wanted), missing) in wanted.into_iter().zip(lacking) {
            counts.reused += wanted.count() - missing.count();
            fits += missing.count();
            match work.last_mut().filter(|it| it.scenario == scenario) {
                _ if missing.is_empty() => {}
                Some(work) => work.missing.push((method, missing)),
                None => work.push(Work {
                    scenario,
                    missing: vec![(method, missing)],
                }),
            }
        }
        if fits > 0 {
            observer.plan(fits);
            study.set_up(&Vec::from_iter(work.iter().map(|it| it.scenario)), observer)?;
            pool::compute(study, folder, work, &|| started.elapsed(), observer)?;
            counts.computed += fits;
        }
    }
    Ok(counts)
}

/// Those of `wanted` that are not soundly stored. Damage is removed.
fn lacking(
    chunks: &Chunks,
    cell: CellKey,
    wanted: &Ranges,
    retry_failed: bool,
    observer: &dyn Observer,
) -> Result<Ranges, Error> {
    observer.go_on()?;
    let holdings = chunks.survey(cell, wanted)?;
    for path in &holdings.damaged {
        let name = path.display();
        observer.notice(&format!(
            "{name} is damaged; its lost fits are computed again"
        ));
    }
    if !holdings.damaged.is_empty() {
        chunks.merge(cell)?;
    }
    Ok(match retry_failed {
        true => wanted.without(&holdings.held.without(&holdings.failed)),
        false => wanted.without(&holdings.held),
    })
}
