//! The samples that the cure model refuses, and why.

use survlab_core::sample::{CureSample, Interval};

/// What is wrong with one subject's times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimeProblem {
    /// L is not finite.
    #[error("the origin interval has no left end; give the earliest time that it could be")]
    OriginUnbounded,
    /// R is not finite.
    #[error("the origin was never seen, so no time runs from it; leave such subjects out")]
    OriginNeverSeen,
    /// L > R.
    #[error("the origin interval is reversed: its left end is after its right end")]
    OriginReversed,
    /// A or B is NaN, or A is +∞, or neither is finite.
    #[error("the event interval has no left end; give the last time seen without the event")]
    EventMissing,
    /// A > B.
    #[error("the event interval is reversed: its left end is after its right end")]
    EventReversed,
    /// B ≤ L.
    #[error("the event is not after its origin; both must be times on the same clock")]
    EventBeforeOrigin,
    /// A = B.
    #[error(
        "the event time is exact, and the model needs an interval; \
         write an event in period t as (t - 1, t]"
    )]
    EventExact,
}

impl TimeProblem {
    /// The first problem with these times, if there is one.
    pub fn find(origin: Interval, event: Interval) -> Option<Self> {
        let has_an_end = event.left.is_finite() || (event.left < 0.0 && event.right.is_finite());
        let checks = [
            (origin.right.is_finite(), Self::OriginNeverSeen),
            (origin.left.is_finite(), Self::OriginUnbounded),
            (origin.left <= origin.right, Self::OriginReversed),
            (has_an_end && !event.right.is_nan(), Self::EventMissing),
            (event.left <= event.right, Self::EventReversed),
            (origin.left < event.right, Self::EventBeforeOrigin),
            (event.left < event.right, Self::EventExact),
        ];
        checks
            .into_iter()
            .find_map(|(holds, problem)| (!holds).then_some(problem))
    }
}

/// Why there is no fit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CureError {
    /// A subject's times are impossible.
    #[error("row {}: {problem}", row + 1)]
    Times {
        /// The subject's position in the sample, from 0.
        row: usize,
        /// What is wrong.
        problem: TimeProblem,
    },
    /// Every subject is censored.
    #[error("no subject has an event")]
    NoEvents,
    /// An option or a covariate cannot be used.
    #[error("{0}")]
    Model(String),
    /// The input is valid, but the likelihood cannot be computed.
    #[error(transparent)]
    Numerical(#[from] survlab_core::Failure),
}

impl From<CureError> for survlab_core::Failure {
    fn from(error: CureError) -> Self {
        Self::new(error.to_string())
    }
}

pub(super) fn check_times(sample: &CureSample) -> Result<(), CureError> {
    for (row, (&origin, &event)) in sample.origin.iter().zip(&sample.event).enumerate() {
        if let Some(problem) = TimeProblem::find(origin, event) {
            return Err(CureError::Times { row, problem });
        }
    }
    match sample.events() {
        0 => Err(CureError::NoEvents),
        _ => Ok(()),
    }
}
