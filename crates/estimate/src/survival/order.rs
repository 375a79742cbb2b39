//! Walking along risk sets, each of which is a prefix of the rows when they are latest first.

use std::borrow::Cow;
use std::ops::Range;

use survlab_core::sample::{Outcomes, TrialSample};

/// The positions in `rows`, which are latest first, of the events at each event time.
pub(crate) fn event_runs(
    outcomes: &Outcomes,
    rows: &[usize],
) -> impl Iterator<Item = Range<usize>> {
    let standing = |row: usize| (outcomes.time()[row], outcomes.event()[row]);
    let mut end = 0;
    rows.chunk_by(move |&a, &b| standing(a) == standing(b))
        .filter_map(move |run| {
            end += run.len();
            outcomes.event()[run[0]].then(|| end - run.len()..end)
        })
}

/// The rows of each stratum, latest first.
pub(super) fn strata(sample: &TrialSample) -> Vec<Cow<'_, [usize]>> {
    let rows = sample.outcomes().latest_first();
    let Some(strata) = sample.strata() else {
        return vec![rows.into()];
    };
    let mut rank = vec![0; rows.len()];
    (0..rows.len()).for_each(|position| rank[rows[position]] = position);
    let ordered = |stratum: &[usize]| {
        let mut rows = stratum.to_vec();
        rows.sort_unstable_by_key(|&row| rank[row]);
        rows.into()
    };
    strata.iter().map(ordered).collect()
}

/// The positions in `rows` from the latest `entry` to the earliest, or none if no one is late.
/// Those who have yet to enter at any time are a prefix of them.
pub(super) fn latest_entry_first(entry: Option<&[f64]>, rows: &[usize]) -> Vec<usize> {
    let Some(entry) = entry else {
        return Vec::new();
    };
    let mut positions = Vec::from_iter(0..rows.len());
    positions.sort_by(|&a, &b| entry[rows[b]].total_cmp(&entry[rows[a]]));
    positions
}
