//! The maximum of Cox's partial likelihood, in the standard units of a design.

use nalgebra::DMatrix;

use super::PartialLikelihood;
use super::error::{Fault, RegressionError};
use crate::linalg::{Cholesky, DependentColumn};
use crate::maximiser::{self, Likelihood};
use crate::standardised::Standardised;
use crate::vector::{combine, dot};

/// The most Newton steps. A diverging coefficient shrinks the likelihood's gap by a factor e at each, and
/// so meets the tolerance in about 30.
pub(super) const MAX_STEPS: usize = 80;
const MAX_HALVINGS: u32 = 30;
/// The likelihood is flat where Newton's step would gain less than this for each event.
const TOLERANCE: f64 = 1e-13;
/// Where the likelihood is flat, Newton's method stops if no standardised coefficient would move by the
/// first of these. Rounding may prevent that, so after a step from a flat point the second is enough.
const NO_STEP: [f64; 2] = [1e-11, 1e-6];
/// A standardised column with less information than this for each event does not vary.
const CONSTANT: f64 = 1e-11;
/// Where the likelihood is flat, a coefficient heads to infinity if its variance is this many times its
/// variance at β = 0.
const LEVELLED: f64 = 1e7;

/// The maximum of the partial likelihood, at which it and its derivatives were last evaluated.
pub(super) struct Maximum {
    pub beta: Vec<f64>,
    pub covariance: DMatrix<f64>,
    pub null_value: f64,
    pub value: f64,
    pub eta: Vec<f64>,
    /// Why each coefficient that has no estimate has none.
    pub lost: Vec<RegressionError>,
}

/// Newton's method from zero. It is an error if any coefficient has no estimate.
pub(super) fn maximise(
    likelihood: &mut PartialLikelihood,
    standardised: &Standardised,
    max_steps: usize,
) -> Result<Maximum, RegressionError> {
    let design = &standardised.columns()[1..];
    let (size, events) = (design.len(), likelihood.event_weight());
    let blame = |j, fault| RegressionError::blame(standardised, j, fault);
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
                    lost: Vec::new(),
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

/// The maximum over those coefficients that have one.
pub(super) fn maximise_estimable(
    likelihood: &mut PartialLikelihood,
    standardised: &Standardised,
) -> Option<Maximum> {
    let (design, events) = (&standardised.columns()[1..], likelihood.event_weight());
    let eta = vec![0.0; likelihood.rows().len()];
    let null_value = likelihood.value(&eta);
    let mut model = InCoefficients {
        likelihood,
        design,
        eta,
    };
    let top = maximiser::maximise(&mut model, vec![0.0; design.len()], events)?;
    Some(Maximum {
        lost: RegressionError::of_any(standardised, &top.unidentified),
        beta: top.parameters,
        covariance: top.covariance,
        value: top.value,
        eta: model.eta,
        null_value,
    })
}

/// The partial likelihood as a function of the coefficients.
struct InCoefficients<'a> {
    likelihood: &'a mut PartialLikelihood,
    design: &'a [Vec<f64>],
    eta: Vec<f64>,
}

impl Likelihood for InCoefficients<'_> {
    fn value(&mut self, beta: &[f64]) -> f64 {
        combine(0.0, beta, self.design, &mut self.eta);
        self.likelihood.value(&self.eta)
    }

    fn derivatives(&mut self, _: &[f64], score: &mut [f64], information: &mut DMatrix<f64>) {
        self.likelihood.derivatives(self.design, score, information);
    }
}

#[cfg(test)]
mod tests {
    use survlab_core::Covariates;
    use survlab_core::sample::Outcomes;

    use super::super::Ties;
    use super::*;

    #[test]
    fn running_out_of_steps_is_not_mistaken_for_an_infinite_coefficient() {
        let outcomes = Outcomes::new(vec![1.0, 2.0, 3.0, 4.0], vec![true; 4]).unwrap();
        let mut likelihood = PartialLikelihood::new(&outcomes, None, Ties::Efron, 1);
        let covariates = Covariates::new(4).with("dose", vec![1.0, 0.0, 1.0, 0.0]);
        let design = Standardised::new(&covariates.select(likelihood.rows()));
        let mut error = |steps| maximise(&mut likelihood, &design, steps).err();
        let moving = RegressionError::Covariate(0, "dose".into(), Fault::StillMoving);
        assert_eq!([error(1), error(MAX_STEPS)], [Some(moving), None]);
    }
}
