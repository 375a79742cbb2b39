//! The risk of one cause and the time lost to it, from each arm's Aalen–Johansen curve.

use survlab_core::Failure;
use survlab_core::sample::TrialSample;

use super::curves::refuse_recurrent_events;
use super::{Ability, Estimator, Fitted, Form, INCIDENCE, Method, Question, TIME_LOST, Variance};
use crate::frame::{Response, Role};
use crate::survival::{AtHorizon, read_at};

pub(super) const METHOD: Method = Method {
    name: "cumulative-incidence",
    version: 4,
    title: "Cumulative incidence",
    about: "The risk by `horizon` and the time lost, from each arm's Aalen–Johansen curve.",
    response: Response::Causes,
    form: Form::Curves,
    extra_roles: &[Role::Entry, Role::Weights],
    abilities: &[Ability::CensoringWeights],
    variance: Variance::Robust,
    quantities: &[INCIDENCE, TIME_LOST],
    options: || &[],
    prepare: |_| Ok(Box::new(AalenJohansen)),
};

struct AalenJohansen;

impl Estimator for AalenJohansen {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        refuse_recurrent_events(sample)?;
        let AtHorizon { risk, time_lost } = read_at(
            sample,
            question.horizon,
            question.is_resample,
            question.needs_influence,
        )?;
        Ok(Fitted::of_curves(question, |quantity| {
            match *quantity == INCIDENCE {
                true => risk.clone(),
                false => time_lost.clone(),
            }
        }))
    }
}
