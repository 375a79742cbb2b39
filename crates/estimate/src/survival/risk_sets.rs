//! Sums over risk sets, for subjects who are latest first within their strata.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use survlab_core::choice;
use survlab_core::sample::Outcomes;
use survlab_core::stats::mean;
use survlab_core::vector::update;

use super::Influence;
use super::order::{Strata, indicator, tied_events};
use super::time_weights::TimeWeights;
use crate::vector::{in_exact_slices, product, sums_from_first, sums_from_last};

choice! {
    /// How events at one time enter the partial likelihood.
    #[derive(Default)]
    Ties {
        /// Efron's approximation, in which tied subjects leave the risk set by equal fractions. It is R's
        /// default.
        #[default]
        Efron = "efron",
        /// Breslow's approximation, in which every tied event has the whole risk set.
        Breslow = "breslow",
    }
}

/// The risk set at each subject's time: the subject and all before them in their stratum, adjusted for ties
/// and delayed entry.
///
/// The censored have sets too, so that sums are taken along whole columns.
///
/// # Numerics
/// Those who have yet to enter are subtracted exactly, since their terms may dwarf the others.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RiskSets {
    /// 1 for an event, and 0 for a censored time.
    pub event: Vec<f64>,
    /// The range of each stratum among the positions.
    pub strata: Vec<Range<usize>>,
    /// The runs of two or more events at one time, shortest first.
    pub tied: Vec<Range<usize>>,
    ties: Option<Ties>,
    /// For each subject who enters late: their position, and the first position in their stratum whose time
    /// is too early for them to be at risk.
    late: Vec<(usize, usize)>,
    /// The subjects' weights in each set, if they change with time.
    pub time_weights: Option<Arc<TimeWeights>>,
}

/// A number for each subject i in the risk set of each position e: their weight there, times
/// `subjects[i]·times[e]`.
pub(super) struct Cells {
    pub subjects: Vec<f64>,
    pub times: Vec<f64>,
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
        let Strata { rows, places, .. } = strata;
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
            let runs = ties.map_or(Vec::new(), |_| tied_events(outcomes, rows));
            (sets.tied).extend(runs.iter().map(|run| first + run.start..first + run.end));
            if let Some(entry) = entry {
                let [times, entries] = [outcomes.time(), entry]
                    .map(|column| Vec::from_iter(rows.iter().map(|&row| column[row])));
                let ends = counts_above(&times, &entries).into_iter();
                let stays = (first..).zip(ends.map(|count| first + count));
                sets.late.extend(stays.filter(|it| it.1 < place.end));
            }
        }
        // A loop over each run then ends where the CPU expects.
        sets.tied.sort_unstable_by_key(Range::len);
        sets
    }

    /// Replaces each subject's term with the sum of the terms in their risk set.
    pub fn sum(&self, terms: &mut [f64]) {
        match &self.time_weights {
            Some(weights) => weights.sum(self, terms),
            None => self.sum_unweighted(terms),
        }
    }

    /// As [`sum`](Self::sum), without any weights that change with time.
    pub fn sum_unweighted(&self, terms: &mut [f64]) {
        let share = |run: &Range<usize>| match self.ties {
            Some(Ties::Efron) => mean(&terms[run.clone()]),
            _ => 0.0,
        };
        let shares = Vec::from_iter(self.tied.iter().map(share));
        self.exactly(terms, |terms| {
            (self.late.iter().rev()).for_each(|&(at, end)| terms[end] -= terms[at]);
            (self.strata.iter()).for_each(|place| sums_from_first(&mut terms[place.clone()]));
        });
        for (run, share) in self.tied.iter().zip(shares) {
            let all = terms[run.end - 1];
            for (gone, sum) in (0..).zip(&mut terms[run.clone()]) {
                *sum = all - f64::from(gone) * share;
            }
        }
    }

    /// Replaces the jump at each subject's event with the sum of the jumps for which they are at
    /// risk. It is the transpose of [`sum`](Self::sum).
    pub fn accumulate(&self, jumps: &mut [f64]) {
        match &self.time_weights {
            Some(weights) => weights.accumulate(self, jumps),
            None => self.accumulate_unweighted(jumps),
        }
    }

    /// As [`accumulate`](Self::accumulate), without any weights that change with time.
    pub fn accumulate_unweighted(&self, jumps: &mut [f64]) {
        let mut by_run = vec![0.0; self.tied.len()];
        for (run, unfelt) in self.tied.iter().zip(&mut by_run) {
            let (mut all, mut by_gone) = (0.0, 0.0);
            for (gone, jump) in (0..).zip(&mut jumps[run.clone()]) {
                by_gone += f64::from(gone) * *jump;
                all += std::mem::take(jump);
            }
            jumps[run.end - 1] = all;
            if self.ties == Some(Ties::Efron) {
                *unfelt = by_gone / run.len() as f64;
            }
        }
        self.exactly(jumps, |jumps| {
            (self.strata.iter()).for_each(|place| sums_from_last(&mut jumps[place.clone()]));
            (self.late.iter()).for_each(|&(at, end)| jumps[at] -= jumps[end]);
        });
        for (run, unfelt) in self.tied.iter().zip(by_run) {
            jumps[run.clone()].iter_mut().for_each(|sum| *sum -= unfelt);
        }
    }

    /// The influence on an estimate of each of the sample's `count` rows, of which `rows` are at
    /// these positions. `own` is its derivative in the logarithm of the weight of each subject's own
    /// event, and the `at_risk` add up to its derivative in that of each weight in a risk set.
    pub fn influence(
        &self,
        (own, at_risk): (Vec<f64>, &[Cells]),
        rows: &[usize],
        count: usize,
    ) -> Influence {
        let mut totals = own.clone();
        for cells in at_risk {
            let mut sums = cells.times.clone();
            self.accumulate(&mut sums);
            update(&mut totals, &product(&sums, &cells.subjects), |a, b| a + b);
        }
        let mut influence = Influence::from(vec![0.0; count]);
        (rows.iter().zip(totals)).for_each(|(&row, total)| influence.rows[row] = total);
        if let Some(weights) = &self.time_weights {
            weights.allow_for_estimation(self, (own, at_risk), rows, &mut influence);
        }
        influence
    }

    /// Replaces the values of each run of tied events with their mean.
    pub fn average_ties(&self, values: &mut [f64]) {
        for run in &self.tied {
            let mean = mean(&values[run.clone()]);
            values[run.clone()].fill(mean);
        }
    }

    fn exactly(&self, values: &mut [f64], sums: impl Fn(&mut [f64])) {
        match self.late.is_empty() {
            true => sums(values),
            false => in_exact_slices(values, sums),
        }
    }
}

