//! Ascent of the smoothed value on the unit sphere, to convergence.
//!
//! # Numerics
//! The sphere is that of the standardised covariates, and steps are measured on it and not by
//! the size of the gradient. So the path depends on the units of neither weights nor covariates.

use survlab_core::{Covariates, Failure};

use super::{Numerics, Rule, SmoothedValue};
use crate::linalg::{self, Scaling};

pub(super) const FIRST_STEP: f64 = 0.1;
const LONGEST_STEP: f64 = 0.25;

/// The share of the gain promised by the gradient that a step must make.
const SUFFICIENT_GAIN: f64 = 0.1;

/// The settings of an [`Ascent`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AscentOptions {
    /// c in the decision bandwidth b = c · n^(−1/5) · min(sd, IQR/1.34).
    pub decision_bandwidth: f64,
    /// The ascent has converged when a step would move β by less than this.
    pub tolerance: f64,
    /// The most steps to take.
    pub max_steps: usize,
    /// The fast kernels or their plain twins.
    pub numerics: Numerics,
}

impl Default for AscentOptions {
    fn default() -> Self {
        Self {
            decision_bandwidth: 0.9,
            tolerance: 1e-5,
            max_steps: 1000,
            numerics: Numerics::Fast,
        }
    }
}

/// Where an ascent ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Summit {
    /// The rule, in the units of the data.
    pub rule: Rule,
    /// Its smoothed value, with its own bandwidth.
    pub value: f64,
    /// The steps taken.
    pub steps: usize,
    /// False if the step limit ended the ascent.
    pub converged: bool,
}

/// Rows made ready for ascents with any weights and from any start.
#[derive(Clone, Debug)]
pub struct Ascent {
    columns: Vec<Vec<f64>>,
    scalings: Vec<Scaling>,
    labelled: usize,
    options: AscentOptions,
}

impl Ascent {
    /// For the first `rows` rows of `covariates`. The first `labelled` of them set the
    /// standardisation and the bandwidth.
    pub fn new(
        covariates: &Covariates,
        labelled: usize,
        rows: usize,
        options: AscentOptions,
    ) -> Self {
        let columns = covariates.columns().iter();
        let scalings: Vec<Scaling> = columns
            .clone()
            .map(|x| Scaling::of(&x[..labelled]))
            .collect();
        Self {
            columns: columns
                .zip(&scalings)
                .map(|(x, scaling)| scaling.apply(&x[..rows]))
                .collect(),
            scalings,
            labelled,
            options,
        }
    }

    /// The standardisation of each covariate.
    pub fn scalings(&self) -> &[Scaling] {
        &self.scalings
    }

    /// Writes each row's index under the coefficients `theta` of the standardised covariates.
    pub fn index(&self, theta: &[f64], index: &mut [f64]) {
        crate::vector::combine(theta[0], &theta[1..], &self.columns, index);
    }

    /// Climbs Σ_i w_i Φ(β'x_i / b) from `start`, with `weights` w on the labelled rows or on
    /// all. Each step refreshes b, then backtracks along the gradient with b fixed.
    ///
    /// # Errors
    /// If the value or its gradient is not finite.
    pub fn climb(&self, weights: &[f64], start: &Rule) -> Result<Summit, Failure> {
        self.climb_to(self.options.tolerance, FIRST_STEP, weights, start)
    }

    /// [`climb`](Self::climb) with its own `tolerance` and length of the first trial step.
    pub(super) fn climb_to(
        &self,
        tolerance: f64,
        first_step: f64,
        weights: &[f64],
        start: &Rule,
    ) -> Result<Summit, Failure> {
        let options = self.options;
        let mut objective = SmoothedValue::new(&self.columns, weights.len(), options.numerics);
        let mut theta = start.standardised(&self.scalings);
        let zeros = vec![0.0; theta.len()];
        let (mut gradient, mut last_gradient, mut trial) = (zeros.clone(), zeros.clone(), zeros);
        let (mut length, mut steps) = (first_step, 0);
        // The refreshed b can undo a step's gain for ever. A shrinking cap ends such a cycle.
        let (mut longest, mut best_value, mut least_slope) = (LONGEST_STEP, f64::MIN, f64::MAX);
        loop {
            objective.move_to(&theta, options.decision_bandwidth, self.labelled);
            let value = objective.value_and_gradient(weights, &mut gradient);
            let radial = inner(&gradient, &theta);
            gradient
                .iter_mut()
                .zip(&theta)
                .for_each(|(g, t)| *g -= radial * t);
            let slope = linalg::norm(&gradient);
            if !(value + slope).is_finite() {
                return Err(Failure::new("the smoothed value is not finite"));
            }
            if steps > 0 {
                length = next_length(length, &last_gradient, &gradient).min(longest);
            }
            if value <= best_value && slope >= least_slope {
                longest *= 0.9;
            }
            (best_value, least_slope) = (best_value.max(value), least_slope.min(slope));

            let gains = slope > 0.0
                && loop {
                    for ((trial, theta), g) in trial.iter_mut().zip(&theta).zip(&gradient) {
                        *trial = theta + length * (g / slope);
                    }
                    linalg::normalise(&mut trial);
                    if length < tolerance {
                        break false;
                    }
                    let realised = (objective.value_at(&trial, weights) - value) / (length * slope);
                    if realised > SUFFICIENT_GAIN {
                        break true;
                    }
                    // To the top of the parabola through the trial, but to no less than a tenth.
                    length *= f64::max(0.5 / (1.0 - realised), 0.1);
                };
            if !gains || steps == options.max_steps {
                return Ok(Summit {
                    rule: Rule::from_standardised(&theta, &self.scalings)?,
                    value,
                    steps,
                    converged: !gains,
                });
            }
            theta.copy_from_slice(&trial);
            last_gradient.copy_from_slice(&gradient);
            steps += 1;
        }
    }
}

/// Barzilai and Borwein's step: to the top of a parabola with the curvature that the last step,
/// of `length`, met along `last_gradient`.
fn next_length(length: f64, last_gradient: &[f64], gradient: &[f64]) -> f64 {
    let last_slope = linalg::norm(last_gradient);
    let decline = last_slope - inner(gradient, last_gradient) / last_slope;
    match decline > 0.0 {
        true => length * linalg::norm(gradient) / decline,
        false => 2.0 * length,
    }
}

fn inner(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}
