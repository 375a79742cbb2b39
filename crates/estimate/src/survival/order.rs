//! The order in which every risk set is a prefix.

use std::ops::Range;

use survlab_core::sample::Outcomes;

/// The rows from the latest time to the earliest. At one time the censored come first, since
/// they are at risk for its events; rows alike in both keep their order.
pub(crate) fn latest_first(outcomes: &Outcomes) -> Vec<usize> {
    // Times are not negative, so their bits sort as they do and the sign bit is free.
    let key = |row: usize| {
        let standing = outcomes.time()[row].to_bits() << 1 | u64::from(!outcomes.event()[row]);
        u128::from(!standing) << 64 | row as u128
    };
    let mut keys: Vec<u128> = (0..outcomes.rows()).map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u64 as usize).collect()
}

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
