//! Q-learning: the rule of one model of the event time, with treatment interactions.

use survlab_core::options::Options;
use survlab_core::{Failure, options};

use crate::itr::chain::Chain;
use crate::itr::learner::{Learned, LearnerEntry};
use crate::itr::options::OutcomeModel;
use crate::itr::support::check_events;
use crate::survival::AftDistribution;

options! {
    /// The options of `q-learning`.
    QLearningOptions {
        /// The distribution of the survival time in the AFT model.
        distribution: AftDistribution = AftDistribution::Lognormal,
    }
}

pub(super) fn entries() -> Vec<LearnerEntry> {
    let about =
        "The treatment interactions of an AFT or Cox model, with delta-method standard errors.";
    vec![LearnerEntry::new(
        "q-learning",
        2,
        about,
        &[QLearningOptions::keys()],
        |given| {
            let options = QLearningOptions::read(given)?;
            Ok(Box::new(move |chain, _, _| learn(chain, &options)))
        },
    )]
}

/// The covariance assumes that the model is right.
fn learn(chain: &Chain, options: &QLearningOptions) -> Result<Learned, Failure> {
    check_events(chain.sample)?;
    let (terms, outcomes) = (chain.terms(), chain.sample.outcomes());
    // A longer time is a benefit, and a higher hazard a harm.
    let (predictor, sign) = match chain.options.outcome_model {
        OutcomeModel::Cox => (terms.cox(outcomes)?.0, -1.0),
        OutcomeModel::Aft => (terms.aft(outcomes, options.distribution)?.0, 1.0),
    };
    let ([control, treated], covariance) = (&predictor.arms, predictor.contrast_covariance);
    let dropped = (1..control.len()).filter(|&place| covariance[(place, place)] == 0.0);
    Ok(Learned {
        unsound: dropped
            .map(|place| (place, "is set to 0: a group has no events in one arm"))
            .collect(),
        covariance: Some(covariance),
        ..Vec::from_iter(treated.iter().zip(control).map(|(a, b)| sign * (a - b))).into()
    })
}
