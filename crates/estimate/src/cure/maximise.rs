//! Projected Newton ascent over (ψ, γ) with γ ≥ 0, and the variance of ψ at the maximum.

use nalgebra::{DMatrix, DVector};

use crate::linalg::Cholesky;

const MOST_ITERATIONS: usize = 200;
const MOST_HALVINGS: usize = 50;
/// The longest step in a coefficient of a standardised covariate.
const LONGEST_STEP: f64 = 2.0;
const LEAST_CURVATURE: f64 = 1e-10;

/// The log-likelihood and its derivatives at one point.
pub(super) struct Evaluation {
    pub value: f64,
    pub gradient: DVector<f64>,
    /// The observed information, which is minus the Hessian.
    pub information: DMatrix<f64>,
}

impl Evaluation {
    fn is_finite(&self) -> bool {
        self.value.is_finite() && self.information.iter().all(|entry| entry.is_finite())
    }

    fn information_among(&self, chosen: &[usize]) -> DMatrix<f64> {
        DMatrix::from_fn(chosen.len(), chosen.len(), |row, column| {
            self.information[(chosen[row], chosen[column])]
        })
    }
}

/// A point whose first `unbounded` parameters are ψ, and the rest γ.
pub(super) struct Point {
    pub parameters: Vec<f64>,
    pub unbounded: usize,
    pub evaluation: Evaluation,
    pub iterations: usize,
    pub converged: bool,
}

/// Climbs from `start` until gradient·step, twice the gain left, is below `tolerance`. The
/// estimates are then within its square root, in standard errors, of the maximum. A parameter
/// that heads to infinity stops where the gain is spent. `None` if `start` has no likelihood.
pub(super) fn maximise(
    evaluate: impl Fn(&[f64]) -> Evaluation,
    start: Vec<f64>,
    unbounded: usize,
    tolerance: f64,
) -> Option<Point> {
    let mut point = Point {
        evaluation: Some(evaluate(&start)).filter(Evaluation::is_finite)?,
        parameters: start,
        unbounded,
        iterations: 0,
        converged: false,
    };
    loop {
        let step = point.newton_step();
        point.converged = step.dot(&point.evaluation.gradient) < tolerance;
        if point.converged || point.iterations == MOST_ITERATIONS {
            return Some(point);
        }
        match point.search(&evaluate, &step) {
            Some(better) => point = better,
            None => return Some(point),
        }
    }
}

impl Point {
    fn is_at_bound(&self, index: usize) -> bool {
        index >= self.unbounded && self.parameters[index] == 0.0
    }

    /// The Newton step that holds each γ_k at zero whose gradient or step is negative.
    fn newton_step(&self) -> DVector<f64> {
        let gradient = &self.evaluation.gradient;
        let mut free: Vec<usize> = (0..gradient.len()).collect();
        free.retain(|&index| !self.is_at_bound(index) || gradient[index] > 0.0);
        loop {
            // A large parameter moves in units of itself, or the floor on curvature would hold
            // it to a crawl.
            let unit = |k: usize| self.parameters[free[k]].abs().max(1.0);
            let information = self.evaluation.information_among(&free);
            let solution = solve_uphill(
                information.map_with_location(|k, l, entry| entry * unit(k) * unit(l)),
                &DVector::from_fn(free.len(), |k, _| gradient[free[k]] * unit(k)),
            );
            let mut step = DVector::zeros(gradient.len());
            for (k, &index) in free.iter().enumerate() {
                step[index] = solution[k] * unit(k);
            }
            let before = free.len();
            free.retain(|&index| !(self.is_at_bound(index) && step[index] < 0.0));
            if free.len() == before {
                return step;
            }
        }
    }

    /// Halves the projected step until the likelihood does not fall. It also tries the
    /// length at which a γ_k first meets zero, which halving alone would creep up on.
    fn search(&self, evaluate: impl Fn(&[f64]) -> Evaluation, step: &DVector<f64>) -> Option<Self> {
        let to_zero = |index: usize| match index >= self.unbounded && step[index] < 0.0 {
            true => self.parameters[index] / -step[index],
            false => f64::INFINITY,
        };
        let first_zero = (0..step.len()).map(to_zero).fold(f64::INFINITY, f64::min);
        let longest = step
            .iter()
            .take(self.unbounded)
            .fold(LONGEST_STEP, |a, b| a.max(b.abs()));
        let mut length = LONGEST_STEP / longest;
        let rounding = 1e-13 * (1.0 + self.evaluation.value.abs());
        for _ in 0..MOST_HALVINGS {
            let moved = |index: usize| match length >= to_zero(index) {
                true => 0.0,
                false => self.parameters[index] + length * step[index],
            };
            let parameters: Vec<f64> = (0..step.len()).map(moved).collect();
            let evaluation = evaluate(&parameters);
            if evaluation.is_finite() && evaluation.value >= self.evaluation.value - rounding {
                return Some(Self {
                    parameters,
                    evaluation,
                    iterations: self.iterations + 1,
                    ..*self
                });
            }
            length = match length > first_zero {
                true => first_zero.max(length / 2.0),
                false => length / 2.0,
            };
        }
        None
    }

    /// The inverse of ψ's information after profiling out the γ_k that are not at zero, if
    /// that is positive definite. Directions in γ that the data do not reach are left out.
    pub fn covariance(&self) -> Option<DMatrix<f64>> {
        let (information, size) = (&self.evaluation.information, self.unbounded);
        let mut profile = information.view((0, 0), (size, size)).into_owned();
        let is_free = |&k: &usize| !self.is_at_bound(k) && information[(k, k)] > 0.0;
        let free: Vec<usize> = (size..self.parameters.len()).filter(is_free).collect();
        if !free.is_empty() {
            let scale: Vec<f64> = free.iter().map(|&k| information[(k, k)].sqrt()).collect();
            let nuisance = self.evaluation.information_among(&free);
            let nuisance = nuisance.map_with_location(|k, l, entry| entry / scale[k] / scale[l]);
            let eigen = nuisance.symmetric_eigen();
            for (&value, vector) in eigen
                .eigenvalues
                .iter()
                .zip(eigen.eigenvectors.column_iter())
            {
                if value.abs() > LEAST_CURVATURE {
                    let cross = DVector::from_fn(size, |row, _| {
                        let term = |k: usize| information[(row, free[k])] * vector[k] / scale[k];
                        (0..free.len()).map(term).sum()
                    });
                    profile.ger(-1.0 / value, &cross, &cross, 1.0);
                }
            }
        }
        Some(Cholesky::new(profile).ok()?.inverse())
    }
}

/// Solves `information`·step = `gradient`, with negative curvature taken as positive.
fn solve_uphill(mut information: DMatrix<f64>, gradient: &DVector<f64>) -> DVector<f64> {
    for index in 0..gradient.len() {
        information[(index, index)] += LEAST_CURVATURE;
    }
    if let Ok(factor) = Cholesky::new(information.clone()) {
        let mut step = gradient.clone();
        factor.solve(step.as_mut_slice());
        return step;
    }
    let eigen = information.symmetric_eigen();
    let mut step = DVector::zeros(gradient.len());
    for (value, vector) in eigen
        .eigenvalues
        .iter()
        .zip(eigen.eigenvectors.column_iter())
    {
        let length = vector.dot(gradient) / value.abs().max(LEAST_CURVATURE);
        step.axpy(length, &vector, 1.0);
    }
    step
}
