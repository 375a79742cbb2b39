//! The smoothed value V(β) = Σ_i w_i Φ(β'x_i / b) and its gradient.

use survlab_core::options::Kind;
use survlab_core::{choice, normal, options};

use super::bandwidth::decision_bandwidth;
use crate::vector;

choice! {
    /// Which of two implementations does the arithmetic.
    Numerics {
        /// Vector kernels and a gridded kernel regression, each within a stated error bound.
        Fast = "fast",
        /// The formulas as written, for checking. Its kernel regression costs n · (n + N).
        Plain = "plain",
    }
}

options! {
    /// The options of every search of the smoothed value.
    Smoothing {
        /// The starting rule, in place of `start`: an intercept and a coefficient for each
        /// covariate.
        start_at: Option<Vec<f64>> = None,
        /// The constant c in the bandwidth c·m^(−1/5)·min(sd, IQR/1.34) that smooths the decision,
        /// for an index over m rows.
        decision_bandwidth: f64 = 0.9 => Kind::POSITIVE,
        /// The arithmetic: "fast" uses vector kernels and a grid, and "plain" computes the formulas
        /// as written, for checking.
        numerics: Numerics = Numerics::Fast,
    }
}

/// V around a current β, with the buffers to evaluate it without allocating.
///
/// The weights w are an argument of each evaluation, and may cover fewer rows than the index.
#[derive(Clone, Debug)]
pub struct SmoothedValue<'a> {
    columns: &'a [Vec<f64>],
    numerics: Numerics,
    index: Vec<f64>,
    bandwidth: f64,
    scratch: Vec<f64>,
}

impl<'a> SmoothedValue<'a> {
    /// The smoothed value over the first `rows` rows of the covariates' `columns`, which hold no
    /// intercept.
    pub fn new(columns: &'a [Vec<f64>], rows: usize, numerics: Numerics) -> Self {
        Self {
            columns,
            numerics,
            index: vec![0.0; rows],
            bandwidth: 1.0,
            scratch: Vec::with_capacity(rows),
        }
    }

    /// Makes `beta` current, and sets b = `factor` · m^(−1/5) · min(sd, IQR/1.34) from the index
    /// of the first m = `rows` rows.
    pub fn move_to(&mut self, beta: &[f64], factor: f64, rows: usize) {
        vector::combine(beta[0], &beta[1..], self.columns, &mut self.index);
        self.bandwidth = decision_bandwidth(
            &self.index[..rows],
            factor,
            self.numerics,
            &mut self.scratch,
        );
    }

    /// The index z = β'(1, x) at the current β.
    pub fn index(&self) -> &[f64] {
        &self.index
    }

    /// The bandwidth b at the current β.
    #[cfg(test)]
    pub fn bandwidth(&self) -> f64 {
        self.bandwidth
    }

    /// V at the current β. It writes ∇V, with b and w held fixed, to `gradient`.
    pub fn value_and_gradient(&mut self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        let scale = 1.0 / self.bandwidth;
        self.scratch.resize(weights.len(), 0.0);
        let densities = &mut self.scratch;
        let value = match self.numerics {
            Numerics::Fast => vector::weighted_cdf_and_pdf(weights, &self.index, scale, densities),
            Numerics::Plain => {
                for ((density, w), z) in densities.iter_mut().zip(weights).zip(&self.index) {
                    *density = w * normal::pdf(z * scale);
                }
                plain_value(weights, &self.index, scale)
            }
        };
        gradient[0] = vector::sum(densities) * scale;
        for (slope, column) in gradient[1..].iter_mut().zip(self.columns) {
            *slope = vector::dot(densities, column) * scale;
        }
        value
    }

    /// V at another `beta`, with the current b.
    pub(crate) fn value_at(&mut self, beta: &[f64], weights: &[f64]) -> f64 {
        let scale = 1.0 / self.bandwidth;
        self.scratch.resize(weights.len(), 0.0);
        vector::combine(beta[0], &beta[1..], self.columns, &mut self.scratch);
        match self.numerics {
            Numerics::Fast => vector::weighted_cdf(weights, &self.scratch, scale),
            Numerics::Plain => plain_value(weights, &self.scratch, scale),
        }
    }
}

fn plain_value(weights: &[f64], index: &[f64], scale: f64) -> f64 {
    let terms = weights.iter().zip(index);
    terms.map(|(w, z)| w * normal::cdf(z * scale)).sum()
}
