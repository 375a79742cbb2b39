//! The two steps of one fit: the origins' distribution, then the sieve likelihood's maximum.

use nalgebra::DMatrix;
use survlab_core::sample::{CureSample, Interval};
use survlab_core::{Estimate, Failure, stats};

use super::design::Columns;
use super::follow_up::FollowUp;
use super::likelihood::Likelihood;
use super::maximise::{Point, maximise};
use super::origins::Origins;
use super::sieve::Sieve;
use super::{CureOptions, OriginMethod, Tail};

/// The ascent ends within 1e-5 standard errors of the maximum.
const TOLERANCE: f64 = 1e-10;
/// With more possible origins than this for each subject, a rough fit first saves time.
const MANY_ORIGINS: usize = 12;
/// The log odds at which 5% are cured.
const FEW_CURED: f64 = 3.0;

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
    pub follow_up: FollowUp,
}

impl Solution {
    /// Fits a sample whose times have been checked.
    pub fn find(
        sample: &CureSample,
        columns: &Columns,
        options: &CureOptions,
    ) -> Result<Self, Failure> {
        // Follow-up is a property of the data, so both methods judge it from these origins.
        let estimated = Origins::turnbull(sample)?;
        let follow_up = FollowUp::measure(sample.event(), &estimated);
        let origins = match options.method {
            OriginMethod::Turnbull => estimated,
            OriginMethod::Midpoint => Origins::midpoints(sample),
        };
        let (mut typical, mut tau) = (Vec::new(), 0.0_f64);
        for (row, &event) in sample.event().iter().enumerate() {
            if !event.is_censored() {
                typical.push(origins.imputed_time(row, event));
                tau = tau.max(event.right - origins.earliest(row));
            }
        }
        let hazard = 1.0 / stats::mean(&typical);
        let sieve = Sieve::at_quantiles(
            &mut typical,
            options.knots.unwrap_or(Sieve::default_knots(sample.rows())),
            tau,
            if options.cure {
                options.tail
            } else {
                Tail::Linear
            },
        );
        // Where all are susceptible, the hazard must be low enough to explain the censored too.
        let low_hazard = hazard * typical.len() as f64 / sample.rows() as f64;
        let start = |hazard: f64| -> Vec<f64> {
            let psi = std::iter::repeat_n(0.0, columns.coefficients());
            psi.chain(sieve.constant_hazard(hazard)).collect()
        };
        let from = |start| climb(sample.event(), &origins, &sieve, columns, start);
        // Under the linear tail, late events can stand in for cure and make a second maximum.
        let some_cured = options.cure.then(|| from(start(hazard)));
        let few_cured = (sieve.tail == Tail::Linear).then(|| match options.cure {
            true => {
                let likelihood = Likelihood::new(sample.event(), &origins, &sieve, columns);
                from(with_few_cured(&likelihood, start(low_hazard), columns)?)
            }
            false => from(start(low_hazard)),
        });
        let point = [some_cured, few_cured].into_iter().flatten().flatten();
        let point = point.max_by(|a, b| a.evaluation.value.total_cmp(&b.evaluation.value));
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
            follow_up,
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

fn climb(
    events: &[Interval],
    origins: &Origins,
    sieve: &Sieve,
    columns: &Columns,
    start: Vec<f64>,
) -> Option<Point> {
    let ascend = |origins: &Origins, start: Vec<f64>, tolerance: f64| {
        let likelihood = Likelihood::new(events, origins, sieve, columns);
        maximise(
            |at| likelihood.evaluate(at),
            start,
            columns.coefficients(),
            tolerance,
        )
    };
    let terms: usize = origins.covered.iter().map(|range| range.len()).sum();
    if terms > MANY_ORIGINS * events.len() {
        // The rough fit has each origin at its mean, and stops before anything can diverge.
        let means = Origins::known((0..events.len()).map(|row| origins.mean(row)).collect());
        let rough = ascend(&means, start.clone(), 1.0);
        let point = rough.and_then(|rough| ascend(origins, rough.parameters, TOLERANCE));
        if point.as_ref().is_some_and(|point| point.converged) {
            return point;
        }
    }
    ascend(origins, start, TOLERANCE)
}

/// The best parameters with α held at [`FEW_CURED`]. Left free from so rough a start, α can
/// overshoot to where the likelihood is flat in β.
fn with_few_cured(
    likelihood: &Likelihood<'_>,
    mut start: Vec<f64>,
    columns: &Columns,
) -> Option<Vec<f64>> {
    start[0] = FEW_CURED;
    let held = |at: &[f64]| {
        let mut evaluation = likelihood.evaluate(at);
        evaluation.gradient[0] = 0.0;
        evaluation.information.fill_row(0, 0.0);
        evaluation.information.fill_column(0, 0.0);
        evaluation.information[(0, 0)] = 1.0;
        evaluation
    };
    Some(maximise(held, start, columns.coefficients(), 1e-4)?.parameters)
}
