//! Standardisation as a wrapper: it adds each arm's marginal curve to any regression.

use survlab_core::Failure;
use survlab_core::sample::{Purpose, TrialSample};

use super::{
    Estimand, Estimator, Fitted, INCIDENCE, Quantity, Question, RESTRICTED_MEAN, SURVIVAL,
    TIME_LOST, Target,
};
use crate::frame::Response;
use crate::survival::{Course, FittedModel, Influence, Reading, Standardisation, histories};
use crate::vector::extremes;

/// Curves rest on extrapolation if no one enters within this share of the horizon.
const UNSEEN: f64 = 0.1;

/// The quantities that standardisation adds to a regression of this `response`. The first is the one that
/// may be tested.
pub(super) fn quantities(response: Response) -> [&'static Quantity; 2] {
    match response {
        Response::Causes => [&INCIDENCE, &TIME_LOST],
        _ => [&RESTRICTED_MEAN, &SURVIVAL],
    }
}

/// A regression whose estimands are followed by the means of its curves over the sample.
pub(super) struct Standardised(pub Box<dyn Estimator>);

impl Estimator for Standardised {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        if !histories(sample).is_empty() {
            return Err(Failure::new(
                "standardisation needs one row for each subject",
            ));
        }
        let is_own = |estimand: &Estimand| !estimand.quantity.is_of_a_curve();
        let (own, added) = question
            .estimands
            .split_at(question.estimands.partition_point(is_own));
        let inner = Question {
            estimands: own,
            needs_model: true,
            ..*question
        };
        let mut fitted = self.0.fit(sample, &inner)?;
        let model = (fitted.model.clone()).ok_or(Failure::new("the model gives no curves"))?;
        let undetermined = undetermined(sample, &fitted);
        let first_entry = sample.entry().map_or(0.0, |entry| extremes(entry).0);
        if first_entry > UNSEEN * question.horizon
            && matches!(model.course(0), Course::Smooth { .. })
        {
            let reason =
                "no one is at risk at first, so the curves are extrapolated back to time 0";
            fitted.warning.get_or_insert(reason.into());
        }
        let mut means = Vec::new();
        for estimand in added {
            let (reading, whole) = match *estimand.quantity {
                SURVIVAL => (Reading::Survival, None),
                INCIDENCE => (Reading::Survival, Some(1.0)),
                RESTRICTED_MEAN => (Reading::RestrictedMean, None),
                _ => (Reading::RestrictedMean, Some(question.horizon)),
            };
            if !means.iter().any(|(known, _)| *known == reading) {
                let found = undetermined.clone().map_or(Ok(()), Err);
                means.push((
                    reading,
                    found.and_then(|()| by_arm(&*model, sample, reading, question)),
                ));
            }
            let (_, arms) = means
                .iter()
                .find(|(known, _)| *known == reading)
                .expect("it was added");
            let (value, influence) = match (arms, &estimand.target) {
                (Err(Failure(reason)), _) => {
                    fitted.flags.push((fitted.values.len(), reason.clone()));
                    (
                        f64::NAN,
                        Influence::from(vec![f64::NAN; sample.outcomes().rows()]),
                    )
                }
                (Ok(arms), Target::Difference) => (
                    arms[1].0 - arms[0].0,
                    arms[1].1.clone().plus(-1.0, &arms[0].1),
                ),
                (Ok(arms), target) => arms[usize::from(*target == Target::Treated)].clone(),
            };
            let (value, influence) = match whole {
                Some(_) if estimand.target == Target::Difference => (-value, influence.times(-1.0)),
                Some(whole) => (whole - value, influence.times(-1.0)),
                None => (value, influence),
            };
            let se = if question.is_resample {
                f64::NAN
            } else {
                influence.se(sample)
            };
            fitted.values.push((value, se));
            fitted
                .influence
                .extend(question.needs_influence.then_some(influence));
        }
        Ok(fitted)
    }
}

/// The mean `reading` with everyone a control and with everyone treated; or, without arms, as they are.
fn by_arm(
    model: &dyn FittedModel,
    sample: &TrialSample,
    reading: Reading,
    question: &Question<'_>,
) -> Result<Vec<(f64, Influence)>, Failure> {
    let curves = Standardisation::new(
        (model, sample),
        reading,
        question.horizon,
        question.is_resample,
    )?;
    let arms = match [Purpose::Untreated, Purpose::Treated].map(|arm| sample.auxiliary(arm)) {
        [Some(control), Some(treated)] => vec![control, treated],
        _ => vec![sample.regressors()],
    };
    Ok(arms
        .into_iter()
        .map(|arm| curves.mean(arm, !question.is_resample))
        .collect())
}

/// Why the arms' curves are not determined, if a column that differs between them has no estimate.
fn undetermined(sample: &TrialSample, fitted: &Fitted) -> Option<Failure> {
    let control = sample.auxiliary(Purpose::Untreated)?.columns();
    let treated = sample.auxiliary(Purpose::Treated)?.columns();
    if control == treated {
        return Some(Failure::new(
            "no term of the model differs between the arms",
        ));
    }
    let mut flags = fitted.flags.iter().filter(|(at, _)| *at < control.len());
    let (_, reason) = flags.find(|(at, _)| control[*at] != treated[*at])?;
    Some(Failure(reason.clone()))
}
