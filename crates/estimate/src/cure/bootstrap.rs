//! The bootstrap of subjects, which carries the error of the origins' distribution too.

use nalgebra::DMatrix;
use rand::RngExt;
use survlab_core::sample::CureSample;
use survlab_core::{StreamKey, stats};

use super::CureOptions;
use super::design::Design;
use super::identification::degeneracies;
use super::solution::Solution;
use crate::resample;

/// The spread of the standardised ψ over the resamples that gave a finite estimate.
pub(super) struct Bootstrap {
    /// `None` if fewer than two did.
    pub covariance: Option<DMatrix<f64>>,
    pub kept: usize,
}

impl Bootstrap {
    pub fn run(
        sample: &CureSample,
        design: &Design,
        options: &CureOptions,
        key: StreamKey,
    ) -> Self {
        let refit = |key: StreamKey| {
            let mut stream = key.stream();
            let draw = |_| stream.random_range(0..sample.rows() as u64) as usize;
            let rows: Vec<usize> = (0..sample.rows()).map(draw).collect();
            let drawn = Some(sample.select(&rows)).filter(|drawn| drawn.events() > 0)?;
            let columns = design.columns(&drawn.covariates).ok()?;
            let solution = Solution::find(&drawn, &columns, options).ok()?;
            degeneracies(&solution, &columns, rows.len())
                .is_empty()
                .then_some(solution.psi)
        };
        let draws: Vec<Vec<f64>> = resample::refits(options.resamples, key, refit);
        let covariance = (draws.len() >= 2).then(|| {
            let column = |k: usize| draws.iter().map(|psi| psi[k]).collect();
            let columns: Vec<Vec<f64>> = (0..draws[0].len()).map(column).collect();
            DMatrix::from_fn(columns.len(), columns.len(), |k, l| {
                stats::covariance(&columns[k], &columns[l])
            })
        });
        Self {
            covariance,
            kept: draws.len(),
        }
    }
}
