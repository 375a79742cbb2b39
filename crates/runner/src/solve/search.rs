//! Where a search puts its next replications, and when it ends. It knows no study and no file.
//!
//! A scan of the range brackets the root: the measure is clearly on one side of the target at one
//! value, and clearly on the other at the next. The bracket is cut into quarters until it holds a
//! value at which the measure cannot be told from the target. From then on each stage puts most of
//! its replications at the root of a [`LocalModel`], and the rest on either side, for the slope.
//!
//! A power that falls at the upper end only because fits fail is searched in the part of the range
//! before that fall.

use survlab_core::summary::{CurvePoint, Measure, Root, SearchStatus};

use super::goal::Goal;
use super::local_model::{Crossing, LocalModel};
use super::scales::{CLEAR, Link, Observation, Scale};
use super::shape;

/// The values in the scan of the range.
const SCANNED: u32 = 7;
/// The fewest replications that are added at a value.
const FEWEST: u32 = 100;
/// Each scanned value gets enough replications for a share at its target to have this many of the
/// rarer outcome.
const RARER_OUTCOMES: f64 = 20.0;
/// A peak, or the start of failures, is located to within this share of the range.
const RESOLUTION: f64 = 1.0 / 40.0;
/// A stage multiplies the information at the root by at least the first, and at most the second.
const GROWTH: [f64; 2] = [1.1, 4.0];
/// The flanking values are this many of the root's standard errors away from it, and each has
/// this share of the replications at the root. That gives the slope to about a tenth.
const FLANK: (f64, f64) = (10.0, 0.2);
/// The local model takes the observations up to this many standard errors from the root.
const LOCAL: f64 = 30.0;
/// The local model takes no observation whose measure is more than this many standard deviations of
/// one replication from the target. For a power of 90% that is from 60% to 99%.
const FARTHEST: f64 = 0.6;

/// The replications to add at each of some values.
pub(super) type Stage = Vec<(f64, u32)>;

/// What a search does next.
#[derive(Debug)]
pub(super) enum Step {
    Try(Stage),
    End(SearchStatus, Option<Root>),
}

/// The first stage of every search.
pub(super) fn scan(goal: &Goal) -> Stage {
    let mut values = spread(goal, goal.between, SCANNED - 1);
    values.extend(goal.between);
    merged(values.into_iter().map(|value| (value, batch(goal))))
}

/// A search, with the measure at every value that it has tried.
pub(super) struct Search<'a> {
    goal: &'a Goal,
    scale: Scale,
    /// The observations, in ascending order of the parameter.
    observations: Vec<Observation>,
    spent: u32,
}

/// The observations from `first` to `last`, between which the measure crosses its target. One of
/// the two may be the last of the range, and not clearly on its side.
struct Bracket {
    first: usize,
    last: usize,
    is_rising: bool,
}

impl<'a> Search<'a> {
    /// A search that has seen `curve`, in ascending order. `is_binary` says that each replication
    /// gives the measure a 0 or a 1.
    pub fn new(goal: &'a Goal, curve: &[CurvePoint], is_binary: bool) -> Self {
        let link = Link::of(goal, is_binary);
        let observe = |point: &CurvePoint| link.observe(point, goal.target);
        Self {
            goal,
            scale: Scale::of(goal, link),
            observations: curve.iter().filter_map(observe).collect(),
            spent: curve.iter().map(|point| point.replications).sum(),
        }
    }

    pub fn next(&self) -> Step {
        self.before_failures().unwrap_or_else(|| self.in_range())
    }

    /// The step towards the first crossing of a power that later falls because fits fail. It is
    /// `None` if there is no such fall, or if no crossing is yet in sight before it.
    fn before_failures(&self) -> Option<Step> {
        let all = &self.observations;
        // Only power counts a failed fit as a miss. Other measures leave it out.
        let is_power = self.goal.measure == Measure::Power;
        let onset = is_power.then(|| shape::onset_of_failures(all))??;
        let first_above = all.iter().position(|own| side(own) == Some(true));
        match (side(&all[0]), first_above) {
            (Some(true), _) | (None, None) => None,
            (_, Some(above)) => Some(self.up_to(above.max(onset - 1))),
            (Some(false), None) => match self.filling(&all[onset - 1..=onset]) {
                Some(stage) => Some(Step::Try(stage)),
                None => Some(self.up_to(onset - 1))
                    .filter(|step| !matches!(step, Step::End(SearchStatus::OutOfReach, _))),
            },
        }
    }

