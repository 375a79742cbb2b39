//! What every fitted regression offers: survival at any covariates and time.
//!
//! Each is a transformation model, S(t | x) = G(b(t) + γ'x), with a [`Link`] G, a baseline b and
//! slopes γ. Standardisation and prediction are written once, on this.

use std::fmt::Debug;

use survlab_core::normal;
use survlab_core::sample::TrialSample;

use super::Influence;

/// The function G that turns an index u = b(t) + γ'x into survival.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// G = exp(−eᵘ), so that u is the log cumulative hazard.
    Hazard,
    /// G = 1 − Φ(u).
    Normal,
    /// G = 1/(1 + eᵘ).
    Logistic,
    /// G = (1 + θeᵘ)^(−1/θ): proportional hazards, averaged over a gamma frailty of variance θ > 0.
    GammaFrailty(f64),
}

impl Link {
    /// Survival at `index`, and its derivative in the index.
    pub fn survival(self, index: f64) -> (f64, f64) {
        // Beyond this, survival is 0 under every link, and the exponential stays finite.
        let odds = libm::exp(index.min(700.0));
        match self {
            Self::Hazard => {
                let survival = libm::exp(-odds);
                (survival, -odds * survival)
            }
            Self::Normal => (normal::cdf(-index), -normal::pdf(index)),
            Self::Logistic => {
                let survival = 1.0 / (1.0 + odds);
                (survival, -odds * survival * survival)
            }
            Self::GammaFrailty(variance) => {
                let survival = libm::exp(-libm::log1p(variance * odds) / variance);
                (survival, -survival * odds / (1.0 + variance * odds))
            }
        }
    }
}

/// How a baseline changes with time.
#[derive(Clone, Debug, PartialEq)]
pub enum Course {
    /// A step function, with a jump at each of these rising times, that is known up to `end`.
    Steps {
        /// The times of the jumps.
        times: Vec<f64>,
        /// The last time of follow-up.
        end: f64,
    },
    /// A function that is smooth in log time between these rising knots, and is known up to `end`.
    Smooth {
        /// The knots, if it has any.
        knots: Vec<f64>,
        /// The last time at which the baseline is known; infinite for a model that extrapolates.
        end: f64,
    },
}

/// The derivatives of some quantity in the parts of a fitted model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gradient {
    /// The derivatives in the slopes and the baseline, for any of the strata.
    pub strata: Vec<StratumGradient>,
    /// The derivative in the variance of a [`Link::GammaFrailty`].
    pub frailty_variance: f64,
}

/// The derivatives of some quantity in one stratum's slopes and baseline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StratumGradient {
    /// The stratum's number in the sample, which is 0 if it has no strata.
    pub stratum: usize,
    /// The derivative in each slope.
    pub slopes: Vec<f64>,
    /// Rising times at which the baseline is finite, each with the derivative in the baseline there.
    pub baseline: Vec<(f64, f64)>,
}

/// A fitted regression. Strata are numbered as in its sample, and covariates are its regressors,
/// neither centred nor scaled.
pub trait FittedModel: Debug + Send + Sync {
    /// The link G, which turns the index into survival.
    fn link(&self) -> Link;

    /// The slope γ of each regressor. A larger γ'x means an earlier event.
    fn slopes(&self, stratum: usize) -> Vec<f64>;

    /// The baseline b at each of the rising `times`; −∞ where no one has had the event.
    fn baseline(&self, stratum: usize, times: &[f64]) -> Vec<f64>;

    /// How the baseline b changes with time.
    fn course(&self, stratum: usize) -> Course;

    /// The influence of each row of the fitted `sample` on a quantity that has this `gradient`.
    fn influence(&self, sample: &TrialSample, gradient: &Gradient) -> Influence;
}
