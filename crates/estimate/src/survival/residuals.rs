//! The log-likelihood of censored residuals, which every parametric regression sums.

use survlab_core::normal;

use super::AftDistribution;
use crate::vector;

/// A row's log-likelihood at the standard normal residual `r`, its derivative, and minus its second.
#[inline]
pub(crate) fn lognormal_contribution(r: f64, event: bool) -> [f64; 3] {
    const LOG_DENSITY_AT_ZERO: f64 = -0.918_938_533_204_672_8;
    if event {
        return [LOG_DENSITY_AT_ZERO - 0.5 * r * r, -r, 1.0];
    }
    // Before 1 − Φ underflows, the hazard's continued fraction takes over.
    if r > 25.0 {
        let excess = 1.0 / (2..8).rev().fold(r, |tail, k| r + f64::from(k) / tail);
        let hazard = r + excess;
        let log_survival = LOG_DENSITY_AT_ZERO - 0.5 * r * r - libm::log(hazard);
        return [log_survival, -hazard, hazard * excess];
    }
    let survival = normal::cdf(-r);
    let hazard = normal::pdf(r) / survival;
    [libm::log(survival), -hazard, hazard * (hazard - r)]
}

/// A row's log-likelihood at the logistic residual `r`, its derivative, and minus its second. `odds`
/// is eʳ.
fn loglogistic_contribution(r: f64, odds: f64, event: f64) -> [f64; 3] {
    let (failed, surviving) = (1.0 / (1.0 + 1.0 / odds), 1.0 / (1.0 + odds));
    let log_survival = if r > 700.0 { -r } else { -libm::log1p(odds) };
    [
        event * r + (1.0 + event) * log_survival,
        event * surviving - failed,
        (1.0 + event) * failed * surviving,
    ]
}

/// A log-likelihood, with each row's weighted derivatives in its residual.
#[derive(Clone, Debug)]
pub(super) struct Evaluation {
    pub log_likelihood: f64,
    /// The first derivatives.
    pub slopes: Vec<f64>,
    /// Minus the second derivatives.
    pub curvatures: Vec<f64>,
}

impl Evaluation {
    pub fn new(rows: usize) -> Self {
        Self {
            log_likelihood: 0.0,
            slopes: vec![0.0; rows],
            curvatures: vec![0.0; rows],
        }
    }

    /// Adds the log-likelihood of the residuals that `slopes` holds, and replaces them with their
    /// derivatives. The first `events` rows are events, and the others are censored.
    pub fn add_rows(&mut self, distribution: AftDistribution, events: usize, weights: &[f64]) {
        let mut total = self.log_likelihood;
        if distribution != AftDistribution::Lognormal {
            self.curvatures.copy_from_slice(&self.slopes);
            vector::exps(&mut self.curvatures);
        }
        let rows = self
            .slopes
            .iter_mut()
            .zip(&mut self.curvatures)
            .zip(weights);
        for (row, ((slope, curvature), &weight)) in rows.enumerate() {
            let (r, exp_r, event) = (*slope, *curvature, f64::from(row < events));
            let [value, first, second] = match distribution {
                _ if weight == 0.0 => [0.0; 3],
                AftDistribution::Lognormal => lognormal_contribution(r, row < events),
                AftDistribution::Loglogistic => loglogistic_contribution(r, exp_r, event),
                _ => [event * r - exp_r, event - exp_r, exp_r],
            };
            total += weight * value;
            (*slope, *curvature) = (weight * first, weight * second);
        }
        self.log_likelihood = total;
    }
}
