//! The order in which every risk set is a prefix.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use crate::{on_lanes, vector};

/// A bucket with more rows than this is sorted on its own, so that no data take quadratic time.
const CROWDED: u32 = 16;

/// As [`Outcomes::latest_first`](super::Outcomes::latest_first).
#[derive(Debug)]
pub(super) struct Order {
    pub rows: Vec<usize>,
    /// In that order, 1 for an event and 0 for a censored time.
    pub events: Vec<f64>,
    pub has_tied_events: bool,
}

impl Order {
    /// Rows are dealt into buckets by m/(m + t), where m is a middling time. That spreads the usual
    /// distributions evenly, and leaves little for comparisons to do.
    pub fn new(time: &[f64], event: &[bool]) -> Self {
        /// Adding 2⁵² leaves the nearest integer in the low bits; a cast would not vectorise.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let (buckets, middle) = (3 * time.len(), middling(time));
        let (mut homes, mut unsorted) = (vec![0; time.len()], vec![0; time.len()]);
        let subjects = (homes.iter_mut().zip(&mut unsorted)).zip(time.iter().zip(event));
        on_lanes!(_unit => for ((home, key), (time, &event)) in subjects {
            *home = (buckets as f64 * (middle / (middle + time)) + ROUNDER).to_bits() as u32;
            // Times are not negative, so their bits sort as they do and the sign bit is free.
            *key = !(time.to_bits() << 1 | u64::from(!event));
        });
        let mut ends = vec![0_u32; (buckets + 2).next_multiple_of(16)];
        homes.iter().for_each(|&home| ends[home as usize + 1] += 1);
        let is_crowded =
            on_lanes!(_unit => ends.iter().fold(0, |most, &it| it.max(most)) > CROWDED);
        running_counts(&mut ends);

        let mut keys = vec![(0, 0); time.len()];
        for (row, (&home, &key)) in homes.iter().zip(&unsorted).enumerate() {
            let place = &mut ends[home as usize];
            keys[*place as usize] = (key, row);
            *place += 1;
        }
        if is_crowded {
            let crowds = ends
                .iter()
                .scan(0, |start, &end| Some(std::mem::replace(start, end)..end));
            for crowd in crowds.filter(|it| it.len() > CROWDED as usize) {
                keys[crowd.start as usize..crowd.end as usize].sort_unstable();
            }
        }
        insertion_sort(&mut keys);
        let is_tied = |it: &[(u64, usize)]| (it[0].0 == it[1].0) & (it[0].0 % 2 == 1);
        Self {
            has_tied_events: on_lanes!(_unit => keys.windows(2).fold(false, |any, it| any | is_tied(it))),
            events: vector::map(&keys, |(key, _)| f64::from(key % 2 == 1)),
            rows: vector::map(&keys, |(_, row)| row),
        }
    }
}

/// Replaces each count with the sum of it and all before it. There is a multiple of 16.
fn running_counts(counts: &mut [u32]) {
    dispatch!(vector::level().unwrap_or(Level::baseline()), simd => {
        let mut total = u32x16::splat(simd, 0);
        for block in counts.as_chunks_mut().0 {
            let mut sums = u32x16::load_array_ref(simd, block);
            sums += sums.shift_elements_right::<1>(0);
            sums += sums.shift_elements_right::<2>(0);
            sums += sums.shift_elements_right::<4>(0);
            sums += sums.shift_elements_right::<8>(0);
            *block = (total + sums).to_array();
            total += sums.to_array()[15];
        }
    });
}

/// Stable, by key. Whether a row moves one place cannot be predicted, so that takes no branch.
fn insertion_sort(keys: &mut [(u64, usize)]) {
    let Some(mut highest) = keys.first().copied() else {
        return;
    };
    let mut second = 0;
    for next in 1..keys.len() {
        let (own, is_lower) = (keys[next], keys[next].0 < highest.0);
        let lower = select_unpredictable(is_lower, own, highest);
        highest = select_unpredictable(is_lower, highest, own);
        let mut place = next - 1;
        if lower.0 < second {
            while place > 0 && lower.0 < keys[place - 1].0 {
                keys[place] = keys[place - 1];
                place -= 1;
            }
        }
        (keys[place], second) = (lower, second.max(lower.0));
    }
    keys[keys.len() - 1] = highest;
}

/// The median of a few of the times, made positive.
fn middling(time: &[f64]) -> f64 {
    let mut few = Vec::from_iter(time.iter().copied().step_by(time.len() / 9 + 1));
    few.sort_unstable_by(f64::total_cmp);
    few.get(few.len() / 2)
        .map_or(1.0, |it| it.max(f64::MIN_POSITIVE))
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
