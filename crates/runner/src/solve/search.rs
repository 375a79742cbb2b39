//! Where a search puts its next replications, and when it ends. It knows no study and no file.
//!
//! A scan of the range brackets the root: the measure is clearly on one side of the target at one
//! value, and clearly on the other at the next. The bracket is cut into quarters until it holds a
//! value at which the measure cannot be told from the target. From then on each stage puts most of
//! its replications at the root of a [`LocalModel`], and the rest on either side, for the slope.

use survlab_core::summary::{CurvePoint, Root, SearchStatus};

use super::goal::Goal;
use super::local_model::{Crossing, LocalModel};
use super::scales::{Link, Observation, Scale};

/// The values in the scan of the range.
const SCANNED: u32 = 7;
/// The fewest replications that are added at a value.
const FEWEST: u32 = 100;
/// At each scanned value, a share at its target has this many of the rarer outcome.
const RARER_OUTCOMES: f64 = 20.0;
/// The |z| from which a measure is clearly on one side of its target. A search makes some dozens
/// of these tests, and only those near the root can err, each with a chance of 2 in 10,000.
const CLEAR: f64 = 3.5;
/// The |z| from which two values of the measure clearly differ. All pairs are compared.
const CLEARLY_APART: f64 = 4.5;
/// A stage multiplies the information at the root by at least the first, and at most the second.
const GROWTH: [f64; 2] = [1.1, 4.0];
/// The flanking values are this many of the root's standard errors away from it, and each has
/// this share of the replications at the root. That gives the slope to about a tenth.
const FLANK: (f64, f64) = (10.0, 0.2);
/// The model takes observations up to this many standard errors from the root, and is believed
/// only once both ends of the bracket are as near.
const LOCAL: f64 = 30.0;
/// It takes none outside the bracket whose measure is more than this many standard deviations of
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
    /// In ascending order of their values.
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
    /// `curve` is in ascending order. `is_binary` says that each replication gives the measure a 0
    /// or a 1.
    pub fn new(goal: &'a Goal, curve: &[CurvePoint], is_binary: bool) -> Self {
        let link = Link::of(goal, is_binary);
        let observe = |point: &CurvePoint| {
            link.observe(point.value, point.replications, &point.figure?, goal.target)
        };
        Self {
            goal,
            scale: Scale::of(goal, link),
            observations: curve.iter().filter_map(observe).collect(),
            spent: curve.iter().map(|point| point.replications).sum(),
        }
    }

    pub fn next(&self) -> Step {
        let sides = Vec::from_iter(self.observations.iter().filter_map(side));
        let crossings = sides.windows(2).filter(|pair| pair[0] != pair[1]).count();
        if self.observations.is_empty() {
            Step::End(SearchStatus::NotMeasured, None)
        } else if crossings > 1 {
            Step::End(SearchStatus::NotMonotone, None)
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
        let moves = |sign: f64| {
            let mut starts = self.observations.iter().enumerate();
            starts.any(|(at, from)| {
                self.observations[at + 1..].iter().any(|to| {
                    sign * (to.excess - from.excess) > CLEARLY_APART * libm::hypot(from.se, to.se)
                })
            })
        };
        moves(1.0) && moves(-1.0)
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
        let crossing = self.crossing(bracket);
        let is_local = |crossing: &Crossing| {
            let is_near = |end: &&Observation| end.excess.abs() <= LOCAL * crossing.se;
            ends.iter().all(is_near)
        };
        let by_model = crossing.filter(is_local).and_then(|crossing| {
            Some(self.goal.reported(Root {
                value: self.scale.back(crossing.at),
                lower: self.scale.back(crossing.ends[0]?),
                upper: self.scale.back(crossing.ends[1]?),
            }))
        });
        match by_model.filter(is_narrow).or(by_bracket.filter(is_narrow)) {
            Some(root) => self.ending(SearchStatus::Solved, root),
            None => {
                let stage = crossing.map(|crossing| self.around(&crossing, limits));
                let stage = stage.unwrap_or_else(|| doubled(inside));
                self.within_budget(stage, by_model.or(by_bracket))
            }
        }
    }

    /// The crossing of a model of the bracket, and of the observations near it if they fit too.
    fn crossing(&self, bracket: &Bracket) -> Option<Crossing> {
        let inside = bracket.first..=bracket.last;
        let model = LocalModel::fit(&self.observations[inside.clone()], self.scale);
        let narrow = model.crossing(bracket.is_rising)?;
        let reach = (LOCAL * narrow.se).min(FARTHEST * self.deviation_near(narrow.at));
        let near = self.observations.iter().enumerate().filter(|(at, own)| {
            let distance = (self.scale.forward(own.value) - narrow.at).abs();
            inside.contains(at) || distance * narrow.slope <= reach
        });
        let model = LocalModel::fit(&Vec::from_iter(near.map(|(_, own)| *own)), self.scale);
        let wide = model.crossing(bracket.is_rising).filter(|_| model.fits);
        Some(wide.unwrap_or(narrow))
    }

    /// The standard deviation of one replication, at the observation that is nearest to `place`.
    fn deviation_near(&self, place: f64) -> f64 {
        let distance = |own: &Observation| (self.scale.forward(own.value) - place).abs();
        let observations = self.observations.iter();
        let nearest = observations.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.map_or(f64::NAN, |own| own.se * f64::from(own.replications).sqrt())
    }

    /// A stage at the root of a model, and on either side of the root within `limits`.
    fn around(&self, crossing: &Crossing, limits: [f64; 2]) -> Stage {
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
        let worth = (self.deviation_near(crossing.at) / crossing.se).powi(2);
        let added = (worth * (growth - 1.0)).max(f64::from(batch(goal)));
        let distance = FLANK.0 * crossing.se / (crossing.slope * growth.sqrt());
        let flanks = [-distance, distance].map(|shift| scale.back(crossing.at + shift));
        let flanks = flanks.map(|flank| flank.clamp(limits[0], limits[1]));
        let spacing = (flanks[1] - flanks[0]) / 20.0;
        let centre = goal.rounded(root, spacing);
        let least_gap = f64::from(goal.is_whole);
        let flanks = [
            flanks[0].min(centre - least_gap),
            flanks[1].max(centre + least_gap),
        ];
        let beside = ((FLANK.1 * added) as u32).max(batch(goal));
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

/// As many replications again, wherever the measure cannot yet be told from its target.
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
