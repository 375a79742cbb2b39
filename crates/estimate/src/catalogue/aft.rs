//! Accelerated failure time models.

use survlab_core::options::Options;
use survlab_core::sample::TrialSample;
use survlab_core::{Failure, options};

use super::method::from_options;
use super::{
    Ability, Estimator, Fitted, Form, LOG_HAZARD_RATIO, LOG_TIME_RATIO, Method, Quantity, Question,
    Variance,
};
use crate::frame::Response;
use crate::survival::{Aft, AftDistribution};

pub(super) const METHOD: Method = Method {
    name: "aft",
    version: 3,
    title: "Accelerated failure time model",
    about: "An accelerated failure time model, with Wald intervals and tests.",
    response: Response::Times,
    form: Form::Regression,
    extra_roles: &[],
    abilities: &[Ability::Likelihood],
    variance: Variance::Independent,
    quantities: &[LOG_TIME_RATIO, LOG_HAZARD_RATIO],
    options: AftModel::keys,
    prepare: from_options::<AftModel>,
};

options! {
    /// The options of `aft`.
    AftModel {
        /// The distribution of the time; Weibull and exponential fits give hazard ratios as well.
        distribution: AftDistribution = AftDistribution::Weibull,
    }
}

impl Estimator for AftModel {
    fn gives(&self, quantity: &Quantity) -> bool {
        use AftDistribution::{Exponential, Weibull};
        *quantity == LOG_TIME_RATIO || matches!(self.distribution, Weibull | Exponential)
    }

    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let model = Aft::new(sample.outcomes(), sample.regressors(), self.distribution)?;
        let (aft, lost) = model.fit_estimable()?;
        let value = |quantity: &Quantity, column: usize| match *quantity == LOG_TIME_RATIO {
            true => aft.log_time_ratio(column),
            false => aft.weibull_log_hazard_ratio(column),
        };
        let columns = sample.regressors().names().len();
        let of_slopes = aft.covariance.view((1, 1), (columns, columns));
        Ok(Fitted::of_regression(
            question,
            value,
            of_slopes.into(),
            &lost,
        ))
    }
}
