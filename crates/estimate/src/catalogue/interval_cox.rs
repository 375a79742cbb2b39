//! Cox's proportional hazards model for interval-censored times.

use std::sync::Arc;

use survlab_core::Failure;
use survlab_core::options::Options;
use survlab_core::sample::TrialSample;

use super::method::from_options;
use super::{Ability, Estimator, Fitted, Form, LOG_HAZARD_RATIO, Method, Question, Variance};
use crate::cure::{IntervalCox, IntervalCoxOptions};
use crate::frame::{Response, Role};

pub(super) const METHOD: Method = Method {
    name: "interval-cox",
    version: 1,
    title: "Cox model for interval-censored times",
    about: "Cox's model for interval-censored times, with a spline as its baseline hazard.",
    response: Response::Intervals,
    form: Form::Regression,
    extra_roles: &[Role::Weights],
    abilities: &[Ability::Likelihood],
    variance: Variance::Robust,
    quantities: &[LOG_HAZARD_RATIO],
    options: IntervalCoxOptions::keys,
    prepare: from_options::<IntervalCoxOptions>,
};

impl Estimator for IntervalCoxOptions {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let model = IntervalCox::of(sample, self)?;
        let columns = model.coefficients.len();
        // A model with no estimate still has a likelihood, and predicts.
        if columns > 0 && model.lost.len() == columns && !question.needs_model {
            return Err(model.lost[0].clone().into());
        }
        let value = |_: &_, j: usize| (model.coefficients[j], model.covariance[(j, j)].sqrt());
        let mut fitted =
            Fitted::of_regression(question, value, model.covariance.clone(), &model.lost);
        let is_robust = sample.is_weighted() || sample.units().is_some();
        fitted.log_likelihood = (!is_robust).then_some(model.log_likelihood);
        let needs_sandwich = is_robust && !question.is_resample;
        if needs_sandwich || question.needs_influence {
            fitted.influence =
                Vec::from_iter((0..columns).map(|j| model.influence_on_coefficient(j)));
        }
        if needs_sandwich {
            fitted.take_errors_from_influence(sample);
        }
        if question.needs_model {
            fitted.model = Some(Arc::new(model));
        }
        Ok(fitted)
    }
}
