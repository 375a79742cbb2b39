//! Standard errors of a rule's coefficients: by bootstrap, by perturbation or by the sandwich.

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
            errors = Self::from_refits(
                &refit::bootstrap(chain, key.child("bootstrap")),
                options.resamples,
            );
        } else if let Some(sandwich) = &learned.sandwich {
            errors.direction = Some(Rule::unit_norm_se(&learned.coefficients, sandwich));
            errors.unscaled = Some(sandwich.diagonal().iter().map(|v| v.sqrt()).collect());
            let warning = "with an estimated propensity and no resamples, \
                           the coefficients' intervals may be too narrow";
            errors.warning = (options.propensity == Propensity::Logistic).then(|| warning.into());
        }
        // One coefficient that means nothing spoils the length that all are divided by.
        errors.direction.take_if(|_| !learned.unsound.is_empty());
        errors
    }

    fn from_refits(refits: &[Vec<f64>], resamples: usize) -> Self {
        let failed = resamples - refits.len();
        let spreads = |refits: &[Vec<f64>]| {
            let spread = |j: usize| stats::sd(&Vec::from_iter(refits.iter().map(|it| it[j])));
            (2 * refits.len() > resamples).then(|| (0..refits[0].len()).map(spread).collect())
        };
        let rules = refits
            .iter()
            .filter_map(|refit| Rule::new(refit.clone()).ok());
        Self {
            direction: spreads(&Vec::from_iter(
                rules.map(|rule| rule.coefficients().to_vec()),
            )),
            unscaled: spreads(refits),
            warning: (10 * failed > resamples).then(|| {
                format!(
                    "{failed} of {resamples} bootstrap samples had no fit; merge rare categories"
                )
            }),
        }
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
