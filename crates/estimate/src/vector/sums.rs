//! Sums and products over rows.

use survlab_core::vector::{Lanes, Unit, WIDTH, on_lanes};

/// Σ `values`.
pub fn sum(values: &[f64]) -> f64 {
    on_lanes!(unit => {
        let mut sum = unit.splat(0.0);
        let (blocks, rest) = values.as_chunks();
        for block in blocks {
            sum += unit.load_array(block);
        }
        sum.total() + rest.iter().sum::<f64>()
    })
}

/// Σ_i `first[i]` · `second[i]`.
///
/// # Panics
/// If `second` is shorter than `first`.
pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    let (first_blocks, first_rest) = first.as_chunks();
    let (second_blocks, second_rest) = second[..first.len()].as_chunks();
    let rest = first_rest.iter().zip(second_rest).map(|(a, b)| a * b);
    let blocks = on_lanes!(unit => {
        let mut sum = unit.splat(0.0);
        for (a, b) in first_blocks.iter().zip(second_blocks) {
            sum += unit.load_array(a) * unit.load_array(b);
        }
        sum.total()
    });
    blocks + rest.sum::<f64>()
}

/// Sets `result` to `constant` + Σ_j `coefficients[j]` · `columns[j]`, on as many rows as it has.
///
/// # Panics
/// If a column is shorter than `result`.
pub(crate) fn combine(
    constant: f64,
    coefficients: &[f64],
    columns: &[Vec<f64>],
    result: &mut [f64],
) {
    // Four blocks at a time share the look-up of each column.
    const STRIDE: usize = 4 * WIDTH;
    let whole = result.len() / STRIDE * STRIDE;
    on_lanes!(unit => for at in (0..whole).step_by(STRIDE) {
        let mut sums = [unit.splat(constant); 4];
        for (column, &coefficient) in columns.iter().zip(coefficients) {
            let blocks = column[at..at + STRIDE].as_chunks().0;
            for (sum, block) in sums.iter_mut().zip(blocks) {
                *sum += unit.load_array(block) * coefficient;
            }
        }
        for (sum, block) in sums.iter().zip(result[at..at + STRIDE].as_chunks_mut().0) {
            *block = sum.array();
        }
    });
    let rest = &mut result[whole..];
    rest.fill(constant);
    for (column, coefficient) in columns.iter().zip(coefficients) {
        for (sum, value) in rest.iter_mut().zip(&column[whole..]) {
            *sum += value * coefficient;
        }
    }
}

/// Adds `factor` times `values` to `sums`, on as many rows as both have.
#[inline]
pub(crate) fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// The product of two columns, row by row.
pub(crate) fn product(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(a, b)| a * b).collect()
}

/// Σ (value − `centre`)².
pub(crate) fn squares_about(centre: f64, values: &[f64]) -> f64 {
    let (blocks, rest) = values.as_chunks();
    let rest = rest.iter().map(|value| (value - centre) * (value - centre));
    let blocks = on_lanes!(unit => {
        let mut sum = unit.splat(0.0);
        for block in blocks {
            let deviation = unit.load_array(block) - centre;
            sum += deviation * deviation;
        }
        sum.total()
    });
    blocks + rest.sum::<f64>()
}

/// The least and the greatest of the values that are not NaN.
pub(crate) fn extremes(values: &[f64]) -> (f64, f64) {
    let (blocks, rest) = values.as_chunks();
    let (lowest, highest) = on_lanes!(unit => {
        let (mut lowest, mut highest) = (unit.splat(f64::INFINITY), unit.splat(f64::NEG_INFINITY));
        for block in blocks {
            let block = unit.load_array(block);
            lowest = block.if_below(lowest, block, lowest);
            highest = highest.if_below(block, block, highest);
        }
        (lowest.array(), highest.array())
    });
    (
        lowest
            .iter()
            .chain(rest)
            .copied()
            .fold(f64::INFINITY, f64::min),
        highest
            .iter()
            .chain(rest)
            .copied()
            .fold(f64::NEG_INFINITY, f64::max),
    )
}

