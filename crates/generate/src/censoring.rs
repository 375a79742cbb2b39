//! Censoring times that give a target share of censored subjects in the population.

use survlab_core::sample::Outcomes;
use survlab_core::summary::Fact;
use survlab_core::{Frame, choice, stats};

use crate::{DesignError, Intervention, Source, distribution};

choice! {
    /// The shape of the censoring distribution. Calibration sets its scale.
    CensoringModel {
        /// C ~ Exp(λ).
        Exponential = "exponential",
        /// C ~ U(0, 1/λ).
        Uniform = "uniform",
        /// C = 1/λ for everyone.
        Administrative = "administrative",
    }
}

/// A censoring distribution, calibrated once for a scenario and never for a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Censoring {
    model: CensoringModel,
    /// λ; 0 means that no one is censored.
    rate: f64,
}

/// Adds `event_time` and `censoring_time` to `frame`, and the `time` and `event` that they give.
pub(crate) fn follow(
    frame: &mut Frame,
    times: [Vec<f64>; 2],
    set: &Intervention,
) -> Result<(), DesignError> {
    let names = ["event_time", "censoring_time"];
    names
        .iter()
        .zip(times)
        .try_for_each(|(name, times)| set.define(frame, name, times))?;
    let [events, limits] = names.map(|name| frame.numbers(name).unwrap_or_default());
    let seen = events
        .iter()
        .zip(limits)
        .map(|(t, c)| (t.min(*c), f64::from(t <= c)));
    let (time, event) = seen.unzip();
    set.define(frame, "time", time)?;
    set.define(frame, "event", event)
}

impl Censoring {
    /// Finds the λ at which P(C < T) = `target`, where `times` stand for the population's T.
    /// A time may be infinite.
    ///
    /// # Errors
    /// If no λ comes within 0.005 of the target, as when most times are equal or infinite.
    pub fn calibrate(
        model: CensoringModel,
        target: f64,
        times: &[f64],
    ) -> Result<Self, DesignError> {
        let mut censoring = Self { model, rate: 0.0 };
        if target == 0.0 {
            return Ok(censoring);
        }
        censoring.rate = 1.0 / stats::quantile(&mut times.to_vec(), 1.0 - target);
        let (mut share, mut slope) = censoring.share_and_slope(times);
        // Newton's method on log λ. Steps are capped, and the cap shrinks at each overshoot.
        let mut cap: f64 = 4.0;
        for _ in 0..200 {
            let gap = target - share;
            if model == CensoringModel::Administrative || gap.abs() < 1e-10 || gap.is_nan() {
                break;
            }
            censoring.rate *= libm::exp((gap / slope).clamp(-cap, cap));
            (share, slope) = censoring.share_and_slope(times);
            if (target - share) * gap < 0.0 {
                cap /= 2.0;
            }
        }
        if (share - target).abs() < 0.005 && censoring.rate.is_finite() {
            return Ok(censoring);
        }
        let message = format!(
            "no censoring of this kind gives a share of {target}: \
             too many event times are equal, 0 or infinite"
        );
        Err(DesignError::new("censoring", message))
    }

    /// P(C < T), and its derivative in log λ.
    fn share_and_slope(self, times: &[f64]) -> (f64, f64) {
        let (mut share, mut slope) = (0.0, 0.0);
        for time in times {
            let x = self.rate * time;
            let (probability, derivative) = match self.model {
                CensoringModel::Exponential if x > 40.0 => (1.0, 0.0),
                CensoringModel::Exponential => {
                    let probability = -libm::expm1(-x);
                    (probability, x * (1.0 - probability))
                }
                CensoringModel::Uniform if x < 1.0 => (x, x),
                _ => (f64::from(x > 1.0), 0.0),
            };
            share += probability;
            slope += derivative;
        }
        (share / times.len() as f64, slope / times.len() as f64)
    }

    /// The calibrated constant for reports, if anyone is censored.
    pub fn fact(self) -> Option<Fact> {
        (self.rate > 0.0).then(|| match self.model {
            CensoringModel::Exponential => Fact::new("censoring hazard", self.rate),
            _ => Fact::new("longest follow-up", 1.0 / self.rate),
        })
    }

    /// A censoring time for each of `rows` subjects; infinite if no one is censored.
    pub fn draw(self, source: &mut Source, rows: usize) -> Vec<f64> {
        let mut times = source.uniforms("censoring", rows);
        match self.model {
            CensoringModel::Exponential => distribution::rising_exponentials(&mut times),
            CensoringModel::Uniform => {}
            CensoringModel::Administrative => times.fill(1.0),
        }
        survlab_core::vector::update(&mut times, &[self.rate], |time, rate| time / rate);
        times
    }

    /// The observed times and statuses of `event_times` under `censoring_times`. At a tie the event is
    /// observed.
    ///
    /// # Errors
    /// If a subject is followed for ever.
    pub fn observe(event_times: &[f64], censoring_times: &[f64]) -> Result<Outcomes, DesignError> {
        let pairs = event_times.iter().zip(censoring_times);
        let (time, event): (Vec<f64>, _) = pairs.map(|(t, c)| (t.min(*c), t <= c)).unzip();
        let message = "an event time is infinite and not censored; add censoring";
        Outcomes::new(time, event).map_err(|_| DesignError::new("censoring", message))
    }
}

#[cfg(test)]
mod tests {
    use super::CensoringModel::{Administrative, Exponential, Uniform};
    use super::*;
    use crate::{POPULATION_ROWS, Term};
    use survlab_core::{Frame, StreamKey};

    fn times(source: &mut Source, log_time: &str) -> Vec<f64> {
        let term = Term::parse("time", log_time).unwrap();
        let logs = source.draw(&term, &Frame::new(POPULATION_ROWS)).unwrap();
        logs.into_iter().map(libm::exp).collect()
    }

    #[test]
    fn rates_for_exponential_times_match_hand_algebra() {
        let population = times(&mut Source::lattice(), "log(exponential(1))");
        let rate = |model| Censoring::calibrate(model, 0.3, &population).unwrap().rate;
        let (exponential, uniform) = (rate(Exponential), rate(Uniform));
        assert!((exponential / (1.0 + exponential) - 0.3).abs() < 1e-4);
        assert!((uniform * (1.0 - libm::exp(-1.0 / uniform)) - 0.3).abs() < 1e-4);
        assert!((libm::exp(-1.0 / rate(Administrative)) - 0.3).abs() < 1e-4);
    }

    #[test]
    fn samples_achieve_the_target_whatever_the_tails_and_the_unit() {
        for log_time in ["normal(0, 1)", "t(1)", "normal(30, 0.01)", "normal(-20, 8)"] {
            let population = times(&mut Source::lattice(), log_time);
            for model in [Exponential, Uniform, Administrative] {
                for target in [0.02, 0.4, 0.95] {
                    let censoring = Censoring::calibrate(model, target, &population).unwrap();
                    let mut source = Source::random(StreamKey::new(2));
                    let events = times(&mut source, log_time);
                    let limits = censoring.draw(&mut source, events.len());
                    let seen = Censoring::observe(&events, &limits).unwrap();
                    // Five standard errors at a share of one half.
                    let miss = (seen.censored_share() - target).abs();
                    assert!(miss < 0.01, "{log_time}, {model:?}, {target}");
                }
            }
        }
    }

    #[test]
    fn an_unreachable_target_is_refused() {
        assert!(Censoring::calibrate(Administrative, 0.3, &[1.0; 100]).is_err());
        assert!(Censoring::calibrate(Exponential, 0.3, &[f64::INFINITY; 100]).is_err());
    }
}
