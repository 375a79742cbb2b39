//! Comparisons of two arms that assume no model: survival and the restricted mean at a horizon.

use survlab_core::sample::TrialSample;
use survlab_core::{Estimate, Failure, normal};

use super::KaplanMeier;

/// The estimands of [`kaplan_meier_contrasts`] with arms. A difference is treated minus control.
pub const TWO_ARMS: [&str; 4] = [
    "rmst_difference",
    "survival_difference",
    "survival:control",
    "survival:treated",
];
/// Those without arms.
pub const ONE_GROUP: [&str; 2] = ["rmst", "survival"];

/// What each arm's Kaplan–Meier curve says at `horizon`, with Greenwood's standard errors.
///
/// # Errors
/// If a curve ends before the horizon.
pub fn kaplan_meier_contrasts(
    sample: &TrialSample,
    horizon: f64,
) -> Result<Vec<Estimate>, Failure> {
    let read = |arm: Option<bool>| {
        let in_arm = |&row: &usize| sample.treatment().map(|arms| arms[row]) == arm;
        let outcomes = sample.outcomes().select(&Vec::from_iter(
            (0..sample.outcomes().rows()).filter(in_arm),
        ));
        let curve = KaplanMeier::survival(&outcomes);
        if curve.at(horizon) > 0.0 && outcomes.time().iter().all(|&time| time < horizon) {
            return Err(Failure::new("a curve ends before the horizon"));
        }
        let restricted = curve.restricted_mean(horizon);
        Ok([
            (restricted.mean, restricted.se),
            (curve.at(horizon), curve.variance(horizon).sqrt()),
        ])
    };
    if sample.treatment().is_none() {
        let [(mean, se), survival] = read(None)?;
        return Ok(vec![
            Estimate::new(ONE_GROUP[0], mean).with_se(se),
            probability(ONE_GROUP[1], survival),
        ]);
    }
    let (control, treated) = (read(Some(false))?, read(Some(true))?);
    let difference = |k: usize| {
        Estimate::new(TWO_ARMS[k], treated[k].0 - control[k].0)
            .with_se(libm::hypot(treated[k].1, control[k].1))
    };
    Ok(vec![
        difference(0),
        difference(1),
        probability(TWO_ARMS[2], control[1]),
        probability(TWO_ARMS[3], treated[1]),
    ])
}

/// A probability, with an interval that is symmetric in log(−log p).
fn probability(name: &str, (value, se): (f64, f64)) -> Estimate {
    let wald = Estimate::new(name, value).with_se(se);
    if se == 0.0 {
        return wald;
    }
    let power = libm::exp(-normal::Z_95 * se / (value * libm::log(value)));
    wald.with_interval(libm::pow(value, power), libm::pow(value, 1.0 / power))
}
