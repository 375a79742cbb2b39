//! Which shard computes which fits.

use std::ops::Range;
use std::str::FromStr;

use crate::Plan;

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

    /// Whether this shard has the piece at `position`, when the shards take whole pieces in turn.
    pub(crate) fn has(self, position: usize) -> bool {
        position % self.count as usize == self.index as usize - 1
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

/// A plan with its costs, from which each shard's part is found.
///
/// With a fixed count, all replications stand in a row, scenario after scenario, and a shard takes
/// a stretch of it: it then sets up few scenarios and writes few files. With a precision, a
/// scenario's results decide where it stops, so a shard takes whole scenarios.
pub(super) struct Division<'a> {
    plan: &'a Plan,
    /// For each scenario, the methods that are fitted there. With a fixed count, a cell that
    /// scenarios share belongs to the first.
    pub methods: Vec<Vec<usize>>,
    /// The cost of one replication of all scenarios before each, and lastly of all. A fit is taken
    /// to cost as much as its sample has rows.
    costs_before: Vec<u128>,
}

impl<'a> Division<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let outline = &plan.outline;
        let methods = match plan.target.precision.is_empty() {
            true => plan.distinct_fits(),
            false => vec![Vec::from_iter(0..outline.methods.len()); plan.cells.len()],
        };
        let n = outline.factors.iter().position(|factor| factor == "n");
        let mut costs_before = vec![0];
        for (at, (scenario, methods)) in outline.scenarios.iter().zip(&methods).enumerate() {
            let rows = n.and_then(|n| scenario.levels[n].number()).unwrap_or(1.0);
            costs_before.push(costs_before[at] + (rows as u128 * methods.len() as u128).max(1));
        }
        Self {
            plan,
            methods,
            costs_before,
        }
    }

    /// The part of `shard` in the first `replications` of a scenario.
    pub fn part(&self, shard: Shard, scenario: usize, replications: u32) -> Range<u32> {
        let (count, index) = (u128::from(shard.count), u128::from(shard.index - 1));
        if !self.plan.target.precision.is_empty() {
            return if shard.has(scenario) {
                0..replications
            } else {
                0..0
            };
        }
        let reps = u128::from(replications);
        let [before, after, all] =
            [scenario, scenario + 1, self.methods.len()].map(|at| self.costs_before[at]);
        let edge = |part: u128| {
            let within = (reps * all * part / count).saturating_sub(reps * before);
            (within / (after - before)).min(reps) as u32
        };
        edge(index)..edge(index + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Overrides, Study};

    #[test]
    fn shards_cover_each_replication_once_in_few_scenarios_and_at_like_costs() {
        let config = "replications = 1000\nmethods.cox = {}\n[design]\nfamily = 'trial'\n\
                      baseline = 'exponential(1)'\nn = [50, 2000, 100, 400]";
        let study = Study::parse(config, "study.toml".as_ref(), &Overrides::default());
        let plan = study.unwrap().uncalibrated_plan();
        let division = Division::new(&plan);
        for count in [1, 2, 3, 7, 100, 5000] {
            let (mut next, mut pieces) = ([0; 4], 0);
            for index in 1..=count {
                let mut cost = 0;
                for (scenario, n) in [50, 2000, 100, 400].into_iter().enumerate() {
                    let part = division.part(Shard { index, count }, scenario, 1000);
                    assert_eq!(part.start, next[scenario]);
                    next[scenario] = part.end;
                    pieces += u32::from(!part.is_empty());
                    cost += n * part.len() as u32;
                }
                assert!(cost.abs_diff(2_550_000 / count) <= 2000);
            }
            assert!(next == [1000; 4] && pieces < count + 4);
        }
    }
}