    /// The step of a search whose range ends at the observation `last`.
    fn up_to(&self, last: usize) -> Step {
        let goal = Goal {
            between: [self.goal.between[0], self.observations[last].value],
            ..*self.goal
        };
        let part = Search {
            goal: &goal,
            scale: self.scale,
            observations: self.observations[..=last].to_vec(),
            spent: self.spent,
        };
        part.in_range()
    }

    /// A stage that cuts each wide gap between `neighbours` into quarters, if there is such a gap
    /// and the replications allow.
    fn filling(&self, neighbours: &[Observation]) -> Option<Stage> {
        let scale = Scale::of_range(self.goal.between);
        let width = |[low, high]: [f64; 2]| scale.forward(high) - scale.forward(low);
        let gaps = neighbours
            .windows(2)
            .map(|pair| [pair[0].value, pair[1].value]);
        let wide = gaps.filter(|&gap| width(gap) > RESOLUTION * width(self.goal.between));
        let values = wide.flat_map(|gap| spread(self.goal, gap, 4));
        match self.within_budget(merged(values.map(|value| (value, batch(self.goal)))), None) {
            Step::Try(stage) => Some(stage),
            Step::End(..) => None,
        }
    }

    /// A stage on either side of a peak that falls short of the target, or of a like trough.
    fn beside_peak(&self, is_above: bool) -> Option<Stage> {
        let peak = shape::peak(&self.observations, if is_above { -1.0 } else { 1.0 })?;
        self.filling(&self.observations[peak - 1..=peak + 1])
    }

    /// The step towards the one crossing in the goal's range.
    fn in_range(&self) -> Step {
        let sides = Vec::from_iter(self.observations.iter().filter_map(side));
        let crossings = sides.windows(2).filter(|pair| pair[0] != pair[1]).count();
        if self.observations.is_empty() {
            Step::End(SearchStatus::NotMeasured, None)
        } else if crossings > 1 {
            Step::End(SearchStatus::NotMonotone, None)
        } else if crossings == 0
            && let Some(stage) = sides.first().and_then(|&side| self.beside_peak(side))
        {
            Step::Try(stage)
        } else if crossings == 0 && sides.len() == self.observations.len() {
            Step::End(SearchStatus::OutOfReach, None)
        } else if let Some(bracket) = self.bracket() {
            self.within(&bracket)
        } else {
            self.within_budget(doubled(&self.observations), None)
        }
    }

    /// Whether the measure clearly rises between some two values, and clearly falls between two.
    pub fn rises_and_falls(&self) -> bool {
        shape::rises_and_falls(&self.observations)
    }

    fn bracket(&self) -> Option<Bracket> {
        let sides = Vec::from_iter(self.observations.iter().map(side));
        let first_clear = sides.iter().position(Option::is_some)?;
        let starts_above = sides[first_clear]?;
        let last_alike = sides.iter().rposition(|&side| side == Some(starts_above))?;
        let first_unlike = sides.iter().position(|&side| side == Some(!starts_above));
        let end = sides.len() - 1;
        let has_gap = sides[first_clear..last_alike].contains(&None);
        let (first, last, is_rising) = match first_unlike {
            Some(first_unlike) => (last_alike, first_unlike, !starts_above),
            None if has_gap => return None,
            None if first_clear == 0 => (last_alike, end, !starts_above),
            None if last_alike == end => (0, first_clear, starts_above),
            None => return None,
        };
        Some(Bracket {
            first,
            last,
            is_rising,
        })
    }

