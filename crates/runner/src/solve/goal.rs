//! What one search looks for, and how precisely.

use survlab_core::summary::{Measure, Root};

/// How close to a solved value the ends of its 95% interval must be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tolerance {
    /// A half-width in the parameter's units.
    Absolute(f64),
    /// A half-width as a share of the solved value.
    Relative(f64),
}

/// The equation `measure = target`, for a parameter in a range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub measure: Measure,
    pub target: f64,
    pub between: [f64; 2],
    pub is_whole: bool,
    pub tolerance: Tolerance,
    pub max_replications: u32,
}

impl Goal {
    /// The greatest half-width of an interval around `value`. A value near 0 has no useful
    /// relative error, so in a range that holds 0 it counts as at least a tenth of the range.
    pub fn half_width_at(&self, value: f64) -> f64 {
        let [low, high] = self.between;
        let half_width = match self.tolerance {
            Tolerance::Absolute(half_width) => half_width,
            Tolerance::Relative(share) if low * high > 0.0 => share * value.abs(),
            Tolerance::Relative(share) => share * value.abs().max((high - low) / 10.0),
        };
        half_width.max(f64::from(self.is_whole))
    }

    pub fn is_met_by(&self, root: &Root) -> bool {
        (root.upper - root.lower) / 2.0 <= self.half_width_at(root.value)
    }

    /// A value in the range that is near `value` and has few digits. `spacing` is its distance
    /// from the other values that are tried with it.
    pub fn rounded(&self, value: f64, spacing: f64) -> f64 {
        let [low, high] = self.between;
        self.round_by(f64::round, value, spacing).clamp(low, high)
    }

    /// `root` with no more digits than its interval supports. The interval is rounded outwards.
    pub fn reported(&self, root: Root) -> Root {
        let ([low, high], width) = (self.between, root.upper - root.lower);
        let round = if self.is_whole { f64::ceil } else { f64::round };
        let spacing = width / 4.0;
        Root {
            value: self.round_by(round, root.value, spacing).clamp(low, high),
            lower: self.round_by(f64::floor, root.lower, spacing),
            upper: self.round_by(f64::ceil, root.upper, spacing),
        }
    }

    /// Rounds to a whole number, or else to a power of ten that is at most a tenth of `spacing`.
    fn round_by(&self, round: fn(f64) -> f64, value: f64, spacing: f64) -> f64 {
        if self.is_whole {
            return round(value);
        }
        let places = (1.0 - libm::log10(spacing).floor()).min(300.0);
        // A power of ten is exact only if it is a whole number.
        let power = libm::pow(10.0, places.abs());
        let rounded = match places >= 0.0 {
            true => round(value * power) / power,
            false => round(value / power) * power,
        };
        // Adding 0 turns −0 into 0.
        if rounded.is_finite() {
            rounded + 0.0
        } else {
            value
        }
    }
}
