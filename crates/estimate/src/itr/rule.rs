//! A linear treatment rule.

use nalgebra::DMatrix;
use survlab_core::{Covariates, Estimate, Failure};

use crate::linalg;

/// Treat when β'(1, x) > 0. β has unit norm, its intercept included.
///
/// ```
/// use survlab_core::Covariates;
/// use survlab_estimate::itr::Rule;
///
/// let rule = Rule::new(vec![-3.0, 4.0])?;
/// assert_eq!(rule.coefficients(), [-0.6, 0.8]);
/// assert_eq!(rule.decide(&Covariates::new(2).with("x", vec![0.0, 1.0])), [false, true]);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Rule(Vec<f64>);

impl Rule {
    /// The rule in the direction of `coefficients`, intercept first.
    ///
    /// # Errors
    /// If they are all 0, or not all finite.
    pub fn new(mut coefficients: Vec<f64>) -> Result<Self, Failure> {
        let length = linalg::norm(&coefficients);
        if !length.is_normal() {
            return Err(Failure::new(
                "the rule has no direction: its coefficients are all 0 or not finite",
            ));
        }
        coefficients.iter_mut().for_each(|value| *value /= length);
        Ok(Self(coefficients))
    }

    /// β, intercept first.
    pub fn coefficients(&self) -> &[f64] {
        &self.0
    }

    /// β'(1, x) for each row. Columns are matched by position.
    ///
    /// # Panics
    /// If there is not one column for each coefficient after the intercept.
    pub fn index(&self, covariates: &Covariates) -> Vec<f64> {
        assert_eq!(
            covariates.columns().len() + 1,
            self.0.len(),
            "terms of the rule"
        );
        let mut index = vec![0.0; covariates.rows()];
        crate::vector::combine(self.0[0], &self.0[1..], covariates.columns(), &mut index);
        index
    }

    /// Whether to treat each row: whether its [`index`](Self::index) is positive.
    pub fn decide(&self, covariates: &Covariates) -> Vec<bool> {
        self.index(covariates).iter().map(|&z| z > 0.0).collect()
    }

    /// The coefficients under the name `intercept` and the covariates' `names`, with standard
    /// errors and Wald intervals if `se` is given.
    pub fn estimates(&self, names: &[String], se: Option<&[f64]>) -> Vec<Estimate> {
        let names = ["intercept"]
            .into_iter()
            .chain(names.iter().map(String::as_str));
        let estimates = names
            .zip(&self.0)
            .enumerate()
            .map(|(term, (name, &value))| {
                Estimate::new(name, value).with_se(se.map_or(f64::NAN, |se| se[term]))
            });
        estimates.collect()
    }

    /// Delta-method standard errors of θ/‖θ‖, from `unscaled` coefficients θ and their covariance.
    pub(crate) fn unit_norm_se(unscaled: &[f64], covariance: &DMatrix<f64>) -> Vec<f64> {
        let (length, size) = (linalg::norm(unscaled), unscaled.len());
        let jacobian = DMatrix::from_fn(size, size, |i, j| {
            (f64::from(i == j) - unscaled[i] / length * unscaled[j] / length) / length
        });
        let covariance = linalg::sandwich(&jacobian, covariance);
        // Rounding can leave a variance of 0 just below it.
        (0..size).map(|i| covariance[(i, i)].abs().sqrt()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coefficients_without_a_direction_are_refused() {
        for coefficients in [vec![], vec![0.0, 0.0], vec![1.0, f64::NAN]] {
            assert!(Rule::new(coefficients).is_err());
        }
    }

    #[test]
    fn the_delta_method_matches_hand_algebra() {
        let se = Rule::unit_norm_se(&[3.0, 4.0], &DMatrix::identity(2, 2));
        assert!((se[0] - 0.16).abs() < 1e-15 && (se[1] - 0.12).abs() < 1e-15);
    }
}
