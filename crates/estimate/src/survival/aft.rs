//! Accelerated failure time models: log T = β'(1, x) + σ ε, by maximum likelihood.
//!
//! # Numerics
//! Newton's method runs on (β/σ, 1/σ), in which the log-likelihood is concave, with log time and
//! the covariates standardised. So neither the path nor the stopping rule depends on units.

use nalgebra::DMatrix;
use survlab_core::{Covariates, choice, sample::Outcomes};

use super::error::{Fault, RegressionError};
use super::residuals::Evaluation;
use crate::linalg::{self, Cholesky, DependentColumn};
use crate::maximiser::{self, Likelihood, Unidentified};
use crate::standardised::Standardised;
use crate::vector;

const MAX_ITERATIONS: usize = 100;

/// The last Newton step, relative to 1/σ. The error left after it is about its square.
const TOLERANCE: f64 = 1e-7;

choice! {
    /// The distribution of T given x.
    AftDistribution {
        /// ε is standard normal.
        Lognormal = "lognormal",
        /// P(ε > r) = exp(−eʳ); the Weibull shape is 1/σ.
        Weibull = "weibull",
        /// The Weibull distribution with σ = 1.
        Exponential = "exponential",
        /// P(ε > r) = 1/(1 + eʳ).
        Loglogistic = "loglogistic",
    }
}

/// A fitted AFT model, in the units of the data.
#[derive(Clone, Debug, PartialEq)]
pub struct AftFit {
    /// β: the intercept, then one coefficient for each covariate.
    pub coefficients: Vec<f64>,
    /// The scale σ of the residuals of log time.
    pub scale: f64,
    /// The inverse information for (β, log σ). Weights count as frequencies.
    pub covariance: DMatrix<f64>,
    /// The log-likelihood of the times (not of their logarithms).
    pub log_likelihood: f64,
}

impl AftFit {
    /// The log time ratio of the covariate at `position`, and its standard error.
    pub fn log_time_ratio(&self, position: usize) -> (f64, f64) {
        let index = position + 1;
        let se = self.covariance[(index, index)].sqrt();
        (self.coefficients[index], se)
    }

    /// The log hazard ratio −β/σ of the covariate at `position` in a Weibull or exponential fit, and its
    /// standard error by the delta method.
    pub fn weibull_log_hazard_ratio(&self, position: usize) -> (f64, f64) {
        let (index, log_scale, covariance) =
            (position + 1, self.coefficients.len(), &self.covariance);
        let beta = self.coefficients[index];
        let variance = covariance[(index, index)] - 2.0 * beta * covariance[(index, log_scale)]
            + beta * beta * covariance[(log_scale, log_scale)];
        (-beta / self.scale, variance.sqrt() / self.scale)
    }
}

/// Data made ready for any number of AFT fits.
///
/// A time of 0 has no logarithm. An event at 0 is placed at half the smallest positive time in
/// the data. A row censored at 0 says nothing about T and has no effect.
///
/// ```
/// use survlab_core::{Covariates, sample::Outcomes};
/// use survlab_estimate::survival::{Aft, AftDistribution};
///
/// let outcomes = Outcomes::new(vec![1.0, 4.0, 8.0, 32.0], vec![true; 4])?;
/// let covariates = Covariates::new(4).with("treated", vec![0.0, 0.0, 1.0, 1.0]);
/// let fit = Aft::new(&outcomes, &covariates, AftDistribution::Lognormal)?.fit()?;
/// assert!((fit.coefficients[1] - 8.0_f64.ln()).abs() < 1e-9);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
#[derive(Clone, Debug)]
pub struct Aft {
    distribution: AftDistribution,
    /// The intercept, the covariates and log time. The parameters θ are their coefficients in
    /// the residual: −β/σ and 1/σ.
    design: Standardised,
    /// The data's row for each row of the design, events first.
    order: Vec<usize>,
    events: usize,
}

/// The log-likelihood with unit weights as a function of θ. A fixed scale has no information.
struct InTheta<'a> {
    aft: &'a Aft,
    weights: &'a [f64],
    at: Evaluation,
}

