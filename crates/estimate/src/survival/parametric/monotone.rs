//! A logarithmic barrier that keeps a spline rising, and so a hazard from being negative.
//!
//! Between two knots the spline's slope is a quadratic, a(1 − s)² + 2b·s(1 − s) + c·s² for s from 0
//! to 1. It is positive throughout exactly when a, c and b + √(ac) are. The barrier is the sum of
//! their logarithms, which is concave in the spline's coefficients.

use nalgebra::DMatrixViewMut;

use super::basis::TimeBasis;
use crate::vector::dot;

/// The barrier of one basis.
#[derive(Clone, Debug)]
pub(super) struct Barrier {
    /// For each piece, the a, b and c of each function of the basis.
    pieces: Vec<[Vec<f64>; 3]>,
}

impl Barrier {
    pub fn new(basis: &TimeBasis) -> Self {
        let slopes = |x: f64| Vec::from_iter(basis.functions.iter().map(|own| own.slope_at(x)));
        let piece = |ends: &[f64]| {
            let [a, mut b, c] = [ends[0], ends[0].midpoint(ends[1]), ends[1]].map(slopes);
            (0..b.len()).for_each(|j| b[j] = 2.0 * b[j] - a[j].midpoint(c[j]));
            [a, b, c]
        };
        Self {
            pieces: basis.knots.windows(2).map(piece).collect(),
        }
    }

    /// The barrier's value, which is finite only if the spline with these `coefficients` rises.
    pub fn value(&self, coefficients: &[f64]) -> f64 {
        let of_piece = |piece: &[Vec<f64>; 3]| {
            let [a, b, c] = piece.each_ref().map(|own| dot(own, coefficients));
            libm::log(a) + libm::log(c) + libm::log(b + (a * c).sqrt())
        };
        self.pieces.iter().map(of_piece).sum()
    }

    /// Adds `weight` times its gradient to `score`, and takes as much of its Hessian from `information`.
    pub fn add_derivatives(
        &self,
        coefficients: &[f64],
        weight: f64,
        score: &mut [f64],
        mut information: DMatrixViewMut<'_, f64>,
    ) {
        for piece @ [of_a, of_b, of_c] in &self.pieces {
            let [a, b, c] = piece.each_ref().map(|own| dot(own, coefficients));
            let (root, margin) = ((a * c).sqrt(), b + (a * c).sqrt());
            // These are the derivatives of the three logarithms in one coefficient.
            let slopes = |j: usize| {
                let (first, last) = (of_a[j] / a, of_c[j] / c);
                [
                    first,
                    last,
                    (of_b[j] + root * first.midpoint(last)) / margin,
                ]
            };
            for (j, score) in score.iter_mut().enumerate() {
                let own = slopes(j);
                *score += weight * own.iter().sum::<f64>();
                for (k, other) in (0..coefficients.len()).map(slopes).enumerate() {
                    let of_root = (own[0] - own[1]) * (other[0] - other[1]) * root / (4.0 * margin);
                    information[(j, k)] += weight * (dot(&own, &other) + of_root);
                }
            }
        }
    }
}