    fn within(&self, bracket: &Bracket) -> Step {
        let inside = &self.observations[bracket.first..=bracket.last];
        let ends = [&inside[0], &inside[inside.len() - 1]];
        let limits = ends.map(|end| end.value);
        let is_closed = ends.iter().all(|end| side(end).is_some());
        // The bracket is itself an interval, which rests on no model.
        let by_bracket = is_closed.then(|| {
            let part = ends[0].excess / (ends[0].excess - ends[1].excess);
            self.goal.reported(Root {
                value: (self.scale.interpolate(limits, part)).clamp(limits[0].next_up(), limits[1]),
                lower: limits[0],
                upper: limits[1],
            })
        });
        let quarters = spread(self.goal, limits, 4);
        let is_narrow = |root: &Root| self.goal.is_met_by(root);
        if is_closed && inside.len() == 2 {
            let stage = merged(quarters.iter().map(|&value| (value, batch(self.goal))));
            // A count that is known to within two is worth one more stage.
            let is_nearly_exact = self.goal.is_whole && limits[1] - limits[0] == 2.0;
            return match by_bracket.filter(|root| is_narrow(root) && !is_nearly_exact) {
                Some(root) => Step::End(SearchStatus::Solved, Some(root)),
                None => self.within_budget(stage, by_bracket),
            };
        }
        let rough = LocalModel::fit(inside, self.scale, 2).crossing(bracket.is_rising);
        let local = rough.and_then(|rough| self.refined(&rough, bracket.is_rising));
        let by_model = local.and_then(|crossing| {
            Some(self.goal.reported(Root {
                value: self.scale.back(crossing.at),
                lower: self.scale.back(crossing.ends[0]?),
                upper: self.scale.back(crossing.ends[1]?),
            }))
        });
        match by_model.filter(is_narrow).or(by_bracket.filter(is_narrow)) {
            Some(root) => self.ending(SearchStatus::Solved, root),
            None => {
                let stage = match (local.filter(|_| by_model.is_some()), rough) {
                    (Some(local), _) => self.around(&local, self.goal.between, true),
                    (None, Some(rough)) => self.around(&rough, limits, false),
                    (None, None) => doubled(inside),
                };
                self.within_budget(stage, by_model.or(by_bracket))
            }
        }
    }

    /// The crossing of a model of only the observations near a `rough` one, if they are enough. A
    /// parabola need not suit the whole bracket, so no other model gives an interval.
    fn refined(&self, rough: &Crossing, is_rising: bool) -> Option<Crossing> {
        let reach = (LOCAL * rough.se).min(FARTHEST * self.deviation_near(rough.at));
        let is_near = |own: &&Observation| {
            let distance = (self.scale.forward(own.value) - rough.at).abs();
            distance * rough.slope <= reach && own.excess.abs() <= 2.0 * reach
        };
        let near = Vec::from_iter(self.observations.iter().filter(is_near).copied());
        let parabola = (near.len() >= 3).then(|| LocalModel::fit(&near, self.scale, 2))?;
        // Beside an end of the range nearly all observations are on one side, where a parabola
        // leaves the slope at the root too uncertain. It then gives only the level.
        let is_beside = |end: &f64| {
            (self.scale.forward(*end) - rough.at).abs() * rough.slope < FLANK.0 / 2.0 * rough.se
        };
        let crossing = match self.goal.between.iter().any(is_beside) {
            true => {
                let line = LocalModel::fit(&near, self.scale, 1);
                parabola.levelling(line.crossing(is_rising)?, is_rising)
            }
            false => parabola.crossing(is_rising)?,
        };
        Some(crossing.allowing_for_a_bend(&near, self.scale))
    }

    /// The standard deviation of one replication, at the observation that is nearest to `place`.
    fn deviation_near(&self, place: f64) -> f64 {
        let distance = |own: &Observation| (self.scale.forward(own.value) - place).abs();
        let observations = self.observations.iter();
        let nearest = observations.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.map_or(f64::NAN, |own| own.se * f64::from(own.replications).sqrt())
    }

