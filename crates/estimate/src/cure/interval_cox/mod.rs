//! Cox's model for interval-censored times, on the cure model's sieve.

mod basis;
mod knots;
mod likelihood;

use std::sync::OnceLock;

use nalgebra::DMatrix;
use survlab_core::options::Kind;
use survlab_core::sample::TrialSample;
use survlab_core::{Failure, options};

use super::maximise::{Point, maximise};
use super::options::MOST_KNOTS;
use super::sieve::Sieve;
use crate::linalg::{self, Cholesky};
use crate::survival::{Course, Fault, FittedModel, Gradient, Influence, Link, RegressionError};
use crate::vector::{add_multiple, combine, dot};
use basis::Basis;
use knots::sieve_for;
use likelihood::Likelihood;

/// The ascent ends within 1e-6 standard errors of the maximum.
const TOLERANCE: f64 = 1e-12;
/// The ridge, as a share of each parameter's information. It keeps the information invertible in
/// directions that the data do not determine, such as the hazard between common visits.
const RIDGE: f64 = 1e-10;
/// A coefficient heads to infinity if its variance is this many times what as many exact times would give.
const INFLATED: f64 = 1e6;

options! {
    /// The options of `interval-cox`.
    IntervalCoxOptions {
        /// The number of interior knots of the baseline hazard. By default it is the cube root of
        /// the number of events, rounded down, and at least 3.
        knots: Option<usize> = None => Kind::Count(0, MOST_KNOTS as u64),
    }
}

/// The sieve maximum likelihood fit of S(t | x) = exp(−Λ0(t)·exp(β'x)) to a sample's
/// [intervals](TrialSample::intervals), with its weights. The baseline hazard is linear between knots.
///
/// ```
/// use survlab_core::Covariates;
/// use survlab_core::sample::{Outcomes, TrialSample};
/// use survlab_estimate::cure::{IntervalCox, IntervalCoxOptions};
///
/// // At one visit, 3 of 4 exposed subjects have had the event, and 2 of 4 others.
/// let event = vec![true, true, true, false, true, true, false, false];
/// let exposed = Covariates::new(8).with("exposed", [[1.0; 4], [0.0; 4]].concat());
/// let sample = TrialSample::new(Outcomes::new(vec![5.0; 8], event)?, None, exposed)?;
/// let fit = IntervalCox::of(&sample.interval_censored(vec![0.0; 8])?, &IntervalCoxOptions::default())?;
/// assert!((fit.coefficients[0].exp() - 2.0).abs() < 1e-6);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
#[derive(Clone, Debug)]
pub struct IntervalCox {
    /// β, the log hazard ratios, in the order of the regressors.
    pub coefficients: Vec<f64>,
    /// The coefficients' covariance, from the information matrix. It treats weights as frequencies.
    pub covariance: DMatrix<f64>,
    /// The regressors that have no estimate, and why. Their coefficients serve only to predict.
    pub lost: Vec<RegressionError>,
    /// The log-likelihood at the estimate.
    pub log_likelihood: f64,
    basis: Basis,
    sieve: Sieve,
    likelihood: Likelihood,
    /// The coefficients ψ of the basis, and then the sieve's γ.
    parameters: Vec<f64>,
    /// The inverse of the parameters' information, with 0 for each γ that is at its bound.
    inverse: DMatrix<f64>,
    /// For each parameter, each row's weighted score. Most fits are never asked for them.
    scores: OnceLock<Vec<Vec<f64>>>,
}

impl IntervalCox {
    /// Maximises the likelihood. A regressor that is aliased or separates is [`lost`](Self::lost).
    ///
    /// # Errors
    /// If there are no events, or the search does not converge.
    pub fn of(sample: &TrialSample, options: &IntervalCoxOptions) -> Result<Self, Failure> {
        let (rows, events) = (sample.outcomes().rows(), sample.outcomes().events() as f64);
        if events == 0.0 {
            return Err(RegressionError::NoEvents.into());
        }
        let intervals = sample.intervals();
        let sieve = sieve_for(&intervals, options.knots)?;
        let basis = Basis::new(sample)?;
        let size = basis.slopes.ncols();
        let mut start = vec![0.0; size];
        start.resize(size + sieve.size(), events / (rows * sieve.size()) as f64);

        let mean_weight = sample.weights().map_or(1.0, survlab_core::stats::mean);
        let likelihood =
            Likelihood::new(&intervals, &basis.columns(sample), sample.weights(), &sieve);
        let point = maximise(|at| likelihood.evaluate(at), start, size, TOLERANCE)
            .ok_or_else(|| Failure::new("an interval is too short to have a probability"))?;
        let inverse = (inverse_information(&point, events))
            .filter(|_| point.converged)
            .ok_or(RegressionError::NotConverged)?;
        let covariance =
            linalg::sandwich(&basis.slopes, &inverse.view((0, 0), (size, size)).into());

        let fault = |(j, name): (usize, &String)| {
            let fault = match basis
                .slopes
                .row(j)
                .iter()
                .map(|slope| slope * slope)
                .sum::<f64>()
            {
                0.0 => Fault::Collinear,
                unit if covariance[(j, j)] * events > INFLATED * unit => Fault::Infinite,
                _ => return None,
            };
            Some(RegressionError::Covariate(j, name.clone(), fault))
        };
        let names = sample.regressors().names();
        let lost = Vec::from_iter(names.iter().enumerate().filter_map(fault));
        Ok(Self {
            coefficients: times(&basis.slopes, &point.parameters),
            covariance: covariance / mean_weight,
            lost,
            log_likelihood: point.evaluation.value * mean_weight,
            parameters: point.parameters,
            scores: OnceLock::new(),
            basis,
            sieve,
            likelihood,
            inverse,
        })
    }

