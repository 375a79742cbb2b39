//! Cox's proportional hazards model for right-censored times.

use nalgebra::DMatrix;
use survlab_core::Covariates;
use survlab_core::sample::Outcomes;

use super::error::{Fault, RegressionError};
use super::{CoxEffects, PartialLikelihood, Ties};
use crate::linalg::{Cholesky, DependentColumn};
use crate::standardised::Standardised;
use crate::vector::{combine, dot};

/// A coefficient that heads to infinity gains a factor e in the likelihood's gap at each step,
/// and so meets the tolerance in about 30.
pub(super) const MAX_STEPS: usize = 80;
const MAX_HALVINGS: u32 = 30;
/// The likelihood is flat where Newton's step would gain less than this for each event.
const TOLERANCE: f64 = 1e-13;
/// Newton stops there if no standardised coefficient would move by the first of these. Rounding may
/// forbid that, so after a step from a flat point the second will do.
const NO_STEP: [f64; 2] = [1e-11, 1e-6];
/// A standardised column with less information than this for each event does not vary.
const CONSTANT: f64 = 1e-11;
/// Where it is flat, a coefficient whose variance is so many times that at zero heads to infinity.
const LEVELLED: f64 = 1e7;

/// A fitted model: the hazard at x is the baseline hazard times exp(β'(x − x̄)).
///
/// # Numerics
/// Columns are centred and scaled before fitting, so no tolerance depends on their units.
/// Times tie only when they are exactly equal.
#[derive(Clone, Debug, PartialEq)]
pub struct Cox {
    /// β, the log hazard ratios, in the order of the covariates.
    pub coefficients: Vec<f64>,
    /// The inverse of the information. It treats weights as numbers of subjects.
    pub covariance: DMatrix<f64>,
    /// The log partial likelihood at β = 0.
    pub null_log_likelihood: f64,
    /// The log partial likelihood at the estimate.
    pub log_likelihood: f64,
    /// x̄, the covariates at which the baseline holds.
    pub means: Vec<f64>,
    /// The distinct event times, ascending.
    pub times: Vec<f64>,
    /// The cumulative hazard at x̄ at each of those times, by the fit's rule for ties.
    pub baseline: Vec<f64>,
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
    /// See [`RegressionError`].
    pub fn fit(
        outcomes: &Outcomes,
        covariates: &Covariates,
        options: CoxOptions,
    ) -> Result<Self, RegressionError> {
        Self::fit_within(outcomes, covariates, options, MAX_STEPS)
    }

    fn fit_within(
        outcomes: &Outcomes,
        covariates: &Covariates,
        options: CoxOptions,
        max_steps: usize,
    ) -> Result<Self, RegressionError> {
        if let Some(weights) = options.weights {
            RegressionError::check_weights(weights, outcomes.rows())?;
        }
        let size = covariates.names().len();
        let mut likelihood = PartialLikelihood::new(outcomes, options.weights, options.ties, size);
        let maximum = Maximum::find(&mut likelihood, covariates, max_steps)?;

        let (mut times, mut baseline) = (Vec::new(), Vec::new());
        let largest = maximum.eta.iter().copied().fold(f64::MIN, f64::max);
        let (to_means, mut hazard) = (libm::exp(-largest), 0.0);
        for (row, jump) in likelihood.hazard_jumps() {
            hazard += jump * to_means;
            if times.last() == Some(&outcomes.time()[row]) {
                baseline.pop();
            } else {
                times.push(outcomes.time()[row]);
            }
            baseline.push(hazard);
        }
        let CoxEffects {
            coefficients,
            covariance,
        } = maximum.effects();
        Ok(Self {
            coefficients,
            covariance,
            null_log_likelihood: maximum.null_value,
            log_likelihood: maximum.value,
            means: maximum
                .design
                .scalings()
                .iter()
                .map(|unit| unit.centre)
                .collect(),
            times,
            baseline,
        })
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

    /// The cumulative hazard up to and including `time`, at a value of the
    /// [`linear_predictor`](Self::linear_predictor).
    pub fn cumulative_hazard(&self, time: f64, predictor: f64) -> f64 {
        let passed = self.times.partition_point(|&event| event <= time);
        let baseline = self.baseline[..passed].last();
        baseline.map_or(0.0, |hazard| hazard * libm::exp(predictor))
    }
}

/// The top of the likelihood, in the standard units of its `design`.
pub(super) struct Maximum {
    pub design: Standardised,
    pub covariance: DMatrix<f64>,
    beta: Vec<f64>,
    null_value: f64,
    value: f64,
    eta: Vec<f64>,
}

impl Maximum {
    /// On success `likelihood` and its derivatives were last evaluated at the maximum.
    pub fn find(
        likelihood: &mut PartialLikelihood,
        covariates: &Covariates,
        max_steps: usize,
    ) -> Result<Self, RegressionError> {
        if likelihood.event_weight() == 0.0 {
            return Err(RegressionError::NoEvents);
        }
        let design = Standardised::new(&covariates.select(likelihood.rows()));
        RegressionError::check_finite(&design)?;
        maximise(likelihood, design, max_steps)
    }

