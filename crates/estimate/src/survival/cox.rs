//! Cox's proportional hazards model for right-censored times.

use nalgebra::DMatrix;
use survlab_core::Covariates;
use survlab_core::sample::{Outcomes, TrialSample};

use super::cox_newton::{MAX_STEPS, Maximum, maximise, maximise_estimable};
use super::error::RegressionError;
use super::order::Strata;
use super::{PartialLikelihood, Ties};
use crate::linalg;
use crate::standardised::Standardised;
use crate::vector::{dot, extremes};

/// A fitted model: the hazard at x is its stratum's baseline hazard times exp(β'(x − x̄)).
///
/// # Numerics
/// Columns are centred and scaled before fitting, so no tolerance depends on their units.
/// Times tie only when they are exactly equal; see [`Outcomes::tying_close_times`].
#[derive(Clone, Debug, PartialEq)]
pub struct Cox {
    /// β, the log hazard ratios, in the order of the covariates.
    pub coefficients: Vec<f64>,
    /// Their covariance. Unless it is robust, it treats weights as numbers of subjects.
    pub covariance: DMatrix<f64>,
    /// The covariates that have no estimate, and why. Their coefficients serve only to predict.
    pub lost: Vec<RegressionError>,
    /// The log partial likelihood at β = 0.
    pub null_log_likelihood: f64,
    /// The log partial likelihood at the estimate.
    pub log_likelihood: f64,
    /// x̄, the covariates at which the baseline holds.
    pub means: Vec<f64>,
    // Most fits are never asked for a baseline, so they keep only what one is made from.
    likelihood: PartialLikelihood,
    outcomes: Outcomes,
    eta: Vec<f64>,
    /// The sample's number for each of the likelihood's strata; empty if it has no strata.
    strata: Vec<usize>,
}

/// The cumulative hazard of one stratum at x̄, by the fit's rule for ties.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    /// The distinct event times, ascending.
    pub times: Vec<f64>,
    /// The cumulative hazard at each.
    pub hazards: Vec<f64>,
}

/// Options of [`Cox::fit`].
#[derive(Clone, Copy, Debug, Default)]
pub struct CoxOptions<'a> {
    /// The rule for tied events.
    pub ties: Ties,
    /// A finite case weight of at least 0 for each row.
    pub weights: Option<&'a [f64]>,
}

impl Cox {
    /// Maximises the partial likelihood by Newton's method with step halving. With no
    /// covariates the baseline is the Nelson–Aalen estimate (under Breslow's rule).
    ///
    /// # Errors
    /// If any coefficient has no estimate; see [`RegressionError`].
    pub fn fit(
        outcomes: &Outcomes,
        covariates: &Covariates,
        options: CoxOptions,
    ) -> Result<Self, RegressionError> {
        if let Some(weights) = options.weights {
            RegressionError::check_weights(weights, outcomes.rows())?;
        }
        let size = covariates.names().len();
        let mut likelihood = PartialLikelihood::new(outcomes, options.weights, options.ties, size);
        let design = design(&likelihood, covariates)?;
        let maximum = maximise(&mut likelihood, &design, MAX_STEPS)?;
        Ok(Self::at(maximum, &design, likelihood, outcomes))
    }

    /// The model of a sample's regressors, with its strata, delayed entry and weights. The covariance
    /// is the inverse of the information or, if `robust`, Lin and Wei's sandwich over the sample's
    /// [units](TrialSample::units). A covariate that is aliased or separates is [`lost`](Self::lost).
    ///
    /// # Errors
    /// If no coefficient has an estimate; see [`RegressionError`].
    pub fn of(sample: &TrialSample, ties: Ties, robust: bool) -> Result<Self, RegressionError> {
        let (outcomes, size) = (sample.outcomes(), sample.regressors().names().len());
        let (mut strata, weights, entry) = (Strata::of(sample), sample.weights(), sample.entry());
        let numbers = std::mem::take(&mut strata.numbers);
        let mut likelihood =
            PartialLikelihood::of_strata(outcomes, strata, weights, entry, ties, size);
        let design = design(&likelihood, sample.regressors())?;
        let mut maximum = maximise(&mut likelihood, &design, MAX_STEPS)
            .or_else(|error| maximise_estimable(&mut likelihood, &design).ok_or(error))?;
        if robust {
            let spread = spread_of_scores(&mut likelihood, &design, sample)?;
            maximum.covariance = linalg::sandwich(&maximum.covariance, &spread);
        }
        Ok(Self {
            strata: numbers,
            ..Self::at(maximum, &design, likelihood, outcomes)
        })
    }

