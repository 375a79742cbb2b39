//! A method's looks at a trial, as a protocol tabulates them.

use serde::{Deserialize, Serialize};

crate::choice! {
    /// A column of the protocol's table.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    LookMeasure {
        /// The events of the method's own endpoint, among the subjects that it analyses.
        Events = "events",
        /// The time since the start of accrual.
        Date = "date",
        /// The subjects who have entered the trial.
        Patients = "patients",
        /// The efficacy bound, as a z towards the alternative.
        EfficacyZ = "efficacy_z",
        /// The efficacy bound, as a nominal p-value.
        EfficacyP = "efficacy_p",
        /// The futility bound, as a z towards the alternative.
        FutilityZ = "futility_z",
        /// The futility bound, as a nominal p-value.
        FutilityP = "futility_p",
        /// The type I error that the efficacy bounds have spent up to this look.
        CumulativeAlpha = "cumulative_alpha",
        /// The share of trials that stop at this look for efficacy.
        StopEfficacy = "stop_efficacy",
        /// The share of trials that stop at this look for futility.
        StopFutility = "stop_futility",
        /// The share of trials that have stopped for efficacy up to this look.
        CumulativePower = "cumulative_power",
    }
}

/// A [`LookMeasure`] over the samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LookFigure {
    /// What was measured.
    pub measure: LookMeasure,
    /// The mean over the samples or, for a bound and for cumulative alpha, its median.
    pub value: f64,
    /// The Monte Carlo standard error; `None` if the value is the same in every sample.
    pub mcse: Option<f64>,
}

/// One look of a method that has bounds, in one scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LookSummary {
    /// The method's position in [`StudySummary::methods`](super::StudySummary::methods).
    pub method: usize,
    /// The look's number, from 1.
    pub look: usize,
    /// The look's figures, in the order of [`LookMeasure`].
    pub figures: Vec<LookFigure>,
}

impl LookSummary {
    /// The names of the estimands whose means are the chances of stopping at this look, for
    /// efficacy and for futility.
    pub fn stopping_estimands(&self) -> [String; 2] {
        ["efficacy", "futility"].map(|reason| format!("{reason}@{}", self.look))
    }

    /// The figure for `measure`, if the look has one.
    pub fn figure(&self, measure: LookMeasure) -> Option<&LookFigure> {
        self.figures.iter().find(|figure| figure.measure == measure)
    }
}
