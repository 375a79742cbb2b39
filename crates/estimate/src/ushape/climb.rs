//! Newton's method for the Cox models of a U shape, which must give an answer in every resample.
//!
//! Unlike [`Cox::fit`](crate::survival::Cox::fit) it starts anywhere, and a column that is
//! constant or whose coefficient heads to infinity is no error.

use nalgebra::DMatrix;

use crate::linalg::Cholesky;
use crate::survival::PartialLikelihood;
use crate::vector::{combine, dot};

/// The ridge that is added to the information, in units of a column's mean square. An arm with no
/// subjects has no information, and this keeps its steps and draws finite. It does not move the
/// maximum.
const RIDGE: f64 = 0.01;
const MAX_STEPS: usize = 30;
const MAX_HALVINGS: u32 = 8;

/// What a model of `size` coefficients pays in log-likelihood: half of the penalty of Hurvich and
/// Tsai's corrected AIC, with the `events` as the sample's size.
pub(super) fn aicc_penalty(size: usize, events: f64) -> f64 {
    size as f64 * events / (events - size as f64 - 1.0).max(1.0)
}

/// The subjects' log hazards as a function of coefficients, in the likelihood's order.
pub(super) trait Predictor {
    /// Moves `coefficients` within their bounds, and writes the log hazards to `eta`.
    fn evaluate(&mut self, coefficients: &mut [f64], eta: &mut [f64]);

    /// The derivatives of the log hazards in each coefficient.
    fn design(&mut self, coefficients: &[f64], scratch: &mut [f64]) -> &[Vec<f64>];
}

/// The columns of a linear model.
impl Predictor for Vec<Vec<f64>> {
    fn evaluate(&mut self, coefficients: &mut [f64], eta: &mut [f64]) {
        combine(0.0, coefficients, self, eta);
    }

    fn design(&mut self, _: &[f64], _: &mut [f64]) -> &[Vec<f64>] {
        self
    }
}

pub(super) struct Climb<'a> {
    likelihood: &'a mut PartialLikelihood,
    mean_squares: Vec<f64>,
    eta: Vec<f64>,
    step: Vec<f64>,
}

impl<'a> Climb<'a> {
    /// Prepares Newton's method for predictors made of these `columns`.
    pub fn new(likelihood: &'a mut PartialLikelihood, columns: &[Vec<f64>]) -> Self {
        let rows = likelihood.rows().len();
        Self {
            likelihood,
            mean_squares: columns.iter().map(|c| dot(c, c) / rows as f64).collect(),
            eta: vec![0.0; rows],
            step: vec![0.0; columns.len()],
        }
    }

    /// The log-likelihood.
    pub fn value(&mut self, model: &mut impl Predictor, coefficients: &mut [f64]) -> f64 {
        model.evaluate(coefficients, &mut self.eta);
        self.likelihood.value(&self.eta)
    }

    /// Finds Newton's step from the `coefficients` of the last [`value`](Self::value), and
    /// returns the information.
    pub fn newton_step(
        &mut self,
        model: &mut impl Predictor,
        coefficients: &[f64],
    ) -> Option<Cholesky> {
        let design = model.design(coefficients, &mut self.eta);
        let mut information = DMatrix::zeros(self.step.len(), self.step.len());
        self.likelihood
            .derivatives(design, &mut self.step, &mut information);
        for (j, mean_square) in self.mean_squares.iter().enumerate() {
            information[(j, j)] += RIDGE * mean_square;
        }
        let factor = Cholesky::new(information).ok()?;
        factor.solve(&mut self.step);
        Some(factor)
    }

    /// Newton steps with halving, until one gains less than `tolerance`; returns the
    /// log-likelihood reached.
    pub fn ascend(
        &mut self,
        model: &mut impl Predictor,
        coefficients: &mut [f64],
        tolerance: f64,
    ) -> f64 {
        let mut value = self.value(model, coefficients);
        let mut trial = coefficients.to_vec();
        for _ in 0..MAX_STEPS {
            if !value.is_finite() || self.newton_step(model, coefficients).is_none() {
                break;
            }
            let Some(higher) = (0..MAX_HALVINGS).find_map(|halvings| {
                for (j, trial) in trial.iter_mut().enumerate() {
                    *trial = coefficients[j] + self.step[j] / f64::from(1 << halvings);
                }
                Some(self.value(model, &mut trial)).filter(|&new| new > value)
            }) else {
                break;
            };
            coefficients.copy_from_slice(&trial);
            if higher - std::mem::replace(&mut value, higher) < tolerance {
                break;
            }
        }
        value
    }
}
