//! The coordinates in which the coefficients are sought, so that no tolerance depends on the regressors.

use nalgebra::DMatrix;
use survlab_core::Failure;
use survlab_core::sample::TrialSample;

use crate::linalg::{self, Cholesky};
use crate::standardised::Standardised;
use crate::vector::{combine, dot, sum};

/// Uncorrelated combinations of the regressors, each of variance 1.
#[derive(Clone, Debug)]
pub(super) struct Basis {
    /// The regressors' means among the events. If a group has no events, its coefficient then heads
    /// to infinity without carrying the baseline along.
    pub centre: Vec<f64>,
    /// Each combination's slope in each regressor, so that β is this matrix times ψ. The row of an
    /// aliased regressor is 0.
    pub slopes: DMatrix<f64>,
}

impl Basis {
    pub fn new(sample: &TrialSample) -> Result<Self, Failure> {
        let (regressors, outcomes) = (sample.regressors(), sample.outcomes());
        let design = Standardised::new(regressors);
        let shares = vec![1.0 / outcomes.rows() as f64; outcomes.rows()];
        let kept = design.independent(&shares).split_off(1);
        let columns = Vec::from_iter(kept.iter().map(|&column| &design.columns()[column]));
        let factor = Cholesky::new(linalg::weighted_gram(&columns, &shares))
            .map_err(|_| Failure::new("the covariates are collinear"))?;
        let mut slopes = DMatrix::zeros(regressors.names().len(), kept.len());
        for combination in 0..kept.len() {
            let mut own = vec![0.0; kept.len()];
            own[combination] = 1.0;
            factor.back_substitute(&mut own);
            for (&column, slope) in kept.iter().zip(own) {
                slopes[(column - 1, combination)] = slope / design.scalings()[column - 1].spread;
            }
        }
        let events = Vec::from_iter(outcomes.event().iter().map(|&event| f64::from(event)));
        let among_events = |column: &Vec<f64>| dot(column, &events) / sum(&events);
        Ok(Self {
            centre: regressors.columns().iter().map(among_events).collect(),
            slopes,
        })
    }

    /// Each combination's values in `sample`.
    pub fn columns(&self, sample: &TrialSample) -> Vec<Vec<f64>> {
        let combination = |slopes: &[f64]| {
            let (mut column, at_centre) = (
                vec![0.0; sample.outcomes().rows()],
                dot(slopes, &self.centre),
            );
            combine(
                -at_centre,
                slopes,
                sample.regressors().columns(),
                &mut column,
            );
            column
        };
        let combinations = self.slopes.as_slice().chunks(self.centre.len().max(1));
        combinations.map(combination).collect()
    }
}
