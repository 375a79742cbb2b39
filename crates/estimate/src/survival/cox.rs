//! Cox's proportional hazards model for right-censored times.

use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::Covariates;
use survlab_core::sample::{Outcomes, TrialSample};

use super::cox_newton::{MAX_STEPS, Maximum, maximise, maximise_estimable};
use super::error::RegressionError;
use super::order::Strata;
use super::time_weights::TimeWeights;
use super::{Influence, PartialLikelihood, Ties};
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
    /// The covariance of the coefficients. Unless it is robust, it treats weights as frequencies.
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
    pub(super) likelihood: PartialLikelihood,
    pub(super) outcomes: Outcomes,
    pub(super) design: Standardised,
    /// The inverse of the information, in the design's units.
    pub(super) inverse: DMatrix<f64>,
    eta: Vec<f64>,
    /// The sample's number for each of the likelihood's strata; empty if it has no strata.
    strata: Vec<usize>,
    /// Why Newton's method from zero found no maximum, if it found none.
    first_fault: Option<RegressionError>,
}

/// The cumulative hazard of one stratum at x̄, by the fit's rule for ties.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    /// The distinct event times, ascending.
    pub times: Vec<f64>,
    /// The cumulative hazard at each event time.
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
        Ok(Self::at(maximum, design, likelihood, outcomes))
    }

    /// The model of a sample's regressors, with its strata, delayed entry and weights, those for
    /// censoring too. The covariance
    /// is the inverse of the information or, if `robust`, Lin and Wei's sandwich over the sample's
    /// [units](TrialSample::units). A covariate that is aliased or separates is [`lost`](Self::lost).
    ///
    /// # Errors
    /// If no coefficient has an estimate; see [`RegressionError`].
    pub fn of(sample: &TrialSample, ties: Ties, robust: bool) -> Result<Self, RegressionError> {
        let mut cox = Self::predicting(sample, ties)?.with_an_estimate()?;
        if robust {
            if sample
                .units()
                .map_or(sample.outcomes().rows(), |units| units.iter().len())
                == 1
            {
                return Err(RegressionError::OneCluster);
            }
            cox.covariance = Influence::covariance(&cox.influences(), sample);
        }
        Ok(cox)
    }

    /// As [`of`](Self::of), but every covariate may be lost, and the covariance is the model's own.
    pub(crate) fn predicting(sample: &TrialSample, ties: Ties) -> Result<Self, RegressionError> {
        Self::weighted(sample, ties, false)
    }

    /// Fine and Gray's model of the subdistribution hazard of a sample with competing events, by
    /// Breslow's rule; for recurrent events it is Ghosh and Lin's model of their mean number. Every
    /// covariate may be lost, and only its [`influences`](Self::influences) give a covariance.
    pub(crate) fn subdistribution(sample: &TrialSample) -> Result<Self, RegressionError> {
        Self::weighted(&sample.with_events_of_interest(), Ties::Breslow, true)
    }

    /// The fit, if any of its coefficients has an estimate.
    pub(crate) fn with_an_estimate(mut self) -> Result<Self, RegressionError> {
        match self.first_fault.take() {
            Some(fault) if self.lost.len() == self.coefficients.len() => Err(fault),
            _ => Ok(self),
        }
    }

    fn weighted(sample: &TrialSample, ties: Ties, carries: bool) -> Result<Self, RegressionError> {
        let (outcomes, size) = (sample.outcomes(), sample.regressors().names().len());
        let (mut strata, weights, entry) = (Strata::of(sample), sample.weights(), sample.entry());
        let numbers = std::mem::take(&mut strata.numbers);
        let mut likelihood =
            PartialLikelihood::of_strata(outcomes, strata, weights, entry, ties, size);
        let design = design(&likelihood, sample.regressors())?;
        if let Some(own) = TimeWeights::of(sample, likelihood.rows(), likelihood.sets(), carries)? {
            likelihood.weigh(own);
        }
        let (maximum, first_fault) = match maximise(&mut likelihood, &design, MAX_STEPS) {
            Ok(maximum) => (maximum, None),
            Err(fault) => match maximise_estimable(&mut likelihood, &design) {
                Some(maximum) => (maximum, Some(fault)),
                None => return Err(fault),
            },
        };
        Ok(Self {
            strata: numbers,
            first_fault,
            ..Self::at(maximum, design, likelihood, outcomes)
        })
    }

    fn at(
        maximum: Maximum,
        design: Standardised,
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
            inverse: maximum.covariance,
            eta: maximum.eta,
            strata: Vec::new(),
            first_fault: None,
            design,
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
        let mut baseline = Baseline::default();
        let Some(place) = self.place(stratum) else {
            return baseline;
        };
        let (to_means, mut hazard) = (self.to_means(place.clone()), 0.0);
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

    /// Where the sample's stratum number `stratum` stands among the likelihood's rows, if it has events.
    pub(super) fn place(&self, stratum: usize) -> Option<Range<usize>> {
        let position = match self.strata.is_empty() {
            true => stratum,
            false => self.strata.binary_search(&stratum).ok()?,
        };
        self.likelihood.strata().get(position).cloned()
    }

    /// The factor that turns the likelihood's jumps of the hazard, in the stratum at `place`, into the
    /// jumps at x̄.
    pub(super) fn to_means(&self, place: Range<usize>) -> f64 {
        libm::exp(-extremes(&self.eta[place]).1)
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
