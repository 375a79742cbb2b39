//! Sorting numbers by dealing them into buckets, which leaves little for comparisons to do.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use crate::{on_lanes, vector};

/// A bucket with more rows than this is sorted on its own, so that no data take quadratic time.
const CROWDED: u32 = 16;

/// Dividing by a sum with this stays clear of subnormal numbers, which are slow.
pub(crate) const LEAST_SCALE: f64 = 1e-150;

/// The positions of `values` in the order of [`f64::total_cmp`]. Equal ones keep their order.
pub fn rising(values: &[f64]) -> Vec<usize> {
    let [low, middle, high] = rough_quartiles(values);
    let spread = (high - low).max(LEAST_SCALE);
    let keys = vector::map(values, |it| {
        it.to_bits() ^ ((it.to_bits() as i64 >> 63) as u64 | 1 << 63)
    });
    let share = |value: f64| {
        let beyond = 0.5 * spread / (spread + (value - middle).abs());
        if value < middle { beyond } else { 1.0 - beyond }
    };
    match (middle + spread).is_finite() && vector::all(values, |it| !it.is_nan()) {
        true => by_buckets(&keys, values, share),
        false => by_buckets(&keys, values, |_| 0.0),
    }
    .into_iter()
    .map(|(_, at)| at)
    .collect()
}

/// The quartiles of at most 15 evenly spaced entries of `values`.
pub(crate) fn rough_quartiles(values: &[f64]) -> [f64; 3] {
    let mut few = Vec::from_iter(values.iter().copied().step_by(values.len() / 15 + 1));
    few.sort_unstable_by(f64::total_cmp);
    [1, 2, 3].map(|it| few.get(it * few.len() / 4).copied().unwrap_or(1.0))
}

/// Each of the `unsorted` keys with its position, sorted. The `share` of each of `values` is from 0
/// to 1, and never falls as its key rises. The more even the shares, the quicker this is.
#[inline(always)]
pub(crate) fn by_buckets(
    unsorted: &[u64],
    values: &[f64],
    share: impl Fn(f64) -> f64,
) -> Vec<(u64, usize)> {
    let buckets = 3 * values.len();
    let home = |value| vector::nearest_whole(buckets as f64 * share(value));
    dealt(unsorted, &vector::map(values, home), buckets)
}

fn dealt(unsorted: &[u64], homes: &[u32], buckets: usize) -> Vec<(u64, usize)> {
    let mut ends = vec![0_u32; (buckets + 2).next_multiple_of(16)];
    homes.iter().for_each(|&home| ends[home as usize + 1] += 1);
    let is_crowded = on_lanes!(_unit => ends.iter().fold(0, |most, &it| it.max(most)) > CROWDED);
    running_counts(&mut ends);

    let mut keys = vec![(0, 0); unsorted.len()];
    for (row, (&home, &key)) in homes.iter().zip(unsorted).enumerate() {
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
    keys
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::at_every_level;
    use crate::{StreamKey, standard_normal};

    #[test]
    fn the_order_is_that_of_a_plain_stable_sort_whatever_the_values() {
        let shapes: [fn(f64) -> f64; 8] = [
            |z| 1.0 / z,
            |z| z.round(),
            |z| 1e9 + z,
            |z| libm::sinh(300.0 * z),
            |z| z.clamp(-1.0, 1.0) * f64::MAX,
            |z| z * 1e-320,
            |z| if z < 0.0 { f64::NEG_INFINITY } else { z },
            |z| {
                if z.abs() > 2.0 {
                    f64::NAN.copysign(z)
                } else {
                    z
                }
            },
        ];
        let mut stream = StreamKey::new(1).stream();
        for (shape, count) in shapes
            .iter()
            .flat_map(|it| [0, 1, 2, 7, 900].map(|n| (it, n)))
        {
            let values = Vec::from_iter((0..count).map(|_| shape(standard_normal(&mut stream))));
            let mut plain = Vec::from_iter(0..count);
            plain.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
            assert!(
                at_every_level(|| rising(&values))
                    .iter()
                    .all(|it| *it == plain)
            );
        }
    }
}
