//! Additive regression of a numeric response.

use super::{Additive, Basis, Penalty, Rows, Terms};
use crate::standardised::Scaling;

impl Basis {
    /// The additive function that is nearest to `values`, which have little or no noise. It leaves
    /// out a term that explains less than about 1/n of their variance.
    pub fn project(&self, values: &[f64]) -> Additive {
        let spread = Scaling::of(values).spread;
        self.regress(values, &self.columns[0], spread, Penalty::Learned(0.0))
    }

    /// Penalised least squares of a `response` whose variance in a row is `spread`² over its weight.
    /// All terms but the constant have this `penalty`.
    pub fn regress(
        &self,
        response: &[f64],
        weights: &[f64],
        spread: f64,
        penalty: Penalty,
    ) -> Additive {
        let mut likelihood = Rows::new(response.len(), |fitted, curvatures| {
            curvatures.copy_from_slice(weights);
            let mut total = 0.0;
            for ((fitted, value), weight) in fitted.iter_mut().zip(response).zip(weights) {
                let residual = value / spread - *fitted;
                *fitted = weight * residual;
                total -= weight * residual * residual / 2.0;
            }
            total
        });
        let terms =
            Terms::default().with_basis(self, None, [Penalty::Fixed(1e-6), penalty, penalty]);
        let theta = terms.fit(&mut likelihood).theta;
        self.function(&Vec::from_iter(theta.iter().map(|theta| theta * spread)))
    }
}
