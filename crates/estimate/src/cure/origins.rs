//! Where each subject's origin may lie.

use survlab_core::sample::{CureSample, Interval};
use survlab_core::stats;

use super::CureOptions;
use super::origin_distribution::OriginDistribution;
use super::origin_regression::OriginRegression;

survlab_core::choice! {
    /// How a fit treats an origin that is known only to an interval.
    OriginMethod {
        /// Sums the likelihood over Turnbull's estimate of the origins' distribution.
        Turnbull = "sieve",
        /// Takes the interval's midpoint as known, which attenuates θ when intervals are wide.
        Midpoint = "midpoint",
    }
}

/// For each subject, one origin or several equally likely ones. None is after the event.
pub(super) struct Origins {
    points: Vec<f64>,
    /// Where each subject's points start, and where the last one's end.
    starts: Vec<usize>,
    /// Whether the origins' distribution was found to depend on the covariates.
    pub depend_on_covariates: bool,
}

impl Origins {
    pub fn new(sample: &CureSample, options: &CureOptions) -> Self {
        let pairs = sample.origin().iter().zip(sample.event());
        let possible = pairs.map(|(origin, event)| {
            // An origin at B itself would leave no time to event.
            let right = origin.right.min(event.right.next_down());
            Interval::new(origin.left, right.max(origin.left))
        });
        if options.method == OriginMethod::Midpoint {
            return Self::known(possible.map(Interval::midpoint).collect());
        }
        // Intervals cut short by their events would draw the estimate towards early origins.
        let distribution = OriginDistribution::fit(sample.origin());
        let regression = match options.pool_origins {
            true => None,
            false => OriginRegression::fit(sample.origin(), sample.covariates(), &distribution),
        };
        let (mut points, mut starts) = (Vec::new(), vec![0]);
        for (row, interval) in possible.enumerate() {
            match &regression {
                _ if interval.is_exact() => points.push(interval.left),
                Some(regression) => points.extend(regression.slices(row, interval)),
                None => points.extend(distribution.slices(interval)),
            }
            starts.push(points.len());
        }
        Self {
            points,
            starts,
            depend_on_covariates: regression.is_some(),
        }
    }

    /// Origins known to be at `points`.
    pub fn known(points: Vec<f64>) -> Self {
        Self {
            starts: (0..=points.len()).collect(),
            points,
            depend_on_covariates: false,
        }
    }

    /// The subject's possible origins, in ascending order.
    pub fn of(&self, subject: usize) -> &[f64] {
        &self.points[self.starts[subject]..self.starts[subject + 1]]
    }

    pub fn earliest(&self, subject: usize) -> f64 {
        self.of(subject)[0]
    }

    pub fn mean(&self, subject: usize) -> f64 {
        stats::mean(self.of(subject))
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