impl Likelihood for InTheta<'_> {
    fn value(&mut self, theta: &[f64]) -> f64 {
        let events = self.aft.events as f64;
        self.aft.evaluate(theta, self.weights, events, &mut self.at);
        self.at.log_likelihood
    }

    fn derivatives(&mut self, theta: &[f64], score: &mut [f64], information: &mut DMatrix<f64>) {
        let (design, events, last) = (&self.aft.design, self.aft.events as f64, theta.len() - 1);
        score.copy_from_slice(&design.moments(&self.at.slopes));
        *information = design.gram(&self.at.curvatures);
        score[last] += events / theta[last];
        information[(last, last)] += events / (theta[last] * theta[last]);
        if self.aft.has_fixed_scale() {
            information.fill_row(last, 0.0);
            information.fill_column(last, 0.0);
        }
    }
}

impl Aft {
    /// Prepares a model with an intercept and all `covariates`. Their rows beyond those of
    /// `outcomes` are ignored.
    ///
    /// # Errors
    /// If there are no events, no positive times, or values that are not finite.
    pub fn new(
        outcomes: &Outcomes,
        covariates: &Covariates,
        distribution: AftDistribution,
    ) -> Result<Self, RegressionError> {
        let (time, event) = (outcomes.time(), outcomes.event());
        let mut order: Vec<usize> = (0..time.len()).filter(|&row| event[row]).collect();
        let events = order.len();
        if events == 0 {
            return Err(RegressionError::NoEvents);
        }
        order.extend((0..time.len()).filter(|&row| !event[row] && time[row] > 0.0));
        let logs = log_times(outcomes)?;
        let log_time = order.iter().map(|&row| logs[row]);
        let columns = covariates.select(&order);
        let design = Standardised::new(&columns.with("log time", log_time.collect()));
        RegressionError::check_finite(&design)?;
        Ok(Self {
            distribution,
            design,
            order,
            events,
        })
    }

    /// The maximum likelihood fit.
    ///
    /// # Errors
    /// If the maximum does not exist, is not unique or is not reached.
    pub fn fit(&self) -> Result<AftFit, RegressionError> {
        self.maximise(&vec![1.0; self.order.len()], None)
    }

    /// The maximum likelihood fit of those coefficients that have one. Beside it are the covariates
    /// that are aliased or separate, whose coefficients serve only to predict.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), if no covariate has an estimate or the scale has none.
    pub fn fit_estimable(&self) -> Result<(AftFit, Vec<RegressionError>), RegressionError> {
        let whole = self.fit().map(|fit| (fit, Vec::new()));
        whole.or_else(|error| self.maximise_estimable().ok_or(error))
    }

    fn maximise_estimable(&self) -> Option<(AftFit, Vec<RegressionError>)> {
        let (weights, last) = (vec![1.0; self.order.len()], self.design.width() - 1);
        let mut start = vec![0.0; last + 1];
        start[last] = match self.has_fixed_scale() {
            true => self.design.scalings()[last - 1].spread,
            false => 1.0,
        };
        let mut model = InTheta {
            aft: self,
            weights: &weights,
            at: Evaluation::new(weights.len()),
        };
        let top = maximiser::maximise(&mut model, start, self.events as f64)?;
        let held = self.has_fixed_scale().then_some(Unidentified::Aliased);
        let lost = RegressionError::of_each(&self.design, &top.unidentified[1..last])?;
        let fit = self.in_data_units(&top.parameters, &top.covariance, top.value, &weights);
        (top.unidentified[last] == held).then_some((fit, lost))
    }

    /// The fit with a case weight for each row of the outcomes, from `start` if one is given.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if a weight is negative or not finite.
    pub fn fit_weighted(
        &self,
        weights: &[f64],
        start: Option<&AftFit>,
    ) -> Result<AftFit, RegressionError> {
        let rows = self.order.iter().max().map_or(0, |last| last + 1);
        RegressionError::check_weights(weights, rows)?;
        let weights: Vec<f64> = self.order.iter().map(|&row| weights[row]).collect();
        // Only the cold start can tell collinearity from divergence, so it has the last word.
        match start.map(|start| self.maximise(&weights, Some(start))) {
            Some(Ok(fit)) => Ok(fit),
            _ => self.maximise(&weights, None),
        }
    }

