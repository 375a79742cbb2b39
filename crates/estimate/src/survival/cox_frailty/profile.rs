//! The likelihood of Cox's model with a gamma frailty, profiled over the baseline hazard.
//!
//! At given coefficients β and variance θ it is the maximum, over each cluster's log frailty w, of
//! the partial likelihood with the offsets w, plus the penalty Σ (w − eʷ + 1)/θ, plus a function of θ
//! and the numbers of events (Therneau, Grambsch and Pankratz 2003). There eʷ is the mean of the
//! cluster's frailty given the data.
//!
//! # Numerics
//! θ times the information in w is M = diag(weight·eʷ) + θA, where A is the partial likelihood's. A is
//! dense, but a product with it takes one pass over the risk sets, so systems in M are solved by
//! conjugate gradients. The eigenvalues of M over its diagonal crowd at 1, so about ten steps do.

use nalgebra::DMatrix;
use survlab_core::vector::{expm1s, logs, map, update};

use crate::maximiser::Likelihood;
use crate::standardised::Standardised;
use crate::survival::PartialLikelihood;
use crate::survival::frailty::Clusters;
use crate::vector::{add_multiple, combine, dot, dots, extremes, product, sum};

const MOST_NEWTON_STEPS: usize = 100;
const MOST_HALVINGS: i32 = 40;
const MOST_CONJUGATE_STEPS: usize = 5000;
/// The log frailties are at their maximum when none would move this far on its own.
const LAST_STEP: f64 = 1e-11;
/// The relative residual of a Newton step, whose error the next step mends.
const ROUGH: f64 = 1e-4;
/// The relative residual of the solutions from which standard errors come.
const FINE: f64 = 1e-9;
/// A linear forecast of the log frailties is trusted if it moves none further than this.
const FORECAST_REACH: f64 = 0.5;

/// The last point at which derivatives were taken, from which the log frailties are forecast.
#[derive(Clone, Debug)]
struct Anchor {
    parameters: Vec<f64>,
    log_frailties: Vec<f64>,
    hazards: Vec<f64>,
}

/// The profile log-likelihood as a function of the standardised β, and then θ.
#[derive(Clone, Debug)]
pub(super) struct Profile {
    pub partial: PartialLikelihood,
    /// The covariates, in the order of the partial likelihood's rows.
    pub covariates: Standardised,
    pub clusters: Clusters,
    /// The linear predictor of each of those rows, with its log frailty.
    pub eta: Vec<f64>,
    /// The derivative of the log frailties in each parameter.
    pub responses: Vec<Vec<f64>>,
    /// The cluster of each of the partial likelihood's rows.
    owners: Vec<usize>,
    variance: f64,
    log_frailties: Vec<f64>,
    /// Each cluster's weight times its frailty.
    weighted_frailties: Vec<f64>,
    /// Each cluster's weighted events, less those expected.
    residuals: Vec<f64>,
    /// Each cluster's weighted score for θ.
    variance_scores: Vec<f64>,
    anchor: Anchor,
    /// Whether conjugate gradients ever ran out of steps.
    pub has_stalled: bool,
}

impl Profile {
    pub fn new(partial: PartialLikelihood, covariates: Standardised, clusters: Clusters) -> Self {
        let zeros = vec![0.0; clusters.count()];
        Self {
            owners: map(partial.rows(), |row| clusters.of_row[row]),
            eta: vec![0.0; partial.rows().len()],
            responses: vec![zeros.clone(); covariates.width()],
            variance: 0.0,
            anchor: Anchor {
                parameters: vec![0.0; covariates.width()],
                log_frailties: zeros.clone(),
                hazards: zeros.clone(),
            },
            log_frailties: zeros.clone(),
            weighted_frailties: zeros.clone(),
            residuals: zeros.clone(),
            variance_scores: zeros,
            has_stalled: false,
            partial,
            covariates,
            clusters,
        }
    }

