//! One evaluation of the partial likelihood, from the latest event time to the earliest.

use std::borrow::Cow;

use nalgebra::DMatrix;
use survlab_core::vector::{exps, update};

use super::{Block, EventTime, Stratum, Walk};
use crate::linalg::weighted_gram;
use crate::survival::Ties;
use crate::vector::{add_multiple, dot, extremes, multiply, product, sum};

/// The partial likelihood and its derivatives, from one pass over the event times.
#[derive(Default)]
pub(super) struct Pass {
    pub value: f64,
    pub score: Vec<f64>,
    pub information: DMatrix<f64>,
    /// Each row's share of the score in some direction, if there is one.
    pub influence: Vec<f64>,
}

/// Running sums for each pattern of a stratum.
struct Sums {
    members: Vec<usize>,
    /// Σ risk, where a row's risk leaves out its moving terms.
    risk: Vec<f64>,
    /// Σ risk·x, for each fixed column.
    moments: Vec<Vec<f64>>,
    /// The cumulative hazard so far, for a risk of 1.
    hazard: Vec<f64>,
    /// The cumulative hazard so far, for a risk of 1, with each increment weighted by the direction's
    /// moving part less the mean of the direction.
    drift: Vec<f64>,
}

/// A pass under way.
struct State<'a> {
    walk: &'a Walk<'a>,
    beta: &'a [f64],
    direction: Option<&'a [f64]>,
    /// Each row's weight times exp(its fixed terms' predictor − `top`).
    risk: Vec<f64>,
    top: f64,
    /// The fixed part of each row's covariates in the direction.
    along: Vec<f64>,
    /// Each row's expected number of events, but for Efron's correction.
    expected: Vec<f64>,
    pass: Pass,
    room: [Vec<f64>; 7],
}

impl Walk<'_> {
    /// The likelihood and its derivatives at `beta`, and each row's share of `direction`'score.
    pub(super) fn pass(&self, beta: &[f64], direction: Option<&[f64]>) -> Pass {
        let (size, count) = (beta.len(), self.weight.len());
        let of_fixed = |slopes: &[f64]| {
            let mut index = vec![0.0; count];
            (self.fixed.iter()).for_each(|&j| add_multiple(&mut index, slopes[j], self.column(j)));
            index
        };
        let mut risk = of_fixed(beta);
        let top = extremes(&risk).1;
        risk.iter_mut().for_each(|index| *index -= top);
        exps(&mut risk);
        let mut state = State {
            risk: product(&risk, &self.weight),
            along: direction.map(of_fixed).unwrap_or_default(),
            expected: vec![0.0; count],
            pass: Pass {
                value: 0.0,
                score: vec![0.0; size],
                information: DMatrix::zeros(size, size),
                influence: vec![0.0; direction.map_or(0, |_| count)],
            },
            room: Default::default(),
            walk: self,
            beta,
            direction,
            top,
        };
        self.strata.iter().for_each(|stratum| state.cross(stratum));
        let columns = Vec::from_iter(self.fixed.iter().map(|&j| self.column(j)));
        let gram = weighted_gram(&columns, &state.expected);
        for (a, &j) in self.fixed.iter().enumerate() {
            (self.fixed.iter().enumerate())
                .for_each(|(b, &k)| state.pass.information[(j, k)] += gram[(a, b)]);
        }
        state.pass
    }

    fn column(&self, j: usize) -> &[f64] {
        &self.design.columns()[j + 1]
    }
}

