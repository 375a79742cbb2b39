//! The MaxCombo test: the most extreme of several weighted log-rank statistics.
//!
//! # Numerics
//! The statistics are aᵢ'X for unit vectors aᵢ and a standard normal X in three dimensions, so
//! the test accepts inside a polyhedron whose faces all lie at one distance c. Over the wedge
//! between a face's centre and one of its edges, the normal integral has a closed form in all but
//! the position along the edge. That one is done by Gauss–Legendre rules, to about 1e-9. Nothing
//! is random, and it does no harm that the usual weights are linearly dependent.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use survlab_core::sample::TrialSample;
use survlab_core::{Alternative, Failure, normal, wald_z};

use super::log_rank::{Scores, Weighting};

/// A variance or a difference of correlations below this is rounding error.
const NEGLIGIBLE: f64 = 1e-12;

/// The five-point rule on (−1, 1): nodes and weights.
pub(super) const GAUSS_LEGENDRE: [(f64, f64); 5] = [
    (-0.906_179_845_938_664, 0.236_926_885_056_189_1),
    (-0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.0, 0.568_888_888_888_888_9),
    (0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.906_179_845_938_664, 0.236_926_885_056_189_1),
];

/// A test that two groups have the same hazard, against several shapes of effect at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaxCombo {
    /// The statistic that lies furthest towards the alternative; negative if treatment does good.
    pub z: f64,
    /// The p-value of `z`, from the joint normal distribution of all the statistics.
    pub p_value: f64,
}

impl MaxCombo {
    /// Compares the arms of `sample` within its strata.
    ///
    /// # Errors
    /// As [`LogRank::of`](super::LogRank::of), and unless one to three of the weightings are
    /// linearly independent.
    pub fn test(
        sample: &TrialSample,
        weightings: &[Weighting],
        alternative: Alternative,
    ) -> Result<Self, Failure> {
        Self::of(&Scores::new(sample, weightings)?, alternative)
    }

    /// The test of the most extreme of some `scores`; of one score, its own test.
    ///
    /// # Errors
    /// Unless each has a variance, and one to three of them are linearly independent.
    pub fn of(scores: &Scores, alternative: Alternative) -> Result<Self, Failure> {
        let Scores { scores, covariance } = scores;
        let sd = |j: usize| covariance[j][j].sqrt();
        let statistics = (0..scores.len()).map(|j| wald_z(scores[j], sd(j)));
        if statistics.clone().any(f64::is_nan) {
            return Err(Failure::new("the test's statistic has no variance"));
        }
        if let [score] = scores[..] {
            let z = wald_z(score, sd(0));
            let p_value = alternative.p_value(z);
            return Ok(Self { z, p_value });
        }
        let z =
            statistics.max_by(|&a, &b| alternative.towards(a).total_cmp(&alternative.towards(b)));
        let normals = unit_vectors(scores.len(), |j, k| covariance[j][k] / (sd(j) * sd(k)));
        let Some((z, mut normals)) = z.zip(normals) else {
            return Err(Failure::new(
                "one to three of the weights must be linearly independent",
            ));
        };
        if alternative == Alternative::TwoSided {
            normals.extend(Vec::from_iter(normals.iter().map(|normal| -normal)));
        }
        let p_value = beyond(&normals, alternative.towards(z));
        Ok(Self { z, p_value })
    }
}

/// Vectors with these inner products, by Cholesky's method with pivots, if three dimensions do.
fn unit_vectors(
    count: usize,
    correlation: impl Fn(usize, usize) -> f64,
) -> Option<Vec<Vector3<f64>>> {
    let mut vectors = vec![Vector3::<f64>::zeros(); count];
    for axis in 0..=3 {
        let left = |j: usize, k: usize| correlation(j, k) - vectors[j].dot(&vectors[k]);
        let pivot = (0..count).max_by(|&j, &k| left(j, j).total_cmp(&left(k, k)))?;
        if left(pivot, pivot) < NEGLIGIBLE {
            return Some(vectors);
        }
        let column = Vec::from_iter((0..count).map(|j| left(j, pivot) / left(pivot, pivot).sqrt()));
        for (vector, value) in vectors.iter_mut().zip(column) {
            *vector.get_mut(axis)? = value;
        }
    }
    None
}

