//! The weighted hinge loss of outcome weighted learning, minimised by an interior-point method.

use survlab_core::Failure;
use survlab_core::vector::{Lanes, Unit, WIDTH, map, on_lanes};

use super::folds::Folds;
use crate::linalg::Cholesky;
use crate::standardised::Standardised;
use crate::vector::add_multiple;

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

/// Some rows' constraints y θ'x + loss − 1 = surplus, with y the sign of the score. At the
/// solution, dual · surplus = 0 and (cost − dual) · loss = 0.
struct Constraints<L> {
    sign: L,
    cost: L,
    dual: L,
    loss: L,
    surplus: L,
}

impl<L: Lanes> Constraints<L> {
    /// Loads the constraints at row `at` from one column for each field, in the fields' order.
    #[inline(always)]
    fn at<U: Unit<Lanes = L>>(unit: U, columns: &[Vec<f64>; 5], at: usize) -> Self {
        Self {
            sign: unit.load(&columns[0], at, 0.0),
            cost: unit.load(&columns[1], at, 0.0),
            dual: unit.load(&columns[2], at, 0.0),
            loss: unit.load(&columns[3], at, 0.0),
            surplus: unit.load(&columns[4], at, 0.0),
        }
    }

    /// A row of no cost has no constraint, and gives 0 in place of its `values`.
    #[inline(always)]
    fn of_costly(&self, values: L) -> L {
        let zero = self.cost * 0.0;
        zero.if_below(self.cost, values, zero)
    }

    #[inline(always)]
    fn gap(&self) -> L {
        self.dual * self.surplus + (self.cost - self.dual) * self.loss
    }

    /// (D, g) such that Newton's step towards products of `aim` times the cost is
    /// Δdual = D (g − y Δθ'x).
    #[inline(always)]
    fn linearised(&self, aim: f64) -> (L, L) {
        let (rest, target) = (self.cost - self.dual, self.cost * aim);
        (
            rest * self.dual / (self.loss * self.dual + self.surplus * rest),
            target / self.dual - self.surplus - target / rest + self.loss,
        )
    }

    /// The steps of dual, loss and surplus that go with a step Δθ'x.
    #[inline(always)]
    fn step(&self, aim: f64, index_step: L) -> [L; 3] {
        let ((weight, pull), target) = (self.linearised(aim), self.cost * aim);
        let dual = weight * (pull - self.sign * index_step);
        [
            dual,
            (target + self.loss * dual) / (self.cost - self.dual) - self.loss,
            (target - self.surplus * dual) / self.dual - self.surplus,
        ]
    }

    /// The largest share of any distance to a bound that `step` uses up.
    #[inline(always)]
    fn reach(&self, [dual, loss, surplus]: [L; 3]) -> L {
        let towards_0 = (dual / self.dual)
            .lesser(loss / self.loss)
            .lesser(surplus / self.surplus);
        (dual / (self.cost - self.dual)).greater(towards_0 * -1.0)
    }
}

/// Minimises Σ cᵢ max{0, 1 − sign(scoreᵢ) θ'xᵢ} + `penalty` · |slopes|², with cᵢ = |scoreᵢ| / Σ|score|.
/// A step costs O(n p²), and the number of steps hardly grows with n.
fn minimise(design: &Standardised, scores: &[f64], penalty: f64) -> Result<Vec<f64>, Failure> {
    let total: f64 = scores.iter().map(|score| score.abs()).sum();
    let total = total.max(f64::MIN_POSITIVE);
    let (rows, costs) = (scores.len(), map(scores, |score| score.abs() / total));
    let duals = map(&costs, |cost| cost / 2.0);
    let signs = map(scores, f64::signum);
    let mut columns = [signs, costs, duals, vec![2.0; rows], vec![1.0; rows]];
    let blocks = || (0..rows).step_by(WIDTH);
    let mut theta = vec![0.0; design.width()];
    let (mut weights, mut pulls) = (vec![0.0; rows], vec![0.0; rows]);
    let mut steps = [(); 3].map(|()| vec![0.0; rows]);
    let mut centring = 0.5;
    for _ in 0..MOST_STEPS {
        let gap = on_lanes!(unit => {
            let mut gap = unit.splat(0.0);
            for at in blocks() {
                let own = Constraints::at(unit, &columns, at);
                gap += own.of_costly(own.gap());
            }
            gap.total()
        });
        if gap < GAP {
            return Ok(theta);
        }
        // Each row aims at a share of the gap in proportion to its cost.
        let aim = centring * gap / 2.0;
        on_lanes!(unit => for at in blocks() {
            let own = Constraints::at(unit, &columns, at);
            let (weight, pull) = own.linearised(aim);
            own.of_costly(weight).store(&mut weights, at);
            own.of_costly(own.sign * (own.dual + weight * pull)).store(&mut pulls, at);
        });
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
        let reaches = on_lanes!(unit => {
            let mut reaches = unit.splat(0.95);
            for at in blocks() {
                let own = Constraints::at(unit, &columns, at);
                let step = own.step(aim, unit.load(&index, at, 0.0));
                reaches = reaches.greater(own.of_costly(own.reach(step)));
                for (step, column) in step.into_iter().zip(&mut steps) {
                    step.store(column, at);
                }
            }
            reaches.array()
        });
        let length = 0.95 / reaches.into_iter().fold(0.0, f64::max);
        for (column, step) in columns[2..].iter_mut().zip(&steps) {
            add_multiple(column, length, step);
        }
        add_multiple(&mut theta, length, &direction);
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
    fn rows_with_no_score_play_no_part() {
        let design = Standardised::new(&Covariates::new(4).with("x", vec![0.0, 1.0, 0.0, 1.0]));
        let slope = |scores: [f64; 4]| minimise(&design, &scores, 1.0).unwrap()[1];
        assert!((slope([-3.0, 0.0, 0.0, 3.0]) - 0.5).abs() < 1e-5);
        assert_eq!(slope([0.0; 4]), 0.0);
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
