//! The Kaplan–Meier curve of the event time or of the censoring time.

use survlab_core::sample::Outcomes;

/// A drop of a Kaplan–Meier curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurveStep {
    /// The time of the drop.
    pub time: f64,
    /// The size of the risk set.
    pub at_risk: usize,
    /// The events at this time or, on a censoring curve, the censorings.
    pub events: usize,
    /// The height of the curve from this time on.
    pub survival: f64,
    /// Greenwood's variance of `survival`; 0 once the curve is at 0.
    pub variance: f64,
}

impl CurveStep {
    fn greenwood_term(&self) -> f64 {
        match self.at_risk - self.events {
            0 => 0.0,
            left => self.events as f64 / (self.at_risk as f64 * left as f64),
        }
    }
}

/// The area under a survival curve up to a horizon: the mean of min(T, horizon).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RestrictedMean {
    /// The restricted mean survival time.
    pub mean: f64,
    /// The standard error of the restricted mean, from Greenwood's formula.
    pub se: f64,
}

/// A right-continuous step function that starts at 1. At a tie, events precede censorings.
///
/// ```
/// use survlab_core::sample::Outcomes;
/// use survlab_estimate::survival::KaplanMeier;
///
/// let outcomes = Outcomes::new(vec![1.0, 2.0, 3.0, 4.0], vec![true, false, true, false])?;
/// assert_eq!(KaplanMeier::survival(&outcomes).at(3.0), 0.375);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KaplanMeier {
    steps: Vec<CurveStep>,
}

impl KaplanMeier {
    /// The estimate of S(t) = P(T > t).
    pub fn survival(outcomes: &Outcomes) -> Self {
        Self::dropping_at(true, outcomes)
    }

    /// The estimate of G(t) = P(C > t). Those with an event at t are not at risk of censoring
    /// at t, so that weights 1/G(Y−) on the events reproduce the survival curve.
    pub fn censoring(outcomes: &Outcomes) -> Self {
        Self::dropping_at(false, outcomes)
    }

    fn dropping_at(status: bool, outcomes: &Outcomes) -> Self {
        // Adding zero turns −0 into 0.
        let outcome = |&row: &usize| (outcomes.time()[row] + 0.0, outcomes.event()[row]);
        let rows = Vec::from_iter(outcomes.latest_first().iter().rev().map(outcome));
        let (mut at_risk, mut survival, mut greenwood) = (rows.len(), 1.0, 0.0);
        let mut steps = Vec::with_capacity(rows.len());
        for tied in rows.chunk_by(|a, b| a == b) {
            let ((time, event), events) = (tied[0], tied.len());
            if event == status {
                survival *= (at_risk - events) as f64 / at_risk as f64;
                let mut step = CurveStep {
                    time,
                    at_risk,
                    events,
                    survival,
                    variance: 0.0,
                };
                greenwood += step.greenwood_term();
                step.variance = survival * survival * greenwood;
                steps.push(step);
            }
            at_risk -= events;
        }
        Self { steps }
    }

    /// The drops, in order of time.
    pub fn steps(&self) -> &[CurveStep] {
        &self.steps
    }

    /// The height at `time`, after any drop there.
    pub fn at(&self, time: f64) -> f64 {
        self.up_to(time).last().map_or(1.0, |step| step.survival)
    }

    /// Greenwood's variance of [`at`](Self::at).
    pub fn variance(&self, time: f64) -> f64 {
        self.up_to(time).last().map_or(0.0, |step| step.variance)
    }

    /// The area from 0 to `horizon`. Past the last observation the curve is taken as flat.
    pub fn restricted_mean(&self, horizon: f64) -> RestrictedMean {
        let (mut area, mut variance, mut end) = (0.0, 0.0, horizon);
        for step in self.up_to(horizon).iter().rev() {
            area += step.survival * (end - step.time);
            variance += area * area * step.greenwood_term();
            end = step.time;
        }
        RestrictedMean {
            mean: area + end,
            se: variance.sqrt(),
        }
    }

    fn up_to(&self, time: f64) -> &[CurveStep] {
        &self.steps[..self.steps.partition_point(|step| step.time <= time)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tied() -> Outcomes {
        Outcomes::new(
            vec![2.0, 0.0, 2.0, 5.0, 4.0],
            vec![false, true, true, false, true],
        )
        .unwrap()
    }

    #[test]
    fn five_rows_with_a_tie_match_hand_algebra() {
        let curve = KaplanMeier::survival(&tied());
        assert_eq!((curve.at(f64::next_down(0.0)), curve.at(0.0)), (1.0, 0.8));
        assert!((curve.at(4.5) - 0.3).abs() < 1e-15);
        assert!((curve.variance(2.0) - 0.36 * (1.0 / 20.0 + 1.0 / 12.0)).abs() < 1e-15);
        let restricted = curve.restricted_mean(3.0);
        assert!((restricted.mean - 2.2).abs() < 1e-15);
        assert!((restricted.se.powi(2) - (4.84 / 20.0 + 0.36 / 12.0)).abs() < 1e-15);
    }

    #[test]
    fn an_event_is_not_at_risk_of_a_tied_censoring() {
        let curve = KaplanMeier::censoring(&tied());
        assert_eq!(
            (curve.at(f64::next_down(2.0)), curve.at(2.0)),
            (1.0, 2.0 / 3.0)
        );
        assert_eq!((curve.at(5.0), curve.variance(5.0)), (0.0, 0.0));
    }
}
