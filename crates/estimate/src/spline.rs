//! Natural cubic splines, each given by its heights at the knots, and a basis of them.
//!
//! Unlike truncated cubics, these terms stay well conditioned with many knots on a skewed scale.

use serde::{Deserialize, Serialize};
use survlab_core::stats;

use crate::linalg;

/// A curve that is cubic between its knots and straight beyond them.
#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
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

    /// The spline's value at `x`.
    pub fn at(&self, x: f64) -> f64 {
        let piece = self.knots[1..].partition_point(|&knot| knot <= x);
        let ([a, b, c, d], t) = (self.pieces[piece], x - self.knots[piece]);
        a + t * (b + t.max(0.0) * (c + t * d))
    }

    /// The spline's derivative at `x`.
    pub fn slope_at(&self, x: f64) -> f64 {
        let piece = self.knots[1..].partition_point(|&knot| knot <= x);
        let ([_, b, c, d], t) = (self.pieces[piece], (x - self.knots[piece]).max(0.0));
        b + t * (2.0 * c + 3.0 * t * d)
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

/// A basis of the natural cubic splines with some knots, less the constant. It is the basis of R's
/// `ns`, so that coefficients agree with R's.
///
/// ```
/// use survlab_estimate::spline::SplineBasis;
///
/// let ages: Vec<f64> = (20..=80).map(f64::from).collect();
/// let basis = SplineBasis::at_quantiles(&ages, 3);
/// assert_eq!(basis.knots(), [20.0, 40.0, 60.0, 80.0]);
/// assert_eq!(basis.columns(&[35.0, 90.0]).len(), 3);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub struct SplineBasis {
    knots: Vec<f64>,
}

impl SplineBasis {
    /// The basis of `freedom` columns, with knots at the ends of `values` and at equally spaced
    /// quantiles. As in R, a quantile that is at an end moves an eighth of the way to the next knot.
    /// Knots that still coincide count once, which leaves fewer columns.
    pub fn at_quantiles(values: &[f64], freedom: usize) -> Self {
        let mut values = values.to_vec();
        let quantile = |k: usize| stats::quantile(&mut values, k as f64 / freedom as f64);
        let all = Vec::from_iter((0..=freedom).map(quantile));
        let mut knots = all.clone();
        knots.dedup();
        if let ([low, second, ..], [.., before, high]) = (&knots[..], &knots[..]) {
            let inner = &all[1..freedom];
            let moved = [(*low, *second), (*high, *before)].into_iter();
            let moved = moved.filter(|(end, _)| inner.contains(end));
            knots.extend(moved.map(|(end, next)| end + (next - end) / 8.0));
            knots.sort_by(f64::total_cmp);
        }
        Self::try_from(knots).unwrap_or(Self {
            knots: vec![0.0, 1.0],
        })
    }

    /// The knots, the two at the boundary included.
    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    /// The number of functions.
    pub fn size(&self) -> usize {
        self.knots.len() - 1
    }

    /// Each function at each of `values`.
    pub fn columns(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let column = |spline: Spline| values.iter().map(|&x| spline.at(x)).collect();
        self.functions().into_iter().map(column).collect()
    }

    /// The cubic B-splines but the first, turned by two Householder reflections so that the first
    /// two hold all the curvature at the boundary. The rest are the basis.
    fn functions(&self) -> Vec<Spline> {
        let (knots, last) = (&self.knots, self.size());
        let padded = [&[knots[0]; 3], &knots[..], &[knots[last]; 3]].concat();
        let b_splines = |x: f64, derivative: usize| b_splines(&padded, x, derivative)[1..].to_vec();
        let mut rows = vec![b_splines(knots[0], 2), b_splines(knots[last], 2)];
        rows.extend(knots.iter().map(|&knot| b_splines(knot, 0)));
        for k in 0..2 {
            let mut normal = rows[k][k..].to_vec();
            normal[0] += linalg::norm(&normal).copysign(normal[0]);
            linalg::normalise(&mut normal);
            for row in &mut rows {
                let along: f64 = row[k..].iter().zip(&normal).map(|(a, b)| a * b).sum();
                (row[k..].iter_mut().zip(&normal)).for_each(|(a, b)| *a -= 2.0 * along * b);
            }
        }
        let heights = |j: usize| Vec::from_iter(rows[2..].iter().map(|row| row[2 + j]));
        (0..last)
            .map(|j| Spline::natural(knots, &heights(j)))
            .collect()
    }
}

impl TryFrom<Vec<f64>> for SplineBasis {
    type Error = &'static str;

    fn try_from(knots: Vec<f64>) -> Result<Self, Self::Error> {
        let rise = knots.is_sorted_by(|a, b| a < b && (b - a).is_finite());
        match knots.len() >= 2 && rise {
            true => Ok(Self { knots }),
            false => Err("a spline needs two or more rising knots"),
        }
    }
}

impl From<SplineBasis> for Vec<f64> {
    fn from(basis: SplineBasis) -> Self {
        basis.knots
    }
}

/// A `derivative` of each cubic B-spline at `x`, by de Boor's recursion. The ends of `knots` are
/// there four times.
fn b_splines(knots: &[f64], x: f64, derivative: usize) -> Vec<f64> {
    let span = (knots.partition_point(|&knot| knot <= x) - 1).min(knots.len() - 5);
    let mut values = Vec::from_iter((0..knots.len() - 1).map(|i| f64::from(i == span)));
    for degree in 1..=3 {
        let share = |i: usize| match knots[i + degree] - knots[i] {
            0.0 => 0.0,
            width => values[i] / width,
        };
        let raised = |i: usize| match degree + derivative > 3 {
            true => degree as f64 * (share(i) - share(i + 1)),
            false => (x - knots[i]) * share(i) + (knots[i + degree + 1] - x) * share(i + 1),
        };
        values = (0..values.len() - 1).map(raised).collect();
    }
    values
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

    /// The figures are those of `predict(ns(c(1, 2, 4, 7, 11, 16, 22), 3), c(-2, 5, 30))` in R.
    #[test]
    fn the_basis_is_rs_inside_its_knots_and_beyond_them() {
        let basis = SplineBasis::at_quantiles(&[1.0, 2.0, 4.0, 7.0, 11.0, 16.0, 22.0], 3);
        let expected = [
            [0.206921066973, -0.109027016635, -1.031104199067],
            [-0.545519176564, 0.547559922163, 0.536547433904],
            [0.338598109592, -0.339591106586, 1.494556765163],
        ];
        for (found, expected) in basis.columns(&[-2.0, 5.0, 30.0]).iter().zip(expected) {
            let mut gaps = found.iter().zip(expected).map(|(a, b)| (a - b).abs());
            assert!(gaps.all(|gap| gap < 1e-11), "{found:?}");
        }
    }

    #[test]
    fn heaped_values_give_rising_knots() {
        let counts = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0, 6.0, 9.0];
        assert_eq!(
            SplineBasis::at_quantiles(&counts, 4).knots(),
            [0.0, 0.5, 4.0, 9.0]
        );
        assert_eq!(SplineBasis::at_quantiles(&[2.0; 5], 3).size(), 1);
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
