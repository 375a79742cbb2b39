//! The weighted hinge loss of outcome weighted learning, minimised by an interior-point method.

use survlab_core::Failure;

use super::folds::Folds;
use crate::linalg::Cholesky;
use crate::standardised::Standardised;

/// The penalties tried, for standardised covariates and weights that sum to 1.
const PENALTIES: [f64; 5] = [1e-1, 3e-2, 1e-2, 1e-3, 1e-4];

/// The duality gap at which to stop. The loss of θ = 0 is 1.
const GAP: f64 = 1e-7;

const MOST_STEPS: usize = 300;

/// The hinge fit whose penalty has the best cross-validated Σ scoreᵢ d(xᵢ). Of equally good
/// penalties it takes the smallest.
pub(super) fn tuned(
    design: &Standardised,
    scores: &[f64],
    folds: &Folds,
) -> Result<Vec<f64>, Failure> {
    let mut best = (f64::NEG_INFINITY, PENALTIES[0]);
    for penalty in PENALTIES {
        let mut value = 0.0;
        for fold in 0..folds.count() {
            let mut training = scores.to_vec();
            folds.held_out(fold).for_each(|row| training[row] = 0.0);
            let index = design.index(&minimise(design, &training, penalty)?);
            let treated = folds.held_out(fold).filter(|&row| index[row] > 0.0);
            value += treated.map(|row| scores[row]).sum::<f64>();
        }
        if value >= best.0 {
            best = (value, penalty);
        }
    }
    minimise(design, scores, best.1)
}

/// A row's constraint y θ'x + loss − 1 = surplus, with y the sign of its score. At the
/// solution, dual · surplus = 0 and (cost − dual) · loss = 0.
#[derive(Clone, Copy)]
struct Constraint {
    row: usize,
    sign: f64,
    cost: f64,
    dual: f64,
    loss: f64,
    surplus: f64,
}

impl Constraint {
    fn gap(&self) -> f64 {
        self.dual * self.surplus + (self.cost - self.dual) * self.loss
    }

    /// (D, g) such that Newton's step towards products of `target` is Δdual = D (g − y Δθ'x).
    fn linearised(&self, target: f64) -> (f64, f64) {
        let rest = self.cost - self.dual;
        (
            1.0 / (self.loss / rest + self.surplus / self.dual),
            target / self.dual - self.surplus - target / rest + self.loss,
        )
    }

    /// The steps of dual, loss and surplus that go with a step Δθ'x.
    fn step(&self, target: f64, index_step: f64) -> [f64; 3] {
        let (weight, pull) = self.linearised(target);
        let dual = weight * (pull - self.sign * index_step);
        [
            dual,
            (target + self.loss * dual) / (self.cost - self.dual) - self.loss,
            (target - self.surplus * dual) / self.dual - self.surplus,
        ]
    }

    /// The largest share of any distance to a bound that `step` uses up.
    fn reach(&self, [dual, loss, surplus]: [f64; 3]) -> f64 {
        let of_dual = (-dual / self.dual).max(dual / (self.cost - self.dual));
        of_dual.max(-loss / self.loss).max(-surplus / self.surplus)
    }
}