    fn maximise(&self, weights: &[f64], start: Option<&AftFit>) -> Result<AftFit, RegressionError> {
        let events = vector::sum(&weights[..self.events]);
        if events == 0.0 {
            return Err(RegressionError::NoEvents);
        }
        let mut theta = match start {
            Some(start) => self.standardised(start),
            None => self.least_squares(weights)?,
        };
        let last = theta.len() - 1;
        let mut at = Evaluation::new(weights.len());
        self.evaluate(&theta, weights, events, &mut at);
        let (mut step, mut trial) = (vec![0.0; last + 1], theta.clone());
        // A lognormal event has the same curvature at every θ, so its part is summed only once.
        let fixed = match self.distribution {
            AftDistribution::Lognormal => self.events,
            _ => 0,
        };
        let fixed_information = self.design.gram(&weights[..fixed]);
        let varying = Vec::from_iter(self.design.columns().iter().map(|column| &column[fixed..]));
        for _ in 0..MAX_ITERATIONS {
            let mut information = linalg::weighted_gram(&varying, &at.curvatures[fixed..]);
            information += &fixed_information;
            information[(last, last)] += events / (theta[last] * theta[last]);
            if self.has_fixed_scale() {
                information.fill_row(last, 0.0);
                information[(last, last)] = 1.0;
            }
            // Along a ray of ever higher likelihood, the curvature fades away.
            let information = Cholesky::new(information).map_err(|_| match theta[last] > 1e3 {
                true => RegressionError::ExactFit,
                false => self.blame(fastest(&step[..last]), Fault::Infinite),
            })?;
            vector::dots(&at.slopes, self.design.columns(), |j, sum| step[j] = sum);
            step[last] += events / theta[last];
            if self.has_fixed_scale() {
                step[last] = 0.0;
            }
            information.solve(&mut step);
            if linalg::norm(&step) < TOLERANCE * theta[last] {
                theta.iter_mut().zip(&step).for_each(|(t, s)| *t += s);
                let covariance = information.inverse();
                return Ok(self.in_data_units(&theta, &covariance, at.log_likelihood, weights));
            }
            // The slack lets steps through whose gain is lost in rounding.
            let floor = at.log_likelihood - 1e-11 * (at.log_likelihood.abs() + events);
            let improved = (0..50).any(|halvings| {
                for ((trial, theta), step) in trial.iter_mut().zip(&theta).zip(&step) {
                    *trial = theta + libm::ldexp(*step, -halvings);
                }
                self.evaluate(&trial, weights, events, &mut at);
                at.log_likelihood >= floor
            });
            if !improved {
                break;
            }
            theta.copy_from_slice(&trial);
        }
        Err(self.blame(fastest(&step), Fault::StillMoving))
    }

    /// Whether σ = 1, so that the last of θ stays at the spread of log time.
    fn has_fixed_scale(&self) -> bool {
        self.distribution == AftDistribution::Exponential
    }

    fn evaluate(&self, theta: &[f64], weights: &[f64], events: f64, at: &mut Evaluation) {
        let columns = &self.design.columns()[1..];
        vector::combine(theta[0], &theta[1..], columns, &mut at.slopes);
        at.log_likelihood = events * libm::log(theta[theta.len() - 1]);
        at.add_rows(self.distribution, self.events, weights);
    }

