//! Natural cubic splines and parabolas, each given by its heights at the knots.
//!
//! Unlike truncated cubics, these terms stay well conditioned with many knots on a skewed scale.

/// A curve that is cubic between its knots and straight beyond them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Spline {
    knots: Vec<f64>,
    /// From each knot on, the coefficients of 1, t, t² and t³, for the distance t from it.
    pieces: Vec<[f64; 4]>,
}

impl Spline {
    /// The natural spline through `heights` at two or more increasing `knots`.
    pub fn natural(knots: &[f64], heights: &[f64]) -> Self {
        let last = knots.len() - 1;
        let width = |i: usize| knots[i + 1] - knots[i];
        let chord = |i: usize| (heights[i + 1] - heights[i]) / width(i);
        // Half the second derivatives solve a tridiagonal system, and are 0 at both ends.
        let (mut bend, mut carried) = (vec![0.0; last + 1], vec![0.0; last + 1]);
        for i in 1..last {
            let pivot = 2.0 * (width(i - 1) + width(i)) - width(i - 1) * carried[i - 1];
            carried[i] = width(i) / pivot;
            bend[i] = (3.0 * (chord(i) - chord(i - 1)) - width(i - 1) * bend[i - 1]) / pivot;
        }
        for i in (1..last).rev() {
            bend[i] -= carried[i] * bend[i + 1];
        }
        let piece = |i: usize| {
            let slope = chord(i) - width(i) * (2.0 * bend[i] + bend[i + 1]) / 3.0;
            let cubic = (bend[i + 1] - bend[i]) / (3.0 * width(i));
            [heights[i], slope, bend[i], cubic]
        };
        let slope = chord(last - 1) + width(last - 1) * bend[last - 1] / 3.0;
        let beyond = [heights[last], slope, 0.0, 0.0];
        Self {
            knots: knots.to_vec(),
            pieces: (0..last).map(piece).chain([beyond]).collect(),
        }
    }

    /// The parabola through `heights` at three increasing `knots`.
    pub fn parabola(knots: &[f64], heights: &[f64]) -> Self {
        let chord = |i: usize| (heights[i + 1] - heights[i]) / (knots[i + 1] - knots[i]);
        let bend = (chord(1) - chord(0)) / (knots[2] - knots[0]);
        Self {
            knots: vec![knots[0], knots[2]],
            pieces: vec![
                [
                    heights[0],
                    chord(0) - bend * (knots[1] - knots[0]),
                    bend,
                    0.0,
                ],
                [
                    heights[2],
                    chord(1) + bend * (knots[2] - knots[1]),
                    0.0,
                    0.0,
                ],
            ],
        }
    }

    pub fn at(&self, x: f64) -> f64 {
        let piece = self.knots[1..].partition_point(|&knot| knot <= x);
        let ([a, b, c, d], t) = (self.pieces[piece], x - self.knots[piece]);
        a + t * (b + t.max(0.0) * (c + t * d))
    }

    /// Where the spline plus `tilt`·x is lowest, between two values, unless that is at either.
    pub fn turning_point(&self, tilt: f64, (low, high): (f64, f64)) -> Option<f64> {
        let troughs = self.knots.windows(2).zip(&self.pieces);
        let troughs = troughs.filter_map(|(ends, &[_, b, c, d])| {
            // The root of the slope at which it rises, in the form that does not cancel.
            let (b, root) = (b + tilt, (c * c - 3.0 * d * (b + tilt)).sqrt());
            let t = match c > 0.0 {
                true => -b / (c + root),
                false => (root - c) / (3.0 * d),
            };
            t.is_finite().then(|| (ends[0] + t).clamp(ends[0], ends[1]))
        });
        let height = |x: f64| self.at(x) + tilt * (x - low);
        let lower = |best: f64, x: f64| if height(x) < height(best) { x } else { best };
        let inside = |x: &f64| low < *x && *x < high;
        Some(troughs.filter(inside).chain([high]).fold(low, lower)).filter(inside)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use survlab_core::StreamKey;

    use super::*;

    /// Through (0, 1), (1, 0) and (3, 2), the second derivative at 1 is 2. So the spline is
    /// 1 − 4x/3 + x³/3 up to 1, and −t/3 + t² − t³/6 for t = x − 1 up to 3.
    #[test]
    fn three_knots_give_the_curve_and_the_minimum_of_hand_algebra() {
        let spline = Spline::natural(&[0.0, 1.0, 3.0], &[1.0, 0.0, 2.0]);
        for (x, height) in [(-3.0, 5.0), (0.5, 0.375), (2.0, 0.5), (6.0, 7.0)] {
            assert!((spline.at(x) - height).abs() < 1e-14, "{x}");
        }
        let lowest = |tilt| spline.turning_point(tilt, (-1.0, 4.0));
        assert!((lowest(0.0).unwrap() - (3.0 - (10.0_f64 / 3.0).sqrt())).abs() < 1e-14);
        assert_eq!([lowest(2.0), lowest(-2.0)], [None, None]);

        // The parabola through them is 1 − 5x/3 + 2x²/3.
        let parabola = Spline::parabola(&[0.0, 1.0, 3.0], &[1.0, 0.0, 2.0]);
        assert!((parabola.at(2.0) - 1.0 / 3.0).abs() < 1e-14);
        assert!((parabola.turning_point(0.0, (0.0, 3.0)).unwrap() - 1.25).abs() < 1e-14);
    }

    #[test]
    fn no_point_of_a_fine_grid_is_below_the_lowest() {
        let mut stream = StreamKey::new(1).stream();
        for count in (3..12).cycle().take(300) {
            let knot = |i| f64::from(i) + stream.random_range(0.0..0.9);
            let knots: Vec<f64> = (0..count).map(knot).collect();
            let heights = Vec::from_iter(knots.iter().map(|_| stream.random_range(-1.0..1.0)));
            let (spline, tilt) = (Spline::natural(&knots, &heights), heights[0] / 4.0);
            let height = |x: f64| spline.at(x) + tilt * x;
            let point = spline.turning_point(tilt, (0.0, 12.0));
            let lowest = point.map_or(height(0.0).min(height(12.0)), height);
            assert!((0..=1200).all(|i| height(f64::from(i) / 100.0) > lowest - 1e-12));
        }
    }
}
