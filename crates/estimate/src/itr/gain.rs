//! Each patient's expected gain from treatment in units of time, and a check of its calibration.

use serde::{Deserialize, Serialize};
use survlab_core::{Covariates, Estimate, Failure};

use super::chain::Chain;
use super::value::Valuer;
use crate::additive::{Additive, Penalty};
use crate::vector::{dot, product};

/// The number of groups in which the expected gain is set against the observed one.
const GROUPS: usize = 5;
/// A group with fewer patients than this in either arm has no observed gain.
const FEWEST_IN_AN_ARM: usize = 5;

/// The conditional treatment effect: E[min(T, τ) | x] under treatment, minus that under control.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExpectedGain {
    /// τ, which no gain or loss exceeds.
    pub horizon: f64,
    /// The gain, as a function of the covariates of the rule.
    pub function: Additive,
}

impl ExpectedGain {
    /// The gain of each row. Columns are matched by position.
    ///
    /// # Panics
    /// As [`Additive::at`].
    pub fn at(&self, covariates: &Covariates) -> Vec<f64> {
        let gains = self.function.at(covariates).into_iter();
        gains
            .map(|gain| gain.max(-self.horizon).min(self.horizon))
            .collect()
    }
}

/// Patients whose cross-fitted expected gains are alike.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GainGroup {
    /// The number of labelled patients in the group.
    pub patients: usize,
    /// The mean of the patients' expected gains, each from models fitted without that patient.
    pub expected: f64,
    /// The doubly robust estimate of the group's average effect.
    pub observed: Estimate,
}

/// The outcome model's gain, averaged over any confounders and corrected by a regression of the
/// doubly robust scores' residuals. A term of that regression must pass Schwarz's criterion.
pub(super) fn expected_gain(chain: &Chain) -> Result<ExpectedGain, Failure> {
    let basis = chain.rule_basis();
    let modelled = basis.project(&chain.modelled_gains()?);
    let contrast = |(row, residual): (usize, f64)| {
        (2.0 * f64::from(chain.treatment()[row]) - 1.0) * residual / chain.received(row)
    };
    let misfits = Vec::from_iter(chain.residuals()?.into_iter().enumerate().map(contrast));
    // The variance of a score is about inversely proportional to e(1 − e).
    let weights = Vec::from_iter(chain.propensity.iter().map(|e| e * (1.0 - e)));
    let rows = misfits.len() as f64;
    let spread = (dot(&product(&misfits, &weights), &misfits) / rows).sqrt();
    let price = Penalty::Learned(libm::log(rows));
    let correction = basis.regress(&misfits, &weights, spread.max(f64::MIN_POSITIVE), price);
    let mut function = modelled.plus(1.0, &correction);
    for unused in function.curves.iter_mut().filter(|curve| curve.is_zero()) {
        unused.knots.clear();
        unused.weights.clear();
    }
    Ok(ExpectedGain {
        horizon: chain.horizon.time(),
        function,
    })
}

/// Groups of about equal size, from the lowest expected gain to the highest. `folds` has each
/// fold's rows with their expected gains.
///
/// Patients are ranked within their fold, and ties share a group. Across folds, a fold with good
/// outcomes would rank low, because the models that judge it have not seen those outcomes.
pub(super) fn calibration(valuer: &Valuer, folds: Vec<Vec<(usize, f64)>>) -> Vec<GainGroup> {
    let mut groups = vec![Vec::new(); GROUPS];
    for mut fold in folds {
        fold.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut below = 0;
        for tied in fold.chunk_by(|a, b| a.1 == b.1) {
            groups[GROUPS * (below + tied.len() / 2) / fold.len()].extend_from_slice(tied);
            below += tied.len();
        }
    }
    let summary = |group: Vec<(usize, f64)>| {
        let (rows, gains): (Vec<usize>, Vec<f64>) = group.into_iter().unzip();
        let treated = rows.iter().filter(|&&row| valuer.arms[row] == 1).count();
        let weights = Vec::from_iter(rows.iter().map(|&row| valuer.population.weights[row]));
        (treated.min(rows.len() - treated) >= FEWEST_IN_AN_ARM).then(|| GainGroup {
            patients: rows.len(),
            expected: dot(&weights, &gains) / crate::vector::sum(&weights),
            observed: valuer.effect_among(&rows),
        })
    };
    groups.into_iter().filter_map(summary).collect()
}
