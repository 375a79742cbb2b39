//! Sums over risk sets, for subjects who are latest first within their strata.

use std::ops::Range;

use survlab_core::sample::Outcomes;
use survlab_core::{choice, sort};

use super::order::{Strata, indicator, tied_events};
use crate::vector::{sums_from_first, sums_from_last};

choice! {
    /// How events at one time enter the partial likelihood.
    #[derive(Default)]
    Ties {
        /// Tied subjects leave the risk set by equal fractions. R's default.
        #[default]
        Efron = "efron",
        /// Every tied event faces the whole risk set.
        Breslow = "breslow",
    }
}

/// The risk set at each subject's event: they and all before them in their stratum, but for ties
/// and delayed entry.
///
/// The censored have sets too, so that sums are taken along whole columns.
#[derive(Default)]
pub(super) struct RiskSets {
    /// 1 for an event, and 0 for a censored time.
    pub event: Vec<f64>,
    /// Where each stratum stands.
    pub strata: Vec<Range<usize>>,
    /// The runs of two or more events at one time.
    pub tied: Vec<Range<usize>>,
    /// For each of those, the subject before it, if its stratum has one.
    before_tied: Vec<Option<usize>>,
    ties: Option<Ties>,
    /// With delayed entry, each stratum's places in `late`.
    queues: Vec<Range<usize>>,
    /// For each stratum an unused place, and then its subjects from the last to enter on.
    late: Vec<usize>,
    /// For each subject, the place of the last of those who has yet to enter at their time.
    waiting: Vec<usize>,
    /// Work space, with the same places.
    by_place: Vec<f64>,
}

impl RiskSets {
    /// Subjects are at risk only after their `entry`. With no rule for `ties`, events at one time
    /// are taken one after another.
    pub fn new(
        outcomes: &Outcomes,
        strata: &Strata<'_>,
        entry: Option<&[f64]>,
        ties: Option<Ties>,
    ) -> Self {
        let Strata { rows, places } = strata;
        let mut sets = Self {
            event: match places.len() == 1 && rows.len() == outcomes.rows() {
                true => outcomes.events_latest_first().to_vec(),
                false => indicator(outcomes.event(), rows),
            },
            strata: places.clone(),
            ties,
            ..Self::default()
        };
        for place in places {
            let (first, rows) = (place.start, &rows[place.clone()]);
            for run in ties.map_or(Vec::new(), |_| tied_events(outcomes, rows)) {
                sets.tied.push(first + run.start..first + run.end);
                (sets.before_tied).push(run.start.checked_sub(1).map(|at| first + at));
            }
            if let Some(entry) = entry.filter(|_| !rows.is_empty()) {
                sets.queue(first, rows, entry, outcomes.time());
            }
        }
        sets.by_place = vec![0.0; sets.late.len()];
        sets
    }

    /// Notes who has yet to enter, in the stratum whose `rows` stand from `first` on.
    fn queue(&mut self, first: usize, rows: &[usize], entry: &[f64], time: &[f64]) {
        let late = sort::rising(&Vec::from_iter(rows.iter().map(|&row| -entry[row])));
        let (start, mut count) = (self.late.len(), 0);
        self.waiting.extend(rows.iter().map(|&row| {
            let is_absent = |&&at: &&usize| entry[rows[at]] >= time[row];
            count += late[count..].iter().take_while(is_absent).count();
            start + count
        }));
        self.late.push(first);
        self.late.extend(late[..count].iter().map(|at| first + at));
        self.queues.push(start..self.late.len());
    }

    /// Replaces each subject's term with the sum of the terms in their risk set.
    pub fn sum(&mut self, terms: &mut [f64]) {
        (self.by_place.iter_mut().zip(&self.late)).for_each(|(term, &at)| *term = terms[at]);
        for queue in &self.queues {
            self.by_place[queue.start] = 0.0;
            sums_from_first(&mut self.by_place[queue.start + 1..queue.end]);
        }
        (self.strata.iter()).for_each(|place| sums_from_first(&mut terms[place.clone()]));
        for (run, before) in self.tied.iter().zip(&self.before_tied).rev() {
            let without = before.map_or(0.0, |at| terms[at]);
            let (with, step) = (terms[run.end - 1], self.step(run));
            for (gone, sum) in (0..).zip(&mut terms[run.clone()]) {
                *sum = with - f64::from(gone) * step * (with - without);
            }
        }
        (terms.iter_mut().zip(&self.waiting)).for_each(|(sum, &it)| *sum -= self.by_place[it]);
    }

    /// Replaces the jump at each subject's event with the sum of the jumps for which they are at
    /// risk. It is the transpose of [`sum`](Self::sum).
    pub fn accumulate(&mut self, jumps: &mut [f64]) {
        self.by_place.fill(0.0);
        (jumps.iter().zip(&self.waiting)).for_each(|(jump, &it)| self.by_place[it] += jump);
        // Each jump is first put at the last subject who feels it.
        for (run, &before) in self.tied.iter().zip(&self.before_tied) {
            let (mut all, mut unfelt, step) = (0.0, 0.0, self.step(run));
            for (gone, jump) in (0..).zip(&mut jumps[run.clone()]) {
                unfelt += f64::from(gone) * step * *jump;
                all += std::mem::take(jump);
            }
            jumps[run.end - 1] = all - unfelt;
            if let Some(before) = before {
                jumps[before] += unfelt;
            }
        }
        (self.strata.iter()).for_each(|place| sums_from_last(&mut jumps[place.clone()]));
        for queue in &self.queues {
            self.by_place[queue.start] = 0.0;
            sums_from_last(&mut self.by_place[queue.start + 1..queue.end]);
        }
        (self.by_place.iter().zip(&self.late)).for_each(|(missed, &at)| jumps[at] -= missed);
    }

    /// The subjects of a single stratum for whom all before them have yet to enter.
    pub fn alone(&self) -> impl Iterator<Item = usize> {
        (0..self.waiting.len()).filter(|&at| self.waiting[at] == at)
    }

    /// The share of each of some tied subjects that leaves the risk set at each of their events.
    fn step(&self, run: &Range<usize>) -> f64 {
        f64::from(self.ties == Some(Ties::Efron)) / run.len() as f64
    }
}
