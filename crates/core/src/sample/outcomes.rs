//! Right-censored times.

use std::sync::{Arc, OnceLock};

use super::check::{SampleError, check_lengths};
use super::order::latest_first;
use crate::Frame;

/// Follow-up times Y = min(T, C) and event indicators Δ = 1{T ≤ C}, in any order.
#[derive(Clone, Debug, Default)]
pub struct Outcomes {
    time: Vec<f64>,
    event: Vec<bool>,
    /// Clones share it.
    order: Arc<OnceLock<Vec<usize>>>,
}

impl PartialEq for Outcomes {
    fn eq(&self, other: &Self) -> bool {
        self.time == other.time && self.event == other.event
    }
}

impl Outcomes {
    /// A time and an event indicator for each subject.
    ///
    /// # Errors
    /// If their lengths differ, or a time is negative or not finite.
    pub fn new(time: Vec<f64>, event: Vec<bool>) -> Result<Self, SampleError> {
        check_lengths(time.len() == event.len())?;
        let is_time = |time: f64| (0.0..f64::INFINITY).contains(&time);
        let first_other = || time.iter().position(|&time| !is_time(time));
        match (!crate::vector::all(&time, is_time))
            .then(first_other)
            .flatten()
        {
            Some(row) => Err(SampleError::Time(row)),
            None => Ok(Self {
                time,
                event,
                order: Arc::default(),
            }),
        }
    }

    /// Y.
    #[inline]
    pub fn time(&self) -> &[f64] {
        &self.time
    }

    /// Δ.
    #[inline]
    pub fn event(&self) -> &[bool] {
        &self.event
    }

    /// The number of subjects.
    pub fn rows(&self) -> usize {
        self.time.len()
    }

    /// The number of events.
    pub fn events(&self) -> usize {
        self.event.iter().filter(|&&event| event).count()
    }

    /// The share of subjects who are censored.
    pub fn censored_share(&self) -> f64 {
        (self.rows() - self.events()) as f64 / self.rows() as f64
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            time: rows.iter().map(|&row| self.time[row]).collect(),
            event: rows.iter().map(|&row| self.event[row]).collect(),
            order: Arc::default(),
        }
    }

    /// The rows from the latest time to the earliest, so that every risk set is a prefix. At one
    /// time the censored come first, since they are at risk for its events; rows alike in both
    /// keep their order. It is worked out once, for all who ask.
    pub fn latest_first(&self) -> &[usize] {
        self.order
            .get_or_init(|| latest_first(&self.time, &self.event))
    }

    /// Columns `time` and `event` of this many `rows`, missing on those without an outcome.
    pub(super) fn to_frame(&self, rows: usize) -> Frame {
        let events = self.event.iter().map(|&event| f64::from(event));
        let mut frame = Frame::new(rows);
        for (name, mut values) in [("time", self.time.clone()), ("event", events.collect())] {
            values.resize(rows, f64::NAN);
            frame.set(name, values);
        }
        frame
    }
}
