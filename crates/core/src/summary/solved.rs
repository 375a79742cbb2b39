//! What a study's `[solve]` found: the values at which a measure reaches its target.

use serde::{Deserialize, Serialize};

use super::{Figure, Measure};

crate::choice! {
    /// How the search for one value ended.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    SearchStatus {
        /// The value was found, to the tolerance.
        Solved = "solved",
        /// The value was found, but the replications ran out before its interval met the tolerance.
        Imprecise = "imprecise",
        /// The measure is on one side of the target at every value tried.
        OutOfReach = "out_of_reach",
        /// The measure crosses the target more than once.
        NotMonotone = "not_monotone",
        /// The replications ran out before the measure was seen to cross the target.
        Undetermined = "undetermined",
        /// No fit of the method gives the measure.
        NotMeasured = "not_measured",
    }
}

/// A solved value with its 95% Monte Carlo interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Root {
    /// The value. A whole number is rounded up.
    pub value: f64,
    /// The lower end of the interval.
    pub lower: f64,
    /// The upper end of the interval.
    pub upper: f64,
}

/// The measure at one value that a search tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// The value of the parameter.
    pub value: f64,
    /// The replications at that value.
    pub replications: u32,
    /// The number of replications that failed or were flagged.
    #[serde(default)]
    pub failed: u32,
    /// The measure at that value, unless no fit gave it.
    pub figure: Option<Figure>,
}

/// The search of one method for one target in one scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    /// The id that the scenario has before the parameter is given a value.
    pub id: String,
    /// The position, among the study's scenarios, of that scenario at the solved value. If there is
    /// no such value, it is at the value that came nearest to the target.
    pub scenario: usize,
    /// The method's position among the study's methods.
    pub method: usize,
    /// The estimand that was measured, unless the method gives none with the measure.
    pub estimand: Option<String>,
    /// The value that the measure should reach.
    pub target: f64,
    /// How the search ended.
    pub status: SearchStatus,
    /// The solved value, if there is one.
    pub root: Option<Root>,
    /// Whether the measure was seen both to rise and to fall.
    pub rises_and_falls: bool,
    /// The commonest reason why a fit failed or was flagged at the values tried, if any did.
    #[serde(default)]
    pub failure_reason: Option<String>,
    /// The values tried, in ascending order.
    pub curve: Vec<CurvePoint>,
}

impl Solution {
    /// The replications that the search took.
    pub fn replications(&self) -> u64 {
        let counts = self.curve.iter().map(|point| u64::from(point.replications));
        counts.sum()
    }

    /// The value tried at which the measure is nearest to the target, and the measure there.
    pub fn nearest(&self) -> Option<(f64, Figure)> {
        let measured = |point: &CurvePoint| {
            let distance = (point.figure?.value? - self.target).abs();
            Some((distance, point.value, point.figure?))
        };
        let points = self.curve.iter().filter_map(measured);
        let nearest = points.min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.map(|(_, value, figure)| (value, figure))
    }
}

/// All the searches of a study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Solved {
    /// The name of what was solved for.
    pub parameter: String,
    /// The parameter's position among the study's factors.
    pub factor: usize,
    /// The measure that has a target.
    pub measure: Measure,
    /// The searches, by scenario, then target, then method. A method that does not give the measure
    /// has no search.
    pub solutions: Vec<Solution>,
}
