//! Tests that treatment has no effect, and that its effect is the same for everyone.
//!
//! They belong on unscaled coefficients: with no effect a rule has no direction. The score of
//! the weighted logistic regression at θ = 0 is ½ Σ Γᵢ xᵢ, so these are score tests, built on
//! Σ (Aᵢ − eᵢ)(Rᵢ − m̄ᵢ) xᵢ with m̄ = e m₁ + (1 − e) m₀. That sum has the mean of the
//! overlap-weighted Γ, but leans on each arm's model only where that arm has patients.

use survlab_core::{Estimate, Failure, tails};

use super::chain::Chain;
use super::options::Propensity;
use crate::linalg::{self, Cholesky, DependentColumn};
use crate::vector;

/// The χ² statistics and p-values for no effect and for no heterogeneity.
pub(super) fn effect_tests(chain: &Chain) -> [Estimate; 2] {
    [("no_effect", false), ("no_heterogeneity", true)].map(|(name, constant)| {
        match test(chain, constant) {
            Ok((statistic, p_value)) => Estimate::new(name, statistic).with_p_value(p_value),
            Err(failure) => Estimate::unavailable(name, failure.0),
        }
    })
}

/// Tests that the effect on min(T, τ) is 0 or, with `constant`, any one number.
fn test(chain: &Chain, constant: bool) -> Result<(f64, f64), Failure> {
    let augmented = chain.augmented()?;
    let (propensity, [control, treated]) = (&chain.propensity, &augmented.means);
    let rows = 0..propensity.len();
    let surprise = |row: usize| f64::from(chain.sample.treatment()[row]) - propensity[row];
    let surprises: Vec<f64> = rows.clone().map(surprise).collect();
    let squares: Vec<f64> = surprises.iter().map(|t| t * t).collect();
    let residual = |row: usize| {
        augmented.pseudo[row] - control[row] - propensity[row] * (treated[row] - control[row])
    };
    let mut residuals: Vec<f64> = rows.map(residual).collect();
    let mut columns = chain.design.columns().to_vec();
    if constant {
        // Taking out the common effect, and centring the columns likewise, accounts for its error.
        let effect = vector::dot(&surprises, &residuals) / vector::sum(&squares);
        residuals
            .iter_mut()
            .zip(&surprises)
            .for_each(|(r, t)| *r -= effect * t);
        columns.remove(0);
        for column in &mut columns {
            let centre = vector::dot(&squares, column) / vector::sum(&squares);
            column.iter_mut().for_each(|x| *x -= centre);
        }
    }
    for column in &mut columns {
        column.iter_mut().zip(&residuals).for_each(|(x, r)| *x *= r);
    }
    if chain.options.propensity == Propensity::Logistic {
        remove_propensity_scores(chain, &mut columns)?;
    }
    // A group that all got one arm says nothing about the effect, and costs a degree of freedom.
    let variance = loop {
        match Cholesky::new(linalg::weighted_gram(&columns, &squares)) {
            Ok(variance) => break variance,
            Err(DependentColumn(column)) => columns.remove(column),
        };
    };
    let sums: Vec<f64> = columns.iter().map(|c| vector::dot(&surprises, c)).collect();
    let mut solved = sums.clone();
    variance.solve(&mut solved);
    let statistic = vector::dot(&sums, &solved);
    match sums.len() {
        0 => Err(Failure::new("the arms overlap too little for a test")),
        freedom => Ok((statistic, tails::chi_squared(statistic, freedom))),
    }
}

/// Estimating the propensity makes Σ (A − e) x = 0. Projecting that out of each column leaves
/// its sum as it is, and gives the variance that remains.
fn remove_propensity_scores(chain: &Chain, columns: &mut [Vec<f64>]) -> Result<(), Failure> {
    // The floor keeps the information invertible when some propensities are 0 or 1.
    let variance = |e: &f64| (e * (1.0 - e)).max(1e-7);
    let variances: Vec<f64> = chain.propensity.iter().map(variance).collect();
    for column in columns {
        let fitted = chain
            .design
            .index(&chain.design.least_squares(column, &variances)?);
        column.iter_mut().zip(fitted).for_each(|(c, fit)| *c -= fit);
    }
    Ok(())
}