    /// The knots, from 0 to the end of follow-up.
    pub fn knots(&self) -> &[f64] {
        &self.sieve.knots
    }

    /// The influence of each row on the coefficient of one regressor. Like
    /// every influence of this model, it takes the knots as fixed.
    pub fn influence_on_coefficient(&self, column: usize) -> Influence {
        let mut by_slope = vec![0.0; self.coefficients.len()];
        by_slope[column] = 1.0;
        self.influence_of(&by_slope, &[])
    }

    fn gamma(&self) -> &[f64] {
        &self.parameters[self.basis.slopes.ncols()..]
    }

    /// The influence on a quantity with these derivatives in β, at a fixed Λ0 for a subject at the
    /// basis's centre, and in γ.
    fn influence_of(&self, by_slope: &[f64], by_gamma: &[f64]) -> Influence {
        let scores = (self.scores).get_or_init(|| self.likelihood.scores(&self.parameters));
        let mut gradient = times(&self.basis.slopes.transpose(), by_slope);
        gradient.extend(by_gamma);
        let mut influence = vec![0.0; scores[0].len()];
        combine(
            0.0,
            &times(&self.inverse, &gradient),
            scores,
            &mut influence,
        );
        influence.into()
    }
}

impl FittedModel for IntervalCox {
    fn link(&self) -> Link {
        Link::Hazard
    }

    fn slopes(&self, _: usize) -> Vec<f64> {
        self.coefficients.clone()
    }

    fn baseline(&self, _: usize, times: &[f64]) -> Vec<f64> {
        let at_centre = dot(&self.coefficients, &self.basis.centre);
        let hazard = |&time: &f64| self.sieve.cumulative_hazard(self.gamma(), time);
        Vec::from_iter(
            times
                .iter()
                .map(hazard)
                .map(|hazard| libm::log(hazard) - at_centre),
        )
    }

    fn course(&self, _: usize) -> Course {
        Course::Smooth {
            knots: self.sieve.knots[1..].to_vec(),
            end: self.sieve.tau(),
        }
    }

    fn influence(&self, _: &TrialSample, gradient: &Gradient) -> Influence {
        let (mut by_slope, splines) = (vec![0.0; self.coefficients.len()], self.sieve.size());
        let (mut by_gamma, units) = (vec![0.0; splines], DMatrix::identity(splines, splines));
        for stratum in &gradient.strata {
            add_multiple(&mut by_slope, 1.0, &stratum.slopes);
            for &(time, derivative) in &stratum.baseline {
                add_multiple(&mut by_slope, -derivative, &self.basis.centre);
                let spline = |unit| self.sieve.cumulative_hazard(unit, time);
                let values = Vec::from_iter(units.as_slice().chunks(splines).map(spline));
                add_multiple(
                    &mut by_gamma,
                    derivative / dot(&values, self.gamma()),
                    &values,
                );
            }
        }
        self.influence_of(&by_slope, &by_gamma)
    }
}

/// The inverse of the information over ψ and the γ that are not at 0; `None` if `point` is no maximum.
fn inverse_information(point: &Point, events: f64) -> Option<DMatrix<f64>> {
    let information = &point.evaluation.information;
    let is_free = |&j: &usize| {
        j < point.unbounded || (point.parameters[j] > 0.0 && information[(j, j)] > 0.0)
    };
    let free = Vec::from_iter((0..point.parameters.len()).filter(is_free));
    let mut among = information.select_rows(&free).select_columns(&free);
    for j in 0..free.len() {
        let least = if j < point.unbounded { events } else { 0.0 };
        among[(j, j)] += RIDGE * among[(j, j)].max(least);
    }
    let among = Cholesky::new(among).ok()?.inverse();
    let place = |j: usize| free.binary_search(&j).ok();
    Some(
        information.map_with_location(|j, k, _| place(j).zip(place(k)).map_or(0.0, |at| among[at])),
    )
}

/// The product of `matrix` and a vector that is `values`, cut short or filled up with zeros.
fn times(matrix: &DMatrix<f64>, values: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; matrix.nrows()];
    for (column, &value) in matrix.column_iter().zip(values) {
        add_multiple(&mut product, value, column.as_slice());
    }
    product
}
