//! Cox's proportional hazards model for interval-censored times.

use std::sync::Arc;

use survlab_core::Failure;
use survlab_core::options::Options;
use survlab_core::sample::TrialSample;

use super::method::from_options;
use super::{Estimator, Fitted, Form, LOG_HAZARD_RATIO, Method, Question, Variance};
use crate::cure::{IntervalCox, IntervalCoxOptions};
use crate::frame::{Response, Role};
use crate::linalg;
use crate::survival::RegressionError;

pub(super) const METHOD: Method = Method {
    name: "interval-cox",
    version: 1,
    title: "Cox model for interval-censored times",
    about: "Cox's model for interval-censored times, with a spline as its baseline hazard.",
    response: Response::Intervals,
    form: Form::Regression,
    extra_roles: &[Role::Weights],
    variance: Variance::Robust,
    quantities: &[LOG_HAZARD_RATIO],
    options: IntervalCoxOptions::keys,
    prepare: from_options::<IntervalCoxOptions>,
};

impl Estimator for IntervalCoxOptions {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let model = IntervalCox::of(sample, self)?;
        let is_likelihood = sample.weights().is_none() && sample.units().is_none();
        let is_robust = !is_likelihood && !question.is_resample;
        let mut influence = Vec::new();
        if is_robust || question.needs_influence {
            let columns = 0..model.coefficients.len();
            influence.extend(columns.map(|column| model.influence_on_coefficient(column)));
        }
        let mut covariance = model.covariance.clone();
        if is_robust {
            let units = Vec::from_iter(influence.iter().map(|rows| rows.of_units(sample)));
            covariance = match units.first().map_or(0, Vec::len) {
                1 => return Err(RegressionError::OneCluster.into()),
                count => linalg::weighted_gram(&units, &vec![1.0; count]),
            };
        }
        let value = |_: &_, j: usize| (model.coefficients[j], covariance[(j, j)].sqrt());
        let mut fitted = Fitted::of_regression(question, value, covariance.clone(), &model.lost);
        fitted.log_likelihood = is_likelihood.then_some(model.log_likelihood);
        if question.needs_influence {
            fitted.influence = influence;
        }
        if question.needs_model {
            fitted.model = Some(Arc::new(model));
        }
        Ok(fitted)
    }
}
