//! Global search for the unsmoothed value Σ wᵢ 1{θ'xᵢ > 0}.
//!
//! The value is piecewise constant, so gradients say nothing. Along a great circle, though,
//! each row changes side at one angle, and sorting those angles gives the circle's exact
//! maximum. The search takes random circles through its current point, from several starts.

use std::f64::consts::PI;

use survlab_core::vector::update;
use survlab_core::{Stream, sort, standard_normal};

use crate::standardised::Standardised;
use crate::{linalg, vector};

/// The number of random starts, besides the one given.
const RESTARTS: usize = 5;

/// A climb ends after this many circles without gain, for each coefficient.
const PATIENCE: usize = 12;

/// The best θ found, of unit norm. Its value is at least that of `start`, but the search is a
/// heuristic: on 60 points of noise in the plane, it finds the exhaustive maximum at least nine
/// times in ten. Rows beyond the length of `weights` have no weight.
pub(super) fn maximise(
    design: &Standardised,
    weights: &[f64],
    start: &[f64],
    stream: &mut Stream,
) -> Vec<f64> {
    let mut best = climb(design, weights, start.to_vec(), stream);
    for _ in 0..RESTARTS {
        let start = random_direction(design.width(), stream);
        let next = climb(design, weights, start, stream);
        if next.value > best.value {
            best = next;
        }
    }
    best.theta
}

/// As [`maximise`], from `start` alone.
pub(super) fn improve(
    design: &Standardised,
    weights: &[f64],
    start: &[f64],
    stream: &mut Stream,
) -> Vec<f64> {
    climb(design, weights, start.to_vec(), stream).theta
}

struct Point {
    theta: Vec<f64>,
    index: Vec<f64>,
    value: f64,
}

impl Point {
    fn new(design: &Standardised, weights: &[f64], mut theta: Vec<f64>) -> Self {
        let norm = linalg::norm(&theta);
        match norm > 0.0 {
            true => theta.iter_mut().for_each(|t| *t /= norm),
            false => theta[0] = -1.0,
        }
        let index = design.index(&theta);
        let mut treated = weights.to_vec();
        update(
            &mut treated,
            &index,
            |weight, z| if z > 0.0 { weight } else { 0.0 },
        );
        Self {
            value: vector::sum(&treated),
            theta,
            index,
        }
    }
}

fn random_direction(width: usize, stream: &mut Stream) -> Vec<f64> {
    (0..width).map(|_| standard_normal(stream)).collect()
}

fn climb(design: &Standardised, weights: &[f64], start: Vec<f64>, stream: &mut Stream) -> Point {
    let mut point = Point::new(design, weights, start);
    let mut idle = 0;
    while idle < PATIENCE * design.width() {
        let across = random_direction(design.width(), stream);
        let angle = best_angle(&point.index, &design.index(&across), weights);
        let (sin, cos) = libm::sincos(angle);
        let turned = point.theta.iter().zip(across);
        let theta = turned.map(|(t, u)| cos * t + sin * u).collect();
        let next = Point::new(design, weights, theta);
        idle = if next.value > point.value {
            0
        } else {
            idle + 1
        };
        // Moving within a plateau lets later circles leave it by other faces.
        if next.value >= point.value {
            point = next;
        }
    }
    point
}

/// The middle of the arc of angles a on which Σ wᵢ 1{cos a · alongᵢ + sin a · acrossᵢ > 0} is
/// largest. Half the circle is swept; the other half holds the opposite rules.
fn best_angle(along: &[f64], across: &[f64], weights: &[f64]) -> f64 {
    // A row's side cannot be predicted, so each is written down and only those that cross are kept.
    let (mut tangents, mut changes) = (weights.to_vec(), weights.to_vec());
    let (mut value, mut count) = (0.0, 0);
    for ((&z, &v), &weight) in along.iter().zip(across).zip(weights) {
        value += weight * f64::from((v < 0.0) | ((v == 0.0) & (z > 0.0)));
        (tangents[count], changes[count]) = (-z / v, weight * 1.0_f64.copysign(v));
        count += usize::from((v != 0.0) & (weight != 0.0));
    }
    let (total, order) = (vector::sum(weights), sort::rising(&tangents[..count]));
    let crossings = order.iter().map(|&at| (tangents[at], changes[at]));
    let (mut most, mut arc, mut from) = (f64::NEG_INFINITY, (0.0, 0.0, 0.0), f64::NEG_INFINITY);
    for (tangent, change) in crossings.chain([(f64::INFINITY, 0.0)]) {
        if tangent > from {
            for (candidate, turn) in [(value, 0.0), (total - value, PI)] {
                if candidate > most {
                    (most, arc) = (candidate, (from, tangent, turn));
                }
            }
        }
        (value, from) = (value + change, tangent);
    }
    (libm::atan(arc.0) + libm::atan(arc.1)) / 2.0 + arc.2
}

#[cfg(test)]
mod tests {
    use super::*;
    use survlab_core::{Covariates, StreamKey};

    /// Every half-plane can be moved until its edge passes through two of the points.
    fn exhaustive(a: &[f64], b: &[f64], weights: &[f64]) -> f64 {
        let mut most = 0.0_f64;
        for i in 0..a.len() {
            for j in (0..a.len()).filter(|&j| j != i) {
                let side = |k: usize| (a[j] - a[i]) * (b[k] - b[i]) - (b[j] - b[i]) * (a[k] - a[i]);
                let inside = (0..a.len()).filter(|&k| k != i && k != j && side(k) > 0.0);
                let value: f64 = inside.map(|k| weights[k]).sum();
                most = most.max(value + weights[i].max(0.0) + weights[j].max(0.0));
            }
        }
        most
    }

    #[test]
    fn the_search_nearly_always_finds_the_exhaustive_maximum_in_the_plane() {
        let mut found = 0;
        for seed in 0..50 {
            let stream = &mut StreamKey::new(seed).stream();
            let [a, b, weights] = [(); 3].map(|()| random_direction(60, stream));
            let most = exhaustive(&a, &b, &weights);
            let design = Standardised::new(&Covariates::new(60).with("a", a).with("b", b));
            let theta = maximise(&design, &weights, &[0.0; 3], stream);
            let value = Point::new(&design, &weights, theta).value;
            assert!(value < most + 1e-9);
            found += usize::from(value > most - 1e-9);
        }
        assert!(found >= 45, "{found} of 50");
    }

    #[test]
    fn rows_with_the_same_covariates_get_the_same_decision() {
        let x = Covariates::new(4).with("x", vec![0.0, 0.0, 1.0, 1.0]);
        let design = Standardised::new(&x);
        let stream = &mut StreamKey::new(1).stream();
        let theta = maximise(&design, &[5.0, -6.0, -1.0, 3.0], &[1.0, 0.0], stream);
        let treated: Vec<bool> = design.index(&theta).iter().map(|&z| z > 0.0).collect();
        assert_eq!(treated, [false, false, true, true]);
    }
}
