//! Royston and Parmar's flexible parametric model.

use survlab_core::options::{Given, Kind, OptionError, Options};
use survlab_core::sample::TrialSample;
use survlab_core::{Direction, Failure, choice, options};

use super::likelihoods::Inference;
use super::{
    Ability, Estimator, FRAILTY_VARIANCE, Fitted, Form, LOG_HAZARD_RATIO, Method, Quantity,
    Question, Scale, Variance,
};
use crate::frame::{Response, Role};
use crate::survival::{AftDistribution, Frailty, LikelihoodFit, Parametric, TimeCurve};

/// The log ratio of the odds of having had the event, which is the same at all times.
const LOG_ODDS_RATIO: Quantity = Quantity {
    name: "log_or",
    label: "odds ratio",
    scale: Scale::LogRatio,
    benefit: Some(Direction::Lower),
};

pub(super) const METHOD: Method = Method {
    name: "flexible",
    version: 1,
    title: "Flexible parametric model",
    about: "Royston and Parmar's model, whose baseline is a spline in log time, with Wald intervals and tests.",
    // Knots at times that differ only by rounding error would be singular.
    response: Response::RiskSets,
    form: Form::Regression,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    abilities: &[Ability::Likelihood],
    variance: Variance::Robust,
    quantities: &[LOG_HAZARD_RATIO, LOG_ODDS_RATIO, FRAILTY_VARIANCE],
    options: FlexibleModel::keys,
    prepare,
};

choice! {
    /// The scale on which the covariates act proportionally.
    SplineScale {
        /// The hazard. The spline is the log cumulative hazard.
        Hazard = "hazard",
        /// The odds of having had the event. The spline is their logarithm.
        Odds = "odds",
    }
}

options! {
    /// The options of `flexible`.
    FlexibleModel {
        /// The degrees of freedom of the baseline spline, which has one fewer interior knots. With 1 the
        /// model is Weibull or, on the odds scale, log-logistic.
        df: usize = 3 => Kind::Count(1, 20),
        /// Proportional hazards ("hazard"), which gives `log_hr`, or proportional odds ("odds"), which
        /// gives `log_or`.
        scale: SplineScale = SplineScale::Hazard,
        /// Adds a frailty shared by the rows of each `cluster`, or else of each `id`, and the estimand
        /// `frailty_variance`. It needs the hazard scale.
        frailty: Option<Frailty> = None,
        /// Whether to use robust (sandwich) standard errors. By default they are used with weights and,
        /// unless there is a frailty, with clusters or several events for a subject. Set it to false for
        /// frequency weights.
        robust: Option<bool> = None,
    }
}

fn prepare(given: &Given) -> Result<Box<dyn Estimator>, OptionError> {
    let model = FlexibleModel::read(given)?;
    match model.frailty.is_some() && model.scale != SplineScale::Hazard {
        true => Err(OptionError::new(
            "frailty",
            "multiplies the hazard, so it needs the `scale` \"hazard\"",
        )),
        false => Ok(Box::new(model)),
    }
}

impl Estimator for FlexibleModel {
    fn gives(&self, quantity: &Quantity) -> bool {
        match *quantity {
            FRAILTY_VARIANCE => self.frailty.is_some(),
            LOG_ODDS_RATIO => self.scale == SplineScale::Odds,
            _ => self.scale == SplineScale::Hazard,
        }
    }

    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let distribution = match self.scale {
            SplineScale::Hazard => AftDistribution::Weibull,
            SplineScale::Odds => AftDistribution::Loglogistic,
        };
        let (frailty, robust) = (self.frailty, self.robust);
        let fit = Parametric::fit(sample, distribution, TimeCurve::Spline(self.df), frailty)?;
        let slope = |fit: &Parametric, _: &Quantity, column: usize| fit.slope(column);
        Inference { frailty, robust }.answer(fit, slope, sample, question)
    }
}
