//! The functions of log time of which a parametric baseline is a combination.

use survlab_core::stats;

use crate::spline::Spline;
use crate::standardised::Scaling;

/// Natural cubic splines, each of which is 1 at one knot but the first, and 0 at the other knots. So
/// a coefficient is the baseline's rise from the first knot to its own.
#[derive(Clone, Debug)]
pub(super) struct TimeBasis {
    pub knots: Vec<f64>,
    pub functions: Vec<Spline>,
}

impl TimeBasis {
    /// One straight line: the standardised log time.
    pub fn line(log_times: Scaling) -> Self {
        Self::new(vec![log_times.centre, log_times.centre + log_times.spread])
    }

    /// At most `freedom` functions, with knots at the ends and at equally spaced quantiles of the
    /// `log_event_times`. Knots that coincide count once, and there are no more knots than distinct
    /// times, since the likelihood would have no bound. `None` if only a line is left.
    pub fn at_quantiles(log_event_times: &[f64], freedom: usize) -> Option<Self> {
        let mut distinct = Vec::with_capacity(freedom + 1);
        for &time in log_event_times {
            if !distinct.contains(&time) {
                distinct.push(time);
            }
            if distinct.len() > freedom {
                break;
            }
        }
        let freedom = distinct
            .len()
            .checked_sub(1)
            .filter(|&freedom| freedom > 1)?;
        let mut times = log_event_times.to_vec();
        let quantile = |k: usize| stats::quantile(&mut times, k as f64 / freedom as f64);
        let mut knots = Vec::from_iter((0..=freedom).map(quantile));
        // Interpolation may leave a quantile a rounding error away from a tied time.
        let rounding = 1e-9 * (knots[freedom] - knots[0]);
        knots.dedup_by(|later, earlier| *later - *earlier <= rounding);
        (knots.len() > 2).then(|| Self::new(knots))
    }

    fn new(knots: Vec<f64>) -> Self {
        let function = |own: usize| {
            let heights = Vec::from_iter((0..knots.len()).map(|knot| f64::from(knot == own)));
            Spline::natural(&knots, &heights)
        };
        Self {
            functions: (1..knots.len()).map(function).collect(),
            knots,
        }
    }

    /// The number of functions.
    pub fn size(&self) -> usize {
        self.functions.len()
    }

    /// The coefficients of the straight line with this `slope` that is 0 at the first knot.
    pub fn of_line(&self, slope: f64) -> impl Iterator<Item = f64> {
        let rise = move |knot: &f64| slope * (knot - self.knots[0]);
        self.knots[1..].iter().map(rise)
    }
}
