//! Doubly censored data: both the origin and the event may be known only to intervals.

use super::check::{SampleError, TimeProblem, check_covariates, check_lengths};
use crate::{Covariates, Frame};

/// A time known to lie in (`left`, `right`]. Equal ends are a time known exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The last time at which the event had not happened.
    pub left: f64,
    /// The first time at which the event had happened; infinite if it was never seen.
    pub right: f64,
}

impl Interval {
    /// The interval (`left`, `right`].
    pub fn new(left: f64, right: f64) -> Self {
        Self { left, right }
    }

    /// Whether the time is right-censored, so that the interval has no right end.
    pub fn is_censored(self) -> bool {
        self.right == f64::INFINITY
    }

    /// Whether the time is known exactly, so that the interval's ends are equal.
    pub fn is_exact(self) -> bool {
        self.left == self.right
    }

    /// The time halfway between the interval's ends.
    pub fn midpoint(self) -> f64 {
        self.left.midpoint(self.right)
    }
}

impl TimeProblem {
    /// The first problem with these times, if there is one.
    pub fn find(origin: Interval, event: Interval) -> Option<Self> {
        let has_an_end = event.left.is_finite() || (event.left < 0.0 && event.right.is_finite());
        let at_once = origin.is_exact() && origin == event;
        let checks = [
            (origin.right.is_finite(), Self::OriginNeverSeen),
            (origin.left.is_finite(), Self::OriginUnbounded),
            (origin.left <= origin.right, Self::OriginReversed),
            (has_an_end && !event.right.is_nan(), Self::EventMissing),
            (event.left <= event.right, Self::EventReversed),
            (
                origin.left < event.right || at_once,
                Self::EventBeforeOrigin,
            ),
        ];
        checks
            .into_iter()
            .find_map(|(holds, problem)| (!holds).then_some(problem))
    }
}

/// For each subject an origin X and an event at X + T, on one clock.
#[derive(Clone, Debug, PartialEq)]
pub struct CureSample {
    origin: Vec<Interval>,
    event: Vec<Interval>,
    covariates: Covariates,
}

impl CureSample {
    /// The names of the columns that [`to_frame`](Self::to_frame) puts before the covariates.
    pub const TIME_COLUMNS: [&str; 4] =
        ["origin_left", "origin_right", "event_left", "event_right"];

    /// Each subject's two intervals and covariates.
    ///
    /// # Errors
    /// If the lengths differ, some times are impossible, or a covariate is not finite.
    pub fn new(
        origin: Vec<Interval>,
        event: Vec<Interval>,
        covariates: Covariates,
    ) -> Result<Self, SampleError> {
        check_lengths(origin.len() == event.len())?;
        check_covariates(&covariates, event.len())?;
        match (0..event.len())
            .find_map(|row| Some((row, TimeProblem::find(origin[row], event[row])?)))
        {
            Some((row, problem)) => Err(SampleError::Intervals(row, problem)),
            None => Ok(Self {
                origin,
                event,
                covariates,
            }),
        }
    }

    /// (L, R], which holds X.
    #[inline]
    pub fn origin(&self) -> &[Interval] {
        &self.origin
    }

    /// (A, B], which holds X + T. B is infinite for a censored subject, who may be cured, and
    /// equals A for an exact time.
    #[inline]
    pub fn event(&self) -> &[Interval] {
        &self.event
    }

    /// z, without an intercept.
    #[inline]
    pub fn covariates(&self) -> &Covariates {
        &self.covariates
    }

    /// The number of subjects.
    pub fn rows(&self) -> usize {
        self.event.len()
    }

    /// The number of subjects whose event was seen.
    pub fn events(&self) -> usize {
        let seen = self.event.iter().filter(|event| !event.is_censored());
        seen.count()
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            origin: rows.iter().map(|&row| self.origin[row]).collect(),
            event: rows.iter().map(|&row| self.event[row]).collect(),
            covariates: self.covariates.select(rows),
        }
    }

    /// The four ends and the covariates. `event_right` is missing for a censored subject.
    pub fn to_frame(&self) -> Frame {
        let left = |times: &[Interval]| times.iter().map(|time| time.left).collect();
        let right = |times: &[Interval]| {
            let end = |time: &Interval| match time.is_censored() {
                true => f64::NAN,
                false => time.right,
            };
            times.iter().map(end).collect()
        };
        let (origin, event) = (&self.origin, &self.event);
        let ends: [Vec<f64>; 4] = [left(origin), right(origin), left(event), right(event)];
        let mut frame = Frame::new(self.rows());
        for (name, column) in Self::TIME_COLUMNS.into_iter().zip(ends) {
            frame.set(name, column);
        }
        self.covariates.appended_to(frame)
    }
}
