//! The log-rank test, with Fleming and Harrington's weights.

use survlab_core::Failure;
use survlab_core::options::{Given, OptionError, Options};
use survlab_core::sample::TrialSample;

use super::{Estimator, Fitted, Form, Method, Question, Variance};
use crate::frame::{Response, Role};
use crate::survival::{LogRankWeights, Scores, Weighting};

pub(super) const METHOD: Method = Method {
    name: "log-rank",
    version: 3,
    title: "Log-rank test",
    about: "The log-rank test of the arms.",
    response: Response::RiskSets,
    form: Form::Test,
    extra_roles: &[Role::Entry, Role::Strata],
    variance: Variance::Independent,
    quantities: &[],
    options: LogRankWeights::keys,
    prepare,
};

fn prepare(given: &Given) -> Result<Box<dyn Estimator>, OptionError> {
    let weighting = Weighting::FlemingHarrington(LogRankWeights::read(given)?);
    Ok(Box::new(Weighted(vec![weighting])))
}

/// The log-rank scores under some weightings, of which the most extreme is tested.
pub(super) struct Weighted(pub Vec<Weighting>);

impl Estimator for Weighted {
    fn fit(&self, sample: &TrialSample, _: &Question<'_>) -> Result<Fitted, Failure> {
        Ok(Scores::log_rank(sample, &self.0)?.into())
    }
}
