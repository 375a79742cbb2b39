//! Running sums and products. A plain loop waits for each addition; lanes take three for eight values.

use std::ops::{Add, Mul};

use survlab_core::vector::{Lanes, Unit, WIDTH, on_lanes, update};

/// Padding with +0 compiles to an instruction that waits for its last result on AMD's CPUs.
const NOTHING: f64 = -0.0;

/// Replaces each value with the sum of it and all before it.
#[inline]
pub(crate) fn sums_from_first(values: &mut [f64]) {
    let (blocks, rest) = values.as_chunks_mut();
    let mut total = if blocks.is_empty() {
        0.0
    } else {
        blocks_from_first(blocks)
    };
    for value in rest {
        total += *value;
        *value = total;
    }
}

/// Replaces the values of whole `blocks` with their running sums, and returns the total. A stratum shorter
/// than a block is spared the call.
fn blocks_from_first(blocks: &mut [[f64; WIDTH]]) -> f64 {
    on_lanes!(unit => {
        let mut total = unit.splat(0.0);
        for block in blocks {
            let mut sums = unit.load_array(block);
            sums += sums.moved_up::<1>(NOTHING);
            sums += sums.moved_up::<2>(NOTHING);
            sums += sums.moved_up::<4>(NOTHING);
            *block = (total + sums).array();
            total += unit.splat(sums.array()[WIDTH - 1]);
        }
        total.array()[0]
    })
}

#[inline(always)]
fn join<T: Add<Output = T> + Mul<Output = T>>(multiplies: bool, a: T, b: T) -> T {
    if multiplies { a * b } else { a + b }
}

#[inline]
fn from_last<const MULTIPLIES: bool>(values: &mut [f64]) {
    let (rest, blocks) = values.as_rchunks_mut();
    let mut total = if MULTIPLIES { 1.0 } else { NOTHING };
    if !blocks.is_empty() {
        total = blocks_from_last::<MULTIPLIES>(blocks, total);
    }
    for value in rest.iter_mut().rev() {
        total = join(MULTIPLIES, total, *value);
        *value = total;
    }
}

fn blocks_from_last<const MULTIPLIES: bool>(blocks: &mut [[f64; WIDTH]], neutral: f64) -> f64 {
    on_lanes!(unit => {
        let mut total = unit.splat(neutral);
        for block in blocks.iter_mut().rev() {
            let own = unit.load_array(block);
            let own = join(MULTIPLIES, own, own.moved_down::<1>(neutral));
            let own = join(MULTIPLIES, own, own.moved_down::<2>(neutral));
            let own = join(MULTIPLIES, own, own.moved_down::<4>(neutral));
            *block = join(MULTIPLIES, total, own).array();
            total = join(MULTIPLIES, total, unit.splat(own.array()[0]));
        }
        total.array()[0]
    })
}

/// Replaces each value with the sum of it and all after it.
#[inline]
pub(crate) fn sums_from_last(values: &mut [f64]) {
    from_last::<false>(values);
}

/// Replaces each value with the product of it and all after it.
pub(crate) fn products_from_last(values: &mut [f64]) {
    from_last::<true>(values);
}

/// Applies `sums`, which makes sums of some of the `values` and differences of those, so that large
/// values that cancel leave no rounding error behind.
///
/// It is given slices that add up to the values. Each holds multiples of one power of two, so large
/// that no sum of them is rounded (Rump, Ogita and Oishi, 2008). Counts take one slice, and most
/// other columns two.
pub(crate) fn in_exact_slices(values: &mut [f64], sums: impl Fn(&mut [f64])) {
    let mut rest = values.to_vec();
    cut_slice(&mut rest, values);
    sums(values);
    let mut slice = vec![0.0; values.len()];
    while cut_slice(&mut rest, &mut slice) {
        sums(&mut slice);
        update(values, &slice, |so_far, own| so_far + own);
    }
}

/// Moves the leading digits of the `rest` to the `slice`, if it has any and they are finite.
fn cut_slice(rest: &mut [f64], slice: &mut [f64]) -> bool {
    on_lanes!(unit => {
        let ((blocks, last), mut sizes) = (rest.as_chunks(), unit.splat(0.0));
        for block in blocks {
            sizes += unit.load_array(block).magnitude();
        }
        let pivot = 3.0 * (sizes.total() + last.iter().map(|it| it.abs()).sum::<f64>());
        if pivot != 0.0 {
            for (own, rest) in slice.iter_mut().zip(rest) {
                *own = (pivot + *rest) - pivot;
                *rest -= *own;
            }
        }
        pivot > 0.0 && pivot.is_finite()
    })
}

#[cfg(test)]
mod tests {
    use survlab_core::vector::at_every_level;

    use super::*;

    #[test]
    fn each_agrees_with_a_plain_loop_and_has_the_same_bits_at_every_level() {
        for length in 0..40 {
            let values = Vec::from_iter((0..length).map(|i| 1.0 + libm::sin(i.into()) / 2.0));
            let results = at_every_level(|| {
                [sums_from_first, sums_from_last, products_from_last].map(|run| {
                    let mut values = values.clone();
                    run(&mut values);
                    values
                })
            });
            assert!(results.iter().all(|result| result == &results[0]));
            for at in 0..values.len() {
                let (before, after) = (values[..=at].iter(), values[at..].iter());
                let plain: [f64; 3] = [before.sum(), after.clone().sum(), after.product()];
                let mut pairs = results[0].iter().zip(plain);
                assert!(pairs.all(|(fast, plain)| (fast[at] / plain - 1.0).abs() < 1e-14));
            }
        }
    }
}
