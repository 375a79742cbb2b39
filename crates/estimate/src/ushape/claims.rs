//! Which estimates of a fit may be reported. Without support for a U, no minimum is.

use std::ops::Range;

use survlab_core::Estimate;
use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::stats::range;

use super::questions::is_at_edge;
use super::{
    Adjustment, Bandwidth, DoseResponse, Questions, Resampling, RiskIndex, Screen, supports,
};

/// The estimates that follow from a fitted index, and which of them may be reported.
#[derive(Clone, Debug, PartialEq)]
pub struct Answers {
    /// The critical points and their differences, the parameters, then survival and the
    /// region's ends if they were asked for. They stand whatever the screens say.
    pub estimates: Vec<Estimate>,
    /// The positions of the parameters among the `estimates`.
    pub parameters: Range<usize>,
    /// For each of the `estimates`, the reason for withholding it, if there is one.
    pub withheld: Vec<Option<Withheld>>,
    /// For each group, whether the data support a U shape.
    pub screens: Vec<Screen>,
    /// Each group's curve, if they were asked for. An index that is a V by construction has none
    /// where the data do not support a U.
    pub dose_responses: Vec<DoseResponse>,
    /// The splines in the shared covariates, for which the screens adjust.
    pub adjustment: Adjustment,
    /// Whether some group's critical point stands at the edge of its data.
    pub at_edge: bool,
    /// The counts of failed resamples and of empty regions in the bootstrap.
    pub resampling: Resampling,
}

impl Answers {
    /// The answers of `index` in the `bulk` of a sample, with no intervals yet.
    pub(super) fn new(
        index: &dyn RiskIndex,
        bulk: &UShapeSample,
        adjustment: &Adjustment,
        questions: &Questions,
        bandwidth: Bandwidth,
    ) -> Self {
        let (subjects, screens) = (bulk.subjects(), Screen::of(&adjustment.sample(bulk), index));
        let (supports, points) = (supports(subjects), questions.points());
        let estimates = questions.answer(index, &supports, || bulk.clone(), bandwidth);
        let withheld = withheld(
            &estimates,
            (index, &screens),
            subjects,
            questions,
            bandwidth,
        );
        let has_curve = |&group: &usize| {
            questions.dose_response_time.is_some()
                && (index.is_log_hazard() || screens[group].supported())
        };
        let points_of_curve = |group: usize| {
            let critical_point = withheld[group]
                .is_none()
                .then_some(estimates[group].estimate);
            DoseResponse::new(subjects, group, critical_point)
        };
        let curves = Vec::from_iter(
            (0..subjects.groups())
                .filter(has_curve)
                .map(points_of_curve),
        );
        Self {
            dose_responses: DoseResponse::estimate(
                &curves,
                index,
                || bulk.clone(),
                questions,
                bandwidth,
            ),
            withheld,
            parameters: points..points + index.parameters(subjects).len(),
            at_edge: (estimates.iter().zip(supports)).any(|(it, ends)| is_at_edge(it, ends)),
            estimates,
            screens,
            adjustment: adjustment.clone(),
            resampling: Resampling::default(),
        }
    }

    /// The estimates, and then the points of the dose–response curves, by the `index` that was
    /// refitted to a `resample`.
    pub(super) fn of_resample(
        &self,
        index: &dyn RiskIndex,
        supports: &[(f64, f64)],
        resample: impl Fn() -> UShapeSample,
        questions: &Questions,
        bandwidth: Bandwidth,
    ) -> Vec<Estimate> {
        let mut estimates = questions.answer(index, supports, &resample, bandwidth);
        let curves =
            DoseResponse::estimate(&self.dose_responses, index, &resample, questions, bandwidth);
        estimates.extend(curves.into_iter().flat_map(DoseResponse::into_points));
        estimates
    }

    /// The estimates to report: the answers, with those withheld as unavailable, and then the
    /// parameters, with those withheld flagged.
    pub fn claims(&self) -> (Vec<Estimate>, Vec<Estimate>) {
        let (mut answers, mut parameters) = (Vec::new(), Vec::new());
        for (position, (estimate, withheld)) in
            self.estimates.iter().zip(&self.withheld).enumerate()
        {
            match (
                self.parameters.contains(&position),
                withheld.map(|it| it.to_string()),
            ) {
                (true, flag) => parameters.push(Estimate {
                    flag,
                    ..estimate.clone()
                }),
                (false, Some(reason)) => {
                    answers.push(Estimate::unavailable(&estimate.name, reason))
                }
                (false, None) => answers.push(estimate.clone()),
            }
        }
        (answers, parameters)
    }
}

/// Why `fit` does not report an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Withheld {
    #[error("the data do not support a U shape")]
    Unsupported,
    #[error("for this patient the fitted minimum lies outside the data")]
    OutsideData,
    /// The profile's index is over a bandwidth beyond every patient's, so the data say nothing of
    /// its risk.
    #[error("no patient behind the risk curve has an index near this patient's")]
    UnlikePatients,
}

/// For each of the `estimates` that follow from `index`, why it is withheld, if it is.
fn withheld(
    estimates: &[Estimate],
    (index, screens): (&dyn RiskIndex, &[Screen]),
    bulk: &Subjects,
    questions: &Questions,
    bandwidth: Bandwidth,
) -> Vec<Option<Withheld>> {
    let at = &questions.at;
    let of_point = |(group, support): (usize, (f64, f64))| match screens[group].supported() {
        false => Some(Withheld::Unsupported),
        true => is_at_edge(&estimates[group], support).then_some(Withheld::OutsideData),
    };
    let mut reasons: Vec<_> = supports(bulk)
        .into_iter()
        .enumerate()
        .map(of_point)
        .collect();
    for (a, b) in questions.pairs() {
        reasons.push(reasons[a].or(reasons[b]));
    }
    reasons.resize(estimates.len(), None);

    let values = index.values(bulk);
    let ((low, high), reach) = (range(&values), bandwidth.of(&values));
    for (group, level) in index.values(at).into_iter().enumerate() {
        for (estimate, reason) in estimates.iter().zip(&mut reasons) {
            let is = |stem: &str| estimate.name == at.estimand(stem, group);
            let is_own = at.groups() == 1
                || ["a", "b0", "b1", "survival", "region_lower", "region_upper"]
                    .into_iter()
                    .any(is);
            if is_own && !screens[group].supported() {
                *reason = Some(Withheld::Unsupported);
            } else if is("survival") && !(low - reach..=high + reach).contains(&level) {
                *reason = Some(Withheld::UnlikePatients);
            }
        }
    }
    reasons
}
