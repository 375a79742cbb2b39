//! The scales on which a measure is nearly linear in a parameter.

use survlab_core::normal;
use survlab_core::summary::{CurvePoint, Measure};

use super::goal::Goal;

/// A transformation of the measure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Link {
    /// For a share of the replications, such as power.
    Probit,
    /// For a measure of spread, which falls as a power of the sample size.
    Log,
    Identity,
}

/// A transformation of the parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scale {
    /// For a count of subjects or events, in whose square root a test's z is linear.
    SquareRoot,
    Log,
    Identity,
}

/// The measure at one value of the parameter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observation {
    /// The value of the parameter.
    pub value: f64,
    pub replications: u32,
    /// How many of the replications failed or were flagged.
    pub failed: u32,
    /// The measure, on its own scale.
    pub measured: f64,
    /// The measure less its target, both on the scale of the link.
    pub excess: f64,
    /// The Monte Carlo SE of `excess`.
    pub se: f64,
    /// The statistic of the test that the measure is at its target.
    pub z: f64,
}

/// The |z| from which a measure is clearly on one side of its target. A search makes some dozens
/// of these tests, and only those near the root can err, each with a chance of 2 in 10,000.
pub(super) const CLEAR: f64 = 3.5;
/// The |z| from which two values of the measure clearly differ. All pairs are compared.
pub(super) const CLEARLY_APART: f64 = 4.5;
/// An SE of 0 is replaced by this share of the measure, so that every weight is finite.
const LEAST_RELATIVE_SE: f64 = 1e-12;
/// The standard error of a mean of fewer fits is too rough for a test.
const FEWEST_FITS: u64 = 30;

impl Link {
    /// The link for `goal`. `is_binary` says that each replication gives the measure a 0 or a 1.
    pub fn of(goal: &Goal, is_binary: bool) -> Self {
        use Measure::*;
        match goal.measure {
            _ if is_binary && 0.0 < goal.target && goal.target < 1.0 => Self::Probit,
            Sd | Se | ModelSe | Mse | Rmse | Mae | IntervalWidth | Regret if goal.target > 0.0 => {
                Self::Log
            }
            _ => Self::Identity,
        }
    }

    /// The measure at `point` as it compares with `target`, unless too few fits are behind it.
    pub fn observe(self, point: &CurvePoint, target: f64) -> Option<Observation> {
        let figure = point.figure?;
        let measured = figure.value.filter(|_| figure.n_used >= FEWEST_FITS)?;
        let (count, mcse) = (figure.n_used as f64, figure.mcse?);
        let least_se = LEAST_RELATIVE_SE * measured.abs().max(target.abs()).max(LEAST_RELATIVE_SE);
        let (excess, se) = match self {
            Self::Probit => {
                // Half a hit and half a miss keep the probit finite.
                let share = (measured * count + 0.5) / (count + 1.0);
                let probit = normal::quantile(share);
                let se = (share * (1.0 - share) / count).sqrt() / normal::pdf(probit);
                (probit - normal::quantile(target), se)
            }
            Self::Log => {
                let positive = measured.max(least_se);
                (libm::log(positive / target), mcse.max(least_se) / positive)
            }
            Self::Identity => (measured - target, mcse.max(least_se)),
        };
        let z = match self {
            Self::Probit => (measured - target) / (target * (1.0 - target) / count).sqrt(),
            // A measure with no Monte Carlo error is on one side or the other, or has just arrived.
            _ if mcse == 0.0 => f64::INFINITY.copysign(measured - target),
            Self::Log if measured < target / 10.0 => (measured - target) / mcse,
            _ => excess / se,
        };
        Some(Observation {
            value: point.value,
            replications: point.replications,
            failed: point.failed,
            measured,
            excess,
            se,
            z,
        })
    }
}

impl Scale {
    /// The scale of the local model of `goal`.
    pub fn of(goal: &Goal, link: Link) -> Self {
        match link {
            _ if goal.between[0] <= 0.0 => Self::Identity,
            Link::Probit if goal.is_whole => Self::SquareRoot,
            Link::Probit | Link::Identity if !goal.is_whole => Self::Identity,
            _ => Self::Log,
        }
    }

    /// The scale on which values are spread over a range: logarithmic if its ends differ much.
    pub fn of_range([low, high]: [f64; 2]) -> Self {
        match low > 0.0 && high > 4.0 * low {
            true => Self::Log,
            false => Self::Identity,
        }
    }

    pub fn forward(self, value: f64) -> f64 {
        match self {
            Self::SquareRoot => value.sqrt(),
            Self::Log => libm::log(value),
            Self::Identity => value,
        }
    }

    pub fn back(self, scaled: f64) -> f64 {
        match self {
            Self::SquareRoot => scaled.max(0.0) * scaled.max(0.0),
            Self::Log => libm::exp(scaled),
            Self::Identity => scaled,
        }
    }

    /// The value that lies the share `part` of the way from `low` to `high` on this scale.
    pub fn interpolate(self, [low, high]: [f64; 2], part: f64) -> f64 {
        self.back((1.0 - part) * self.forward(low) + part * self.forward(high))
    }
}
