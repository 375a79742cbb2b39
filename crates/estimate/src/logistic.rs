//! Weighted logistic regression by Newton's method.

use nalgebra::DMatrix;
use survlab_core::stats::expit;
use survlab_core::vector::{Lanes, Unit, WIDTH, exp, log, on_lanes};
use survlab_core::{Covariates, Failure};

use crate::linalg;
use crate::standardised::Standardised;

/// Under separation each step moves a linear predictor by about 1, so by now the separated
/// rows have probabilities within 1e-10 of 0 or 1, and the other rows have converged.
const MOST_STEPS: usize = 30;

/// A step this small, in standardised coefficients, leaves an error of about its square.
const TOLERANCE: f64 = 1e-7;

/// A fit of logit P(y | x) = θ₀ + Σ θ_j x_j.
#[derive(Clone, Debug, PartialEq)]
pub struct Logistic {
    /// θ, the intercept first, in the covariates' own units.
    pub coefficients: Vec<f64>,
    /// The HC0 sandwich covariance of θ, which holds for any weights.
    pub sandwich: DMatrix<f64>,
    /// The positions of the coefficients that head to infinity, since some rows are predicted
    /// perfectly. The probabilities are then those of the limit, but these coefficients and
    /// their variances mean nothing.
    pub diverging: Vec<usize>,
}

/// The log-likelihood and its derivatives at one θ.
struct Point {
    theta: Vec<f64>,
    log_likelihood: f64,
    residuals: Vec<f64>,
    curvatures: Vec<f64>,
}

impl Logistic {
    /// Maximises the likelihood, in which each row counts `weights` times.
    ///
    /// # Errors
    /// If the covariates are constant or collinear on the rows with weight, or a weight is
    /// negative or not finite.
    pub fn fit(
        covariates: &Covariates,
        response: &[bool],
        weights: Option<&[f64]>,
    ) -> Result<Self, Failure> {
        if weights.is_some_and(|all| !all.iter().all(|w| w.is_finite() && *w >= 0.0)) {
            return Err(Failure::new(
                "a weight of the logistic regression is negative or not finite",
            ));
        }
        let design = Standardised::new(covariates);
        let weights = signed_weights(response, weights);
        let at = |theta: Vec<f64>| Point::new(&design, &weights, theta);
        let mut point = at(vec![0.0; design.width()]);
        let mut information = design.factor(&point.curvatures)?;
        let mut step = Vec::new();
        for _ in 0..MOST_STEPS {
            step = design.moments(&point.residuals);
            information.solve(&mut step);
            let moved = |halvings: i32| {
                let pairs = point.theta.iter().zip(&step);
                at(pairs.map(|(t, s)| t + libm::ldexp(*s, -halvings)).collect())
            };
            // The slack lets steps through whose gain is lost in rounding.
            let floor = point.log_likelihood * (1.0 + 1e-11);
            let Some(next) = (0..30).map(moved).find(|next| next.log_likelihood >= floor) else {
                break;
            };
            point = next;
            // The information loses its rank only as probabilities reach 0 or 1.
            let Ok(factor) = design.factor(&point.curvatures) else {
                break;
            };
            information = factor;
            if linalg::norm(&step) < TOLERANCE {
                break;
            }
        }
        let squares: Vec<f64> = point.residuals.iter().map(|r| r * r).collect();
        let sandwich = linalg::sandwich(&information.inverse(), &design.gram(&squares));
        Ok(Self {
            coefficients: design.in_own_units(&point.theta),
            sandwich: design.covariance_in_own_units(&sandwich),
            diverging: design.moved_by(&step),
        })
    }

    /// The log odds for each row of `covariates`, which has the columns of the fit.
    pub fn index(&self, covariates: &Covariates) -> Vec<f64> {
        let sums = covariates.linear_predictor(&self.coefficients[1..]);
        Vec::from_iter(sums.into_iter().map(|sum| self.coefficients[0] + sum))
    }

    /// The fitted probability P(y | x) for each row of `covariates`, which has the columns of the fit.
    pub fn probabilities(&self, covariates: &Covariates) -> Vec<f64> {
        self.index(covariates).into_iter().map(expit).collect()
    }
}

