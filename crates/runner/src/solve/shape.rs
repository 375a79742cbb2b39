//! Where a measure turns, and whether failed fits are the cause. Observations are in ascending order
//! of their values.

use super::scales::{CLEAR, CLEARLY_APART, Observation};

/// Whether the measure clearly rises between some two values, and clearly falls between two.
pub(super) fn rises_and_falls(observations: &[Observation]) -> bool {
    let moves = |sign: f64| {
        let mut starts = observations.iter().enumerate();
        starts.any(|(at, from)| {
            let mut later = observations[at + 1..].iter();
            later.any(|to| clearly_exceeds(to, from, sign))
        })
    };
    moves(1.0) && moves(-1.0)
}

/// The position of the greatest measure, if the measure is clearly less somewhere on each side of
/// it. With a `sign` of −1 in place of 1, it is the position of a trough.
pub(super) fn peak(observations: &[Observation], sign: f64) -> Option<usize> {
    let top = greatest(observations, sign)?;
    let falls_in = |side: &[Observation]| {
        (side.iter()).any(|other| clearly_exceeds(&observations[top], other, sign))
    };
    (falls_in(&observations[..top]) && falls_in(&observations[top + 1..])).then_some(top)
}

/// The first position at which clearly more fits fail than before, if failures account for all that
/// a power loses after its greatest value. The position is never 0.
pub(super) fn onset_of_failures(observations: &[Observation]) -> Option<usize> {
    let top = greatest(observations, 1.0)?;
    let (best, after) = (&observations[top], &observations[top + 1..]);
    let is_explained = |later: &Observation| {
        let added_failures = failed_share(later) - failed_share(best);
        let unexplained = best.measured - later.measured - added_failures;
        let variance = [best, later].map(|own| {
            let shares = [own.measured, failed_share(own)];
            let variances = shares.map(|share| share * (1.0 - share));
            (variances[0] + variances[1]) / f64::from(own.replications)
        });
        unexplained <= CLEARLY_APART * (variance[0] + variance[1]).sqrt()
    };
    if !(fails_more(after.last()?, &observations[top..=top]) && after.iter().all(is_explained)) {
        return None;
    }
    (1..observations.len()).find(|&at| fails_more(&observations[at], &observations[..at]))
}

fn greatest(observations: &[Observation], sign: f64) -> Option<usize> {
    let height = |&at: &usize| sign * observations[at].excess;
    (0..observations.len()).max_by(|a, b| height(a).total_cmp(&height(b)))
}

fn clearly_exceeds(own: &Observation, other: &Observation, sign: f64) -> bool {
    sign * (own.excess - other.excess) > CLEARLY_APART * libm::hypot(own.se, other.se)
}

fn failed_share(observation: &Observation) -> f64 {
    f64::from(observation.failed) / f64::from(observation.replications)
}

/// Whether a clearly greater share of fits fails at `own` than at the `others` together, by the test
/// of two proportions.
fn fails_more(own: &Observation, others: &[Observation]) -> bool {
    let failed: f64 = others.iter().map(|other| f64::from(other.failed)).sum();
    let count: f64 = others
        .iter()
        .map(|other| f64::from(other.replications))
        .sum();
    let own_count = f64::from(own.replications);
    let pooled = (failed + f64::from(own.failed)) / (count + own_count);
    let variance = pooled * (1.0 - pooled) * (1.0 / count + 1.0 / own_count);
    failed_share(own) - failed / count > CLEAR * variance.sqrt()
}