impl State<'_> {
    fn cross(&mut self, stratum: &Stratum) {
        let zeros = || vec![0.0; stratum.patterns.len()];
        let mut sums = Sums {
            members: vec![0; stratum.patterns.len()],
            risk: zeros(),
            moments: self.walk.fixed.iter().map(|_| zeros()).collect(),
            hazard: zeros(),
            drift: zeros(),
        };
        let (mut joined, mut left) = (0, 0);
        for Block { times, kept } in &stratum.blocks {
            // Every block was evaluated once when the walk was made.
            let again = || {
                Cow::Owned(
                    self.walk
                        .evaluate(stratum, times.clone())
                        .unwrap_or_default(),
                )
            };
            let (columns, mut start) = (kept.as_ref().map_or_else(again, Cow::Borrowed), 0);
            let mut moving = Vec::new();
            for time in &stratum.times[times.clone()] {
                (stratum.exits[joined..time.events.end].iter())
                    .for_each(|&row| self.count(row, 1.0, &mut sums));
                (stratum.entries[left..time.left].iter())
                    .for_each(|&row| self.count(row, -1.0, &mut sums));
                (joined, left) = (time.events.end, time.left);
                moving.clear();
                moving.extend(columns.iter().map(|own| &own[start..start + time.patterns]));
                self.add_events(
                    &stratum.exits[time.events.clone()],
                    time,
                    &moving,
                    &mut sums,
                );
                start += time.patterns;
            }
        }
        (stratum.exits[joined..].iter()).for_each(|&row| self.count(row, 1.0, &mut sums));
        let staying = if stratum.entries.is_empty() {
            &stratum.exits
        } else {
            &stratum.entries[left..]
        };
        staying
            .iter()
            .for_each(|&row| self.count(row, -1.0, &mut sums));
    }

    /// Adds `row` to the risk set if `sign` is 1, and takes it out if that is −1.
    fn count(&mut self, row: usize, sign: f64, sums: &mut Sums) {
        let (pattern, risk) = (self.walk.pattern[row], sign * self.risk[row]);
        sums.members[pattern] = sums.members[pattern].wrapping_add_signed(sign as isize);
        // An empty pattern keeps no rounding error.
        let keeps = f64::from(sums.members[pattern] > 0);
        sums.risk[pattern] = keeps * (sums.risk[pattern] + risk);
        for (moments, &j) in sums.moments.iter_mut().zip(&self.walk.fixed) {
            moments[pattern] = keeps * (moments[pattern] + risk * self.walk.column(j)[row]);
        }
        self.expected[row] -= risk * sums.hazard[pattern];
        if self.direction.is_some() {
            let own = self.along[row] * sums.hazard[pattern] + sums.drift[pattern];
            self.pass.influence[row] += risk * own;
        }
    }

    /// Adds the factors of the `events` at one `time`, when the patterns have these `moving` columns.
    fn add_events(
        &mut self,
        events: &[usize],
        time: &EventTime,
        moving: &[&[f64]],
        sums: &mut Sums,
    ) {
        let (walk, size, patterns) = (self.walk, self.beta.len(), time.patterns);
        // A subject is not at risk while a term is missing.
        let is_known = moving.get(walk.moving.len());
        let known = is_known.map(|is_known| {
            Vec::from_iter(
                events
                    .iter()
                    .copied()
                    .filter(|&row| is_known[walk.pattern[row]] == 1.0),
            )
        });
        let events = known.as_deref().unwrap_or(events);
        if events.is_empty() {
            return;
        }
        let [ratio, risks, scratch, first, tied_first, own, mean] = &mut self.room;
        let of_moving = |slopes: &[f64], index: &mut Vec<f64>| {
            index.clear();
            index.resize(patterns, 0.0);
            (walk.moving.iter().zip(moving)).for_each(|(&j, z)| add_multiple(index, slopes[j], z));
        };
        of_moving(self.beta, ratio);
        let top = extremes(ratio).1;
        ratio.iter_mut().for_each(|index| *index -= top);
        exps(ratio);
        if let Some(is_known) = is_known {
            update(ratio, is_known, |ratio, is_known| ratio * is_known);
        }
        for room in [&mut *first, tied_first, own, mean] {
            room.clear();
            room.resize(size, 0.0);
        }
        risks.resize(patterns, 0.0);
        multiply(risks, ratio, &sums.risk);
        (walk.fixed.iter().zip(&sums.moments))
            .for_each(|(&j, moments)| first[j] = dot(ratio, moments));
        (walk.moving.iter().zip(moving)).for_each(|(&j, z)| first[j] = dot(risks, z));
        let read = |row: usize, own: &mut [f64]| {
            walk.fixed
                .iter()
                .for_each(|&j| own[j] = walk.column(j)[row]);
            (walk.moving.iter().zip(moving)).for_each(|(&j, z)| own[j] = z[walk.pattern[row]]);
            self.risk[row] * ratio[walk.pattern[row]]
        };
        let inner = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();

        let (pass, mut tied_risk, mut weight) = (&mut self.pass, 0.0, 0.0);
        for &row in events {
            let risk = read(row, own);
            (tied_risk, weight) = (tied_risk + risk, weight + walk.weight[row]);
            pass.value += walk.weight[row] * (inner(self.beta, own) - top - self.top);
            for j in 0..size {
                tied_first[j] += risk * own[j];
                pass.score[j] += walk.weight[row] * own[j];
            }
        }
        // Each sum over the factors has a twin for the share of the tied events that Efron takes out.
        let factors = if walk.ties == Ties::Efron {
            events.len()
        } else {
            1
        };
        let (power, total) = (weight / factors as f64, sum(risks));
        let [mut jump, mut unfelt, mut centre, mut pull, mut unfelt_pull] = [0.0; 5];
        for factor in 0..factors {
            let gone = factor as f64 / factors as f64;
            let denominator = total - gone * tied_risk;
            (0..size).for_each(|j| mean[j] = (first[j] - gone * tied_first[j]) / denominator);
            pass.value -= power * libm::log(denominator);
            for j in 0..size {
                pass.score[j] -= power * mean[j];
                (0..size).for_each(|k| pass.information[(k, j)] -= power * mean[j] * mean[k]);
            }
            let (share, along) = (
                power / denominator,
                self.direction.map_or(0.0, |slopes| inner(slopes, mean)),
            );
            (jump, unfelt, centre) = (
                jump + share,
                unfelt + gone * share,
                centre + along / factors as f64,
            );
            (pull, unfelt_pull) = (pull + share * along, unfelt_pull + gone * share * along);
        }
        for &row in events
            .iter()
            .filter(|_| factors > 1 || self.direction.is_some())
        {
            let risk = read(row, own);
            for j in 0..size {
                (0..size).for_each(|k| pass.information[(k, j)] -= unfelt * risk * own[j] * own[k]);
            }
            if let Some(slopes) = self.direction {
                let along = inner(slopes, own);
                pass.influence[row] +=
                    walk.weight[row] * (along - centre) + risk * (unfelt * along - unfelt_pull);
            }
        }

        scratch.resize(patterns, 0.0);
        for (&j, z) in walk.moving.iter().zip(moving) {
            multiply(scratch, ratio, z);
            for (&k, moments) in walk.fixed.iter().zip(&sums.moments) {
                let second = jump * dot(scratch, moments);
                pass.information[(j, k)] += second;
                pass.information[(k, j)] += second;
            }
            multiply(scratch, risks, z);
            (walk.moving.iter().zip(moving))
                .for_each(|(&k, z)| pass.information[(k, j)] += jump * dot(scratch, z));
        }
        add_multiple(&mut sums.hazard[..patterns], jump, ratio);
        if let Some(slopes) = self.direction {
            of_moving(slopes, scratch);
            for ((drift, along), ratio) in sums.drift.iter_mut().zip(&*scratch).zip(&*ratio) {
                *drift += ratio * (jump * along - pull);
            }
        }
    }
}