    /// Each cluster's total of `values`, which has one for each of the partial likelihood's rows.
    pub fn totals(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.clusters.count()];
        for (&cluster, value) in self.owners.iter().zip(values) {
            totals[cluster] += value;
        }
        totals
    }

    /// The derivative, in the logarithm of each cluster's weight, of the score along a `direction` of
    /// the parameters plus Σ `by_jump`·(the hazard's jump at each row). Along that direction the log
    /// frailties follow the parameters, and also move by `shift`.
    pub fn scores_along(
        &mut self,
        direction: &[f64],
        mut shift: Vec<f64>,
        by_jump: Option<&[f64]>,
    ) -> Vec<f64> {
        for (response, &length) in self.responses.iter().zip(direction) {
            add_multiple(&mut shift, length, response);
        }
        let (last, mut column) = (direction.len() - 1, vec![0.0; self.eta.len()]);
        combine(
            0.0,
            &direction[..last],
            &self.covariates.columns()[1..],
            &mut column,
        );
        add_multiple(
            &mut column,
            1.0,
            &map(&self.owners, |cluster| shift[cluster]),
        );
        let (design, rows) = ([column], self.clusters.of_row.len());
        (self.partial).derivatives(&design, &mut [0.0], &mut DMatrix::zeros(1, 1));
        let of_rows = self.partial.influence(&design, &[1.0], by_jump, rows).rows;
        let mut scores = self.totals(self.partial.rows().iter().map(|&row| of_rows[row]));
        // At the maximum, the penalty's slope in a log frailty is minus the cluster's residual.
        add_multiple(&mut scores, -1.0, &product(&shift, &self.residuals));
        add_multiple(&mut scores, direction[last], &self.variance_scores);
        scores
    }

    /// The inverse of the information in the log frailties, times `values`.
    pub fn frailty_covariance_times(&mut self, values: &[f64]) -> Vec<f64> {
        let target = map(values, |value| self.variance * value);
        self.solve(&target, None, FINE)
    }

    /// Each cluster's total of minus the partial likelihood's Hessian times `column`.
    fn curvatures_along(&mut self, mut column: Vec<f64>) -> Vec<f64> {
        self.partial.times_negative_hessian(&mut column);
        self.totals(column)
    }

    /// The partial likelihood's information in the log frailties, A, times `values`.
    fn partial_information_times(&mut self, values: &[f64]) -> Vec<f64> {
        self.curvatures_along(map(&self.owners, |cluster| values[cluster]))
    }

    /// The scaled penalised information in the log frailties, M, times `values`.
    fn information_times(&mut self, values: &[f64]) -> Vec<f64> {
        let mut result = product(&self.weighted_frailties, values);
        if self.variance > 0.0 {
            add_multiple(
                &mut result,
                self.variance,
                &self.partial_information_times(values),
            );
        }
        result
    }

    /// Each cluster's weighted number of expected events.
    fn expected(&self) -> Vec<f64> {
        let mut expected = product(&self.clusters.weights, &self.clusters.events);
        add_multiple(&mut expected, -1.0, &self.residuals);
        expected
    }

    /// The reciprocal of a bound on the diagonal of M.
    fn preconditioner(&self) -> Vec<f64> {
        let (mut result, variance) = (self.expected(), self.variance);
        update(&mut result, &self.weighted_frailties, |expected, own| {
            1.0 / (own + variance * expected)
        });
        result
    }

    /// M⁻¹ times `target`, by conjugate gradients from a `guess` or from 0.
    fn solve(&mut self, target: &[f64], guess: Option<Vec<f64>>, tolerance: f64) -> Vec<f64> {
        let (scales, mut residual) = (self.preconditioner(), target.to_vec());
        let enough = tolerance * tolerance * dot(target, &product(target, &scales));
        let mut solution = vec![0.0; target.len()];
        if let Some(guess) = guess.filter(|_| enough > 0.0) {
            add_multiple(&mut residual, -1.0, &self.information_times(&guess));
            solution = guess;
        }
        let mut direction = product(&residual, &scales);
        let mut size = dot(&residual, &direction);
        for _ in 0..MOST_CONJUGATE_STEPS {
            if size <= enough || size.is_nan() {
                return solution;
            }
            let image = self.information_times(&direction);
            let length = size / dot(&direction, &image);
            add_multiple(&mut solution, length, &direction);
            add_multiple(&mut residual, -length, &image);
            let scaled = product(&residual, &scales);
            let before = std::mem::replace(&mut size, dot(&residual, &scaled));
            update(&mut direction, &scaled, |old, new| {
                new + size / before * old
            });
        }
        self.has_stalled = true;
        solution
    }

    /// The penalised partial likelihood at these `log_frailties`, where β'x is `linear`.
    fn penalised(&mut self, linear: &[f64], log_frailties: Vec<f64>) -> f64 {
        for ((eta, linear), &cluster) in self.eta.iter_mut().zip(linear).zip(&self.owners) {
            *eta = linear + log_frailties[cluster];
        }
        let (weights, mut excess) = (&self.clusters.weights, log_frailties.clone());
        expm1s(&mut excess);
        self.weighted_frailties.copy_from_slice(weights);
        update(&mut self.weighted_frailties, &excess, |weight, excess| {
            weight * (1.0 + excess)
        });
        update(&mut excess, &log_frailties, |excess, log| log - excess);
        self.log_frailties = log_frailties;
        let value = self.partial.value(&self.eta);
        match self.variance > 0.0 {
            true => value + dot(weights, &excess) / self.variance,
            false => value,
        }
    }

    /// A first guess at the log frailties for these `parameters`.
    fn forecast(&self, parameters: &[f64]) -> Vec<f64> {
        let (anchor, variance) = (&self.anchor, self.variance);
        let (mut guess, mut change) = (vec![0.0; self.clusters.count()], parameters.to_vec());
        add_multiple(&mut change, -1.0, &anchor.parameters);
        combine(0.0, &change, &self.responses, &mut guess);
        let (least, most) = extremes(&guess);
        if variance > 0.0 && most.max(-least) < FORECAST_REACH {
            add_multiple(&mut guess, 1.0, &anchor.log_frailties);
            return guess;
        }
        guess.copy_from_slice(&self.clusters.events);
        update(&mut guess, &anchor.hazards, |events, hazard| {
            (1.0 + variance * events) / (1.0 + variance * hazard)
        });
        logs(&mut guess);
        guess
    }

    /// The maximum over the log frailties, by Newton's method from `start`. The function is concave.
    fn over_frailties(&mut self, linear: &[f64], start: Vec<f64>) -> Option<f64> {
        let mut value = Some(self.penalised(linear, start)).filter(|value| value.is_finite())?;
        for _ in 0..MOST_NEWTON_STEPS {
            self.partial.expect_events();
            self.residuals = self.totals(self.partial.martingale_residuals());
            // This is θ times the gradient.
            let mut slopes = self.clusters.weights.clone();
            add_multiple(&mut slopes, -1.0, &self.weighted_frailties);
            add_multiple(&mut slopes, self.variance, &self.residuals);
            let (least, most) = extremes(&product(&slopes, &self.preconditioner()));
            // The score for θ is about the log frailties over θ, so a small θ needs them closer.
            if most.max(-least) <= LAST_STEP * self.variance.clamp(1e-4, 1.0) {
                return Some(value);
            }
            let (step, from) = (self.solve(&slopes, None, ROUGH), self.log_frailties.clone());
            // Rounding can hide a last, tiny gain.
            let floor = value - 1e-11 * (value.abs() + self.partial.event_weight());
            value = (0..MOST_HALVINGS).find_map(|halvings| {
                let mut trial = from.clone();
                add_multiple(&mut trial, libm::ldexp(1.0, -halvings), &step);
                Some(self.penalised(linear, trial)).filter(|&value| value >= floor)
            })?;
        }
        None
    }
}

