//! Computes the wanted fits that are not yet stored.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::RunCounts;
use super::pool::{self, Work};
use crate::digest::CellKey;
use crate::store::Chunks;
use crate::{Error, Folder, Observer, Ranges, Study};

/// The positions of a scenario and a method, and the replications that are wanted of the two.
pub(crate) type Wanted = (usize, usize, Ranges);

/// The rounds of one run, each of which may want more fits.
pub(crate) struct Filler<'a> {
    pub counts: RunCounts,
    /// What each cell was found or made to hold, so that a shared cell is computed once.
    settled: HashMap<CellKey, Ranges>,
    retry_failed: bool,
    started: Instant,
    observer: &'a dyn Observer,
}

impl<'a> Filler<'a> {
    pub fn new(retry_failed: bool, observer: &'a dyn Observer) -> Self {
        Self {
            counts: RunCounts::default(),
            settled: HashMap::new(),
            retry_failed,
            started: Instant::now(),
            observer,
        }
    }

    /// Computes and stores what `folder` lacks of `wanted`, which is in order of scenario.
    pub fn fill(
        &mut self,
        study: &Arc<Study>,
        folder: &Folder,
        mut wanted: Vec<Wanted>,
    ) -> Result<(), Error> {
        let (plan, chunks, observer) = (folder.plan(), folder.chunks(), self.observer);
        for (scenario, method, reps) in &mut wanted {
            let cell = plan.cells[*scenario][*method];
            let known = self.settled.entry(cell).or_default();
            *reps = reps.without(known);
            *known = known.ranges().chain(reps.ranges()).collect();
        }
        let lacking = |(scenario, method, wanted): &Wanted| {
            let cell = plan.cells[*scenario][*method];
            lacking(&chunks, cell, wanted, self.retry_failed, observer)
        };
        let lacking: Vec<_> = wanted.par_iter().map(lacking).collect::<Result<_, _>>()?;
        let (mut work, mut fits) = (Vec::<Work>::new(), 0);
        for ((scenario, method, wanted), missing) in wanted.into_iter().zip(lacking) {
            self.counts.reused += wanted.count() - missing.count();
            fits += missing.count();
            match work.last_mut().filter(|work| work.scenario == scenario) {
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
            let scenarios = Vec::from_iter(work.iter().map(|work| work.scenario));
            study.set_up(&scenarios, observer)?;
            pool::compute(study, folder, work, &|| self.started.elapsed(), observer)?;
            self.counts.computed += fits;
        }
        Ok(())
    }
}

/// The replications of `wanted` that are not soundly stored. Damage is removed.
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
