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
        // Four sums, so that no addition waits for the last.
        let mut sums = [unit.splat(0.0); 4];
        let ((first, first_rest), (second, second_rest)) = (first_blocks.as_chunks::<4>(), second_blocks.as_chunks::<4>());
        for (a, b) in first.iter().zip(second) {
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum += unit.load_array(&a[k]) * unit.load_array(&b[k]);
            }
        }
        for (a, b) in first_rest.iter().zip(second_rest) {
            sums[0] += unit.load_array(a) * unit.load_array(b);
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3])).total()
    });
    blocks + rest.sum::<f64>()
}

/// Gives `take` the position of each of `columns`, and its [`dot`] with `first`, but for rounding.
///
/// Four sums at a time share their loads, and do not wait for each other.
pub(crate) fn dots(first: &[f64], columns: &[impl AsRef<[f64]>], mut take: impl FnMut(usize, f64)) {
    for (at, group) in (0..).step_by(4).zip(columns.chunks(4)) {
        let column = |k: usize| group[k.min(group.len() - 1)].as_ref();
        let sums = match group.len() {
            1 => [dot(first, column(0)); 4],
            _ => four_dots(first, [0, 1, 2, 3].map(column)),
        };
        (0..group.len()).for_each(|k| take(at + k, sums[k]));
    }
}

fn four_dots(first: &[f64], columns: [&[f64]; 4]) -> [f64; 4] {
    let (blocks, rest) = first.as_chunks();
    let columns = columns.map(|column| column[..first.len()].as_chunks());
    let mut sums = on_lanes!(unit => {
        let mut sums = [unit.splat(0.0); 4];
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| &columns[k].0[..blocks.len()]);
        for (at, own) in blocks.iter().enumerate() {
            let own = unit.load_array(own);
            for (sum, column) in sums.iter_mut().zip([a, b, c, d]) {
                *sum += own * unit.load_array(&column[at]);
            }
        }
        [sums[0].total(), sums[1].total(), sums[2].total(), sums[3].total()]
    });
    for (sum, (_, own)) in sums.iter_mut().zip(columns) {
        *sum += rest.iter().zip(own).map(|(a, b)| a * b).sum::<f64>();
    }
    sums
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
    on_lanes!(unit => for at in strides(result.len()) {
        let sums = combined(unit, [unit.splat(constant); 4], coefficients, columns, at, result.len());
        store_stride(sums, result, at);
    });
}

/// The number of rows that are combined at once. Four blocks share the look-up of each column.
const STRIDE: usize = 4 * WIDTH;

/// The starts of the strides that cover these `rows`. The last overlaps the one before, so that it is
/// whole.
#[inline(always)]
pub(crate) fn strides(rows: usize) -> impl Iterator<Item = usize> {
    let last = rows.saturating_sub(STRIDE);
    (0..rows).step_by(STRIDE).map(move |at| at.min(last))
}

/// `sums` + Σ_j `coefficients[j]` · `columns[j]`, on the stride of their `rows` that starts `at`.
#[inline(always)]
pub(crate) fn combined<U: Unit>(
    unit: U,
    mut sums: [U::Lanes; 4],
    coefficients: &[f64],
    columns: &[Vec<f64>],
    at: usize,
    rows: usize,
) -> [U::Lanes; 4] {
    for (column, &coefficient) in columns.iter().zip(coefficients) {
        let mut padded;
        let stride = match column[at..rows].first_chunk::<STRIDE>() {
            Some(whole) => whole,
            None => {
                padded = [0.0; STRIDE];
                padded[..rows].copy_from_slice(&column[..rows]);
                &padded
            }
        };
        for (sum, block) in sums.iter_mut().zip(stride.as_chunks().0) {
            *sum += unit.load_array(block) * coefficient;
        }
    }
    sums
}

/// Writes a stride from `at` on, as much of it as there is room for.
#[inline(always)]
pub(crate) fn store_stride(blocks: [impl Lanes; 4], values: &mut [f64], at: usize) {
    for (start, block) in (at..values.len()).step_by(WIDTH).zip(blocks) {
        block.store(values, start);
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
    let mut product = vec![0.0; first.len().min(second.len())];
    multiply(&mut product, first, second);
    product
}

/// Sets `product` to `first` times `second`, on as many rows as all three have.
pub(crate) fn multiply(product: &mut [f64], first: &[f64], second: &[f64]) {
    on_lanes!(_unit => for ((product, a), b) in product.iter_mut().zip(first).zip(second) {
        *product = a * b;
    });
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
    on_lanes!(unit => {
        let (mut low, mut high) = ([unit.splat(f64::INFINITY); 4], [unit.splat(f64::NEG_INFINITY); 4]);
        let padded: [f64; STRIDE];
        let values = if values.len() < STRIDE {
            padded = std::array::from_fn(|at| values.get(at).copied().unwrap_or(f64::NAN));
            &padded
        } else {
            values
        };
        for at in strides(values.len()) {
            for (k, block) in values[at..at + STRIDE].as_chunks().0.iter().enumerate() {
                let block = unit.load_array(block);
                (low[k], high[k]) = (block.lesser(low[k]), block.greater(high[k]));
            }
        }
        let low = low[0].lesser(low[1]).lesser(low[2].lesser(low[3])).array();
        let high = high[0].greater(high[1]).greater(high[2].greater(high[3])).array();
        (
            low.into_iter().fold(f64::INFINITY, f64::min),
            high.into_iter().fold(f64::NEG_INFINITY, f64::max),
        )
    })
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
                dots(&x, &[&y, &x, &y, &y, &x], |_, sum| results.push(sum));
                let (lowest, highest) = extremes(&[&x[..], &[0.0]].concat());
                results.extend([below as f64, above as f64, lowest, highest]);
                results
            });
            let mut plain: Vec<f64> = rows.iter().map(|(x, y)| 0.5 + 2.0 * x - 3.0 * y).collect();
            plain.push(x.iter().sum());
            plain.push(rows.iter().map(|(x, y)| x * y).sum());
            plain.push(x.iter().map(|x| (x - 0.3) * (x - 0.3)).sum());
            plain.extend([&y, &x, &y, &y, &x].map(|it| x.iter().zip(it).map(|(a, b)| a * b).sum::<f64>()));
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