impl Likelihood for Profile {
    fn value(&mut self, parameters: &[f64]) -> f64 {
        let (last, clusters) = (parameters.len() - 1, &self.clusters);
        let of_events = clusters.log_likelihood(&clusters.events, parameters[last])
            + dot(&clusters.weights, &clusters.events);
        if !of_events.is_finite() {
            return f64::NEG_INFINITY;
        }
        self.variance = parameters[last];
        let mut linear = vec![0.0; self.eta.len()];
        combine(
            0.0,
            &parameters[..last],
            &self.covariates.columns()[1..],
            &mut linear,
        );
        let top = self.over_frailties(&linear, self.forecast(parameters));
        top.map_or(f64::NEG_INFINITY, |value| value + of_events)
    }

    fn derivatives(
        &mut self,
        parameters: &[f64],
        score: &mut [f64],
        information: &mut DMatrix<f64>,
    ) {
        let (last, variance, expected) = (parameters.len() - 1, self.variance, self.expected());
        self.clusters.hazards.copy_from_slice(&expected);
        update(
            &mut self.clusters.hazards,
            &self.weighted_frailties,
            |expected, own| expected / own,
        );
        let frailty = self.clusters.derivatives(variance);
        (self.partial).derivatives(&self.covariates.columns()[1..], score, information);
        score[last] = sum(&frailty.scores);

        // These are the partial likelihood's information between each coefficient and the log frailties.
        let cross = |j: usize| self.curvatures_along(self.covariates.columns()[1 + j].clone());
        let crosses = Vec::from_iter((0..last).map(cross));
        for k in 0..=last {
            let target = match crosses.get(k) {
                Some(cross) => map(cross, |value| -variance * value),
                None => self.residuals.clone(),
            };
            let guess = std::mem::take(&mut self.responses[k]);
            self.responses[k] = self.solve(&target, Some(guess), FINE);
            if k == last {
                information.fill_column(last, 0.0);
            }
            dots(&self.responses[k], &crosses[..last.min(k + 1)], |j, sum| {
                information[(j, k)] += sum;
                information[(k, j)] = information[(j, k)];
            });
        }
        // As θ grows the baseline follows, and this is the change in each weight times H.
        let response = self.responses[last].clone();
        let mut changes = self.partial_information_times(&response);
        add_multiple(&mut changes, -1.0, &product(&expected, &response));
        update(&mut changes, &frailty.means, |change, mean| change / mean);
        information[(last, last)] = frailty.information + dot(&frailty.mean_slopes, &changes);

        self.variance_scores = frailty.scores;
        self.anchor = Anchor {
            parameters: parameters.to_vec(),
            log_frailties: self.log_frailties.clone(),
            hazards: self.clusters.hazards.clone(),
        };
    }
}
