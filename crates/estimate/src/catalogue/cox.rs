//! Cox's proportional hazards model.

use std::sync::Arc;

use survlab_core::options::Options;
use survlab_core::sample::{Purpose, TrialSample};
use survlab_core::{Failure, options};

use super::likelihoods::fit_cox_with_frailty;
use super::method::from_options;
use super::time_dependent::Pieces;
use super::{
    Ability, Estimator, FRAILTY_VARIANCE, Fitted, Form, LOG_HAZARD_RATIO, Method, Quantity,
    Question, Variance,
};
use crate::frame::{Response, Role};
use crate::survival::{Cox, CoxCurves, Frailty, Ties, TimeDependentCox};

pub(super) const METHOD: Method = Method {
    name: "cox",
    version: 4,
    title: "Cox model",
    about: "Cox's proportional hazards model, with Wald intervals and tests.",
    response: Response::RiskSets,
    form: Form::Regression,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    abilities: &[
        Ability::CensoringWeights,
        Ability::TimeDependence,
        Ability::Likelihood,
    ],
    variance: Variance::Robust,
    quantities: &[LOG_HAZARD_RATIO, FRAILTY_VARIANCE],
    options: CoxModel::keys,
    prepare: from_options::<CoxModel>,
};

options! {
    /// The options of `cox`.
    CoxModel {
        /// The approximation to the partial likelihood for tied event times.
        ties: Ties = Ties::default(),
        /// Whether to use robust (sandwich) standard errors. By default they are used with weights and,
        /// unless there is a frailty, with clusters or several events for a subject. Set it to false for
        /// frequency weights.
        robust: Option<bool> = None,
        /// Adds a frailty shared by the rows of each `cluster`, or else of each `id`, and the estimand
        /// `frailty_variance`.
        frailty: Option<Frailty> = None,
    }
}

impl Estimator for CoxModel {
    fn gives(&self, quantity: &Quantity) -> bool {
        *quantity != FRAILTY_VARIANCE || self.frailty.is_some()
    }

    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        if self.frailty.is_some() && sample.auxiliary(Purpose::Censoring).is_some() {
            return Err(Failure::new(
                "a model with a frailty takes no censoring weights",
            ));
        }
        let Some(terms) = question
            .time_dependent
            .zip(sample.auxiliary(Purpose::TimeDependent))
        else {
            return self.fit_fixed_terms(sample, question);
        };
        if self.frailty.is_some() && sample.units().is_none() {
            return Err(Failure::new("a frailty needs a `cluster` or an `id`"));
        }
        if let Some(pieces) = Pieces::of(sample, terms)? {
            let mut fitted = self.fit_fixed_terms(&pieces.sample, question)?;
            (fitted.influence.iter_mut()).for_each(|influence| pieces.gather(influence));
            return Ok(fitted);
        }
        if sample.auxiliary(Purpose::Censoring).is_some() || self.frailty.is_some() {
            return Err(Failure::new(
                "with censoring weights or a frailty, a term may use `t` only in comparisons such as t > 6",
            ));
        }
        let is_robust = self.is_robust(sample) && !question.is_resample;
        let cox = TimeDependentCox::fit(
            sample,
            terms,
            self.ties,
            is_robust || question.needs_influence,
        )?;
        let value = |_: &_, j: usize| (cox.coefficients[j], cox.covariance[(j, j)].sqrt());
        let mut fitted = Fitted::of_regression(question, value, cox.covariance.clone(), &cox.lost);
        fitted.log_likelihood = (!self.is_robust(sample)).then_some(cox.log_likelihood);
        fitted.influence = cox.influences;
        if is_robust {
            fitted.take_errors_from_influence(sample);
        }
        Ok(fitted)
    }
}

impl CoxModel {
    fn is_robust(&self, sample: &TrialSample) -> bool {
        (self.robust).unwrap_or_else(|| sample.is_weighted() || sample.has_dependent_events())
    }

    fn fit_fixed_terms(
        &self,
        sample: &TrialSample,
        question: &Question<'_>,
    ) -> Result<Fitted, Failure> {
        if self.frailty.is_some() {
            return fit_cox_with_frailty(sample, question, self.ties, self.robust);
        }
        Fitted::of_cox(
            Cox::predicting(sample, self.ties)?,
            sample,
            question,
            self.is_robust(sample),
        )
    }
}

impl Fitted {
    /// The answer of a `cox` that was fitted to `sample`, with the sandwich's errors if it `is_robust`.
    pub(super) fn of_cox(
        mut cox: Cox,
        sample: &TrialSample,
        question: &Question<'_>,
        is_robust: bool,
    ) -> Result<Self, Failure> {
        // A model with no estimate still has a likelihood, and predicts.
        if !question.needs_model {
            cox = cox.with_an_estimate()?;
        }
        let value = |_: &_, column: usize| (cox.coefficients[column], cox.se(column));
        let mut fitted = Self::of_regression(question, value, cox.covariance.clone(), &cox.lost);
        fitted.log_likelihood = (!is_robust).then_some(cox.log_likelihood);
        let needs_sandwich = is_robust && !question.is_resample;
        if needs_sandwich || question.needs_influence {
            fitted.influence = cox.influences();
        }
        if needs_sandwich {
            fitted.take_errors_from_influence(sample);
        }
        if question.needs_model {
            fitted.model = Some(Arc::new(CoxCurves::new(cox, sample)));
        }
        Ok(fitted)
    }
}
