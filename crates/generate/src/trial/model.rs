//! How the arm and the covariates act on the event time.

use libm::exp;
use survlab_core::{Frame, choice};

use super::Baseline;
use crate::{CovariateModel, DesignError, Term};

choice! {
    /// What an effect η is the logarithm of.
    EffectScale {
        /// A hazard ratio: H(t) = H₀(t)·exp(η).
        Hazard = "hazard",
        /// A time ratio: H(t) = H₀(t·exp(−η)).
        Time = "time",
    }
}

/// An effect that takes over from the first, for those still without an event.
#[derive(Clone, Debug)]
pub struct LateEffect {
    /// The time since entry at which it does.
    pub from: f64,
    /// η from then on.
    pub effect: Term,
}

/// The distribution of the event time, given the arm and the covariates.
#[derive(Clone, Debug)]
pub struct TrialModel {
    /// X.
    pub covariates: CovariateModel,
    /// H₀.
    pub baseline: Baseline,
    /// What the effects act on.
    pub scale: EffectScale,
    /// η, a formula in `treatment` and the covariates.
    pub effect: Term,
    /// A later η, for delayed, waning and crossing effects.
    pub late: Option<LateEffect>,
}

impl TrialModel {
    /// The event time of each of `subjects`, who has it when H reaches their entry in `hazards`.
    pub(super) fn times(&self, subjects: &Frame, hazards: &[f64]) -> Result<Vec<f64>, DesignError> {
        let (change, ratios) = self.ratios(subjects)?;
        let reached = self.baseline.cumulative_hazard(change);
        let time = |(&(early, late), &hazard): (&(f64, f64), &f64)| match self.scale {
            EffectScale::Hazard => self.baseline.time_at(match hazard - early * reached {
                left if left > 0.0 => reached + left / late,
                _ => hazard / early,
            }),
            EffectScale::Time => match early * self.baseline.time_at(hazard) {
                time if time > change => change + (time - change) * late / early,
                time => time,
            },
        };
        Ok(ratios.iter().zip(hazards).map(time).collect())
    }

    /// P(T > `time`) for each of `subjects`.
    pub(super) fn survival(&self, subjects: &Frame, time: f64) -> Result<Vec<f64>, DesignError> {
        let (change, ratios) = self.ratios(subjects)?;
        let change = change.min(time);
        let [first, whole] = [change, time].map(|it| self.baseline.cumulative_hazard(it));
        let hazard = |(early, late): (f64, f64)| match self.scale {
            EffectScale::Hazard => early * first + late * (whole - first),
            EffectScale::Time => {
                (self.baseline).cumulative_hazard(change / early + (time - change) / late)
            }
        };
        Ok(ratios.into_iter().map(|it| exp(-hazard(it))).collect())
    }

    /// The coefficients on `scale` of the columns of `population`, if a linear model that is
    /// constant in time holds there.
    pub(super) fn coefficients(&self, population: &Frame, scale: EffectScale) -> Option<Vec<f64>> {
        let linear = |term: &Term| term.linear_coefficients(population);
        let own = match &self.late {
            None => linear(&self.effect)?,
            Some(late) => linear(&late.effect)
                .filter(|it| late.from == 0.0 || Some(it) == linear(&self.effect).as_ref())?,
        };
        let slopes = &own[1..];
        let factor = match scale {
            _ if scale == self.scale || slopes.iter().all(|&slope| slope == 0.0) => 1.0,
            EffectScale::Hazard => -self.baseline.weibull_shape()?,
            EffectScale::Time => -1.0 / self.baseline.weibull_shape()?,
        };
        // Adding zero turns −0 into 0.
        Some(slopes.iter().map(|slope| factor * slope + 0.0).collect())
    }

    /// The time of the change, and each subject's exp(η) before and after it. A single effect
    /// is one that changes to itself at time 0.
    fn ratios(&self, subjects: &Frame) -> Result<(f64, Vec<(f64, f64)>), DesignError> {
        let ratios = |term: &Term| {
            let ratios: Vec<f64> = term.evaluate(subjects)?.into_iter().map(exp).collect();
            let message = "the effect is a logarithm, and is beyond ±700 for some subjects";
            let usable = ratios.iter().all(|ratio| ratio.is_normal());
            usable
                .then_some(ratios)
                .ok_or_else(|| DesignError::new(&term.key, message))
        };
        let early = ratios(&self.effect)?.into_iter();
        Ok(match &self.late {
            Some(late) => (late.from, early.zip(ratios(&late.effect)?).collect()),
            None => (0.0, early.map(|ratio| (ratio, ratio)).collect()),
        })
    }
}
