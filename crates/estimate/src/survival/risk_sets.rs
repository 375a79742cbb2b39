//! Sums over risk sets, for subjects who are latest first.

use std::ops::Range;

use survlab_core::sample::Outcomes;
use survlab_core::{choice, sort};

use super::order::{indicator, tied_events};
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

/// The risk set at each subject's event: they and all before them, but for ties and delayed entry.
///
/// The censored have sets too, so that sums are taken along whole columns.
pub(super) struct RiskSets {
    /// 1 for an event, and 0 for a censored time.
    pub event: Vec<f64>,
    /// The runs of two or more events at one time.
    pub tied: Vec<Range<usize>>,
    ties: Option<Ties>,
    /// With delayed entry: the subjects from the last to enter to the first.
    late: Vec<usize>,
    /// How many of those have yet to enter at each subject's time.
    waiting: Vec<usize>,
    /// Work space, with a place for each such count.
    by_count: Vec<f64>,
}

impl RiskSets {
    /// Those of `rows`, which are latest first and at risk only after their `entry`. With no rule
    /// for `ties`, events at one time are taken one after another.
    pub fn new(
        outcomes: &Outcomes,
        rows: &[usize],
        entry: Option<&[f64]>,
        ties: Option<Ties>,
    ) -> Self {
        let (time, event) = (outcomes.time(), outcomes.event());
        let mut sets = Self {
            event: match rows.len() == outcomes.rows() {
                true => outcomes.events_latest_first().to_vec(),
                false => indicator(event, rows),
            },
            tied: ties.map_or(Vec::new(), |_| tied_events(outcomes, rows)),
            ties,
            late: Vec::new(),
            waiting: Vec::new(),
            by_count: Vec::new(),
        };
        if let Some(entry) = entry {
            let mut late = sort::rising(&Vec::from_iter(rows.iter().map(|&row| -entry[row])));
            let mut count = 0;
            sets.waiting.extend(rows.iter().map(|&row| {
                count += (late[count..]
                    .iter()
                    .take_while(|&&at| entry[rows[at]] >= time[row]))
                .count();
                count
            }));
            late.truncate(count);
            sets.late = late;
            sets.by_count = vec![0.0; count + 1];
        }
        sets
    }

    /// Replaces each subject's term with the sum of the terms in their risk set.
    pub fn sum(&mut self, terms: &mut [f64]) {
        if let Some((none, absent)) = self.by_count.split_first_mut() {
            *none = 0.0;
            (absent.iter_mut().zip(&self.late)).for_each(|(term, &at)| *term = terms[at]);
            sums_from_first(absent);
        }
        sums_from_first(terms);
        for run in self.tied.iter().rev() {
            let without = run.start.checked_sub(1).map_or(0.0, |at| terms[at]);
            let (with, step) = (terms[run.end - 1], self.step(run));
            for (gone, sum) in (0..).zip(&mut terms[run.clone()]) {
                *sum = with - f64::from(gone) * step * (with - without);
            }
        }
        (terms.iter_mut().zip(&self.waiting)).for_each(|(sum, &it)| *sum -= self.by_count[it]);
    }

    /// Replaces the jump at each subject's event with the sum of the jumps for which they are at
    /// risk. It is the transpose of [`sum`](Self::sum).
    pub fn accumulate(&mut self, jumps: &mut [f64]) {
        self.by_count.fill(0.0);
        (jumps.iter().zip(&self.waiting)).for_each(|(jump, &it)| self.by_count[it] += jump);
        // Each jump is first put at the last subject who feels it.
        for run in &self.tied {
            let (mut all, mut unfelt, step) = (0.0, 0.0, self.step(run));
            for (gone, jump) in (0..).zip(&mut jumps[run.clone()]) {
                unfelt += f64::from(gone) * step * *jump;
                all += std::mem::take(jump);
            }
            jumps[run.end - 1] = all - unfelt;
            if let Some(before) = run.start.checked_sub(1) {
                jumps[before] += unfelt;
            }
        }
        sums_from_last(jumps);
        if let Some((_, missed)) = self.by_count.split_first_mut() {
            sums_from_last(missed);
            (missed.iter().zip(&self.late)).for_each(|(missed, &at)| jumps[at] -= missed);
        }
    }

    /// The subjects for whom all before them have yet to enter.
    pub fn alone(&self) -> impl Iterator<Item = usize> {
        (0..self.waiting.len()).filter(|&at| self.waiting[at] == at)
    }

    /// The share of each of some tied subjects that leaves the risk set at each of their events.
    fn step(&self, run: &Range<usize>) -> f64 {
        f64::from(self.ties == Some(Ties::Efron)) / run.len() as f64
    }
}
