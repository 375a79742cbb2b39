//! A table of a cumulative hazard whose shape all subjects share. It is made once for a design, starts
//! each subject's search next to its end, and spares each sample the check for a fall.

use survlab_core::Frame;
use survlab_core::vector::{exp_in_place, log_in_place};

use super::exposure::Exposure;
use super::solve;

/// The table runs over these logarithms of time, in steps of [`STEP`].
const LOG_TIMES: [f64; 2] = [-12.0, 16.0];
/// A cubic through four points is then often within the search's tolerance.
const STEP: f64 = 1.0 / 64.0;

/// The shape at evenly spaced log times, as far as it rises from the first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Guide {
    log_heights: Vec<f64>,
    /// The least target and the latest time of the subjects for whom the shape is known not to fall.
    never_falls: Option<(f64, f64)>,
}

impl Guide {
    /// The guide to the shape of `exposure`, which has no parts, under a factor of this `sign`.
    pub fn new(exposure: &Exposure<'_>, sign: f64) -> Self {
        let mut one = Exposure {
            parts: Frame::new(1),
            factor: vec![sign],
            from: vec![0.0],
            until: vec![f64::INFINITY],
            target: vec![f64::NAN],
            ..*exposure
        };
        let count = ((LOG_TIMES[1] - LOG_TIMES[0]) / STEP) as usize;
        let mut times = Vec::from_iter((0..=count).map(|at| LOG_TIMES[0] + at as f64 * STEP));
        exp_in_place(&mut times);
        let mut heights =
            (one.shape().values(&vec![0; times.len()], times.clone())).unwrap_or_default();
        // Points that differ only by rounding error would not interpolate.
        let rises = |pair: &[f64]| {
            pair[0].is_normal()
                && pair[0] > 0.0
                && pair[1].is_finite()
                && pair[1] > pair[0] * (1.0 + 1e-9)
        };
        let steps = heights.windows(2).take_while(|pair| rises(pair)).count();
        if steps < 3 {
            return Self::default();
        }
        heights.truncate(steps + 1);
        one.target[0] = heights[0];
        let is_sound = solve::refuse_a_fall(&one, &[times[steps]], None) == Ok(true);
        log_in_place(&mut heights);
        Self {
            never_falls: is_sound.then_some((one.target[0], times[steps])),
            log_heights: heights,
        }
    }

    /// About the log time at which the shape's logarithm is `log_target`, and its slope there.
    pub fn guess(&self, log_target: f64) -> Option<(f64, f64)> {
        let above = self
            .log_heights
            .partition_point(|&height| height < log_target);
        let first = above.checked_sub(2)?;
        let &[a, b, c, d] = self.log_heights[first..].first_chunk()?;
        // Newton's divided differences of the position in the log height.
        let slopes = [1.0 / (b - a), 1.0 / (c - b), 1.0 / (d - c)];
        let bends = [
            (slopes[1] - slopes[0]) / (c - a),
            (slopes[2] - slopes[1]) / (d - b),
        ];
        let bend = bends[0] + (log_target - a) * (bends[1] - bends[0]) / (d - a);
        let share = (log_target - b) * (slopes[1] + (log_target - c) * bend);
        let position = first as f64 + 1.0 + share.clamp(0.0, 1.0);
        Some((LOG_TIMES[0] + position * STEP, (c - b) / STEP))
    }

    /// Whether the shape is known not to fall for a subject with this `target`, up to `end`.
    pub fn vouches_for(&self, target: f64, end: f64) -> bool {
        self.never_falls
            .is_some_and(|(least, latest)| least <= target && end <= latest)
    }
}