/// How many values are below `lower`, and how many above `upper`.
pub(crate) fn count_outside(lower: f64, upper: f64, values: &[f64]) -> (usize, usize) {
    on_lanes!(_unit => {
        let count = |(below, above), &value: &f64| {
            (below + usize::from(value < lower), above + usize::from(value > upper))
        };
        values.iter().fold((0, 0), count)
    })
}

/// Filters two interleaved series by an even filter, whose `taps` run from its centre outwards.
/// Pair j of `result` is centred on pair j + `taps.len()` − 1 of `pairs`.
///
/// # Panics
/// If `result` does not hold a multiple of 16 pairs, or `pairs` is too short.
pub(crate) fn filter_pairs(taps: &[f64], pairs: &[[f64; 2]], result: &mut [[f64; 2]]) {
    const STRIDE: usize = 4 * WIDTH;
    let (values, reach) = (pairs.as_flattened(), 2 * (taps.len() - 1));
    let (strides, rest) = result.as_flattened_mut().as_chunks_mut::<STRIDE>();
    assert!(rest.is_empty(), "length of the filtered series");
    on_lanes!(unit => for (stride, result) in strides.iter_mut().enumerate() {
        let centre = stride * STRIDE + reach;
        let mut sums = [unit.splat(0.0); 4];
        for (lag, &tap) in taps.iter().enumerate() {
            let left = values[centre - 2 * lag..][..STRIDE].as_chunks().0;
            let right = values[centre + 2 * lag..][..STRIDE].as_chunks().0;
            let tap = if lag == 0 { tap / 2.0 } else { tap };
            for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
                *sum += (unit.load_array(left) + unit.load_array(right)) * tap;
            }
        }
        for (sum, block) in sums.iter().zip(result.as_chunks_mut().0) {
            *block = sum.array();
        }
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use survlab_core::vector::at_every_level;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(2026),
            ..ProptestConfig::default()
        })]

        #[test]
        fn sums_agree_with_plain_loops_and_have_the_same_bits_at_every_level(
            rows in prop::collection::vec((-1.0..1.0_f64, -1.0..1.0_f64), 0..100),
        ) {
            let (x, y): (Vec<f64>, Vec<f64>) = rows.iter().copied().unzip();
            let results = at_every_level(|| {
                let mut results = vec![0.0; x.len()];
                combine(0.5, &[2.0, -3.0], &[x.clone(), y.clone()], &mut results);
                let (below, above) = count_outside(-0.2, 0.4, &x);
                results.extend([sum(&x), dot(&x, &y), squares_about(0.3, &x)]);
                let (lowest, highest) = extremes(&[&x[..], &[0.0]].concat());
                results.extend([below as f64, above as f64, lowest, highest]);
                results
            });
            let mut plain: Vec<f64> = rows.iter().map(|(x, y)| 0.5 + 2.0 * x - 3.0 * y).collect();
            plain.push(x.iter().sum());
            plain.push(rows.iter().map(|(x, y)| x * y).sum());
            plain.push(x.iter().map(|x| (x - 0.3) * (x - 0.3)).sum());
            plain.push(x.iter().filter(|&&x| x < -0.2).count() as f64);
            plain.push(x.iter().filter(|&&x| x > 0.4).count() as f64);
            plain.extend([f64::min, f64::max].map(|pick| x.iter().copied().fold(0.0, pick)));
            prop_assert!(results.iter().all(|result| result == &results[0]));
            prop_assert!(results[0].iter().zip(plain).all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }

    #[test]
    fn the_filter_agrees_with_a_plain_convolution_at_every_level() {
        let pairs = Vec::from_iter((0..36).map(|i| [libm::sin(i.into()), f64::from(i * i)]));
        for result in at_every_level(|| {
            let mut result = [[0.0; 2]; 32];
            filter_pairs(&[3.0, -2.0, 0.5], &pairs, &mut result);
            result
        }) {
            for (result, window) in result.iter().zip(pairs.windows(5)) {
                for series in 0..2 {
                    let terms = window.iter().zip([0.5, -2.0, 3.0, -2.0, 0.5]);
                    let plain: f64 = terms.map(|(pair, tap)| pair[series] * tap).sum();
                    assert!((result[series] - plain).abs() < 1e-12);
                }
            }
        }
    }
}
