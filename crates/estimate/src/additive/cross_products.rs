//! The sums of products of each of some columns with each of some others, on which an additive
//! fit spends most of its time.

use nalgebra::DMatrix;
use survlab_core::vector::{Lanes, Unit, WIDTH, on_lanes};

/// The number of rows in a block. A tile's columns of this length stay in the L1 cache while the
/// other columns pass.
const BLOCK: usize = 512;
/// A tile of the result has this many rows and columns. Its sums share their loads.
const TILE: [usize; 2] = [3, 4];

/// The matrix of `left[j]` · `right[k]`. If it `is_symmetric`, only its lower triangle is complete.
pub(super) fn cross_products(
    left: &[&[f64]],
    right: &[Vec<f64>],
    is_symmetric: bool,
) -> DMatrix<f64> {
    let mut products = DMatrix::zeros(left.len(), right.len());
    let rows = right.first().map_or(0, Vec::len);
    for start in (0..rows).step_by(BLOCK) {
        let block = start..rows.min(start + BLOCK);
        for (k, across) in (0..).step_by(TILE[1]).zip(right.chunks(TILE[1])) {
            // A tile at the edge repeats its last column.
            let second = std::array::from_fn(|at| &across[at.min(across.len() - 1)][block.clone()]);
            let top = if is_symmetric { k } else { 0 };
            for (j, down) in (top..).step_by(TILE[0]).zip(left[top..].chunks(TILE[0])) {
                let first = std::array::from_fn(|at| &down[at.min(down.len() - 1)][block.clone()]);
                for (row, sums) in (j..).zip(&tile(first, second)[..down.len()]) {
                    for (column, sum) in (k..).zip(&sums[..across.len()]) {
                        products[(row, column)] += sum;
                    }
                }
            }
        }
    }
    products
}

fn tile(first: [&[f64]; TILE[0]], second: [&[f64]; TILE[1]]) -> [[f64; TILE[1]]; TILE[0]] {
    let (rows, whole) = (first[0].len(), first[0].len() / WIDTH);
    let mut totals = [[0.0; TILE[1]]; TILE[0]];
    on_lanes!(unit => {
        let [a, b, c] = first;
        let [w, x, y, z] = second;
        let left = [blocks(a, whole), blocks(b, whole), blocks(c, whole)];
        let right = [blocks(w, whole), blocks(x, whole), blocks(y, whole), blocks(z, whole)];
        let mut sums = [[unit.splat(0.0); TILE[1]]; TILE[0]];
        for at in 0..whole {
            for j in 0..TILE[0] {
                let own = unit.load_array(&left[j][at]);
                for k in 0..TILE[1] {
                    sums[j][k] += own * unit.load_array(&right[k][at]);
                }
            }
        }
        for j in 0..TILE[0] {
            for k in 0..TILE[1] {
                totals[j][k] = sums[j][k].total();
            }
        }
    });
    for row in whole * WIDTH..rows {
        for (totals, own) in totals.iter_mut().zip(first) {
            for (total, other) in totals.iter_mut().zip(second) {
                *total += own[row] * other[row];
            }
        }
    }
    totals
}

#[inline(always)]
fn blocks(column: &[f64], count: usize) -> &[[f64; WIDTH]] {
    &column.as_chunks().0[..count]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_gives_the_plain_sums_of_whole_numbers_exactly() {
        for (rows, down, across) in [(1, 1, 1), (13, 4, 5), (520, 7, 2), (1100, 9, 9)] {
            let column = |seed: usize| {
                Vec::from_iter((0..rows).map(|row| ((row + 1) * (seed + 2) % 11) as f64))
            };
            let (left, right) = (
                Vec::from_iter((0..down).map(column)),
                Vec::from_iter((0..across).map(column)),
            );
            let plain =
                |j: usize, k: usize| left[j].iter().zip(&right[k]).map(|(a, b)| a * b).sum();
            let expected: DMatrix<f64> = DMatrix::from_fn(down, across, plain);
            let left = Vec::from_iter(left.iter().map(Vec::as_slice));
            assert_eq!(cross_products(&left, &right, false), expected);
            if down == across {
                assert_eq!(
                    cross_products(&left, &right, true).lower_triangle(),
                    expected.lower_triangle()
                );
            }
        }
    }
}
