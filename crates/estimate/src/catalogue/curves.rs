//! Each arm's whole curve, for a plot beside any method's estimates.

use survlab_core::Failure;
use survlab_core::sample::{Interval, Purpose, TrialSample};

use super::{INCIDENCE, Quantity, SURVIVAL, Target};
use crate::frame::Response;
use crate::survival::{Turnbull, histories, incidence_steps, read_at};

/// The largest number of times at which a confidence band is computed. A large sample gets fewer.
const MOST_BAND_TIMES: usize = 300;
/// The budget for one confidence band, in rows multiplied by times.
const BAND_WORK: usize = 10_000_000;
/// The approximate factor by which censoring weights multiply the cost of a curve.
const CENSORING_WORK: usize = 50;

/// The curve of one arm, or of a sample without arms.
#[derive(Clone, Debug, PartialEq)]
pub struct ArmCurve {
    /// [`SURVIVAL`] or [`INCIDENCE`].
    pub quantity: &'static Quantity,
    /// The corners (time, height) of a line from time 0 to the end of follow-up.
    pub corners: Vec<(f64, f64)>,
    /// A pointwise 95% band, as steps (time, lower, upper); empty if the curve has none.
    pub band: Vec<(f64, f64, f64)>,
}

impl ArmCurve {
    /// The median time to the event. As in R, it is the middle of any stretch where the curve is exactly
    /// one half.
    pub fn median(&self) -> Option<f64> {
        let start = self.corners.first()?.1;
        let risk = |corner: &(f64, f64)| (corner.1 - start).abs();
        let passes = |level: f64| {
            let pair = self
                .corners
                .windows(2)
                .find(|pair| risk(&pair[1]) > level)?;
            let share = (0.5 - risk(&pair[0])) / (risk(&pair[1]) - risk(&pair[0]));
            Some(pair[0].0 + share.clamp(0.0, 1.0) * (pair[1].0 - pair[0].0))
        };
        let reached = passes(0.5 - 1e-12)?;
        Some(passes(0.5 + 1e-12).map_or(reached, |passed| reached.midpoint(passed)))
    }
}

/// The control arm's curve and then the treated arm's, without strata: Kaplan and Meier's, Aalen
/// and Johansen's or Turnbull's, as `response` calls for.
///
/// # Errors
/// If an arm is empty, or Turnbull's estimate is not found.
pub fn curves(response: Response, sample: &TrialSample) -> Result<Vec<ArmCurve>, Failure> {
    let curve = |arm: TrialSample| match response {
        Response::Intervals => turnbull(&arm),
        Response::Causes => product_limit(&arm, &INCIDENCE),
        Response::Times | Response::RiskSets | Response::Hierarchy => {
            product_limit(&arm, &SURVIVAL)
        }
    };
    sample.arms().into_iter().map(curve).collect()
}

/// Refuses subjects who are followed after an event. A curve of their rows is no one's survival.
pub(super) fn refuse_recurrent_events(sample: &TrialSample) -> Result<(), Failure> {
    let event = sample.outcomes().event();
    let goes_on = |rows: &Vec<usize>| rows[..rows.len() - 1].iter().any(|&row| event[row]);
    match histories(sample).iter().any(goes_on) {
        true => Err(Failure::new(
            "a subject is followed after an event; for a curve of the time to the first, keep the rows up to it with `where`",
        )),
        false => Ok(()),
    }
}

fn product_limit(arm: &TrialSample, quantity: &'static Quantity) -> Result<ArmCurve, Failure> {
    let height = |risk: f64| {
        if *quantity == SURVIVAL {
            1.0 - risk
        } else {
            risk
        }
    };
    let (steps, end) = (incidence_steps(arm)?, last_time(arm));
    let (mut corners, mut level) = (vec![(0.0, height(0.0))], height(0.0));
    for &(time, risk) in &steps {
        corners.extend([(time, level), (time, height(risk))]);
        level = height(risk);
    }
    corners.push((end, level));

    let passes = arm
        .auxiliary(Purpose::Censoring)
        .map_or(1, |_| CENSORING_WORK);
    let most = (BAND_WORK / (passes * arm.outcomes().rows()).max(1)).clamp(20, MOST_BAND_TIMES);
    let times = steps.iter().step_by(steps.len().div_ceil(most).max(1));
    let ends = times.map(|&(time, _)| time).chain([end]).map(|time| {
        let risk = read_at(arm, time, true, false)?.risk;
        let estimand = quantity.of(Target::Everyone);
        let estimate = estimand.estimate(height(risk.value[0]), risk.variance[0].sqrt());
        Ok((
            time,
            estimate.lower.unwrap_or(f64::NAN),
            estimate.upper.unwrap_or(f64::NAN),
        ))
    });
    Ok(ArmCurve {
        quantity,
        corners,
        band: ends.collect::<Result<_, Failure>>()?,
    })
}

/// Turnbull's curve of one arm. The data do not say where in an interval its mass lies, so the curve falls
/// evenly across it.
fn turnbull(arm: &TrialSample) -> Result<ArmCurve, Failure> {
    let fit = Turnbull::fit(&arm.intervals())?;
    let (mut corners, mut level) = (vec![(0.0, 1.0)], 1.0_f64);
    for (&Interval { left, right }, mass) in fit.support.iter().zip(&fit.masses) {
        corners.push((left, level));
        level = (level - mass).max(0.0);
        corners.extend(right.is_finite().then_some((right, level)));
    }
    Ok(ArmCurve {
        quantity: &SURVIVAL,
        corners,
        band: Vec::new(),
    })
}

fn last_time(arm: &TrialSample) -> f64 {
    arm.outcomes().time().iter().copied().fold(0.0, f64::max)
}
