//! Accelerated failure time models.

use survlab_core::options::{Given, OptionError, Options};
use survlab_core::sample::TrialSample;
use survlab_core::{Choice, Failure, options};

use super::likelihoods::Inference;
use super::{
    Ability, Estimator, FRAILTY_VARIANCE, Fitted, Form, LOG_HAZARD_RATIO, LOG_TIME_RATIO, Method,
    Quantity, Question, Variance,
};
use crate::frame::{Response, Role};
use crate::survival::{Aft, AftDistribution, Frailty, LikelihoodFit, Parametric, TimeCurve};

pub(super) const METHOD: Method = Method {
    name: "aft",
    version: 4,
    title: "Accelerated failure time model",
    about: "An accelerated failure time model, with Wald intervals and tests.",
    response: Response::Times,
    form: Form::Regression,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    abilities: &[Ability::Likelihood],
    variance: Variance::Robust,
    quantities: &[LOG_TIME_RATIO, LOG_HAZARD_RATIO, FRAILTY_VARIANCE],
    options: AftModel::keys,
    prepare,
};

options! {
    /// The options of `aft`.
    AftModel {
        /// The distribution of the event time. Weibull and exponential fits also give log hazard ratios,
        /// unless there are strata.
        distribution: AftDistribution = AftDistribution::Weibull,
        /// Adds a frailty shared by the rows of each `cluster`, or else of each `id`, and the estimand
        /// `frailty_variance`. It needs the Weibull or the exponential distribution.
        frailty: Option<Frailty> = None,
        /// Whether to use robust (sandwich) standard errors. By default they are used with weights and,
        /// unless there is a frailty, with clusters or several events for a subject. Set it to false for
        /// frequency weights.
        robust: Option<bool> = None,
    }
}

/// The options, and whether the model was given strata.
struct AftEstimator {
    model: AftModel,
    is_stratified: bool,
}

fn prepare(given: &Given) -> Result<Box<dyn Estimator>, OptionError> {
    let (model, strata) = (AftModel::read(given)?, Role::Strata.name());
    let is_stratified = given.contains_key(strata);
    if model.frailty.is_some() && !model.has_proportional_hazards() {
        let problem =
            "multiplies the hazard, so it needs the `distribution` \"weibull\" or \"exponential\"";
        return Err(OptionError::new("frailty", problem));
    }
    if is_stratified && model.distribution == AftDistribution::Exponential {
        let problem = "each have their own scale, but the exponential distribution has none; for a rate in each, add a factor() term";
        return Err(OptionError::new(strata, problem));
    }
    Ok(Box::new(AftEstimator {
        model,
        is_stratified,
    }))
}

impl AftModel {
    fn has_proportional_hazards(&self) -> bool {
        use AftDistribution::{Exponential, Weibull};
        matches!(self.distribution, Weibull | Exponential)
    }

    fn inference(&self) -> Inference {
        Inference {
            frailty: self.frailty,
            robust: self.robust,
        }
    }

    /// Whether the quicker [`Aft`] can answer, which knows only independent rows from time 0.
    fn is_plain(&self, sample: &TrialSample, question: &Question<'_>) -> bool {
        let needs_scores = question.needs_influence
            || question.needs_model
            || (!question.is_resample && self.inference().is_robust(sample));
        !needs_scores
            && self.frailty.is_none()
            && sample.entry().is_none()
            && sample.strata().is_none()
            && sample.weights().is_none()
    }

    fn fit_plain(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let model = Aft::new(sample.outcomes(), sample.regressors(), self.distribution)?;
        let (aft, lost) = model.fit_estimable()?;
        let value = |quantity: &Quantity, column: usize| match *quantity == LOG_TIME_RATIO {
            true => aft.log_time_ratio(column),
            false => aft.weibull_log_hazard_ratio(column),
        };
        let columns = sample.regressors().names().len();
        let of_slopes = aft.covariance.view((1, 1), (columns, columns));
        Ok(Fitted {
            log_likelihood: self.inference().log_likelihood(sample, aft.log_likelihood),
            ..Fitted::of_regression(question, value, of_slopes.into(), &lost)
        })
    }
}

impl Estimator for AftEstimator {
    fn gives(&self, quantity: &Quantity) -> bool {
        match *quantity {
            FRAILTY_VARIANCE => self.model.frailty.is_some(),
            // A log hazard ratio is −β/σ, and strata differ in σ.
            LOG_HAZARD_RATIO => self.model.has_proportional_hazards() && !self.is_stratified,
            _ => true,
        }
    }

    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let model = &self.model;
        if model.is_plain(sample, question) {
            return model.fit_plain(sample, question);
        }
        if sample.strata().is_some() && !self.is_stratified {
            return Err(Failure::new(
                "the sample has strata, so `aft` must be given `strata`",
            ));
        }
        let fit = Parametric::fit(
            sample,
            model.distribution,
            TimeCurve::Accelerated,
            model.frailty,
        )?;
        let coefficient = |fit: &Parametric, quantity: &Quantity, column: usize| match *quantity {
            LOG_TIME_RATIO => fit.log_time_ratio(column),
            _ => fit.slope(column),
        };
        model.inference().answer(fit, coefficient, sample, question)
    }
}
