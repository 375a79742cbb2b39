//! Cox's proportional hazards model.

use survlab_core::options::Options;
use survlab_core::sample::TrialSample;
use survlab_core::{Failure, options};

use super::method::from_options;
use super::{Estimator, Fitted, Form, LOG_HAZARD_RATIO, Method, Question, Variance};
use crate::frame::{Response, Role};
use crate::survival::{Cox, Ties};

pub(super) const METHOD: Method = Method {
    name: "cox",
    version: 3,
    title: "Cox model",
    about: "Cox's proportional hazards model, with Wald intervals and tests.",
    response: Response::RiskSets,
    form: Form::Regression,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    variance: Variance::Robust,
    quantities: &[LOG_HAZARD_RATIO],
    options: CoxModel::keys,
    prepare: from_options::<CoxModel>,
};

options! {
    /// The options of `cox`.
    CoxModel {
        /// The rule for tied events.
        ties: Ties = Ties::default(),
        /// Whether standard errors are the sandwich's; by default with weights, clusters, or several
        /// events for a subject.
        robust: Option<bool> = None,
    }
}

impl Estimator for CoxModel {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let by_default = || sample.weights().is_some() || sample.has_dependent_events();
        let robust = !question.is_resample && self.robust.unwrap_or_else(by_default);
        let cox = Cox::of(sample, self.ties, robust)?;
        let value = |_: &_, column: usize| (cox.coefficients[column], cox.se(column));
        Ok(Fitted::of_regression(
            question,
            value,
            cox.covariance.clone(),
            &cox.lost,
        ))
    }
}