    /// θ for the least squares of log time, censored or not, on the covariates.
    fn least_squares(&self, weights: &[f64]) -> Result<Vec<f64>, RegressionError> {
        let last = self.design.columns().len() - 1;
        let gram = self.design.gram(weights);
        let mut theta: Vec<f64> = (0..last).map(|row| -gram[(row, last)]).collect();
        Cholesky::new(gram.view((0, 0), (last, last)).into())
            .map_err(|DependentColumn(column)| self.blame(column, Fault::Collinear))?
            .solve(&mut theta);
        theta.push(1.0);
        let residuals = self.design.index(&theta);
        if self.has_fixed_scale() {
            let spread = self.design.scalings()[last - 1].spread;
            // The intercept at which as many events are expected as were seen.
            let exposure = residuals
                .iter()
                .zip(weights)
                .map(|(r, w)| w * libm::exp(spread * r));
            let shift = libm::log(vector::sum(&weights[..self.events]) / exposure.sum::<f64>());
            theta.iter_mut().for_each(|value| *value *= spread);
            theta[0] += shift;
            return Ok(theta);
        }
        let squares = residuals.iter().zip(weights).map(|(r, w)| w * r * r);
        let mut scale = (squares.sum::<f64>() / gram[(0, 0)]).sqrt();
        if scale < 1e-8 {
            return Err(RegressionError::ExactFit);
        }
        if self.distribution == AftDistribution::Weibull {
            // Newton's method brings a large residual in eʳ down by only 1 a step.
            scale = residuals.iter().fold(scale, |scale, r| scale.max(r / 5.0));
        }
        Ok(theta.iter().map(|value| value / scale).collect())
    }

    /// The error for a `fault` in a `column` of the design. The intercept and log time are not named as
    /// covariates.
    fn blame(&self, column: usize, fault: Fault) -> RegressionError {
        match (1..self.design.width() - 1).contains(&column) {
            true => RegressionError::blame(&self.design, column - 1, fault),
            false => RegressionError::NotConverged,
        }
    }

    fn standardised(&self, fit: &AftFit) -> Vec<f64> {
        let time = self.design.scalings()[self.design.scalings().len() - 1];
        let mut theta = vec![time.centre - fit.coefficients[0]];
        for (coefficient, scaling) in fit.coefficients[1..].iter().zip(self.design.scalings()) {
            theta[0] -= coefficient * scaling.centre;
            theta.push(-coefficient * scaling.spread);
        }
        theta.push(time.spread);
        theta.iter().map(|value| value / fit.scale).collect()
    }

    fn in_data_units(
        &self,
        theta: &[f64],
        covariance: &DMatrix<f64>,
        log_likelihood: f64,
        weights: &[f64],
    ) -> AftFit {
        let last = theta.len() - 1;
        let time = self.design.scalings()[last - 1];
        let scale = time.spread / theta[last];
        // β less the centre of log time is linear in θ at a fixed σ, and proportional to σ.
        let mut jacobian = DMatrix::zeros(last + 1, last + 1);
        jacobian[(0, 0)] = -scale;
        for (column, scaling) in (1..last).zip(self.design.scalings()) {
            jacobian[(column, column)] = -scale / scaling.spread;
            jacobian[(0, column)] = scale * scaling.centre / scaling.spread;
        }
        let mut coefficients = vec![0.0; last];
        for (row, coefficient) in coefficients.iter_mut().enumerate() {
            *coefficient = (0..last).map(|k| jacobian[(row, k)] * theta[k]).sum();
            jacobian[(row, last)] = -*coefficient / theta[last];
        }
        coefficients[0] += time.centre;
        jacobian[(last, last)] = -1.0 / theta[last];
        if self.has_fixed_scale() {
            jacobian.fill_column(last, 0.0);
        }

        let events = &weights[..self.events];
        let change_of_variable = time.spread * vector::dot(events, &self.design.columns()[last])
            + vector::sum(events) * (time.centre + libm::log(time.spread));
        AftFit {
            coefficients,
            scale,
            covariance: linalg::sandwich(&jacobian, covariance),
            log_likelihood: log_likelihood - change_of_variable,
        }
    }
}

/// The logarithm of each time, with 0 taken for half the least positive one.
pub(crate) fn log_times(outcomes: &Outcomes) -> Result<Vec<f64>, RegressionError> {
    let times = outcomes.time().iter().copied();
    let least = times.clone().filter(|&time| time > 0.0).reduce(f64::min);
    let earliest = least.ok_or(RegressionError::ExactFit)? / 2.0;
    let mut logs = Vec::from_iter(times.map(|time| time.max(earliest)));
    vector::logs(&mut logs);
    Ok(logs)
}

/// The parameter that moves most, the intercept aside.
fn fastest(step: &[f64]) -> usize {
    let by_size = |&a: &usize, &b: &usize| step[a].abs().total_cmp(&step[b].abs());
    (1..step.len()).max_by(by_size).unwrap_or(0)
}
