//! Where a design's index is lowest along the biomarker, and whether that is one point.

use survlab_core::stats;
use survlab_estimate::ushape::scan::{Heights, crossing, grid, lowest_point};

/// The passes of a scan that reach the rounding error of the formulas.
pub(super) const PASSES: usize = 9;

/// Heights that differ by this share of a typical one differ only by rounding error.
const ROUNDING: f64 = 1e-13;
/// Heights that differ by this share really differ.
const REAL: f64 = 1e-9;
/// A stretch narrower than this share of the biomarker's range counts as a point.
const NARROWEST: f64 = 1e-6;

/// The lowest part of a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Minimum {
    /// One point, which may be at the edge of the range.
    Point(f64),
    /// The whole stretch between two points.
    Flat(f64, f64),
    /// Two points that lie apart, and perhaps more.
    Tied(f64, f64),
}

impl Minimum {
    /// The lowest part of `curve` within `support`.
    pub fn of(curve: Heights, support: (f64, f64)) -> Self {
        let xs = grid(support);
        let ys = curve(&xs);
        let last = xs.len() - 1;
        let is_dip =
            |&i: &usize| (i == 0 || ys[i] < ys[i - 1]) && (i == last || ys[i] <= ys[i + 1]);
        let refined = |i: usize| {
            let bracket = (xs[i.saturating_sub(1)], xs[last.min(i + 1)]);
            lowest_point(curve, bracket, PASSES - 1)
        };
        let dips = Vec::from_iter((0..=last).filter(is_dip).map(refined));
        let mut dips = Vec::from_iter(curve(&dips).into_iter().zip(dips));
        dips.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let Some(&(least, lowest)) = dips.first() else {
            return Self::Point(f64::NAN);
        };

        let mut sizes = Vec::from_iter(ys.iter().map(|y| y.abs()));
        let scale = least.abs() + stats::quantile(&mut sizes, 0.5);
        let stretch = |tolerance: f64| {
            let end = |edge| crossing(curve, least + tolerance * scale, (lowest, edge), PASSES);
            (
                end(support.0).unwrap_or(lowest),
                end(support.1).unwrap_or(lowest),
            )
        };
        // A round bottom is level to rounding error over some stretch too, but that stretch grows
        // with the tolerance, and a flat one does not.
        let ((from, to), (outer_from, outer_to)) = (stretch(ROUNDING), stretch(REAL));
        let narrowest = NARROWEST * (support.1 - support.0);
        if to - from > narrowest && outer_to - outer_from < 1.5 * (to - from) {
            return Self::Flat(from, to);
        }
        let own = outer_from - narrowest..=outer_to + narrowest;
        let is_tied =
            |(height, x): &&(f64, f64)| height - least <= REAL * scale && !own.contains(x);
        match dips.iter().find(is_tied) {
            Some(&(_, other)) => Self::Tied(lowest.min(other), lowest.max(other)),
            None => Self::Point(lowest),
        }
    }

    /// One of the lowest points.
    pub fn any_point(self) -> f64 {
        match self {
            Self::Point(x) | Self::Tied(x, _) => x,
            Self::Flat(from, to) => from.midpoint(to),
        }
    }

    /// The critical point, or why there is none strictly within `support`.
    pub fn critical_point(self, (low, high): (f64, f64)) -> Result<f64, String> {
        // Four digits of the range, with no trailing zeros and no negative zero.
        let decimals = (3.0 - libm::log10(high - low).floor()).clamp(0.0, 300.0) as usize;
        let shown = |x: f64| format!("{x:.decimals$}").parse().unwrap_or(x) + 0.0;
        match self {
            Self::Point(x) if low < x && x < high => Ok(x),
            Self::Point(_) => Err("the risk is lowest at the edge of the biomarker's range".into()),
            Self::Flat(from, to) => Err(format!(
                "the risk is equally low at every biomarker value from {} to {}",
                shown(from),
                shown(to)
            )),
            Self::Tied(first, second) => Err(format!(
                "the risk is equally low at the biomarker values {} and {}",
                shown(first),
                shown(second)
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use survlab_core::StreamKey;

    use super::*;

    #[test]
    fn random_curves_have_the_point_the_stretch_or_the_tie_that_they_were_given() {
        let mut stream = StreamKey::new(1).stream();
        for _ in 0..300 {
            let unit = libm::exp(stream.random_range(-5.0..5.0));
            let (centre, half) = (stream.random_range(2.0..6.0), stream.random_range(0.1..1.0));
            let (power, offset) = (stream.random_range(1..=4), stream.random_range(-2.0..2.0));
            let minimum = |distance: &dyn Fn(f64) -> f64| {
                let height =
                    |x: &f64| offset + libm::pow(distance(x / unit - centre), power.into());
                Minimum::of(&|xs| xs.iter().map(height).collect(), (0.0, 8.0 * unit))
            };
            let is_at = |x: f64, shift: f64| (x / unit - centre - shift).abs() < 0.005;
            let point = minimum(&f64::abs);
            assert!(
                matches!(point, Minimum::Point(x) if is_at(x, 0.0)),
                "{point:?}"
            );
            let flat = minimum(&|x| (x.abs() - half).max(0.0));
            assert!(
                matches!(flat, Minimum::Flat(a, b) if is_at(a, -half) && is_at(b, half)),
                "{flat:?}"
            );
            let tied = minimum(&|x| (x.abs() - 2.0 * half).abs());
            assert!(
                matches!(tied, Minimum::Tied(a, b) if is_at(a, -2.0 * half) && is_at(b, 2.0 * half)),
                "{tied:?}"
            );
        }
    }
}
