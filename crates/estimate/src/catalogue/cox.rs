//! Cox's proportional hazards model.

use survlab_core::options::Options;
use survlab_core::sample::TrialSample;
use survlab_core::{Failure, options};

use super::likelihoods::fit_cox_with_frailty;
use super::method::from_options;
use super::{
    Estimator, FRAILTY_VARIANCE, Fitted, Form, LOG_HAZARD_RATIO, Method, Quantity, Question,
    Variance,
};
use crate::frame::{Response, Role};
use crate::survival::{Cox, Frailty, Ties};

pub(super) const METHOD: Method = Method {
    name: "cox",
    version: 3,
    title: "Cox model",
    about: "Cox's proportional hazards model, with Wald intervals and tests.",
    response: Response::RiskSets,
    form: Form::Regression,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    variance: Variance::Robust,
    quantities: &[LOG_HAZARD_RATIO, FRAILTY_VARIANCE],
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
        /// A frailty that the rows of a `cluster`, or else of an `id`, share.
        frailty: Option<Frailty> = None,
    }
}

impl Estimator for CoxModel {
    fn gives(&self, quantity: &Quantity) -> bool {
        *quantity != FRAILTY_VARIANCE || self.frailty.is_some()
    }

    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        if self.frailty.is_some() {
            return fit_cox_with_frailty(sample, question, self.ties, self.robust);
        }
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
