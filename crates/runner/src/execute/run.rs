//! Runs a study to its end, computing only what is not stored.

use std::sync::Arc;

use rayon::prelude::*;

use super::Shard;
use super::fill::Filler;
use super::shard::Division;
use crate::results::{Need, need};
use crate::{Error, Folder, Observer, Ranges, Study};

/// Which fits a run computes.
#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    /// The part of the study to compute.
    pub shard: Shard,
    /// Whether stored failures count as missing.
    pub retry_failed: bool,
}

/// The fits that a run needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunCounts {
    /// The number of fits that the run computed.
    pub computed: u64,
    /// The number of fits that were stored already.
    pub reused: u64,
}

impl std::ops::Add for RunCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            computed: self.computed + other.computed,
            reused: self.reused + other.reused,
        }
    }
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
    let (plan, chunks) = (folder.plan(), folder.chunks());
    let division = Division::new(plan);
    let part = |scenario, count| Ranges::from(division.part(options.shard, scenario, count));
    let mut filler = Filler::new(options.retry_failed, observer);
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

        let wanted = open.iter().flat_map(|&(scenario, need)| {
            let methods = division.methods[scenario].iter();
            methods.map(move |&method| (scenario, method, part(scenario, need.likely)))
        });
        filler.fill(study, folder, wanted.collect())?;
    }
    Ok(filler.counts)
}
