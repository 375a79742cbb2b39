//! Where each subject's origin may lie, and with what probability.

use std::ops::Range;

use survlab_core::Failure;
use survlab_core::sample::{CureSample, Interval};

use crate::survival::Turnbull;

survlab_core::choice! {
    /// How a fit treats an origin that is known only to an interval.
    OriginMethod {
        /// It sums the likelihood over Turnbull's estimate of the origins' distribution.
        Turnbull = "sieve",
        /// It takes the interval's midpoint as known, which shrinks θ when intervals are wide.
        Midpoint = "midpoint",
    }
}

/// Subject i's origin is `points[j]` with probability proportional to `masses[j]`, for j in
/// `covered[i]`. Within such a range the points ascend.
pub(super) struct Origins {
    pub points: Vec<f64>,
    pub masses: Vec<f64>,
    pub covered: Vec<Range<usize>>,
}

impl Origins {
    /// Turnbull's estimate, with each mass at the midpoint of its interval.
    pub fn turnbull(sample: &CureSample) -> Result<Self, Failure> {
        let fit = Turnbull::fit(&tightened(sample).collect::<Vec<_>>())?;
        Ok(Self {
            points: fit.support.into_iter().map(Interval::midpoint).collect(),
            masses: fit.masses,
            covered: fit.covered,
        })
    }

    pub fn midpoints(sample: &CureSample) -> Self {
        Self::known(tightened(sample).map(Interval::midpoint).collect())
    }

    /// Origins known to be at `points`.
    pub fn known(points: Vec<f64>) -> Self {
        Self {
            masses: vec![1.0; points.len()],
            covered: (0..points.len()).map(|row| row..row + 1).collect(),
            points,
        }
    }

    pub fn earliest(&self, subject: usize) -> f64 {
        self.points[self.covered[subject].start]
    }

    pub fn latest(&self, subject: usize) -> f64 {
        self.points[self.covered[subject].end - 1]
    }

    /// The sum of the subject's masses.
    pub fn total(&self, subject: usize) -> f64 {
        self.masses[self.covered[subject].clone()].iter().sum()
    }

    pub fn mean(&self, subject: usize) -> f64 {
        let earliest = self.earliest(subject);
        let range = self.covered[subject].clone();
        let moment: f64 = range
            .map(|j| self.masses[j] * (self.points[j] - earliest))
            .sum();
        earliest + moment / self.total(subject)
    }

    /// The time from the subject's mean origin to the middle of `event`, or to censoring.
    pub fn imputed_time(&self, subject: usize, event: Interval) -> f64 {
        let origin = self.mean(subject);
        let left = (event.left - origin).max(0.0);
        match event.is_censored() {
            true => left,
            false => left.midpoint(event.right - origin),
        }
    }
}

/// The origin intervals, cut to end strictly before the event's does. With B itself allowed,
/// another subject's known origin could draw all the mass there and leave no time to event.
fn tightened(sample: &CureSample) -> impl Iterator<Item = Interval> {
    let pairs = sample.origin().iter().zip(sample.event());
    pairs.map(|(origin, event)| {
        Interval::new(origin.left, origin.right.min(event.right.next_down()))
    })
}
