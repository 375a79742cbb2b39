//! One replication of one method, computed again.

use std::path::Path;

use survlab_core::summary::Record;
use survlab_core::{Failure, Frame, StreamKey};

use crate::store::Chunks;
use crate::{Error, Ranges, Study};

/// A fit, its data, and how it compares with what is stored.
#[derive(Debug)]
pub struct Replay {
    /// A record for each estimand, or the reason that the fit failed.
    pub records: Result<Vec<(String, Record)>, String>,
    /// The sample, as named columns.
    pub data: Result<Frame, Failure>,
    /// Whether the stored fit is the same to the last bit; `None` if none is stored.
    pub matches_stored: Option<bool>,
    /// Whether the method was given a true value.
    pub oracle: bool,
    /// The root of the fit's random streams.
    pub key: StreamKey,
}

/// Fits method number `method` to replication `rep` of scenario number `scenario`, all counted
/// from 0, and compares the result with the one in `folder`.
///
/// # Errors
/// A mistake in the scenario, a method that cannot run at all, and those of the file system.
pub fn replay(
    study: &Study,
    folder: &Path,
    scenario: usize,
    method: usize,
    rep: u32,
) -> Result<Replay, Error> {
    let simulator = study.simulator(scenario)?;
    let outcome = simulator.replicate(rep, &[method]).next();
    let records = outcome.expect("one method was asked for")?.records;
    let records = records.map(|all| Vec::from_iter(all.into_iter().map(|it| (it.0.into(), it.1))));
    let (chunks, cell) = (Chunks::of(folder), study.cells(scenario)[method]);
    let holdings = chunks.survey(cell, &Ranges::from(rep..rep + 1))?;
    let mut matches_stored = None;
    holdings.visit(rep..rep + 1, &mut |names, outcomes| {
        let named = |(name, record): (usize, Record)| (names[name].clone(), record);
        matches_stored = outcomes.next().map(|(_, stored)| {
            let stored = stored.records;
            stored.map(|it| Vec::from_iter(it.into_iter().map(named))) == records
        });
    })?;
    let overview = simulator.overview();
    Ok(Replay {
        records,
        data: simulator.frame(rep),
        oracle: overview.oracles[method],
        key: overview.streams[method].index(rep.into()),
        matches_stored,
    })
}
