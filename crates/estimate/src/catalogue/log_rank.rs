//! The log-rank test, with Fleming and Harrington's weights.

use survlab_core::Failure;
use survlab_core::options::{Given, OptionError, Options};
use survlab_core::sample::TrialSample;

use super::{Ability, Estimator, Fitted, Form, Method, Question, Variance};
use crate::frame::{Response, Role};
use crate::survival::{LogRankWeights, Scores, Weighting};

pub(super) const METHOD: Method = Method {
    name: "log-rank",
    version: 4,
    title: "Log-rank test",
    about: "The log-rank test of two arms, with optional Fleming–Harrington weights.",
    response: Response::RiskSets,
    form: Form::Test,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    abilities: &[Ability::CensoringWeights],
    variance: Variance::Robust,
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
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        if !(sample.is_weighted() || sample.has_dependent_events()) {
            return Ok(Scores::log_rank(sample, &self.0)?.into());
        }
        let (scores, mut influence) = Scores::robust_log_rank(sample, &self.0)?;
        influence.retain(|_| question.needs_influence);
        Ok(Fitted {
            influence,
            ..scores.into()
        })
    }
}