/// Minimises Σ cᵢ max{0, 1 − sign(scoreᵢ) θ'xᵢ} + `penalty` · |slopes|², with cᵢ = |scoreᵢ| / Σ|score|.
/// A step costs O(n p²), and the number of steps hardly grows with n.
fn minimise(design: &Standardised, scores: &[f64], penalty: f64) -> Result<Vec<f64>, Failure> {
    let total: f64 = scores.iter().map(|score| score.abs()).sum();
    let constraint = |(row, score): (usize, &f64)| Constraint {
        row,
        sign: score.signum(),
        cost: score.abs() / total,
        dual: score.abs() / total / 2.0,
        loss: 2.0,
        surplus: 1.0,
    };
    let rows = scores.iter().enumerate().map(constraint);
    let mut constraints: Vec<Constraint> = rows.filter(|row| row.cost > 0.0).collect();
    let mut theta = vec![0.0; design.width()];
    let (mut weights, mut pulls) = (vec![0.0; scores.len()], vec![0.0; scores.len()]);
    let mut centring = 0.5;
    for _ in 0..MOST_STEPS {
        let gap: f64 = constraints.iter().map(Constraint::gap).sum();
        if gap < GAP {
            return Ok(theta);
        }
        // Each row aims at a share of the gap in proportion to its cost.
        let target = |row: &Constraint| centring * gap * row.cost / 2.0;
        for row in &constraints {
            let (weight, pull) = row.linearised(target(row));
            weights[row.row] = weight;
            pulls[row.row] = row.sign * (row.dual + weight * pull);
        }
        let (mut matrix, mut direction) = (design.gram(&weights), design.moments(&pulls));
        for slope in 1..design.width() {
            matrix[(slope, slope)] += 2.0 * penalty;
            direction[slope] -= 2.0 * penalty * theta[slope];
        }
        let Ok(factor) = Cholesky::new(matrix) else {
            break;
        };
        factor.solve(&mut direction);
        let index = design.index(&direction);
        let step = |row: &Constraint| row.step(target(row), index[row.row]);
        let steps: Vec<[f64; 3]> = constraints.iter().map(step).collect();
        let reaches = constraints.iter().zip(&steps).map(|(row, &s)| row.reach(s));
        let length = 0.95 / reaches.fold(0.95, f64::max);
        for (row, [dual, loss, surplus]) in constraints.iter_mut().zip(steps) {
            row.dual += length * dual;
            row.loss += length * loss;
            row.surplus += length * surplus;
        }
        theta
            .iter_mut()
            .zip(direction)
            .for_each(|(t, d)| *t += length * d);
        centring = (1.0 - length).clamp(0.1, 0.7);
    }
    Err(Failure::new("the hinge loss was not minimised"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use survlab_core::{Covariates, StreamKey, standard_normal};

    fn loss(design: &Standardised, scores: &[f64], penalty: f64, theta: &[f64]) -> f64 {
        let total: f64 = scores.iter().map(|score| score.abs()).sum();
        let rows = scores.iter().zip(design.index(theta));
        let hinge: f64 = rows
            .map(|(s, f)| s.abs() * (1.0 - s.signum() * f).max(0.0))
            .sum();
        hinge / total + penalty * theta[1..].iter().map(|w| w * w).sum::<f64>()
    }

    #[test]
    fn two_opposite_points_match_hand_algebra() {
        // At x = ±1 the loss is max(0, 1 − w) + λw², least at min(1/(2λ), 1).
        let design = Standardised::new(&Covariates::new(2).with("x", vec![0.0, 1.0]));
        let slope = |penalty| minimise(&design, &[-3.0, 3.0], penalty).unwrap()[1];
        assert!((slope(1.0) - 0.5).abs() < 1e-5);
        assert!((slope(0.01) - 1.0).abs() < 1e-5);
    }

    #[test]
    fn no_nearby_point_has_a_lower_loss() {
        for seed in 0..20 {
            let mut stream = StreamKey::new(seed).stream();
            let mut draw =
                |n| -> Vec<f64> { (0..n).map(|_| standard_normal(&mut stream)).collect() };
            let x = Covariates::new(200)
                .with("a", draw(200))
                .with("b", draw(200));
            let signal = x.linear_predictor(&[1.0, -0.5]);
            let noisy = signal.iter().zip(draw(200));
            let scores: Vec<f64> = noisy.map(|(s, e)| s + e * e * e).collect();
            let design = Standardised::new(&x);
            let penalty = PENALTIES[seed as usize % 5];
            let theta = minimise(&design, &scores, penalty).unwrap();
            let least = loss(&design, &scores, penalty, &theta);
            for _ in 0..200 {
                let near: Vec<f64> = theta
                    .iter()
                    .zip(draw(3))
                    .map(|(t, e)| t + e / 1e3)
                    .collect();
                assert!(loss(&design, &scores, penalty, &near) > least - 1e-7);
            }
        }
    }
}
