//! Cox's log hazard ratios in a sample with strata, delayed entry, weights or clusters.

use nalgebra::DMatrix;
use survlab_core::sample::TrialSample;

use super::cox::{MAX_STEPS, Maximum};
use super::order::Strata;
use super::{PartialLikelihood, RegressionError, Ties};
use crate::linalg;

/// The coefficients of a sample's regressors. Each stratum has a baseline hazard of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct CoxEffects {
    /// β, the log hazard ratios.
    pub coefficients: Vec<f64>,
    /// Their covariance.
    pub covariance: DMatrix<f64>,
}

impl CoxEffects {
    /// Maximises the partial likelihood. The covariance is the inverse of the information or, if
    /// `robust`, Lin and Wei's sandwich over the sample's clusters or else its subjects.
    ///
    /// # Errors
    /// See [`RegressionError`].
    pub fn fit(sample: &TrialSample, ties: Ties, robust: bool) -> Result<Self, RegressionError> {
        let (outcomes, size) = (sample.outcomes(), sample.regressors().names().len());
        let (strata, weights, entry) = (Strata::of(sample), sample.weights(), sample.entry());
        let mut likelihood =
            PartialLikelihood::of_strata(outcomes, strata, weights, entry, ties, size);
        let mut maximum = Maximum::find(&mut likelihood, sample.regressors(), MAX_STEPS)?;
        if robust {
            let rows = likelihood.rows().to_vec();
            let residuals = |(j, column): (usize, &Vec<f64>)| {
                let mut by_row = vec![0.0; outcomes.rows()];
                for (&row, residual) in rows.iter().zip(likelihood.score_residuals(j, column)) {
                    by_row[row] = residual;
                }
                let total = |rows: &[usize]| rows.iter().map(|&row| by_row[row]).sum();
                let totals = sample.clusters().map(|it| it.iter().map(total).collect());
                totals.unwrap_or(by_row)
            };
            let columns = maximum.design.columns()[1..].iter().enumerate();
            let units: Vec<Vec<f64>> = columns.map(residuals).collect();
            let count = units.first().map_or(0, Vec::len);
            // The units' scores sum to 0, so they span one dimension fewer than their number.
            if count == 1 {
                return Err(RegressionError::OneCluster);
            }
            let spread = linalg::weighted_gram(&units, &vec![1.0; count]);
            maximum.covariance = linalg::sandwich(&maximum.covariance, &spread);
        }
        Ok(maximum.effects())
    }

    /// The standard error of coefficient number `index`.
    pub fn se(&self, index: usize) -> f64 {
        self.covariance[(index, index)].sqrt()
    }
}
