//! A parabola through the observations near a root, and the root's interval.
//!
//! With a parabola, the observations beside the root fix only the slope and the curvature, and those
//! at the root fix the level. A straight line would move the root of a curved measure.

use survlab_core::normal::Z_95;

use super::scales::{Observation, Scale};

/// The steps in which the model's span is searched for a change of sign.
const STEPS: u32 = 256;
/// The share of the observations' span by which the model is trusted beyond each end.
const MARGIN: f64 = 0.25;

/// A weighted least-squares fit, in polynomials that are orthogonal under its weights.
pub(super) struct LocalModel {
    /// The first and the last observation's place, on the scale of the parameter.
    span: [f64; 2],
    /// For each degree from 1, the shift and the ratio of the polynomials' recurrence.
    recurrence: Vec<(f64, f64)>,
    /// For each degree, its coefficient and that coefficient's variance. They are uncorrelated.
    terms: Vec<(f64, f64)>,
    /// Whether the residuals are as small as the Monte Carlo errors say.
    pub fits: bool,
}

/// Where a model crosses the target, on the scale of the parameter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Crossing {
    pub at: f64,
    /// The ends of the 95% interval. An end is missing if the model's span does not hold it.
    pub ends: [Option<f64>; 2],
    /// The size of the model's slope at the crossing.
    pub slope: f64,
    /// The standard error of the model at the crossing.
    pub se: f64,
}

impl LocalModel {
    /// Fits two or more `observations`, in ascending order: two give a straight line. If the
    /// residuals are too large for chance, the variances grow with them.
    pub fn fit(observations: &[Observation], scale: Scale) -> Self {
        let place = |observation: &Observation| scale.forward(observation.value);
        let mut model = Self {
            span: [&observations[0], &observations[observations.len() - 1]].map(place),
            recurrence: Vec::new(),
            terms: Vec::new(),
            fits: true,
        };
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            let weighted = |own: &Observation| term(place(own), own.excess) / (own.se * own.se);
            observations.iter().map(weighted).sum::<f64>()
        };
        let mut previous_norm = f64::INFINITY;
        for degree in 0..observations.len().min(3) {
            let basis = |at| model.basis(at)[degree];
            let norm = sum(&|at, _| basis(at) * basis(at));
            let coefficient = sum(&|at, excess| basis(at) * (excess - model.mean(at))) / norm;
            let shift = sum(&|at, _| at * basis(at) * basis(at)) / norm;
            model.terms.push((coefficient, 1.0 / norm));
            model.recurrence.push((shift, norm / previous_norm));
            previous_norm = norm;
        }
        let freedom = (observations.len() - model.terms.len()) as f64;
        let chi_square = sum(&|at, excess| (excess - model.mean(at)) * (excess - model.mean(at)));
        model.fits = freedom == 0.0 || chi_square <= freedom + 4.0 * (2.0 * freedom).sqrt();
        if !model.fits {
            let inflate = |term: &mut (f64, f64)| term.1 *= chi_square / freedom;
            model.terms.iter_mut().for_each(inflate);
        }
        model
    }

    /// The crossing in the given direction, if the model has one. Its interval is the stretch
    /// around it in which a test at 5% does not tell the model from the target, as in Fieller's
    /// theorem, so it allows for the error of the slope.
    pub fn crossing(&self, is_rising: bool) -> Option<Crossing> {
        let margin = MARGIN * (self.span[1] - self.span[0]);
        let (low, high) = (self.span[0] - margin, self.span[1] + margin);
        let is_past = |at| (self.mean(at) >= 0.0) == is_rising;
        let before = steps(low, high).find(|&at| !is_past(at))?;
        let at = boundary(before, high, is_past)?;
        let is_rejected = |at| self.mean(at).abs() > Z_95 * self.se(at);
        // A central difference is exact for a parabola.
        let slope = (self.mean(at + margin) - self.mean(at - margin)) / (2.0 * margin);
        Some(Crossing {
            at,
            ends: [low, high].map(|end| boundary(at, end, is_rejected)),
            slope: slope.abs(),
            se: self.se(at),
        })
    }

    fn basis(&self, at: f64) -> [f64; 3] {
        let step = |degree: usize| self.recurrence.get(degree).copied().unwrap_or_default();
        let linear = at - step(0).0;
        [1.0, linear, (at - step(1).0) * linear - step(1).1]
    }

    fn mean(&self, at: f64) -> f64 {
        let terms = self.terms.iter().zip(self.basis(at));
        terms.map(|(term, basis)| term.0 * basis).sum()
    }

    fn se(&self, at: f64) -> f64 {
        let terms = self.terms.iter().zip(self.basis(at));
        let variance: f64 = terms.map(|(term, basis)| term.1 * basis * basis).sum();
        variance.sqrt()
    }
}

fn steps(from: f64, to: f64) -> impl Iterator<Item = f64> {
    (0..=STEPS).map(move |step| from + (to - from) * f64::from(step) / f64::from(STEPS))
}

/// The first place on the way `from` `to` at which `holds` becomes true.
fn boundary(from: f64, to: f64, holds: impl Fn(f64) -> bool) -> Option<f64> {
    let (mut outside, mut inside) = (from, steps(from, to).find(|&at| holds(at))?);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(outside, inside);
        match holds(middle) {
            true => inside = middle,
            false => outside = middle,
        }
    }
    Some(inside)
}
