//! The arms of a design: their keys, and which of them is best for a subject.

use survlab_core::options::{Key, Kind};
use survlab_core::sample::ItrSample;
use survlab_core::{Failure, key};
use survlab_generate::itr::{Assignment, EventTime};

use crate::config::{ConfigError, Settings};
use crate::families::keys;

const FORMULAS: Kind = Kind::List(&Kind::Formula);

pub(super) const ARMS: Key = key! {
    /// For three to eight arms, in place of `contrast` and `propensity`: a list of what arms 1, 2
    /// and so on add to the log time of arm 0. With `event_time`, give the number of arms.
    /// `treatment` is then the arm's number, from 0.
    Key::new("arms", FORMULAS).optional()
};

pub(super) const LOG_ODDS: Key = key! {
    /// With `arms`: a list of the log odds of arms 1, 2 and so on against arm 0. If unset, all arms
    /// are equally likely.
    Key::new("arm_log_odds", FORMULAS).optional()
};

/// How subjects get their arms.
pub(super) fn assignment(design: &Settings) -> Result<Assignment, ConfigError> {
    if !design.has(ARMS.name) {
        if design.has(LOG_ODDS.name) {
            let message = "`arm_log_odds` needs `arms`; for two arms, set `propensity`";
            return Err(design.error(LOG_ODDS.name, message));
        }
        return Ok(Assignment::Propensity(design.term("propensity")));
    }
    let count = count(design)?;
    if !design.has(LOG_ODDS.name) {
        return Ok(Assignment::Equal(count));
    }
    let log_odds = design.terms(LOG_ODDS.name);
    if log_odds.len() + 1 != usize::from(count) {
        let message = format!(
            "with {count} arms, `arm_log_odds` lists {} formulas, one for each arm but arm 0",
            count - 1
        );
        return Err(design.error(LOG_ODDS.name, message));
    }
    Ok(Assignment::LogOdds(log_odds))
}

fn count(design: &Settings) -> Result<u8, ConfigError> {
    let most = ItrSample::MOST_ARMS;
    if design.has("event_time") {
        let stated = design.numbers(ARMS.name).unwrap_or_default();
        let message = format!("with `event_time`, `arms` is the number of arms, from 3 to {most}");
        let count = (3..=most).find(|&count| stated == [f64::from(count)]);
        return count.ok_or_else(|| design.error(ARMS.name, message));
    }
    let message = format!(
        "`arms` lists the effects of 2 to {} arms against arm 0, as in [\"x1\", \"0.3 - x2\"]; for \
         two arms in all, set `contrast`",
        most - 1
    );
    let effects = design.terms(ARMS.name).len();
    let count = (3..=most).find(|&count| usize::from(count) == effects + 1);
    count.ok_or_else(|| design.error(ARMS.name, message))
}

/// How the event time depends on the arm.
pub(super) fn event_time(design: &Settings) -> Result<EventTime, ConfigError> {
    if let Some(variable) = keys::time(design, "event_time")? {
        return Ok(EventTime::Own(variable));
    }
    let message =
        "`contrast` is missing: what treatment adds to the log time. Or give `event_time`.";
    Ok(EventTime::Accelerated {
        contrasts: match design.optional_term("contrast") {
            Some(contrast) => vec![contrast],
            None if design.has(ARMS.name) => design.terms(ARMS.name),
            None => return Err(design.error("contrast", message)),
        },
        baseline: design.term("baseline"),
        error: design.term("error"),
    })
}

/// The arms that are best for one subject, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BestArms(u8);

impl BestArms {
    /// The best arms for each subject, from the `effects` of arms 1, 2 and so on against arm 0. A
    /// subject for whom all arms are alike has none.
    pub(super) fn of(effects: &[Vec<f64>]) -> Vec<Option<Self>> {
        let best = |row: usize| {
            let own = [0.0].into_iter().chain(effects.iter().map(|arm| arm[row]));
            let highest = own.clone().fold(0.0, f64::max);
            let bits = own
                .clone()
                .enumerate()
                .map(|(arm, effect)| u8::from(effect == highest) << arm);
            own.clone()
                .any(|effect| effect != 0.0)
                .then(|| Self(bits.sum()))
        };
        (0..effects.first().map_or(0, Vec::len)).map(best).collect()
    }

    /// The best arms for each subject, from `contrasts`. As in Li et al., the best rule for two
    /// arms does not treat where its one contrast is 0.
    pub(super) fn of_contrasts(contrasts: &[Vec<f64>]) -> Vec<Option<Self>> {
        match contrasts {
            [only] => Vec::from_iter(
                only.iter()
                    .map(|&effect| Some(Self(1 << u8::from(effect > 0.0)))),
            ),
            _ => Self::of(contrasts),
        }
    }
}

/// The share of these `arms` that the optimal rule might also give, if it classifies anyone.
pub(super) fn share_correct(arms: &[u8], best: &[Option<BestArms>]) -> Option<f64> {
    let is_correct = |&(arm, best): &(&u8, &Option<BestArms>)| {
        best.is_some_and(|BestArms(bits)| (bits >> arm) & 1 == 1)
    };
    let correct = arms.iter().zip(best).filter(is_correct).count();
    let classified = best.iter().flatten().count();
    (classified > 0).then(|| correct as f64 / classified as f64)
}

/// The arm of each prediction. With two arms, one above 0 is a decision to treat; with more, a
/// prediction is the number of an arm.
pub(super) fn decisions(predictions: &[f64], arm_count: u8) -> Result<Vec<u8>, Failure> {
    let arm = |&prediction: &f64| {
        match arm_count {
        2 => Ok(u8::from(prediction > 0.0)),
        _ => (0..arm_count).find(|&arm| f64::from(arm) == prediction).ok_or_else(|| {
            Failure(format!(
                "with {arm_count} arms, each prediction must be the number of an arm, from 0 to {}",
                arm_count - 1
            ))
        }),
    }
    };
    predictions.iter().map(arm).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_of_tied_best_arms_is_correct_and_a_subject_without_an_effect_is_not_classified() {
        let best = BestArms::of(&[vec![1.0, 0.0, -1.0, 2.0], vec![1.0, 0.0, 0.0, 1.0]]);
        assert_eq!(share_correct(&[1, 1, 0, 1], &best), Some(1.0));
        assert_eq!(share_correct(&[2, 2, 2, 2], &best), Some(2.0 / 3.0));
        assert_eq!(share_correct(&[0, 0, 1, 0], &best), Some(0.0));
    }
}
