//! A table of a cumulative hazard whose shape all subjects share. It is made once for a design, starts
//! each subject's search next to its end, and spares each sample the check for a fall.

use std::sync::OnceLock;

use libm::{exp, log};
use survlab_core::Frame;
use survlab_core::vector::{exp_in_place, log_in_place};

use super::exposure::Exposure;
use super::solve;

/// The table runs over these logarithms of time, in steps of [`STEP`].
const LOG_TIMES: [f64; 2] = [-12.0, 16.0];
/// The table's step in log time. A cubic through four points is then often within the search's tolerance.
const STEP: f64 = 1.0 / 64.0;
/// The subjects whose times lie within this many steps share one check for a fall.
const RUNG: usize = 32;

/// The shape at evenly spaced log times, as far as it rises from the first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Guide {
    log_heights: Vec<f64>,
    sign: f64,
    /// For each whole rung of steps, whether the shape has no fall up to its end, once that is asked.
    never_falls: Vec<OnceLock<bool>>,
}

/// One subject of `exposure`, who has this `target` under a factor of this `sign`.
fn one_subject<'a>(exposure: &Exposure<'a>, sign: f64, target: f64) -> Exposure<'a> {
    Exposure {
        parts: Frame::new(1),
        factor: vec![sign],
        from: vec![0.0],
        until: vec![f64::INFINITY],
        target: vec![target],
        ..*exposure
    }
}

impl Guide {
    /// The guide to the shape of `exposure`, which has no parts, under a factor of this `sign`.
    pub fn new(exposure: &Exposure<'_>, sign: f64) -> Self {
        let one = one_subject(exposure, sign, f64::NAN);
        let count = ((LOG_TIMES[1] - LOG_TIMES[0]) / STEP) as usize;
        let mut times = Vec::from_iter((0..=count).map(|at| LOG_TIMES[0] + at as f64 * STEP));
        exp_in_place(&mut times);
        let mut heights = (one.shape().values(&vec![0; count + 1], times)).unwrap_or_default();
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
        log_in_place(&mut heights);
        Self {
            never_falls: vec![OnceLock::new(); steps / RUNG],
            log_heights: heights,
            sign,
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

    /// Whether the shape has no fall for the subject in `row` of `exposure`, up to `end`. It is checked
    /// as strictly as for the least target of their rung, and as far as the greatest takes.
    pub fn vouches_for(&self, exposure: &Exposure<'_>, row: usize, end: f64) -> bool {
        let log_target = log(exposure.target[row]);
        let above = self
            .log_heights
            .partition_point(|&height| height <= log_target);
        let rung = above.checked_sub(1).map_or(usize::MAX, |step| step / RUNG);
        self.never_falls.get(rung).is_some_and(|never_falls| {
            let latest = exp(LOG_TIMES[0] + ((rung + 1) * RUNG) as f64 * STEP);
            let check = || {
                let one = one_subject(exposure, self.sign, exp(self.log_heights[rung * RUNG]));
                solve::refuse_a_fall(&one, &[latest], None).is_ok()
            };
            end <= latest && *never_falls.get_or_init(check)
        })
    }
}