    fn at(
        maximum: Maximum,
        design: &Standardised,
        likelihood: PartialLikelihood,
        outcomes: &Outcomes,
    ) -> Self {
        let (beta, scalings) = (&maximum.beta, design.scalings());
        let spread = |j: usize| scalings[j].spread;
        Self {
            coefficients: (0..beta.len()).map(|j| beta[j] / spread(j)).collect(),
            covariance: (maximum.covariance)
                .map_with_location(|j, k, entry| entry / (spread(j) * spread(k))),
            lost: maximum.lost,
            null_log_likelihood: maximum.null_value,
            log_likelihood: maximum.value,
            means: scalings.iter().map(|unit| unit.centre).collect(),
            likelihood,
            outcomes: outcomes.clone(),
            eta: maximum.eta,
            strata: Vec::new(),
        }
    }

    /// The standard error of coefficient number `index`.
    pub fn se(&self, index: usize) -> f64 {
        self.covariance[(index, index)].sqrt()
    }

    /// β'(x − x̄) for each row of `covariates`, which has the fit's columns.
    pub fn linear_predictor(&self, covariates: &Covariates) -> Vec<f64> {
        let at_means = dot(&self.coefficients, &self.means);
        let mut predictor = covariates.linear_predictor(&self.coefficients);
        predictor.iter_mut().for_each(|value| *value -= at_means);
        predictor
    }

    /// The baseline of the sample's stratum number `stratum`, which is 0 if it has no strata. It
    /// takes a pass over the stratum, so keep it if it is read at several times.
    pub fn baseline(&self, stratum: usize) -> Baseline {
        let position = match self.strata.is_empty() {
            true => Some(stratum),
            false => self.strata.binary_search(&stratum).ok(),
        };
        let mut baseline = Baseline::default();
        let Some(place) = position.and_then(|at| self.likelihood.strata().get(at)) else {
            return baseline;
        };
        let (_, largest) = extremes(&self.eta[place.clone()]);
        let (to_means, mut hazard) = (libm::exp(-largest), 0.0);
        for (row, jump) in self.likelihood.hazard_jumps_within(place.clone()) {
            let time = self.outcomes.time()[row];
            hazard += jump * to_means;
            if baseline.times.last() == Some(&time) {
                baseline.hazards.pop();
            } else {
                baseline.times.push(time);
            }
            baseline.hazards.push(hazard);
        }
        baseline
    }

    /// As [`Baseline::cumulative_hazard`], in the first or only stratum.
    pub fn cumulative_hazard(&self, time: f64, predictor: f64) -> f64 {
        self.baseline(0).cumulative_hazard(time, predictor)
    }
}

impl Baseline {
    /// The cumulative hazard up to and including `time`, at a value of the
    /// [linear predictor](Cox::linear_predictor).
    pub fn cumulative_hazard(&self, time: f64, predictor: f64) -> f64 {
        let passed = self.times.partition_point(|&event| event <= time);
        let baseline = self.hazards[..passed].last();
        baseline.map_or(0.0, |hazard| hazard * libm::exp(predictor))
    }

    /// The chance of no event by `time`, at a value of the [linear predictor](Cox::linear_predictor).
    pub fn survival(&self, time: f64, predictor: f64) -> f64 {
        libm::exp(-self.cumulative_hazard(time, predictor))
    }
}

/// `covariates` in standard units, and in the order of the likelihood's rows.
fn design(
    likelihood: &PartialLikelihood,
    covariates: &Covariates,
) -> Result<Standardised, RegressionError> {
    if likelihood.event_weight() == 0.0 {
        return Err(RegressionError::NoEvents);
    }
    let design = Standardised::new(&covariates.select(likelihood.rows()));
    RegressionError::check_finite(&design)?;
    Ok(design)
}

/// The sum of squares and products of each independent unit's share of the score.
fn spread_of_scores(
    likelihood: &mut PartialLikelihood,
    design: &Standardised,
    sample: &TrialSample,
) -> Result<DMatrix<f64>, RegressionError> {
    let rows = likelihood.rows().to_vec();
    let residuals = |(j, column): (usize, &Vec<f64>)| {
        let mut by_row = vec![0.0; sample.outcomes().rows()];
        for (&row, residual) in rows.iter().zip(likelihood.score_residuals(j, column)) {
            by_row[row] = residual;
        }
        let totals = sample.units().map(|units| units.totals(&by_row));
        totals.unwrap_or(by_row)
    };
    let units = Vec::from_iter(design.columns()[1..].iter().enumerate().map(residuals));
    match units.first().map_or(0, Vec::len) {
        // The units' scores sum to 0, so they span one dimension fewer than their number.
        1 => Err(RegressionError::OneCluster),
        count => Ok(linalg::weighted_gram(&units, &vec![1.0; count])),
    }
}
