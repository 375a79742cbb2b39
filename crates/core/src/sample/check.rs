//! Why some data are no sample.

use crate::{Covariates, Failure};

/// What a sample's constructor refuses. Rows count from 0, and from 1 in messages.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SampleError {
    /// The sample's columns differ in length.
    #[error("the parts of the sample differ in their numbers of rows")]
    Lengths,
    /// A follow-up time is negative, missing or infinite.
    #[error("row {}: the time is negative, missing or infinite", .0 + 1)]
    Time(usize),
    /// The named covariate has a value whose square is not finite.
    #[error("`{0}` has a missing, infinite or enormous value")]
    Covariate(String),
    /// A subject does not enter before their follow-up ends.
    #[error("row {}: the time of entry is missing, or not before the end of follow-up", .0 + 1)]
    Entry(usize),
    /// A weight is not a finite number above 0.
    #[error("a weight is negative, 0 or not finite")]
    Weight,
    /// An event is not after the last time at which it was known not to have happened.
    #[error("an interval's left end is negative, or after its right end")]
    Reversed,
    /// A subject's intervals are impossible.
    #[error("row {}: {}", .0 + 1, .1)]
    Intervals(usize, TimeProblem),
}

impl From<SampleError> for Failure {
    fn from(error: SampleError) -> Self {
        Self(error.to_string())
    }
}

/// What is wrong with one subject's origin (L, R] and event (A, B].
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
    /// B ≤ L, unless both times are exact and the same.
    #[error("the event is not after its origin; both must be times on the same clock")]
    EventBeforeOrigin,
}

pub(super) fn check_lengths(agree: bool) -> Result<(), SampleError> {
    agree.then_some(()).ok_or(SampleError::Lengths)
}

pub(super) fn check_column(name: &str, values: &[f64]) -> Result<(), SampleError> {
    let usable = crate::vector::all(values, |x| (x * x).is_finite());
    usable
        .then_some(())
        .ok_or_else(|| SampleError::Covariate(name.to_owned()))
}

pub(super) fn check_covariates(covariates: &Covariates, rows: usize) -> Result<(), SampleError> {
    check_lengths(covariates.rows() == rows)?;
    covariates
        .iter()
        .try_for_each(|(name, values)| check_column(name, values))
}