/// P(a'X > `c` for some a of `normals`).
fn beyond(normals: &[Vector3<f64>], c: f64) -> f64 {
    let mut faces: Vec<Vector3<f64>> = Vec::new();
    for normal in normals {
        if faces.iter().all(|face| face.dot(normal) < 1.0 - NEGLIGIBLE) {
            faces.push(*normal);
        }
    }
    let mut wedges = 0.0;
    for face in &faces {
        // In the face's own plane, each other face bounds it at this distance in this direction.
        let bound = |other: &Vector3<f64>| {
            let cosine = face.dot(other);
            let distance = ((1.0 - cosine) / (1.0 + cosine)).sqrt();
            (cosine.abs() < 1.0 - NEGLIGIBLE)
                .then(|| (distance, (other - face * cosine).normalize()))
        };
        let bounds = Vec::from_iter(faces.iter().filter_map(bound));
        for (at, &(distance, outwards)) in bounds.iter().enumerate() {
            let along = face.cross(&outwards);
            let (mut from, mut to) = (f64::NEG_INFINITY, f64::INFINITY);
            for (_, (limit, direction)) in bounds.iter().enumerate().filter(|it| it.0 != at) {
                let room = 1.0_f64.copysign(c) * (limit - distance * direction.dot(&outwards));
                match direction.dot(&along) {
                    slope if slope < 0.0 => from = from.max(room / slope),
                    slope => to = to.min(room / slope.abs()),
                }
            }
            wedges += wedge(c.abs(), distance, from, to);
        }
    }
    let chance = match c.is_sign_positive() {
        true => faces.len() as f64 * normal::cdf(-c) - wedges,
        // The origin is then outside, and the wedges make up the inside.
        false if faces.len() == 1 => normal::cdf(-c),
        false => 1.0 - wedges,
    };
    chance.clamp(0.0, 1.0)
}

/// The mass beyond both a face at distance `c` and its edge, which is `distance` from its centre
/// and runs `from` one place `to` another. The place is `distance`·sinh x.
fn wedge(c: f64, distance: f64, from: f64, to: f64) -> f64 {
    // The integrand is below 1/(cosh x · stretch), and nothing once c · stretch is c + 7.
    let reach = libm::asinh(((1.0 + 7.0 / c) / distance).min(1e5 / distance.sqrt()));
    let [from, to] = [from, to].map(|it| libm::asinh(it / distance).clamp(-reach, reach));
    let panels = (to - from).ceil().max(0.0);
    let width = (to - from) / panels;
    let term = |panel: usize, (node, weight): (f64, f64)| {
        let cosh = libm::cosh(from + width * (panel as f64 + 0.5 + node / 2.0));
        let stretch = (1.0 + distance * distance * cosh * cosh).sqrt();
        weight * width / 2.0 * normal::cdf(-c * stretch) / (stretch * cosh * TAU)
    };
    let panels = (0..panels as usize).flat_map(|panel| GAUSS_LEGENDRE.map(|it| term(panel, it)));
    panels.sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chance(count: usize, correlation: impl Fn(usize, usize) -> f64, c: f64) -> f64 {
        let unit = |j, k| if j == k { 1.0 } else { correlation(j, k) };
        beyond(&unit_vectors(count, unit).unwrap(), c)
    }

    #[test]
    fn independent_and_equal_statistics_match_hand_algebra_on_both_sides_of_zero() {
        for (count, c) in (1..=3).flat_map(|count| [-1.5, -0.0, 0.0, 0.7, 3.0].map(|c| (count, c)))
        {
            let independent = 1.0 - libm::pow(normal::cdf(c), count as f64);
            assert!(
                (chance(count, |_, _| 0.0, c) - independent).abs() < 1e-8,
                "{count} {c}"
            );
            assert!((chance(count, |_, _| 1.0, c) - normal::cdf(-c)).abs() < 1e-8);
        }
    }

    #[test]
    fn orthants_match_sheppards_formula_even_when_one_statistic_is_a_sum_of_two() {
        // The second matrix is that of X, Y and X + Y, for independent X and Y.
        let root = std::f64::consts::FRAC_1_SQRT_2;
        for pairs in [[0.9, 0.97, 0.95], [0.0, root, root], [0.9999, 0.3, 0.3]] {
            let inside = 0.125 + pairs.map(libm::asin).iter().sum::<f64>() / (2.0 * TAU);
            for c in [0.0, -0.0] {
                let outside = chance(3, |j, k| pairs[j + k - 1], c);
                assert!((outside + inside - 1.0).abs() < 1e-8, "{pairs:?} {c}");
            }
        }
    }

    #[test]
    fn a_cube_has_the_mass_of_three_intervals_and_four_dimensions_are_refused() {
        let axes = [Vector3::x(), Vector3::y(), Vector3::z()];
        let inside = libm::pow(1.0 - normal::two_sided_p(2.0), 3.0);
        assert!((beyond(&[axes, axes.map(|it| -it)].concat(), 2.0) + inside - 1.0).abs() < 1e-8);
        assert!(unit_vectors(4, |j, k| f64::from(j == k)).is_none());
    }
}
