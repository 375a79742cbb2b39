//! What plots need of the replications, in a size that does not grow with their number.

use serde::{Deserialize, Serialize};

/// The shape of one method's estimates and intervals in one scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    /// The quantiles at [`Digest::PROBABILITIES`] of estimate − truth, or of the estimates where
    /// there is no truth.
    pub quantiles: Option<[f64; 5]>,
    /// At most [`Digest::MOST_INTERVALS`] intervals minus the truth, at evenly spaced ranks, from
    /// the one best centred on the truth to the one that misses it by most for its width.
    pub intervals: Vec<[f32; 2]>,
}

impl Digest {
    /// The whiskers, quartiles and median of a box plot.
    pub const PROBABILITIES: [f64; 5] = [0.025, 0.25, 0.5, 0.75, 0.975];

    /// The most intervals that are kept: one for each centile of a zip plot.
    pub const MOST_INTERVALS: usize = 100;
}
