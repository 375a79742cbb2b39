//! The two-sample Anderson–Darling test of Scholz and Stephens.

/// Critical values of the standardised statistic, each with its level.
#[allow(clippy::approx_constant, reason = "2.718 is a tabulated value, not e")]
const CRITICAL: [(f64, f64); 5] = [
    (0.325, 0.25),
    (1.226, 0.10),
    (1.961, 0.05),
    (2.718, 0.025),
    (3.752, 0.01),
];

/// The p-value for one distribution in the `first` of `values` and in the rest.
/// Outside 0.01 to 0.25 it is extrapolated, and shows only which side it is on.
pub(super) fn p_value(values: &[f64], first: usize) -> f64 {
    let standardised = (statistic(values, first) - 1.0) / null_variance(values.len(), first).sqrt();
    let knots = &CRITICAL[usize::from(standardised > CRITICAL[2].0)..][..4];
    // The cubic through four knots, on the scale of the log odds.
    let term = |&(at, level): &(f64, f64)| {
        let others = knots.iter().filter(|knot| knot.0 != at);
        let weight: f64 = others
            .map(|knot| (standardised - knot.0) / (at - knot.0))
            .product();
        weight * libm::log((1.0 - level) / level)
    };
    1.0 / (1.0 + libm::exp(knots.iter().map(term).sum()))
}

/// The statistic A². Tied values enter together, so the order of the rows does not matter.
fn statistic(values: &[f64], first: usize) -> f64 {
    let in_first = (0..values.len()).map(|row| row < first);
    let mut sorted: Vec<(f64, bool)> = values.iter().copied().zip(in_first).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (n, n_first) = (values.len() as f64, first as f64);
    let (mut below, mut first_below, mut sum) = (0.0, 0.0, 0.0);
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        below += tied.len() as f64;
        first_below += tied.iter().filter(|value| value.1).count() as f64;
        if below < n {
            let gap = n * first_below - below * n_first;
            sum += tied.len() as f64 * gap * gap / (below * (n - below));
        }
    }
    sum / (n_first * (n - n_first))
}

fn null_variance(rows: usize, first: usize) -> f64 {
    let n = rows as f64;
    let inverse_sizes = 1.0 / first as f64 + 1.0 / (rows - first) as f64;
    // h = Σ 1/j and g = Σ_{i<j} 1/{(n − i) j}, for j < n.
    let (mut h, mut g) = (0.0, 0.0);
    for i in (1..rows).rev() {
        g += h / (n - i as f64);
        h += 1.0 / i as f64;
    }
    let a = 4.0 * g - 6.0 + (10.0 - 6.0 * g) * inverse_sizes;
    let b = 12.0 * g + 8.0 * h - 22.0 + (2.0 * g - 14.0 * h - 4.0) * inverse_sizes;
    let c = 36.0 * h + 4.0 + (2.0 * h - 6.0) * inverse_sizes;
    (((a * n + b) * n + c) * n + 24.0) / ((n - 1.0) * (n - 2.0) * (n - 3.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use survlab_core::stats;

    #[test]
    fn the_null_mean_and_variance_are_those_of_all_permutations() {
        let splits = (0u32..1 << 10).filter(|bits| bits.count_ones() == 4);
        let statistics: Vec<f64> = splits
            .map(|bits| {
                let mut ranks: Vec<u32> = (0..10).collect();
                ranks.sort_by_key(|rank| bits >> rank & 1 == 0);
                statistic(&Vec::from_iter(ranks.into_iter().map(f64::from)), 4)
            })
            .collect();
        let variance = stats::variance(&statistics) * 209.0 / 210.0;
        assert!((stats::mean(&statistics) - 1.0).abs() < 1e-12);
        assert!((variance - null_variance(10, 4)).abs() < 1e-12);
    }

    #[test]
    fn groups_with_the_same_tied_values_do_not_differ() {
        assert_eq!(statistic(&[1.0, 1.0, 2.0, 1.0, 1.0, 2.0], 3), 0.0);
    }
}
