//! Comparisons of two arms that assume no model: the chance of an event by a horizon, and the
//! time lost to it.

use survlab_core::sample::TrialSample;
use survlab_core::{Estimate, Failure, normal};

use super::aalen_johansen::{AtHorizon, Reading, read_at};

/// The first estimands of [`kaplan_meier_contrasts`] with arms. A difference is treated minus
/// control.
pub const TWO_ARMS: [&str; 4] = [
    "rmst_difference",
    "survival_difference",
    "survival:control",
    "survival:treated",
];
/// The others: each arm's restricted mean.
pub const ARM_MEANS: [&str; 2] = ["rmst:control", "rmst:treated"];
/// Those without arms.
pub const ONE_GROUP: [&str; 2] = ["rmst", "survival"];

/// What each arm's Kaplan–Meier curve says at `horizon`. The standard errors are those of the
/// infinitesimal jackknife, which without weights, clusters or delayed entry are Greenwood's.
///
/// # Errors
/// If a curve ends before the horizon, or the sample has strata.
pub fn kaplan_meier_contrasts(
    sample: &TrialSample,
    horizon: f64,
) -> Result<Vec<Estimate>, Failure> {
    let AtHorizon { risk, time_lost } = read_at(sample, None, horizon)?;
    let (survival, mean) = (risk.taken_from(1.0), time_lost.taken_from(horizon));
    Ok(match sample.treatment() {
        None => vec![
            mean.of(0, ONE_GROUP[0]),
            probability(survival.of(0, ONE_GROUP[1])),
        ],
        Some(_) => vec![
            mean.difference(TWO_ARMS[0]),
            survival.difference(TWO_ARMS[1]),
            probability(survival.of(0, TWO_ARMS[2])),
            probability(survival.of(1, TWO_ARMS[3])),
            mean.of(0, ARM_MEANS[0]),
            mean.of(1, ARM_MEANS[1]),
        ],
    })
}

/// The same for the Aalen–Johansen cumulative incidence of the events that are `of_interest`,
/// and the restricted mean time lost to them. The sample's other events compete with them.
///
/// # Errors
/// As [`kaplan_meier_contrasts`].
///
/// # Panics
/// If `of_interest` is shorter than the sample.
pub fn incidence_contrasts(
    sample: &TrialSample,
    of_interest: &[bool],
    horizon: f64,
) -> Result<Vec<Estimate>, Failure> {
    let AtHorizon { risk, time_lost } = read_at(sample, Some(of_interest), horizon)?;
    Ok(match sample.treatment() {
        None => vec![
            probability(risk.of(0, "incidence")),
            time_lost.of(0, "rmtl"),
        ],
        Some(_) => vec![
            risk.difference("incidence_difference"),
            time_lost.difference("rmtl_difference"),
            probability(risk.of(0, "incidence:control")),
            probability(risk.of(1, "incidence:treated")),
            time_lost.of(0, "rmtl:control"),
            time_lost.of(1, "rmtl:treated"),
        ],
    })
}

impl Reading {
    fn taken_from(self, whole: f64) -> Self {
        let value = self.value.map(|part| whole - part);
        Self { value, ..self }
    }

    fn of(&self, arm: usize, name: &str) -> Estimate {
        Estimate::new(name, self.value[arm]).with_se(self.variance[arm].sqrt())
    }

    fn difference(&self, name: &str) -> Estimate {
        let variance = self.variance[0] + self.variance[1] - 2.0 * self.covariance;
        Estimate::new(name, self.value[1] - self.value[0]).with_se(variance.max(0.0).sqrt())
    }
}

/// With an interval that is symmetric in log(−log p).
fn probability(wald: Estimate) -> Estimate {
    let (value, se) = (wald.estimate, wald.se.unwrap_or(0.0));
    if se == 0.0 {
        return wald;
    }
    let power = libm::exp(-normal::Z_95 * se / (value * libm::log(value)));
    wald.with_interval(libm::pow(value, power), libm::pow(value, 1.0 / power))
}