/// The log-likelihood at the log odds `index`. It replaces `index` with the first derivatives, and sets
/// `curvatures` to minus the second. A row's weight is negative if its response is 0.
pub(crate) fn evaluate(signed_weights: &[f64], index: &mut [f64], curvatures: &mut [f64]) -> f64 {
    on_lanes!(unit => {
        let (zero, one) = (unit.splat(0.0), unit.splat(1.0));
        let mut total = zero;
        for at in (0..index.len()).step_by(WIDTH) {
            let (weight, own) = (unit.load(signed_weights, at, 0.0), unit.load(index, at, 0.0));
            let margin = weight.if_below(zero, zero - own, own);
            let odds = exp(unit, zero - margin.magnitude());
            let (whole, likelier) = (odds + 1.0, one / (odds + 1.0));
            // The second term makes up for the rounding of 1 + odds.
            let log_whole = log(unit, whole) + (odds - (whole - 1.0)) * likelier;
            total += weight.magnitude() * (zero.if_below(margin, zero, margin) - log_whole);
            (weight * zero.if_below(margin, odds, one) * likelier).store(index, at);
            (weight.magnitude() * odds * likelier * likelier).store(curvatures, at);
        }
        total.total()
    })
}

/// The weights that [`evaluate`] takes.
pub(crate) fn signed_weights(response: &[bool], weights: Option<&[f64]>) -> Vec<f64> {
    let signed = |(row, &success): (usize, &bool)| {
        (2.0 * f64::from(success) - 1.0) * weights.map_or(1.0, |weights| weights[row])
    };
    response.iter().enumerate().map(signed).collect()
}

impl Point {
    fn new(design: &Standardised, signed_weights: &[f64], theta: Vec<f64>) -> Self {
        let mut residuals = design.index(&theta);
        let mut curvatures = vec![0.0; residuals.len()];
        let log_likelihood = evaluate(signed_weights, &mut residuals, &mut curvatures);
        Self {
            theta,
            log_likelihood,
            residuals,
            curvatures,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_column(values: &[f64]) -> Covariates {
        Covariates::new(values.len()).with("x", values.to_vec())
    }

    #[test]
    fn a_two_by_two_table_gives_its_log_odds_ratio_and_woolfs_variance() {
        let cells = [
            (0.0, true, 2),
            (0.0, false, 6),
            (1.0, true, 9),
            (1.0, false, 3),
        ];
        let (x, y): (Vec<f64>, Vec<bool>) = cells
            .iter()
            .flat_map(|&(x, y, count)| std::iter::repeat_n((x, y), count))
            .unzip();
        let fit = Logistic::fit(&one_column(&x), &y, None).unwrap();
        assert!(fit.diverging.is_empty());
        assert!((fit.coefficients[0] + libm::log(3.0)).abs() < 1e-12);
        assert!((fit.coefficients[1] - libm::log(9.0)).abs() < 1e-12);
        let woolf = 1.0 / 2.0 + 1.0 / 6.0 + 1.0 / 9.0 + 1.0 / 3.0;
        assert!((fit.sandwich[(1, 1)] - woolf).abs() < 1e-12);
    }

    #[test]
    fn weights_count_rows_and_units_do_not_matter() {
        let x = one_column(&[1e9, 1e9, 1e9 + 1e6, 1e9 + 1e6]);
        let weights = [2e-9, 6e-9, 9e-9, 3e-9];
        let fit = Logistic::fit(&x, &[true, false, true, false], Some(&weights)).unwrap();
        let fitted = fit.probabilities(&x);
        assert!((fitted[0] - 0.25).abs() < 1e-10 && (fitted[2] - 0.75).abs() < 1e-10);
    }

    #[test]
    fn separation_is_reported_and_leaves_the_other_rows_right() {
        let x = one_column(&[0.0, 0.0, 0.0, 1.0, 1.0]);
        let fit = Logistic::fit(&x, &[true, false, false, true, true], None).unwrap();
        let fitted = fit.probabilities(&x);
        assert_eq!(fit.diverging, [1]);
        assert!((fitted[0] - 1.0 / 3.0).abs() < 1e-6 && fitted[4] > 1.0 - 1e-8);
    }

    #[test]
    fn a_collinear_covariate_is_named() {
        let x = one_column(&[0.0, 1.0, 2.0, 4.0]).with("twice", vec![1.0, 3.0, 5.0, 9.0]);
        let failure = Logistic::fit(&x, &[true, false, false, true], None).unwrap_err();
        assert!(failure.0.contains("`twice`"), "{failure}");
    }
}
