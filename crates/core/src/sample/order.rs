//! The order in which every risk set is a prefix.

use crate::sort::{LEAST_SCALE, by_buckets, rough_quartiles};
use crate::{on_lanes, vector};

/// Times that are [tied by rounding](super::ROUNDING) are at most this many floating-point numbers apart.
const CLOSE_STEPS: u64 = 1 << 27;

/// The rows in the order that [`Outcomes::latest_first`](super::Outcomes::latest_first) gives.
#[derive(Debug)]
pub(super) struct Order {
    pub rows: Vec<usize>,
    /// In that order, 1 for an event and 0 for a censored time.
    pub events: Vec<f64>,
    pub has_tied_events: bool,
    /// Whether two different times may be within rounding error of each other.
    pub has_close_times: bool,
}

impl Order {
    pub fn new(time: &[f64], event: &[bool]) -> Self {
        // m/(m + t), where m is a middling time, spreads the usual distributions evenly.
        let middle = rough_quartiles(time)[1].max(LEAST_SCALE);
        let mut keys = vec![0; time.len()];
        on_lanes!(_unit => for (key, (time, &event)) in keys.iter_mut().zip(time.iter().zip(event)) {
            // Times are not negative, so their bits sort as they do and the sign bit is free.
            *key = !(time.to_bits() << 1 | u64::from(!event));
        });
        let keys = by_buckets(&keys, time, |time| middle / (middle + time));
        let is_tied = |it: &[(u64, usize)]| (it[0].0 == it[1].0) & (it[0].0 % 2 == 1);
        let steps = |pair: &[(u64, usize)]| (pair[1].0 >> 1).wrapping_sub(pair[0].0 >> 1);
        // Continuous times seldom have any neighbours that are equal or close, and one pass shows that.
        let has_neighbours = on_lanes!(_unit => keys.windows(2).fold(false, |any, it| any | (steps(it) <= CLOSE_STEPS)));
        let is_close = |pair: &[(u64, usize)]| (1..=CLOSE_STEPS).contains(&steps(pair));
        Self {
            has_close_times: has_neighbours && keys.windows(2).any(is_close),
            has_tied_events: has_neighbours && keys.windows(2).any(is_tied),
            events: vector::map(&keys, |(key, _)| f64::from(key % 2 == 1)),
            rows: vector::map(&keys, |(_, row)| row),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{StreamKey, open_uniform};

    #[test]
    fn the_order_is_that_of_a_plain_stable_sort_whatever_the_times() {
        let shapes: [fn(f64) -> f64; 6] = [
            |u| -libm::log(u),
            |u| (4.0 * u).floor(),
            |u| libm::exp(1400.0 * (u - 0.5)),
            |u| 1e9 + u,
            |u| if u < 0.7 { -0.0 } else { f64::MAX * u },
            |u| u.min(0.3),
        ];
        let mut stream = StreamKey::new(1).stream();
        for (shape, rows) in shapes.iter().flat_map(|it| [0, 1, 7, 900].map(|n| (it, n))) {
            let time = Vec::from_iter((0..rows).map(|_| shape(open_uniform(&mut stream))));
            let event = Vec::from_iter((0..rows).map(|_| open_uniform(&mut stream) < 0.5));
            let mut plain = Vec::from_iter(0..rows);
            plain.sort_by(|&a, &b| {
                (time[b], event[a])
                    .partial_cmp(&(time[a], event[b]))
                    .unwrap()
            });
            let order = Order::new(&time, &event);
            let is_tied = |it: &[usize]| time[it[0]] == time[it[1]] && event[it[0]];
            assert_eq!(order.has_tied_events, plain.windows(2).any(is_tied));
            assert!(
                order
                    .events
                    .iter()
                    .zip(&plain)
                    .all(|(&it, &row)| it == f64::from(event[row]))
            );
            assert_eq!(order.rows, plain);
        }
    }
}
