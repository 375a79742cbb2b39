//! The true coefficients of a formula, found from its values so that its spelling does not matter.

use survlab_core::{Covariates, Frame};

use crate::Term;

/// The subjects on which one column's slope is tried.
const TRIED_ROWS: usize = 4096;

impl Term {
    /// β, intercept first, if the term is β'(1, X) on every row of `population`.
    pub(crate) fn linear_coefficients(&self, population: &Frame) -> Option<Vec<f64>> {
        let beta = self.at_unit_vectors(population)?;
        let size: f64 = beta.iter().map(|b| b.abs()).sum();
        let linear = Covariates::from(population).linear_predictor(&beta[1..]);
        let actual = self.evaluate(population).ok()?;
        let agree = |(linear, actual): (&f64, &f64)| {
            (beta[0] + linear - actual).abs() <= 1e-9 * (size + actual.abs())
        };
        linear.iter().zip(&actual).all(agree).then_some(beta)
    }

    /// For each column of `population`, its coefficient if the term is that times the column, plus
    /// any function of the others. Unless the whole term is linear, the columns `derived` from
    /// others have none, since they cannot move while those stand still.
    pub(crate) fn slopes(&self, population: &Frame, derived: &[&str]) -> Vec<Option<f64>> {
        if let Some(beta) = self.linear_coefficients(population) {
            return beta[1..].iter().copied().map(Some).collect();
        }
        let few = population.select(&Vec::from_iter(0..population.rows().min(TRIED_ROWS)));
        let slope = |name: &str| self.slope(&few, name).filter(|_| !derived.contains(&name));
        population.names().map(slope).collect()
    }

    /// Each subject is given the value of the next.
    fn slope(&self, subjects: &Frame, name: &str) -> Option<f64> {
        let (own, mut moved) = (subjects.numbers(name)?, subjects.clone());
        let other = [&own[1..], &own[..1]].concat();
        moved.set(name, other.clone());
        let (before, after) = (self.evaluate(subjects).ok()?, self.evaluate(&moved).ok()?);
        let (step, rise) = (
            |row: usize| other[row] - own[row],
            |row: usize| after[row] - before[row],
        );
        let widest = (0..own.len()).max_by(|&a, &b| step(a).abs().total_cmp(&step(b).abs()))?;
        // Digits that are only the rounding of the other terms are dropped.
        let slope: f64 = format!("{:.11e}", rise(widest) / step(widest))
            .parse()
            .ok()?;
        let agrees = |row: usize| {
            (rise(row) - slope * step(row)).abs() <= 1e-9 * (before[row].abs() + rise(widest).abs())
        };
        (0..own.len()).all(agrees).then_some(slope + 0.0)
    }

    /// The value at the origin, and what each unit vector adds to it.
    fn at_unit_vectors(&self, population: &Frame) -> Option<Vec<f64>> {
        let mut probe = Frame::new(population.names().count() + 1);
        for (index, name) in population.names().enumerate() {
            let mut unit = vec![0.0; probe.rows()];
            unit[index + 1] = 1.0;
            probe.set(name, unit);
        }
        let mut beta = self.evaluate(&probe).ok()?;
        let intercept = beta[0];
        beta[1..].iter_mut().for_each(|slope| *slope -= intercept);
        Some(beta)
    }
}
