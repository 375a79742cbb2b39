//! Survival and the restricted mean, from each arm's Kaplan–Meier curve.
//!
//! The standard errors are those of the infinitesimal jackknife, which without weights, clusters
//! or delayed entry are Greenwood's.

use survlab_core::Failure;
use survlab_core::sample::TrialSample;

use super::curves::refuse_recurrent_events;
use super::{
    Ability, Estimator, Fitted, Form, Method, Question, RESTRICTED_MEAN, SURVIVAL, Variance,
};
use crate::frame::{Response, Role};
use crate::survival::{AtHorizon, ByArm, read_at};

pub(super) const METHOD: Method = Method {
    name: "kaplan-meier",
    version: 4,
    title: "Kaplan–Meier curves",
    about: "Survival and the restricted mean at `horizon`, from each arm's Kaplan–Meier curve.",
    response: Response::RiskSets,
    form: Form::Curves,
    extra_roles: &[Role::Entry, Role::Weights],
    abilities: &[Ability::CensoringWeights],
    variance: Variance::Robust,
    quantities: &[RESTRICTED_MEAN, SURVIVAL],
    options: || &[],
    prepare: |_| Ok(Box::new(KaplanMeier)),
};

struct KaplanMeier;

impl Estimator for KaplanMeier {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        refuse_recurrent_events(sample)?;
        let AtHorizon { risk, time_lost } = read_at(
            sample,
            question.horizon,
            question.is_resample,
            question.needs_influence,
        )?;
        let rest = |whole: f64, part: &ByArm| ByArm {
            value: part.value.map(|part| whole - part),
            influence: part.influence.each_ref().map(|own| own.times(-1.0)),
            ..*part
        };
        Ok(Fitted::of_curves(question, |quantity| {
            match *quantity == SURVIVAL {
                true => rest(1.0, &risk),
                false => rest(question.horizon, &time_lost),
            }
        }))
    }
}
