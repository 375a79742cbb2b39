//! What is asked of a fit, and the names under which every method answers.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::stats::range;
use survlab_core::{Estimate, Failure};

use super::{Bandwidth, RiskCurve, RiskIndex};

/// Why the ends of a critical region have no estimate, when no biomarker value is safe enough.
pub const EMPTY_REGION: &str =
    "the region is empty: the risk exceeds the limit at every biomarker value";

/// The note on a fit whose critical point lies at the edge of the data. A study still counts such a
/// fit.
pub const AT_EDGE: &str = "the fitted risk is lowest at the edge of the data";

/// The estimands beyond the parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Questions {
    /// The subject in question: one row for each group, in the groups' order. Its covariates
    /// set the critical point and the region; its biomarker matters only for survival.
    pub at: Subjects,
    /// Asks for that subject's `survival` to this time.
    pub survival_time: Option<f64>,
    /// Asks for `region_lower` and `region_upper`, the ends of the critical region.
    pub region: Option<RiskLimit>,
    /// Asks for each group's [`DoseResponse`](super::DoseResponse), with the risk by this time.
    pub dose_response_time: Option<f64>,
    /// Every risk and survival is that of a subject who is free of the event at this time. With
    /// delayed entry, the data may say little of earlier times.
    pub risk_from: Option<f64>,
}

/// The critical region holds the biomarker values whose risk by `time` is at most `risk`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiskLimit {
    /// The time by which the risk is measured.
    pub time: f64,
    /// The highest acceptable probability of an event by `time`.
    pub risk: f64,
}

impl Questions {
    /// Asks only for the critical points of the subject `at`, and the parameters.
    pub fn new(at: Subjects) -> Self {
        Self {
            at,
            survival_time: None,
            region: None,
            dose_response_time: None,
            risk_from: None,
        }
    }

    /// `critical_point` for each group, then `difference:b-a` for each pair of groups.
    pub fn critical_points(&self, points: &[f64]) -> Vec<Estimate> {
        let named =
            |(group, &point)| Estimate::new(self.at.estimand("critical_point", group), point);
        let mut estimates: Vec<Estimate> = points.iter().enumerate().map(named).collect();
        if let Some(all) = &self.at.subgroups {
            estimates.extend(self.pairs().map(|(a, b)| {
                let name = format!("difference:{}-{}", all.levels[b], all.levels[a]);
                Estimate::new(name, points[b] - points[a])
            }));
        }
        estimates
    }

    /// The critical points and their differences, with each group's point kept within its support.
    /// A minimum outside the data is placed at their edge, whatever the method.
    pub(super) fn within(&self, points: &[f64], supports: &[(f64, f64)]) -> Vec<Estimate> {
        let clamp = |(point, &(low, high)): (&f64, _)| point.clamp(low, high);
        self.critical_points(&Vec::from_iter(points.iter().zip(supports).map(clamp)))
    }

    /// How many critical points and differences there are.
    pub(super) fn points(&self) -> usize {
        self.at.groups() + self.pairs().count()
    }

    /// The pairs of groups, in the order of their differences.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let groups = self.at.groups();
        (0..groups).flat_map(move |a| (a + 1..groups).map(move |b| (a, b)))
    }

    /// Every estimate that follows from `index`, always in the same order. Only survival and the
    /// region need the `sample`.
    pub(super) fn answer(
        &self,
        index: &dyn RiskIndex,
        supports: &[(f64, f64)],
        sample: impl FnOnce() -> UShapeSample,
        bandwidth: Bandwidth,
    ) -> Vec<Estimate> {
        let mut estimates = self.within(&index.critical_points(&self.at), supports);
        estimates.extend(index.parameters(&self.at));
        if self.survival_time.is_none() && self.region.is_none() {
            return estimates;
        }
        let sample = sample();
        let curve = |time| RiskCurve::of(index, &sample, bandwidth, self.risk_from, time);
        if let Some(curve) = self.survival_time.map(curve) {
            for (group, level) in index.values(&self.at).into_iter().enumerate() {
                let survival = curve.as_ref().map(|curve| 1.0 - curve.risk(level));
                estimates.push(self.survival(group, survival.map_err(Failure::clone)));
            }
        }
        if let Some(limit) = self.region {
            let level = curve(limit.time).map(|curve| curve.highest_level(limit.risk));
            for (group, &support) in supports.iter().enumerate() {
                let ends = (level.clone()).map(|level| index.below(&self.at, group, level?));
                estimates.extend(self.region(group, ends, support));
            }
        }
        estimates
    }

    pub(super) fn survival(&self, group: usize, value: Result<f64, Failure>) -> Estimate {
        let name = self.at.estimand("survival", group);
        match value {
            Ok(value) => Estimate::new(name, value),
            Err(Failure(reason)) => Estimate::unavailable(name, reason),
        }
    }

    /// The ends of a group's region. One that lies beyond the group's data is open: it is
    /// flagged, and stands at the edge of the data.
    pub(super) fn region(
        &self,
        group: usize,
        ends: Result<Option<(f64, f64)>, Failure>,
        (low, high): (f64, f64),
    ) -> [Estimate; 2] {
        let names = ["region_lower", "region_upper"].map(|stem| self.at.estimand(stem, group));
        let ends = ends.and_then(|ends| {
            let observed = ends.filter(|&(lower, upper)| lower <= high && upper >= low);
            observed.ok_or_else(|| Failure::new(EMPTY_REGION))
        });
        let end = |name, value: f64| Estimate {
            flag: (value <= low || value >= high)
                .then(|| "the region is open at this end: it reaches the edge of the data".into()),
            ..Estimate::new(name, value.clamp(low, high))
        };
        match (ends, names) {
            (Ok((lower, upper)), [first, second]) => [end(first, lower), end(second, upper)],
            (Err(reason), names) => names.map(|name| Estimate::unavailable(name, &reason.0)),
        }
    }
}

/// Whether a point is at an end of its support.
pub(super) fn is_at_edge(point: &Estimate, (low, high): (f64, f64)) -> bool {
    point.estimate <= low || point.estimate >= high
}

/// The range of the biomarker in each group of `subjects`.
pub fn supports(subjects: &Subjects) -> Vec<(f64, f64)> {
    let of_group = |group| {
        let members = subjects.members(group).into_iter();
        range(
            &members
                .map(|row| subjects.biomarker[row])
                .collect::<Vec<_>>(),
        )
    };
    (0..subjects.groups()).map(of_group).collect()
}
