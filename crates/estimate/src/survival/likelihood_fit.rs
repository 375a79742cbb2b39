//! A regression at the maximum of its likelihood, from which estimates and their errors follow.

use super::error::RegressionError;
use super::{FittedModel, Influence};
use crate::maximiser::Maximum;
use crate::standardised::Standardised;
use crate::vector::dot;

/// A function of the parameters: its value at their estimates, and its gradient there.
#[derive(Clone, Debug)]
pub(crate) struct Linearised {
    pub value: f64,
    pub gradient: Vec<f64>,
}

/// The estimates of a regression, in the units in which it was fitted.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    /// The maximum of the likelihood. If there is a frailty, its variance is the last parameter.
    pub maximum: Maximum,
    /// The covariates that have no estimate, and why.
    pub lost: Vec<RegressionError>,
    /// The standard error of a frailty's variance that is estimated as 0, and so is held there.
    pub se_at_boundary: Option<f64>,
}

impl Solution {
    /// The coefficients of the `covariates` are the parameters from `first` on.
    pub(super) fn new(
        (maximum, se_at_boundary): (Maximum, Option<f64>),
        covariates: &Standardised,
        first: usize,
    ) -> Self {
        let own = &maximum.unidentified[first..][..covariates.names().len()];
        Self {
            lost: RegressionError::of_any(covariates, own),
            maximum,
            se_at_boundary,
        }
    }

    /// The parameter at `position`, times `unit`.
    pub fn parameter(&self, position: usize, unit: f64) -> Linearised {
        let mut gradient = vec![0.0; self.maximum.parameters.len()];
        gradient[position] = unit;
        Linearised {
            value: self.maximum.parameters[position] * unit,
            gradient,
        }
    }

    /// The inverse of the information times `gradient`.
    pub fn covariance_times(&self, gradient: &[f64]) -> Vec<f64> {
        let columns = self.maximum.covariance.as_slice().chunks(gradient.len());
        columns.map(|column| dot(column, gradient)).collect()
    }
}

/// A regression that was fitted by maximum likelihood.
pub(crate) trait LikelihoodFit: FittedModel {
    /// The regression's estimates.
    fn solution(&self) -> &Solution;

    /// The slope of the regressor at `column`, in the units of the data.
    fn slope(&self, column: usize) -> Linearised;

    /// Each row's weighted score, times `direction`. With a frailty, a cluster's score is on its
    /// first row.
    fn scores_along(&self, direction: &[f64]) -> Vec<f64>;

    /// Each row's influence on a function of the parameters that has this `gradient`.
    fn influence_on(&self, gradient: &[f64]) -> Influence {
        let direction = self.solution().covariance_times(gradient);
        self.scores_along(&direction).into()
    }
}
