//! What the parametric and frailty models share: their standard errors, and the frailty's estimand.

use std::sync::Arc;

use nalgebra::DMatrix;
use survlab_core::Failure;
use survlab_core::sample::TrialSample;

use super::{Fitted, Quantity, Question, Scale};
use crate::survival::{CoxFrailty, Frailty, LikelihoodFit, Linearised, Ties};
use crate::vector::dot;

/// The variance of a shared frailty whose mean is 1.
pub const FRAILTY_VARIANCE: Quantity = Quantity {
    name: "frailty_variance",
    label: "frailty variance",
    scale: Scale::Positive,
    benefit: None,
};

/// A likelihood's options on the dependence between rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inference {
    pub frailty: Option<Frailty>,
    pub robust: Option<bool>,
}

impl Inference {
    /// Whether events depend on each other in a way that the likelihood leaves out.
    fn ignores_dependence(self, sample: &TrialSample) -> bool {
        self.frailty.is_none() && sample.has_dependent_events()
    }

    /// Whether standard errors are the sandwich's.
    pub fn is_robust(self, sample: &TrialSample) -> bool {
        let by_default = || sample.is_weighted() || self.ignores_dependence(sample);
        self.robust.unwrap_or_else(by_default)
    }

    /// The maximised log-likelihood `value`, or `None` if it is only a pseudo-likelihood.
    pub fn log_likelihood(self, sample: &TrialSample, value: f64) -> Option<f64> {
        (!self.is_robust(sample) && !self.ignores_dependence(sample)).then_some(value)
    }

    /// The answer to `question` from a `fit` that gives each quantity's `coefficient` for a column.
    ///
    /// # Errors
    /// If no coefficient has an estimate.
    pub fn answer<F: LikelihoodFit + 'static>(
        self,
        fit: F,
        coefficient: impl Fn(&F, &Quantity, usize) -> Linearised,
        sample: &TrialSample,
        question: &Question<'_>,
    ) -> Result<Fitted, Failure> {
        let (solution, columns) = (fit.solution(), sample.regressors().names().len());
        // A model with no estimate still predicts.
        if let Some(fault) = solution.lost.first()
            && solution.lost.len() == columns
            && !question.needs_model
        {
            return Err(fault.clone().into());
        }
        let asked = question.coefficients();
        let own = |at: usize| coefficient(&fit, asked[at].quantity, at % columns);
        let mut estimates = Vec::from_iter((0..asked.len()).map(own));
        let last = solution.maximum.parameters.len() - 1;
        let has_variance = question
            .estimands
            .iter()
            .any(|own| *own.quantity == FRAILTY_VARIANCE);
        estimates.extend(has_variance.then(|| solution.parameter(last, 1.0)));

        let gradients = || estimates.iter().map(|estimate| &estimate.gradient);
        let directions = Vec::from_iter(gradients().map(|own| solution.covariance_times(own)));
        let covariance = |j: usize, k: usize| dot(&directions[j], &estimates[k].gradient);
        let with_se = |at: usize| (estimates[at].value, covariance(at, at).sqrt());
        let value = |quantity: &Quantity, column: usize| {
            let earlier = asked.iter().take_while(|own| own.quantity != quantity);
            with_se(earlier.count() + column)
        };
        let size = columns.min(asked.len());
        let of_first = DMatrix::from_fn(size, size, covariance);
        let mut fitted = Fitted::of_regression(question, value, of_first, &solution.lost);
        fitted
            .values
            .extend(has_variance.then(|| with_se(asked.len())));

        let needs_sandwich = self.is_robust(sample) && !question.is_resample;
        if needs_sandwich || question.needs_influence {
            fitted.influence = gradients().map(|own| fit.influence_on(own)).collect();
        }
        if needs_sandwich {
            fitted.take_errors_from_influence(sample);
        }
        if let Some((variance, se)) = fitted.values.get_mut(asked.len()) {
            *se = solution.se_at_boundary.unwrap_or(*se);
            if solution.maximum.unidentified[last].is_some() {
                (*variance, *se) = (f64::NAN, f64::NAN);
                let reason = "the data do not determine the frailty's variance";
                fitted.flags.push((asked.len(), reason.into()));
            }
        }
        fitted.log_likelihood = self.log_likelihood(sample, solution.maximum.value);
        if question.needs_model {
            fitted.model = Some(Arc::new(fit));
        }
        Ok(fitted)
    }
}

/// Answers `question` by Cox's model with a shared gamma frailty.
///
/// # Errors
/// If the sample has no events or no clusters, or no coefficient has an estimate.
pub(super) fn fit_cox_with_frailty(
    sample: &TrialSample,
    question: &Question<'_>,
    ties: Ties,
    robust: Option<bool>,
) -> Result<Fitted, Failure> {
    let (fit, frailty) = (CoxFrailty::fit(sample, ties)?, Some(Frailty::Gamma));
    let slope = |fit: &CoxFrailty, _: &Quantity, column: usize| fit.slope(column);
    Inference { frailty, robust }.answer(fit, slope, sample, question)
}
