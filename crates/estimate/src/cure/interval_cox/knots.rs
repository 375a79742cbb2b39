//! Where the baseline's knots stand: among the ends of the events' intervals, since the likelihood
//! reads the baseline only there.

use survlab_core::sample::{Interval, ROUNDING};
use survlab_core::{Failure, sort};

use crate::cure::options::MOST_KNOTS;
use crate::cure::sieve::{Sieve, Tail};

/// A sieve that reaches the end of follow-up. It has up to `interior` knots at quantiles of the
/// events' positive ends, and one at the last of those, after which the hazard may be 0.
///
/// The quantiles' probabilities are 3p² − 2p³ for evenly spaced p. They crowd towards both ends,
/// where a hazard changes most from one quantile to the next.
pub(super) fn sieve_for(intervals: &[Interval], interior: Option<usize>) -> Result<Sieve, Failure> {
    let (mut ends, mut events) = (Vec::with_capacity(2 * intervals.len()), 0);
    for interval in intervals.iter().filter(|interval| !interval.is_censored()) {
        ends.extend(
            [interval.left, interval.right]
                .into_iter()
                .filter(|&end| end > 0.0),
        );
        events += 1;
    }
    let ends = Vec::from_iter(sort::rising(&ends).into_iter().map(|at| ends[at]));
    let last = *ends
        .last()
        .ok_or_else(|| Failure::new("every event is at time 0"))?;
    let tau = intervals
        .iter()
        .fold(last, |latest, interval| latest.max(interval.left));

    let cube_root = || {
        (1..=MOST_KNOTS)
            .take_while(|root| root.pow(3) <= events)
            .count()
    };
    let interior = interior.unwrap_or_else(|| cube_root().max(3));
    let knot = |k: usize| {
        let even = k as f64 / (interior + 1) as f64;
        mid_quantile(&ends, even * even * (3.0 - 2.0 * even))
    };
    let knots = (1..=interior).map(knot).chain([last]);
    Ok(Sieve::with_knots(
        knots,
        |knot| ROUNDING * knot,
        tau,
        Tail::Linear,
    ))
}

/// Parzen's quantile of the `sorted` values: each distinct value stands at the middle of its ranks, with
/// straight lines between them. So knots fall between common visits too, and do not pile up on them.
fn mid_quantile(sorted: &[f64], probability: f64) -> f64 {
    let ranks = |value: f64| {
        sorted.partition_point(|&other| other < value)
            ..sorted.partition_point(|&other| other <= value)
    };
    let middle = |value: f64| (ranks(value).start + ranks(value).end) as f64 / 2.0;
    let rank = probability * sorted.len() as f64;
    let nearest = sorted[(rank as usize).min(sorted.len() - 1)];
    let neighbour = match rank < middle(nearest) {
        true => sorted[..ranks(nearest).start].last(),
        false => sorted.get(ranks(nearest).end),
    };
    neighbour.map_or(nearest, |&other| {
        nearest + (other - nearest) * (rank - middle(nearest)) / (middle(other) - middle(nearest))
    })
}
