//! The log-likelihoods that an additive predictor can enter.

use nalgebra::DMatrix;
use survlab_core::sample::Outcomes;

use super::cross_products::cross_products;
use crate::survival::{PartialLikelihood, Ties};
use crate::vector::multiply;

/// A concave log-likelihood in a linear predictor with one value for each row.
pub(crate) trait Likelihood {
    /// The log-likelihood at `predictor`. Later calls give the derivatives at this point.
    fn value(&mut self, predictor: &[f64]) -> f64;

    /// Sets `result` to the gradient.
    fn slopes(&mut self, result: &mut [f64]);

    /// Sets `result` to minus the Hessian times `column`.
    fn times_negative_hessian(&mut self, column: &[f64], result: &mut [f64]);

    /// The information between the coefficients of `others`, by row, and of `columns`.
    fn cross(&mut self, columns: &[&[f64]], others: &[&[f64]]) -> DMatrix<f64> {
        let products = self.each_times_negative_hessian(columns);
        cross_products(others, &products, false)
    }

    /// The information among the coefficients of `columns`. Only its lower triangle is complete.
    fn information(&mut self, columns: &[&[f64]]) -> DMatrix<f64> {
        let products = self.each_times_negative_hessian(columns);
        cross_products(columns, &products, true)
    }

    /// Minus the Hessian times each of `columns`.
    fn each_times_negative_hessian(&mut self, columns: &[&[f64]]) -> Vec<Vec<f64>> {
        let product = |column: &&[f64]| {
            let mut result = vec![0.0; column.len()];
            self.times_negative_hessian(column, &mut result);
            result
        };
        columns.iter().map(product).collect()
    }
}

/// A log-likelihood that is a sum over independent rows.
pub(crate) struct Rows<F> {
    evaluate: F,
    slopes: Vec<f64>,
    curvatures: Vec<f64>,
}

impl<F: Fn(&mut [f64], &mut [f64]) -> f64> Rows<F> {
    /// `evaluate` gives the log-likelihood at a predictor, which it replaces with the derivative in
    /// each row's. It sets its other argument to minus the second.
    pub fn new(rows: usize, evaluate: F) -> Self {
        Self {
            evaluate,
            slopes: vec![0.0; rows],
            curvatures: vec![0.0; rows],
        }
    }
}

impl<F: Fn(&mut [f64], &mut [f64]) -> f64> Likelihood for Rows<F> {
    fn value(&mut self, predictor: &[f64]) -> f64 {
        self.slopes.copy_from_slice(predictor);
        (self.evaluate)(&mut self.slopes, &mut self.curvatures)
    }

    fn slopes(&mut self, result: &mut [f64]) {
        result.copy_from_slice(&self.slopes);
    }

    fn times_negative_hessian(&mut self, column: &[f64], result: &mut [f64]) {
        multiply(result, column, &self.curvatures);
    }
}

/// Cox's partial likelihood, with a baseline hazard for each stratum.
pub(crate) struct Hazards {
    /// Each stratum's rows, in the order of its likelihood.
    strata: Vec<(Vec<usize>, PartialLikelihood)>,
    gathered: Vec<f64>,
}

impl Hazards {
    /// `strata` are lists of rows, with every row in one.
    pub fn new(outcomes: &Outcomes, strata: &[Vec<usize>]) -> Self {
        let stratum = |rows: &Vec<usize>| {
            let likelihood = PartialLikelihood::new(&outcomes.select(rows), None, Ties::Efron, 0);
            let order = likelihood.rows().iter().map(|&at| rows[at]).collect();
            (order, likelihood)
        };
        Self {
            strata: strata.iter().map(stratum).collect(),
            gathered: Vec::new(),
        }
    }

    /// A stratum's baseline hazard, for the `predictor` of the last value. For each event,
    /// earliest first: its position in the stratum's list, and its share of the jump.
    pub fn jumps(&self, stratum: usize, predictor: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let (rows, likelihood) = &self.strata[stratum];
        let top = rows.iter().map(|&row| predictor[row]).reduce(f64::max);
        let ratio = libm::exp(-top.unwrap_or(0.0));
        (likelihood.hazard_jumps()).map(move |(at, size)| (at, size * ratio))
    }

    /// Hands each stratum its part of `values` to change, and puts the parts in `result`.
    fn map(
        &mut self,
        values: &[f64],
        result: &mut [f64],
        mut change: impl FnMut(&mut PartialLikelihood, &mut [f64]),
    ) {
        for (rows, likelihood) in &mut self.strata {
            self.gathered.clear();
            self.gathered.extend(rows.iter().map(|&row| values[row]));
            change(likelihood, &mut self.gathered);
            for (&row, &value) in rows.iter().zip(&self.gathered) {
                result[row] = value;
            }
        }
    }
}

impl Likelihood for Hazards {
    fn value(&mut self, predictor: &[f64]) -> f64 {
        let mut total = 0.0;
        self.map(predictor, &mut predictor.to_vec(), |likelihood, eta| {
            total += likelihood.value(eta);
            likelihood.expect_events();
        });
        total
    }

    fn slopes(&mut self, result: &mut [f64]) {
        for (rows, likelihood) in &self.strata {
            for (&row, residual) in rows.iter().zip(likelihood.martingale_residuals()) {
                result[row] = residual;
            }
        }
    }

    fn times_negative_hessian(&mut self, column: &[f64], result: &mut [f64]) {
        self.map(column, result, PartialLikelihood::times_negative_hessian);
    }
}
