//! Walking along risk sets, each of which is a prefix of the rows when they are latest first.

use std::borrow::Cow;
use std::ops::Range;

use survlab_core::sample::{Outcomes, TrialSample};

/// The runs of two or more events at one time, as positions in `rows`, which are latest first.
pub(super) fn tied_events(outcomes: &Outcomes, rows: &[usize]) -> Vec<Range<usize>> {
    if !outcomes.has_tied_events() {
        return Vec::new();
    }
    let (time, event) = (outcomes.time(), outcomes.event());
    let (mut runs, mut last) = (Vec::<Range<usize>>::new(), f64::NAN);
    for (at, &row) in rows.iter().enumerate() {
        // At one time the censored come first, so whoever follows an event has one too.
        if std::mem::replace(&mut last, time[row]) == time[row] && event[rows[at - 1]] {
            match runs.last_mut().filter(|run| run.end == at) {
                Some(run) => run.end += 1,
                None => runs.push(at - 1..at + 1),
            }
        }
    }
    runs
}

/// 1 for each of `rows` that has its flag, and 0 for the others.
pub(super) fn indicator(flags: &[bool], rows: &[usize]) -> Vec<f64> {
    // A look-up is quicker than the conversion into which the compiler would turn it.
    const VALUES: &[f64; 2] = &[0.0, 1.0];
    let values = std::hint::black_box(VALUES);
    rows.iter()
        .map(|&row| values[usize::from(flags[row])])
        .collect()
}

/// Rows stratum after stratum, and latest first within each.
pub(super) struct Strata<'a> {
    pub rows: Cow<'a, [usize]>,
    /// The range of each stratum among the rows.
    pub places: Vec<Range<usize>>,
    /// Each stratum's number in the sample; empty if the sample has no strata.
    pub numbers: Vec<usize>,
}

impl<'a> Strata<'a> {
    /// One stratum, whose `rows` are latest first.
    pub fn one(rows: impl Into<Cow<'a, [usize]>>) -> Self {
        let rows = rows.into();
        Self {
            places: Vec::from_iter(std::iter::once(0..rows.len())),
            numbers: Vec::new(),
            rows,
        }
    }

    /// The strata of `sample`. Those with no events carry no information, and are left out.
    pub fn of(sample: &'a TrialSample) -> Self {
        let (latest_first, event) = (sample.outcomes().latest_first(), sample.outcomes().event());
        let Some(groups) = sample.strata() else {
            return Self::one(latest_first);
        };
        let (mut stratum_of, mut places, mut end) = (vec![None; event.len()], Vec::new(), 0);
        let (mut numbers, numbered) = (Vec::new(), groups.iter().enumerate());
        for (number, own) in numbered.filter(|(_, own)| own.iter().any(|&row| event[row])) {
            numbers.push(number);
            (own.iter()).for_each(|&row| stratum_of[row] = Some(places.len()));
            places.push(end..end);
            end += own.len();
        }
        let mut rows = vec![0; end];
        for &row in latest_first {
            if let Some(stratum) = stratum_of[row] {
                rows[places[stratum].end] = row;
                places[stratum].end += 1;
            }
        }
        Self {
            rows: rows.into(),
            places,
            numbers,
        }
    }
}
