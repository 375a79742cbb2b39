//! Ascent of the smoothed value on the unit sphere, to convergence.
//!
//! # Numerics
//! The sphere is that of the standardised covariates, and steps are measured on it and not by
//! the size of the gradient. So the path depends on the units of neither weights nor covariates.

use survlab_core::Failure;

use super::Rule;
use super::smoothed_value::{SmoothedValue, Smoothing};
use crate::linalg;
use crate::standardised::Standardised;

pub(super) const FIRST_STEP: f64 = 0.1;
const LONGEST_STEP: f64 = 0.25;

/// The share of the gain predicted by the gradient that a step must achieve (Armijo's condition).
const SUFFICIENT_GAIN: f64 = 0.1;

/// Where an ascent ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Summit {
    /// The rule, in the units of the data.
    pub rule: Rule,
    /// The rule's smoothed value, with its own bandwidth.
    pub value: f64,
    /// The number of steps taken.
    pub steps: usize,
    /// False if the step limit ended the ascent.
    pub converged: bool,
}

/// Rows made ready for ascents with any weights and from any start.
pub struct Ascent<'a> {
    pub design: Standardised,
    /// The number of leading rows that set the standardisation and the bandwidth.
    pub labelled: usize,
    pub smoothing: &'a Smoothing,
    pub max_steps: usize,
}

impl Ascent<'_> {
    /// `rule` as a point on the sphere.
    pub fn point(&self, rule: &Rule) -> Vec<f64> {
        let mut theta = self.design.in_standard_units(rule.coefficients());
        linalg::normalise(&mut theta);
        theta
    }

    /// The rule at the point `theta`.
    pub fn rule(&self, theta: &[f64]) -> Result<Rule, Failure> {
        Rule::new(self.design.in_own_units(theta))
    }

    /// Climbs Σ_i w_i Φ(β'x_i / b) from `start`, with `weights` w on the labelled rows or on
    /// all, until a step would move β by less than `tolerance`. Each step refreshes b, then
    /// backtracks along the gradient with b fixed.
    ///
    /// # Errors
    /// If the value or its gradient is not finite.
    pub fn climb(
        &self,
        tolerance: f64,
        first_step: f64,
        weights: &[f64],
        start: &Rule,
    ) -> Result<Summit, Failure> {
        let options = self.smoothing;
        let mut objective =
            SmoothedValue::new(&self.design.columns()[1..], weights.len(), options.numerics);
        let mut theta = self.point(start);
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
            if !gains || steps == self.max_steps {
                return Ok(Summit {
                    rule: self.rule(&theta)?,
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
