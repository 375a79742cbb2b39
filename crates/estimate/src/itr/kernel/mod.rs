//! Imputing the score of every row from the labelled rows, by kernel regression on the index.

mod grid;
mod sorted;

use survlab_core::options;
use survlab_core::options::Kind;

use self::{grid::Grid, sorted::Sorted};
use super::smoothed_value::Numerics;

options! {
    /// The options of a [`KernelImputation`].
    KernelOptions {
        /// The constant c in the bandwidth c·n^(−1/3) of the kernel regression that imputes scores.
        kernel_bandwidth: f64 = 0.2 => Kind::POSITIVE,
    }
}

/// A model μ̂ for the score, which the semi-supervised estimators refit as β changes.
pub trait Imputation: Clone + Sync {
    /// Writes μ̂ for all n + N rows to `imputed`, given their `index` under a unit-norm β. The
    /// first n rows have `scores` and case `weights`, which are positive.
    fn impute(&mut self, index: &[f64], scores: &[f64], weights: &[f64], imputed: &mut [f64]);
}

/// The Nadaraya–Watson estimate with a Gaussian kernel of bandwidth h, own row included. Far
/// from all labelled rows it tends to the nearest one's score.
///
/// # Numerics
/// The fast path reads μ̂ off a grid wherever labelled rows are near, and searches the sorted
/// rows elsewhere. It takes about n + N operations and errs by at most 0.2% of the scores' range.
#[derive(Clone, Debug)]
pub struct KernelImputation {
    factor: f64,
    numerics: Numerics,
    grid: Grid,
    sorted: Sorted,
}

/// The labelled rows of one regression.
#[derive(Clone, Copy)]
struct Labelled<'a> {
    index: &'a [f64],
    scores: &'a [f64],
    weights: &'a [f64],
}

impl Labelled<'_> {
    /// Each row's index, and what it adds to the denominator and numerator of μ̂.
    fn rows(self) -> impl Iterator<Item = (f64, [f64; 2])> {
        let rows = self.index.iter().zip(self.scores).zip(self.weights);
        rows.map(|((&z, score), &weight)| (z, [weight, weight * score]))
    }
}

impl KernelImputation {
    /// A kernel regression with the bandwidth h = `factor` · n^(−1/3).
    pub fn new(factor: f64, numerics: Numerics) -> Self {
        Self {
            factor,
            numerics,
            grid: Grid::default(),
            sorted: Sorted::default(),
        }
    }
}

impl Imputation for KernelImputation {
    fn impute(&mut self, index: &[f64], scores: &[f64], weights: &[f64], imputed: &mut [f64]) {
        let bandwidth = self.factor / libm::cbrt(scores.len() as f64);
        let labelled = Labelled {
            index: &index[..scores.len()],
            scores,
            weights: &weights[..scores.len()],
        };
        if self.numerics == Numerics::Plain {
            for (mu, &z) in imputed.iter_mut().zip(index) {
                *mu = plain(labelled, bandwidth, z);
            }
            return;
        }
        // Past this size a grid would cost more than sorting.
        match self.grid.build(labelled, bandwidth, index.len() + 2048) {
            true => self.grid.read(index, imputed),
            false => imputed.fill(f64::NAN),
        }
        self.sorted
            .fill_gaps(labelled, bandwidth, &self.grid, index, imputed);
    }
}

fn plain(labelled: Labelled, bandwidth: f64, z: f64) -> f64 {
    let distances = labelled
        .index
        .iter()
        .map(|other| (other - z).abs() / bandwidth);
    let nearest = distances.clone().fold(f64::INFINITY, f64::min);
    let (mut denominator, mut numerator) = (0.0, 0.0);
    for (distance, (_, [weight, total])) in distances.zip(labelled.rows()) {
        // Relative to the nearest row's, so that the kernels cannot all underflow.
        let kernel = libm::exp(-0.5 * (distance - nearest) * (distance + nearest));
        denominator += kernel * weight;
        numerator += kernel * total;
    }
    numerator / denominator
}

#[cfg(test)]
mod tests {
    use survlab_core::{StreamKey, open_uniform, standard_exponential, standard_normal};

    use super::*;

    fn impute(numerics: Numerics, index: &[f64], scores: &[f64], weights: &[f64]) -> Vec<f64> {
        let mut imputed = vec![0.0; index.len()];
        KernelImputation::new(0.2, numerics).impute(index, scores, weights, &mut imputed);
        imputed
    }

    #[test]
    fn the_fast_path_keeps_its_bound_on_dense_sparse_tied_and_clustered_rows() {
        let mut worst: f64 = 0.0;
        for case in 0..240 {
            let stream = &mut StreamKey::new(2026).index(case).stream();
            let labelled = 1 + (150.0 * open_uniform(stream)) as usize;
            let scale = libm::exp(9.0 * open_uniform(stream) - 5.0);
            let mut draw = |row| match (row < labelled, case % 4) {
                (false, _) => 3.0 * standard_normal(stream) * scale,
                (_, 0) => standard_normal(stream) * scale,
                (_, 1) => standard_normal(stream).round() * scale,
                (_, 2) => standard_normal(stream).round() * scale + 0.01 * open_uniform(stream),
                (_, _) => scale / open_uniform(stream),
            };
            let index: Vec<f64> = (0..labelled + 1000).map(&mut draw).collect();
            // Scores that follow the index make errors add up rather than cancel.
            let scores: Vec<f64> = (index[..labelled].iter())
                .map(|z| f64::from(libm::sin(3.0 * z / scale) > 0.0))
                .collect();
            let weights =
                Vec::from_iter((0..labelled).map(|_| standard_exponential(stream).powi(3)));
            let fast = impute(Numerics::Fast, &index, &scores, &weights);
            let plain = impute(Numerics::Plain, &index, &scores, &weights);
            assert!(fast.iter().chain(&plain).all(|mu| mu.is_finite()));
            worst = fast
                .iter()
                .zip(plain)
                .fold(worst, |worst, (a, b)| worst.max((a - b).abs()));
        }
        assert!(worst < 2e-3, "{worst}");
    }

    #[test]
    fn the_bound_holds_between_a_light_row_and_a_heavy_one_at_any_distance() {
        for gap in 1..120 {
            for heavy in [1.0, 1e1, 1e2, 1e3, 1e4, 1e6, 1e9] {
                let gap = 0.0137 * f64::from(gap);
                let mut index = vec![0.0, gap];
                index.extend((-50..150).map(|step| f64::from(step) * gap / 100.0));
                let [fast, plain] = [Numerics::Fast, Numerics::Plain]
                    .map(|numerics| impute(numerics, &index, &[0.0, 1.0], &[1.0, heavy]));
                for (fast, plain) in fast.iter().zip(plain) {
                    assert!((fast - plain).abs() < 2e-3, "{gap}, {heavy}");
                }
            }
        }
    }

    #[test]
    fn far_from_all_labelled_rows_the_nearest_score_is_imputed() {
        for numerics in [Numerics::Fast, Numerics::Plain] {
            let imputed = impute(
                numerics,
                &[0.0, 1.0, -1e9, 50.0, 0.5],
                &[3.0, 7.0],
                &[1.0; 2],
            );
            assert_eq!(imputed[2..4], [3.0, 7.0]);
            assert!((imputed[4] - 5.0).abs() < 1e-3);
        }
    }
}