    /// In the covariates' own units.
    pub fn effects(&self) -> CoxEffects {
        let spread = |j: usize| self.design.scalings()[j].spread;
        CoxEffects {
            coefficients: Vec::from_iter((0..self.beta.len()).map(|j| self.beta[j] / spread(j))),
            covariance: (self.covariance)
                .map_with_location(|j, k, it| it / (spread(j) * spread(k))),
        }
    }
}

/// Newton's method from zero.
fn maximise(
    likelihood: &mut PartialLikelihood,
    standardised: Standardised,
    max_steps: usize,
) -> Result<Maximum, RegressionError> {
    let design = &standardised.columns()[1..];
    let (size, events) = (design.len(), likelihood.event_weight());
    let blame = |j, fault| RegressionError::blame(&standardised, j, fault);
    let [mut beta, mut trial, mut score, mut step] = [(); 4].map(|()| vec![0.0; size]);
    let mut eta = vec![0.0; standardised.columns()[0].len()];
    let mut information = DMatrix::zeros(size, size);
    let null_value = likelihood.value(&eta);
    likelihood.derivatives(design, &mut score, &mut information);
    if let Some(j) = (0..size).find(|&j| information[(j, j)] < CONSTANT * events) {
        return Err(blame(j, Fault::Constant));
    }
    let fastest = |step: &[f64]| {
        let by_size = (0..size).max_by(|&j, &k| step[j].abs().total_cmp(&step[k].abs()));
        by_size.unwrap_or_default()
    };

    let (mut value, mut was_flat, mut null_variances) = (null_value, false, None);
    for steps in 0..=max_steps {
        let factor = Cholesky::new(information).map_err(|DependentColumn(j)| match steps {
            0 => blame(j, Fault::Collinear),
            _ => blame(j, Fault::Infinite),
        })?;
        step.copy_from_slice(&score);
        factor.solve(&mut step);
        let null_variances = null_variances.get_or_insert_with(|| factor.inverse().diagonal());
        let finite_covariance = || {
            let covariance = factor.inverse();
            let growth = covariance.diagonal().component_div(null_variances);
            match growth.iter().all(|&growth| growth < LEVELLED) {
                true => Ok(covariance),
                false => Err(blame(fastest(growth.as_slice()), Fault::Infinite)),
            }
        };
        let no_step = NO_STEP[usize::from(was_flat)];
        was_flat = dot(&step, &score) < TOLERANCE * events;
        if was_flat {
            let covariance = finite_covariance()?;
            if step.iter().all(|length| length.abs() < no_step) {
                return Ok(Maximum {
                    design: standardised,
                    beta,
                    covariance,
                    null_value,
                    value,
                    eta,
                });
            }
        }

        let climbed = (0..MAX_HALVINGS).find_map(|halvings| {
            for j in 0..size {
                trial[j] = beta[j] + step[j] / f64::from(1 << halvings);
            }
            combine(0.0, &trial, design, &mut eta);
            // Rounding can hide a last, tiny gain.
            Some(likelihood.value(&eta)).filter(|&new| new > value - 1e-10 * events)
        });
        // Only separated risk sets drive Newton to where the exponential gives out.
        let separated = || eta.iter().any(|eta| eta.abs() > 250.0);
        match climbed {
            Some(new) if steps < max_steps => value = new,
            _ if separated() => return Err(blame(fastest(&step), Fault::Infinite)),
            _ => {
                finite_covariance()?;
                break;
            }
        }
        information = factor.into_storage();
        beta.copy_from_slice(&trial);
        likelihood.derivatives(design, &mut score, &mut information);
    }
    Err(blame(fastest(&step), Fault::StillMoving))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_steps_is_not_mistaken_for_an_infinite_coefficient() {
        let outcomes = Outcomes::new(vec![1.0, 2.0, 3.0, 4.0], vec![true; 4]).unwrap();
        let covariates = Covariates::new(4).with("dose", vec![1.0, 0.0, 1.0, 0.0]);
        let fit = |steps| Cox::fit_within(&outcomes, &covariates, CoxOptions::default(), steps);
        assert_eq!(
            fit(1),
            Err(RegressionError::Covariate(
                0,
                "dose".into(),
                Fault::StillMoving
            ))
        );
        assert!(fit(MAX_STEPS).is_ok());
    }
}
