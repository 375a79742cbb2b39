//! Q-learning: the rule of one model of the event time, with treatment interactions.

use survlab_core::options::{Given, OptionError, Options};
use survlab_core::{Failure, options};

use crate::itr::chain::Chain;
use crate::itr::learner::{Learned, Learner, LearnerEntry};
use crate::itr::options::{Models, OutcomeModel};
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
    let about = "The treatment rule given by the interactions of an AFT or Cox model, with \
                 delta-method standard errors.";
    let build = |given: &Given| -> Result<Learner, OptionError> {
        let options = QLearningOptions::read(given)?;
        Ok(Box::new(move |chain, _, _| learn(chain, &options)))
    };
    vec![LearnerEntry {
        uses_horizon: false,
        models: Models::CLASSICAL,
        ..LearnerEntry::new("q-learning", 4, about, &[QLearningOptions::keys()], build)
    }]
}

/// Fits the outcome model and returns its treatment contrast. The covariance assumes that the model
/// is correct.
fn learn(chain: &Chain, options: &QLearningOptions) -> Result<Learned, Failure> {
    check_events(chain.sample)?;
    let (terms, outcomes) = (chain.terms(), chain.sample.outcomes());
    // A longer time is a benefit, and a higher hazard a harm.
    let (predictor, sign) = match chain.models.outcome {
        OutcomeModel::Additive => return Ok(chain.contrast()?.into()),
        OutcomeModel::Cox => (terms.cox(outcomes)?.0, -1.0),
        OutcomeModel::Aft => (terms.aft(outcomes, options.distribution)?.0, 1.0),
    };
    // The confounders come last, and have no interactions.
    let width = chain.design.width();
    let [control, treated] = predictor.arms.map(|arm| arm.coefficients[..width].to_vec());
    let covariance = (predictor.contrast_covariance).map(|all| all.resize(width, width, 0.0));
    let is_dropped = |&place: &usize| covariance.iter().any(|it| it[(place, place)] == 0.0);
    let dropped = (1..control.len()).filter(is_dropped);
    Ok(Learned {
        unsound: dropped
            .map(|place| (place, "is set to 0: a group has no events in one arm"))
            .collect(),
        covariance,
        ..Vec::from_iter(treated.iter().zip(control).map(|(a, b)| sign * (a - b))).into()
    })
}
