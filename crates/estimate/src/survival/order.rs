//! Walking along risk sets, each of which is a prefix of the rows when they are latest first.

use std::borrow::Cow;
use std::ops::Range;

use survlab_core::sample::{Outcomes, TrialSample};

/// The positions in `rows`, which are latest first, of the events at each event time.
pub(crate) fn event_runs(outcomes: &Outcomes, rows: &[usize]) -> Vec<Range<usize>> {
    let (time, event) = (outcomes.time(), outcomes.event());
    // Whether a row has the event cannot be predicted, so each is written down and only events kept.
    let (mut runs, mut count) = (vec![0..0; rows.len()], 0);
    for (position, &row) in rows.iter().enumerate() {
        runs[count] = position..position + 1;
        count += usize::from(event[row]);
    }
    runs.truncate(count);
    runs.dedup_by(|next, run| {
        let is_tied = time[rows[next.start]] == time[rows[run.start]];
        run.end += usize::from(is_tied);
        is_tied
    });
    runs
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
