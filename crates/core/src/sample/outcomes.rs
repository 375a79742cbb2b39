//! Right-censored times.

use std::sync::{Arc, OnceLock};

use super::check::{SampleError, check_lengths};
use super::order::Order;
use crate::Frame;

/// Two times are one if they differ by no more than this share of the later. It is R's tolerance,
/// the square root of the machine's precision: 0.1 + 0.2 is then 0.3.
pub const ROUNDING: f64 = 1.0 / (1 << 26) as f64;

/// Whether the name of a status suggests that 1 means no event, as `CNSR` and `alive` do. It need not:
/// the `cens` of the trial ACTG 175 is 1 for an event.
pub fn may_flag_censoring(name: &str) -> bool {
    #[rustfmt::skip]
    const ENDINGS: [&str; 7] = ["cens", "cnsr", "alive", "living", "survived", "survivor", "eventfree"];
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    name.contains("censor") || words.any(|word| ENDINGS.iter().any(|end| word.ends_with(end)))
}

/// Follow-up times Y = min(T, C) and event indicators Δ = 1{T ≤ C}, in any order.
///
/// Clones share their columns, and their order.
#[derive(Clone, Debug, Default)]
pub struct Outcomes(Arc<Columns>);

#[derive(Debug, Default)]
struct Columns {
    time: Vec<f64>,
    event: Vec<bool>,
    order: OnceLock<Order>,
    tied: OnceLock<Outcomes>,
}

impl PartialEq for Outcomes {
    fn eq(&self, other: &Self) -> bool {
        self.time() == other.time() && self.event() == other.event()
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
            None => Ok(Self::unchecked(time, event)),
        }
    }

    fn unchecked(time: Vec<f64>, event: Vec<bool>) -> Self {
        Self(Arc::new(Columns {
            time,
            event,
            ..Columns::default()
        }))
    }

    /// Outcomes with the same times, and another event indicator for each.
    pub(super) fn with_events(&self, event: Vec<bool>) -> Self {
        Self::unchecked(self.time().to_vec(), event)
    }

    /// Y.
    #[inline]
    pub fn time(&self) -> &[f64] {
        &self.0.time
    }

    /// Δ.
    #[inline]
    pub fn event(&self) -> &[bool] {
        &self.0.event
    }

    /// The number of subjects.
    pub fn rows(&self) -> usize {
        self.0.time.len()
    }

    /// The number of events.
    pub fn events(&self) -> usize {
        self.0.event.iter().filter(|&&event| event).count()
    }

    /// The share of subjects who are censored.
    pub fn censored_share(&self) -> f64 {
        (self.rows() - self.events()) as f64 / self.rows() as f64
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self::unchecked(
            rows.iter().map(|&row| self.0.time[row]).collect(),
            rows.iter().map(|&row| self.0.event[row]).collect(),
        )
    }

    /// The rows from the latest time to the earliest, so that every risk set is a prefix. At one
    /// time the censored come first, since they are at risk for its events; rows alike in both
    /// keep their order. It is worked out once, for all who ask.
    pub fn latest_first(&self) -> &[usize] {
        &self.order().rows
    }

    /// Δ in that order, as numbers.
    pub fn events_latest_first(&self) -> &[f64] {
        &self.order().events
    }

    /// Whether any two events are at one time.
    pub fn has_tied_events(&self) -> bool {
        self.order().has_tied_events
    }

    /// The outcomes with each run of times that differ only by [`ROUNDING`] tied at its earliest
    /// time.
    #[must_use]
    pub fn tying_close_times(&self) -> Self {
        if !self.order().has_close_times {
            return self.clone();
        }
        let tied = self.0.tied.get_or_init(|| {
            let (mut time, mut previous, mut earliest) = (self.time().to_vec(), 0.0, 0.0);
            for &row in self.latest_first().iter().rev() {
                if time[row] - previous > ROUNDING * time[row] {
                    earliest = time[row];
                }
                previous = std::mem::replace(&mut time[row], earliest);
            }
            Self::unchecked(time, self.event().to_vec())
        });
        tied.clone()
    }

    fn order(&self) -> &Order {
        (self.0.order).get_or_init(|| Order::new(self.time(), self.event()))
    }

    /// Columns `time` and `event` of this many `rows`, missing on those without an outcome.
    pub(super) fn to_frame(&self, rows: usize) -> Frame {
        let events = self.0.event.iter().map(|&event| f64::from(event));
        let mut frame = Frame::new(rows);
        for (name, mut values) in [("time", self.0.time.clone()), ("event", events.collect())] {
            values.resize(rows, f64::NAN);
            frame.set(name, values);
        }
        frame
    }
}
