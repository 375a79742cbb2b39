//! A treatment rule.

use nalgebra::DMatrix;
use survlab_core::{Covariates, Estimate, Failure};

use crate::additive::Additive;
use crate::linalg;

/// Treat when the index is positive. A linear rule's is β'(1, x), and β has unit norm, its
/// intercept included.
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
pub struct Rule(Additive);

impl Rule {
    /// The rule with this `index`, such as a list of coefficients with the intercept first.
    ///
    /// # Errors
    /// If its coefficients are all 0, or not all finite.
    pub fn new(index: impl Into<Additive>) -> Result<Self, Failure> {
        let mut index = index.into();
        let length = linalg::norm(&index.coefficients);
        if !length.is_normal() {
            return Err(Failure::new(
                "the rule has no direction: its coefficients are all 0 or not finite",
            ));
        }
        if index.curves.is_empty() {
            linalg::normalise(&mut index.coefficients);
        }
        Ok(Self(index))
    }

    /// Whether the rule's boundary was free to curve. Its coefficients then mean nothing by
    /// themselves.
    pub fn is_curved(&self) -> bool {
        !self.0.curves.is_empty()
    }

    /// The index, as a function of the covariates.
    pub fn function(&self) -> &Additive {
        &self.0
    }

    /// β, intercept first.
    pub fn coefficients(&self) -> &[f64] {
        &self.0.coefficients
    }

    /// The index of each row. Columns are matched by position.
    ///
    /// # Panics
    /// If there is not one column for each coefficient after the intercept.
    pub fn index(&self, covariates: &Covariates) -> Vec<f64> {
        self.0.at(covariates)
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
            .zip(self.coefficients())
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
