//! The fitted risk and hazard ratio along the biomarker, for the subject in question.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Estimate, stats};

use super::scan::grid;
use super::{Bandwidth, Questions, RiskCurve, RiskIndex};

/// The share of subjects left off each end, lest a few outliers take up most of the curve.
const TRIMMED: f64 = 0.005;

/// One group's curve. After a bootstrap, each point has its own 95% percentile interval.
#[derive(Clone, Debug, PartialEq)]
pub struct DoseResponse {
    /// The position of the curve's group.
    pub group: usize,
    /// The curve's biomarker values, ascending: the [`grid`](Self::grid) and the `reference`.
    pub biomarker: Vec<f64>,
    /// The reference of the hazard ratios: the critical point if one is reported, and otherwise the
    /// group's median. It is the same value in every resample.
    pub reference: f64,
    /// The risk at each value; NaN if the data give none by the time in question.
    pub risks: Vec<Estimate>,
    /// The hazard ratio at each value against the `reference`; empty if the index is no log hazard.
    pub hazard_ratios: Vec<Estimate>,
}

impl DoseResponse {
    /// Evenly spaced values over the central 99% of a group's biomarker.
    pub fn grid(subjects: &Subjects, group: usize) -> Vec<f64> {
        grid(quantiles(subjects, group, [TRIMMED, 1.0 - TRIMMED]).into())
    }

    /// The points of a group's curve, with no estimates yet.
    pub(super) fn new(subjects: &Subjects, group: usize, critical_point: Option<f64>) -> Self {
        let reference = critical_point.unwrap_or_else(|| quantiles(subjects, group, [0.5])[0]);
        let mut biomarker = [Self::grid(subjects, group), vec![reference]].concat();
        biomarker.sort_by(f64::total_cmp);
        biomarker.dedup();
        Self {
            group,
            biomarker,
            reference,
            risks: Vec::new(),
            hazard_ratios: Vec::new(),
        }
    }

    /// Estimates the points of `curves` from `index`. The `sample` is needed only if curves were
    /// asked for.
    pub(super) fn estimate(
        curves: &[Self],
        index: &dyn RiskIndex,
        sample: impl FnOnce() -> UShapeSample,
        questions: &Questions,
        bandwidth: Bandwidth,
    ) -> Vec<Self> {
        let Some(time) = questions.dose_response_time else {
            return Vec::new();
        };
        let risk = RiskCurve::of(index, &sample(), bandwidth, questions.risk_from, time).ok();
        let point = |value: f64| Estimate::new("", value);
        let estimate = |curve: &Self| {
            let along = |values: Vec<f64>| index.values(&questions.at.along(curve.group, values));
            let (levels, reference) = (
                along(curve.biomarker.clone()),
                along(vec![curve.reference])[0],
            );
            let risk = |&level: &f64| risk.as_ref().map_or(f64::NAN, |risk| risk.risk(level));
            let ratios = levels.iter().map(|level| libm::exp(level - reference));
            Self {
                group: curve.group,
                biomarker: curve.biomarker.clone(),
                reference: curve.reference,
                risks: levels.iter().map(risk).map(point).collect(),
                hazard_ratios: match index.is_log_hazard() {
                    true => ratios.map(point).collect(),
                    false => Vec::new(),
                },
            }
        };
        curves.iter().map(estimate).collect()
    }

    /// The risks, and then the hazard ratios.
    pub(super) fn into_points(self) -> impl Iterator<Item = Estimate> {
        self.risks.into_iter().chain(self.hazard_ratios)
    }

    /// The risks and then the hazard ratios, to be changed in place.
    pub(super) fn points_mut(&mut self) -> impl Iterator<Item = &mut Estimate> {
        self.risks.iter_mut().chain(&mut self.hazard_ratios)
    }
}

/// The quantiles of a group's biomarker at these `probabilities`.
fn quantiles<const N: usize>(
    subjects: &Subjects,
    group: usize,
    probabilities: [f64; N],
) -> [f64; N] {
    let members = subjects.members(group).into_iter();
    let mut values = Vec::from_iter(members.map(|row| subjects.biomarker[row]));
    probabilities.map(|probability| stats::quantile(&mut values, probability))
}
