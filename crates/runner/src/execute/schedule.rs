//! Which replications a scenario needs, and which shard computes them.

use std::ops::Range;
use std::str::FromStr;

use crate::results::ScenarioResults;
use crate::store::Chunks;
use crate::{Error, Plan, Ranges};

/// Part `index` of `count` of a study. The parts depend on the plan alone, not on what is
/// stored, so any of them may be run again, at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which part, counted from 1.
    pub index: u32,
    /// How many parts there are.
    pub count: u32,
}

impl Shard {
    /// The whole study.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// This shard's part of the first `replications` of a scenario: a slice of every scenario
    /// for a fixed count, and whole scenarios when their results decide where they stop.
    pub fn part(self, plan: &Plan, scenario: usize, replications: u32) -> Range<u32> {
        let (count, index) = (u64::from(self.count), u64::from(self.index - 1));
        let scenario = scenario as u64;
        if !plan.target.precision.is_empty() {
            let is_own = scenario % count == index;
            return if is_own { 0..replications } else { 0..0 };
        }
        let edge = |part: u64| (u64::from(replications) * part / count) as u32;
        edge(index)..edge(index + 1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write i/n with i from 1 to n, as in 2/8")
    }
}

/// Those of `wanted` that every method of a scenario has.
pub(crate) fn complete_replications(
    plan: &Plan,
    chunks: &Chunks,
    scenario: usize,
    wanted: Range<u32>,
) -> Result<Ranges, Error> {
    let mut cells = plan.cells[scenario].iter();
    cells.try_fold(wanted.into(), |held, &cell| {
        Ok(chunks.survey(cell, &held)?.held)
    })
}

/// The replications that a scenario is known to need: the fixed count, or else the first stop
/// from `least` on that reaches the precision or is not yet stored.
pub(crate) fn planned_replications(
    plan: &Plan,
    chunks: &Chunks,
    scenario: usize,
    least: u32,
) -> Result<u32, Error> {
    let target = &plan.target;
    if target.precision.is_empty() {
        return Ok(target.replications);
    }
    let held = complete_replications(plan, chunks, scenario, 0..target.replications)?;
    let from_start = held.ranges().next().filter(|run| run.start == 0);
    let stored = from_start.map_or(0, |run| run.end);
    let results = ScenarioResults::load(plan, chunks, scenario, &(0..stored).into())?;
    let precise_at = |count: u32| {
        let performance = results.performance(plan, count as usize);
        let mut figures = performance.iter().flat_map(|it| &it.figures);
        figures.all(|figure| target.is_met_by(figure))
    };
    let mut stops = target.stops().filter(|&count| count >= least);
    let stop = stops.find(|&count| count > stored || precise_at(count));
    Ok(stop.unwrap_or(target.replications))
}
