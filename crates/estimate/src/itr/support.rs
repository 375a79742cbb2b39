//! Whether the labelled rows can support a rule: their arms, events, follow-up and overlap.

use survlab_core::options::OptionError;
use survlab_core::sample::ItrSample;
use survlab_core::{Failure, stats};

/// Why there is no rule. A `row` is a position in the sample.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum ItrError {
    /// An option cannot be used.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// The longest time, that of `row`, is before the horizon.
    #[error("no one is under follow-up at the horizon; choose an earlier one")]
    LateHorizon { horizon: f64, row: usize },
    /// The first event, that of `row`, is not before the horizon.
    #[error("no event occurs before the horizon; choose a later one")]
    EarlyHorizon { horizon: f64, row: usize },
    /// The propensity model separates the arms perfectly, perhaps by one `covariate`.
    #[error("the covariates determine the treatment, so no patient has a match in the other arm")]
    NoOverlap { covariate: Option<String> },
    /// The comparison of two among several `arms` has this `error`.
    #[error("between arms {} and {}, {error}", arms[0], arms[1])]
    InPair { arms: [u8; 2], error: Box<ItrError> },
    /// A model or a search has no fit.
    #[error(transparent)]
    Fit(#[from] Failure),
}

impl From<ItrError> for Failure {
    fn from(error: ItrError) -> Self {
        Self(error.to_string())
    }
}

/// τ, and how it was chosen. The outcome is min(T, τ).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Horizon {
    /// Set in the options.
    Given(f64),
    /// The 90th percentile of the labelled times, censored or not.
    Percentile(f64),
    /// The end of this arm's follow-up, which is before the 90th percentile. From there on, the
    /// arm's survival would come from the outcome model alone.
    EndOfArm(f64, u8),
}

impl Horizon {
    /// The horizon τ.
    pub fn time(self) -> f64 {
        let (Self::Given(time) | Self::Percentile(time) | Self::EndOfArm(time, _)) = self;
        time
    }

    /// Refuses a horizon that no one reaches, or that everyone reaches without an event.
    pub(super) fn choose(sample: &ItrSample, given: Option<f64>) -> Result<Self, ItrError> {
        check_arms(sample)?;
        let (time, event) = (sample.outcomes().time(), sample.outcomes().event());
        let rows = || sample.outcomes().latest_first().iter().copied();
        let last = |arm| rows().find(|&row| sample.arms()[row] == arm);
        let lasts = (0..sample.arm_count()).filter_map(last);
        let chosen = given.map(Self::Given).unwrap_or_else(|| {
            let usual = stats::quantile(&mut time.to_vec(), 0.9);
            // An arm that ends in an event has a whole curve.
            let short = lasts.filter(|&row| !event[row] && time[row] < usual);
            let short = short.min_by(|&a, &b| time[a].total_cmp(&time[b]));
            short.map_or(Self::Percentile(usual), |row| {
                Self::EndOfArm(time[row], sample.arms()[row])
            })
        });
        let horizon = chosen.time();
        match (rows().next(), rows().rfind(|&row| event[row])) {
            (Some(row), _) if time[row] < horizon => Err(ItrError::LateHorizon { horizon, row }),
            (_, Some(row)) if time[row] >= horizon => Err(ItrError::EarlyHorizon { horizon, row }),
            _ => Ok(chosen),
        }
    }
}

/// Refuses a sample that has no event, or no outcomes from some arm.
pub(super) fn check_arms(sample: &ItrSample) -> Result<(), Failure> {
    let arms = &sample.arms()[..sample.labelled()];
    if sample.outcomes().events() == 0 {
        Err(Failure::new("there are no events"))
    } else if !(0..sample.arm_count()).all(|arm| arms.contains(&arm)) {
        Err(Failure::new(match sample.arm_count() {
            2 => "the labelled rows must include both arms",
            _ => "the labelled rows must include every arm",
        }))
    } else {
        Ok(())
    }
}

/// Refuses a sample with too few events for a rule that rests on the events alone, as a value
/// search or a single model does.
pub(super) fn check_events(sample: &ItrSample) -> Result<(), Failure> {
    let (outcomes, events) = (sample.outcomes(), sample.outcomes().events());
    let has_event = |arm| {
        sample
            .treatment()
            .iter()
            .zip(outcomes.event())
            .any(|row| row == (&arm, &true))
    };
    Err(Failure::new(if !(has_event(true) && has_event(false)) {
        "one treatment arm has no events"
    } else if events < 10 {
        "there are fewer than 10 events"
    } else if events <= sample.covariates().columns().len() + 1 {
        "the rule has as many coefficients as there are events, or more"
    } else if events < 100 && outcomes.censored_share() > 0.9 {
        "over 90% of the times are censored, leaving fewer than 100 events"
    } else {
        return Ok(());
    }))
}

/// Refuses a sample whose arms the estimated `propensity` of the labelled rows separates perfectly.
pub(super) fn check_overlap(sample: &ItrSample, propensity: &[f64]) -> Result<(), ItrError> {
    let arms = &sample.treatment()[..propensity.len()];
    if propensity
        .iter()
        .zip(arms)
        .any(|(&e, &treated)| (e > 0.5) != treated)
    {
        return Ok(());
    }
    let separates = |values: &[f64]| {
        let [control, treated] = [false, true].map(|arm| {
            let own = values.iter().zip(arms).filter(|row| *row.1 == arm);
            stats::range(&Vec::from_iter(own.map(|row| *row.0)))
        });
        control.1 < treated.0 || treated.1 < control.0
    };
    let measured = sample.covariates_and_confounders();
    let alone = measured.iter().find(|(_, values)| separates(values));
    Err(ItrError::NoOverlap {
        covariate: alone.map(|(name, _)| name.to_owned()),
    })
}
