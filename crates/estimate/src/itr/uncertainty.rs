//! Standard errors of a rule's coefficients: by bootstrap, by perturbation or by the sandwich.

use nalgebra::DMatrix;
use survlab_core::{Estimate, StreamKey, normal, stats};

use super::chain::Chain;
use super::learn::Learned;
use super::options::{ItrOptions, Method, Propensity, Search};
use super::{Rule, refit};

/// The standard errors that the method and the options allow.
#[derive(Default)]
pub(super) struct StandardErrors {
    /// Of the unit-norm coefficients.
    pub direction: Option<Vec<f64>>,
    /// Of the coefficients before scaling.
    unscaled: Option<Vec<f64>>,
    pub warning: Option<String>,
}

/// The smoothed estimators of Li et al. resample as their authors do. The others bootstrap.
pub(super) fn perturbations(options: &ItrOptions) -> usize {
    match (options.method, options.parts()) {
        (Method::PublishedSup | Method::PublishedSs | Method::BandwidthControl, _)
        | (Method::Sup | Method::Ss, Some((_, Search::Smoothed))) => options.resamples,
        _ => 0,
    }
}

impl StandardErrors {
    pub fn new(chain: &Chain, learned: &Learned, key: StreamKey) -> Self {
        let options = chain.options;
        let global = matches!(options.parts(), Some((_, Search::Global)));
        let mut errors = Self::default();
        if perturbations(options) > 0 {
            errors.direction.clone_from(&learned.perturbation_se);
        } else if options.resamples > 0 && (global || options.method == Method::Quantile) {
            let warning = "a global search has no intervals: the bootstrap is not valid for it";
            errors.warning = Some(warning.to_owned());
        } else if options.resamples > 0 {
            let refits = refit::bootstrap(chain, key.child("bootstrap"));
            errors = Self::from_refits(&refits, learned, options);
        } else if let Some(sandwich) = &learned.sandwich {
            errors = Self::from_covariance(learned, sandwich);
            let warning = "with an estimated propensity and no resamples, \
                           the coefficients' intervals may be too narrow";
            errors.warning = (options.propensity == Propensity::Logistic).then(|| warning.into());
        }
        // One coefficient that means nothing spoils the length that all are divided by.
        errors.direction.take_if(|_| !learned.unsound.is_empty());
        errors
    }

    fn from_covariance(learned: &Learned, covariance: &DMatrix<f64>) -> Self {
        Self {
            direction: Some(Rule::unit_norm_se(&learned.coefficients, covariance)),
            unscaled: Some(covariance.diagonal().iter().map(|v| v.sqrt()).collect()),
            warning: None,
        }
    }

    fn from_refits(refits: &[Vec<f64>], learned: &Learned, options: &ItrOptions) -> Self {
        let (resamples, width) = (options.resamples, learned.coefficients.len());
        let failed = resamples - refits.len();
        let column = |j: usize| Vec::from_iter(refits.iter().map(|refit| refit[j]));
        let mut errors = Self::default();
        if failed < refits.len() && learned.has_scale(options) {
            // Resampled vectors are longer on average, so scaling each would understate the spread.
            let columns: Vec<Vec<f64>> = (0..width).map(column).collect();
            let entry = |j: usize, k: usize| stats::covariance(&columns[j], &columns[k]);
            errors = Self::from_covariance(learned, &DMatrix::from_fn(width, width, entry));
        } else if failed < refits.len() {
            let rules = refits.iter().filter_map(|it| Rule::new(it.clone()).ok());
            let rules: Vec<Rule> = rules.collect();
            let column = |j: usize| Vec::from_iter(rules.iter().map(|it| it.coefficients()[j]));
            errors.direction = Some((0..width).map(|j| stats::sd(&column(j))).collect());
        }
        errors.warning = (10 * failed > resamples).then(|| {
            format!("{failed} of {resamples} bootstrap samples had no fit; merge rare categories")
        });
        errors
    }

    /// The unscaled coefficients under the names of `direction`, with Wald intervals and tests.
    pub fn coefficients(&self, learned: &Learned, direction: &[Estimate]) -> Vec<Estimate> {
        let coefficient = |(place, unit): (usize, &Estimate)| {
            let mut estimate = Estimate::new(&unit.name, learned.coefficients[place]);
            let unsound = learned.unsound.iter().find(|unsound| unsound.0 == place);
            estimate.flag = unsound.map(|unsound| unsound.1.to_owned());
            match self.unscaled.as_ref().map(|se| se[place]) {
                Some(se) if se > 0.0 && unsound.is_none() => {
                    let p_value = normal::two_sided_p(estimate.estimate / se);
                    estimate.with_se(se).with_p_value(p_value)
                }
                _ => estimate,
            }
        };
        direction.iter().enumerate().map(coefficient).collect()
    }
}
