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

/// The rows of each stratum, latest first.
pub(super) fn strata(sample: &TrialSample) -> Vec<Cow<'_, [usize]>> {
    let rows = sample.outcomes().latest_first();
    let Some(strata) = sample.strata() else {
        return vec![rows.into()];
    };
    let mut stratum_of = vec![0; rows.len()];
    for (number, own) in strata.iter().enumerate() {
        own.iter().for_each(|&row| stratum_of[row] = number);
    }
    let mut ordered = Vec::from_iter(strata.iter().map(|it| Vec::with_capacity(it.len())));
    rows.iter()
        .for_each(|&row| ordered[stratum_of[row]].push(row));
    ordered.into_iter().map(Cow::from).collect()
}
