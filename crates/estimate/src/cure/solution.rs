//! The maximum of the sieve likelihood, given the possible origins.

use nalgebra::DMatrix;
use survlab_core::sample::Interval;
use survlab_core::{Estimate, Failure, stats};

use super::design::Columns;
use super::likelihood::Likelihood;
use super::maximise::maximise;
use super::origins::Origins;
use super::sieve::Sieve;
use super::{CureOptions, Tail};

/// The ascent ends within 1e-5 standard errors of the maximum.
const TOLERANCE: f64 = 1e-10;
/// The largest cumulative hazard at a starting value, which keeps the survival of the subject
/// followed longest from rounding to 0.
const MOST_HAZARD: f64 = 100.0;

/// The maximum, in standardised covariates.
#[derive(Clone, Debug)]
pub(super) struct Solution {
    pub psi: Vec<f64>,
    pub gamma: Vec<f64>,
    /// The covariance of `psi`.
    pub covariance: Option<DMatrix<f64>>,
    pub sieve: Sieve,
    pub log_likelihood: f64,
    pub iterations: usize,
    pub converged: bool,
}

impl Solution {
    /// Maximises the likelihood. The model has a cure part if `columns` has one, whatever `options`
    /// say. There must be an event.
    pub fn find(
        events: &[Interval],
        origins: &Origins,
        columns: &Columns,
        options: &CureOptions,
    ) -> Result<Self, Failure> {
        Self::find_from(None, events, origins, columns, options)
    }

    /// As [`find`](Self::find), in fewer steps if `nearby` is the maximum of the same model on other
    /// knots or follow-up.
    pub fn find_from(
        nearby: Option<&Self>,
        events: &[Interval],
        origins: &Origins,
        columns: &Columns,
        options: &CureOptions,
    ) -> Result<Self, Failure> {
        let cure = !columns.incidence.is_empty();
        let (mut typical, mut tau) = (Vec::new(), 0.0_f64);
        for (row, &event) in events.iter().enumerate() {
            if !event.is_censored() {
                typical.push(origins.imputed_time(row, event));
                tau = tau.max(event.right - origins.earliest(row));
            }
        }
        if tau == 0.0 {
            return Err(Failure::new("every event is at its origin"));
        }
        let hazard = 1.0 / stats::mean(&typical);
        let sieve = Sieve::at_quantiles(
            &mut typical,
            options.interior_knots(events.len()),
            tau,
            if cure { options.tail } else { Tail::Linear },
        );
        // Where all are susceptible, the hazard must be low enough to explain the censored too.
        let followed = (0..events.len()).map(|row| events[row].left - origins.earliest(row));
        let low_hazard = (hazard * typical.len() as f64 / events.len() as f64)
            .min(MOST_HAZARD / followed.fold(tau, f64::max));
        let start = |hazard: f64| -> Vec<f64> {
            let psi = std::iter::repeat_n(0.0, columns.coefficients());
            psi.chain(sieve.constant_hazard(hazard)).collect()
        };
        let likelihood = Likelihood::new(events, origins, &sieve, columns);
        let evaluate = |at: &[f64]| likelihood.evaluate(at);
        let from = |start| maximise(evaluate, start, columns.coefficients(), TOLERANCE);
        // Under the linear tail a mixture can have a second maximum, where a hazard near 0 stands in
        // for cure and the incidence coefficients run wild. This start leads to the first.
        let some_cured = || cure.then(|| from(start(hazard))).flatten();
        let carried = |near: &Self| [near.psi.clone(), near.sieve.carry_over(&near.gamma, &sieve)];
        let point = nearby
            .and_then(|near| from(carried(near).concat()))
            .or_else(some_cured)
            .or_else(|| from(start(low_hazard)));
        let point = point.ok_or_else(|| {
            Failure::new("a subject's times have no probability; look for an outlying time")
        })?;
        let (psi, gamma) = point.parameters.split_at(columns.coefficients());
        Ok(Self {
            psi: psi.to_vec(),
            gamma: gamma.to_vec(),
            covariance: point.covariance(),
            sieve,
            log_likelihood: point.evaluation.value,
            iterations: point.iterations,
            converged: point.converged,
        })
    }

    /// The estimate of `weights`·ψ, with its Wald interval if there is a covariance.
    pub fn combine(&self, name: &str, weights: &[f64]) -> Estimate {
        let value = weights.iter().zip(&self.psi).map(|(w, b)| w * b).sum();
        let variance = self.covariance.as_ref().map_or(f64::NAN, |covariance| {
            let row = |(k, weight): (usize, &f64)| {
                let terms = weights.iter().zip(covariance.column(k)).map(|(w, v)| w * v);
                weight * terms.sum::<f64>()
            };
            weights.iter().enumerate().map(row).sum()
        });
        Estimate::new(name, value).with_se(variance.sqrt())
    }
}