    /// A stage at the root of a model, and on either side of the root within `limits`. Unless the
    /// model `is_local`, the flanking values must give the slope all by themselves.
    fn around(&self, crossing: &Crossing, limits: [f64; 2], is_local: bool) -> Stage {
        let (goal, scale) = (self.goal, self.scale);
        let root = scale.back(crossing.at).clamp(limits[0], limits[1]);
        // Rounding a count's interval outwards widens it by about a half on each side.
        let allowed = goal.half_width_at(root) - 0.5 * f64::from(goal.is_whole);
        let growth = match crossing.ends.map(|end| end.map(|end| scale.back(end))) {
            [Some(lower), Some(upper)] => ((upper - lower) / (2.0 * allowed)).powi(2),
            _ => f64::INFINITY,
        };
        let growth = growth.clamp(GROWTH[0], GROWTH[1]);
        // The replications at the root that are worth as much as all so far.
        let deviation = self.deviation_near(crossing.at);
        let worth = (deviation / crossing.se).powi(2);
        let added = (worth * (growth - 1.0)).max(f64::from(batch(goal)));
        let rise = (FLANK.0 * crossing.se / growth.sqrt()).min(0.7 * FARTHEST * deviation);
        let distance = rise / crossing.slope;
        // Near an end of the range, both flanking values go on the side that has room.
        let room = goal
            .between
            .map(|end| (scale.forward(end) - scale.forward(root)).abs());
        let shifts = match room.map(|room| room < distance / 2.0) {
            [true, false] => [1.0, 2.0],
            [false, true] => [-2.0, -1.0],
            _ => [-1.0, 1.0],
        };
        let limits = if shifts == [-1.0, 1.0] {
            limits
        } else {
            goal.between
        };
        let flanks = shifts.map(|shift| scale.back(scale.forward(root) + shift * distance));
        let flanks = flanks.map(|flank| flank.clamp(limits[0], limits[1]));
        let spacing = (flanks[1] - flanks[0]) / 20.0;
        let centre = goal.rounded(root, spacing);
        // Whole numbers that flank the root are at least its neighbours.
        let flanks = [0, 1].map(
            |at| match (flanks[at] - centre).abs() < 1.0 && goal.is_whole {
                true => centre + shifts[at],
                false => flanks[at],
            },
        );
        let beside = FLANK.1 * if is_local { added } else { added + worth };
        let beside = (beside as u32).max(batch(goal));
        let flanks = flanks.map(|flank| (goal.rounded(flank, spacing), beside));
        merged(flanks.into_iter().chain([(centre, added as u32)]))
    }

    /// As much of `stage` as the goal's replications allow, or else the end with `best`.
    fn within_budget(&self, mut stage: Stage, best: Option<Root>) -> Step {
        let left = f64::from(self.goal.max_replications.saturating_sub(self.spent));
        let asked: f64 = stage.iter().map(|&(_, count)| f64::from(count)).sum();
        for (_, count) in &mut stage {
            *count = (f64::from(*count) * (left / asked).min(1.0)) as u32;
        }
        stage.retain(|&(_, count)| count >= FEWEST);
        match best {
            _ if !stage.is_empty() => Step::Try(stage),
            Some(root) if self.goal.is_met_by(&root) => self.ending(SearchStatus::Solved, root),
            Some(root) => self.ending(SearchStatus::Imprecise, root),
            None => Step::End(SearchStatus::Undetermined, None),
        }
    }

    /// The end with `root`, unless the whole of its interval lies outside the range.
    fn ending(&self, status: SearchStatus, root: Root) -> Step {
        match (root.lower..=root.upper).contains(&root.value) {
            true => Step::End(status, Some(root)),
            false => Step::End(SearchStatus::OutOfReach, None),
        }
    }
}

/// Whether the measure is above its target, if it is clearly on one side.
fn side(observation: &Observation) -> Option<bool> {
    (observation.z.abs() >= CLEAR).then_some(observation.z > 0.0)
}

/// The replications at a value of the scan, and the fewest that a later stage adds at one.
fn batch(goal: &Goal) -> u32 {
    let counts_hits = goal.measure.is_share() && !goal.measure.is_score();
    let rarer = goal.target.min(1.0 - goal.target);
    let wanted = if counts_hits {
        RARER_OUTCOMES / rarer
    } else {
        0.0
    };
    (wanted.round() as u32).clamp(FEWEST, (goal.max_replications / 20).max(FEWEST))
}

/// The values that cut the stretch between `limits` into `parts`.
fn spread(goal: &Goal, limits: [f64; 2], parts: u32) -> Vec<f64> {
    let at =
        |part: u32| Scale::of_range(limits).interpolate(limits, f64::from(part) / f64::from(parts));
    let values = (1..parts).map(|part| goal.rounded(at(part), at(part) - at(part - 1)));
    let mut values = Vec::from_iter(values.filter(|&value| limits[0] < value && value < limits[1]));
    values.dedup();
    values
}

/// A stage that doubles the replications wherever the measure does not yet differ significantly
/// from its target.
fn doubled(observations: &[Observation]) -> Stage {
    let unclear = observations.iter().filter(|own| side(own).is_none());
    unclear.map(|own| (own.value, own.replications)).collect()
}

/// `requests` in ascending order, with one entry for each value.
fn merged(requests: impl Iterator<Item = (f64, u32)>) -> Stage {
    let mut stage = Vec::from_iter(requests);
    stage.sort_by(|a, b| a.0.total_cmp(&b.0));
    stage.dedup_by(|next, kept| {
        let is_same = next.0 == kept.0;
        if is_same {
            kept.1 = kept.1.saturating_add(next.1);
        }
        is_same
    });
    stage
}