/// How many of the falling `times` are above each of `entries`, as the first always is. The binary
/// searches go step by step together, so that none waits for the memory.
fn counts_above(times: &[f64], entries: &[f64]) -> Vec<usize> {
    let (mut counts, mut left) = (vec![1; entries.len()], times.len());
    while left > 1 {
        let half = left / 2;
        for (count, &entry) in counts.iter_mut().zip(entries) {
            *count += select_unpredictable(times[*count + half - 1] > entry, half, 0);
        }
        left -= half;
    }
    counts
}

#[cfg(test)]
mod tests {
    use survlab_core::{StreamKey, open_uniform};

    use super::*;

    #[test]
    fn sums_are_those_of_a_plain_loop_however_much_the_terms_differ() {
        let mut stream = StreamKey::new(1).stream();
        let mut draw = |count, shape: &dyn Fn(f64) -> f64| {
            Vec::from_iter((0..count).map(|_| shape(open_uniform(&mut stream))))
        };
        for (count, powers) in [(1, 1.0), (9, 1.0), (70, 1.0), (70, 20.0), (200, 250.0)] {
            let time = draw(count, &|u| (12.0 * u).ceil());
            let event = Vec::from_iter(draw(count, &|u| u).iter().map(|&u| u < 0.7));
            let stay = draw(count, &|u| (4.0 * u).ceil());
            let entry = Vec::from_iter(time.iter().zip(stay).map(|(time, stay)| time - stay));
            let terms = draw(count, &|u| libm::exp10(powers * (u - 0.5)));
            let outcomes = Outcomes::new(time.clone(), event.clone()).unwrap();
            let rows = outcomes.latest_first();
            for ties in [None, Some(Ties::Breslow), Some(Ties::Efron)] {
                // How much of the subject at `other` is in the risk set of the one `at`.
                let share = |at: usize, other: usize| {
                    let (own, row) = (rows[at], rows[other]);
                    let is_tied = |it: usize| event[own] && event[it] && time[it] == time[own];
                    let tied = |rows: &[usize]| rows.iter().filter(|&&it| is_tied(it)).count();
                    match ties.filter(|_| is_tied(row)) {
                        Some(Ties::Efron) => 1.0 - tied(&rows[..at]) as f64 / tied(rows) as f64,
                        Some(Ties::Breslow) => 1.0,
                        None => f64::from(other <= at && entry[row] < time[own]),
                    }
                };
                let sets = RiskSets::new(&outcomes, &Strata::one(rows), Some(&entry), ties);
                let (mut sums, mut felt) = (terms.clone(), terms.clone());
                sets.sum(&mut sums);
                sets.accumulate(&mut felt);
                for at in 0..count {
                    let plain: f64 = (0..count).map(|it| share(at, it) * terms[it]).sum();
                    assert!((sums[at] / plain - 1.0).abs() < 1e-13, "{ties:?} {powers}");
                    let plain: f64 = (0..count).map(|it| share(it, at) * terms[it]).sum();
                    assert!((felt[at] / plain - 1.0).abs() < 1e-13, "{ties:?} {powers}");
                }
            }
        }
    }
}
