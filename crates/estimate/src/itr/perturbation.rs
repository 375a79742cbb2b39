//! A fitted rule, and its standard errors by perturbation resampling.

use survlab_core::{Failure, Fit, StreamKey, standard_exponential, stats};

use super::Rule;
use crate::resample;

/// A rule with what its estimator knows of its precision.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleFit {
    /// The estimate.
    pub rule: Rule,
    /// A standard error for each unit-norm coefficient.
    pub se: Option<Vec<f64>>,
    /// The steps that the search took; 0 for an estimator that does not search.
    pub steps: usize,
    /// Why the estimator does not stand by the rule or its standard errors.
    pub flag: Option<String>,
}

impl RuleFit {
    /// The coefficients, named `intercept` and by the covariates' `names`, and the flag.
    pub fn to_fit(&self, names: &[String]) -> Fit {
        Fit {
            estimates: self.rule.estimates(names, self.se.as_deref()),
            flag: self.flag.clone(),
            ..Fit::default()
        }
    }

    /// Sets the standard errors to the sd of `resamples` refits, unless that is 0.
    ///
    /// `refit` gets an Exp(1) multiplier for each of `rows` rows. A row's multiplier does not
    /// depend on the rows after it, nor on the number of threads. Refits that fail are left out,
    /// and flag the fit if they are more than a tenth.
    #[must_use]
    pub fn with_perturbation(
        mut self,
        resamples: usize,
        rows: usize,
        key: StreamKey,
        refit: impl Fn(&[f64]) -> Result<Rule, Failure> + Sync,
    ) -> Self {
        if resamples == 0 {
            return self;
        }
        let key = key.child("perturbation");
        let perturbed = |key: StreamKey| {
            let stream = &mut key.stream();
            refit(&Vec::from_iter(
                (0..rows).map(|_| standard_exponential(stream)),
            ))
            .ok()
        };
        let refits: Vec<Rule> = resample::refits(resamples, key, perturbed);
        if 10 * refits.len() < 9 * resamples {
            self.flag
                .get_or_insert_with(|| "over a tenth of the perturbed refits failed".into());
        }
        let sd = |term| {
            stats::sd(&Vec::from_iter(
                refits.iter().map(|rule| rule.coefficients()[term]),
            ))
        };
        self.se = (refits.len() > 1).then(|| (0..self.rule.coefficients().len()).map(sd).collect());
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn perturb(refit: impl Fn(&[f64]) -> Result<Rule, Failure> + Sync) -> RuleFit {
        let fit = RuleFit {
            rule: Rule::new(vec![1.0, 0.0]).unwrap(),
            se: None,
            steps: 0,
            flag: None,
        };
        fit.with_perturbation(2000, 100, StreamKey::new(2026), refit)
    }

    #[test]
    fn the_se_of_a_mean_is_recovered() {
        // The mean of 100 multipliers has sd 0.1; 2000 resamples estimate that to 1.6%.
        let fit = perturb(|xi| Rule::new(vec![1000.0, stats::mean(xi)]));
        assert!((fit.se.unwrap()[1] / 1e-4 - 1.0).abs() < 0.06);
        assert_eq!(fit.flag, None);
    }

    #[test]
    fn many_failed_refits_flag_the_fit() {
        let fit = perturb(|xi| Rule::new(vec![f64::from(xi[0] > 0.2), 0.0]));
        assert!(fit.se.is_some() && fit.flag.is_some());
    }
}
