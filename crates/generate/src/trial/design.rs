//! A trial's arms, follow-up and censoring, and its true values.

use survlab_core::sample::TrialSample;
use survlab_core::{Covariates, Frame, StreamKey, stats};

use super::{EffectScale, TrialModel};
use crate::{Censoring, CensoringModel, DesignError, POPULATION_ROWS, Source};

/// Who is treated, and for how long subjects are followed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    /// The share of subjects in the treated arm; 0 for a regression without arms.
    pub allocation: f64,
    /// Subjects enter evenly over this long.
    pub accrual: f64,
    /// When follow-up ends, counted from the start of accrual; infinite if it does not.
    pub study_end: f64,
}

/// The truth at a horizon τ, if the whole population were in one arm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArmTruth {
    /// P(T > τ).
    pub survival: f64,
    /// The mean of min(T, τ).
    pub restricted_mean: f64,
}

/// A model with its censoring calibrated.
#[derive(Clone, Debug)]
pub struct TrialDesign {
    model: TrialModel,
    schedule: Schedule,
    censoring: Censoring,
    outlasting: f64,
    log_hazard_ratios: Option<Vec<f64>>,
    log_time_ratios: Option<Vec<f64>>,
}

impl TrialDesign {
    /// Calibrates drop-out of the given shape, so that it and the study's end together censor
    /// the share `censored`. A share of 0 means no drop-out.
    ///
    /// # Errors
    /// On a mistake in a formula, or a share that cannot be reached.
    pub fn new(
        model: TrialModel,
        schedule: Schedule,
        shape: CensoringModel,
        censored: f64,
    ) -> Result<Self, DesignError> {
        let mut lattice = Source::lattice();
        let coins = lattice.uniforms("treatment", POPULATION_ROWS).into_iter();
        let treatment: Vec<bool> = coins.map(|u| u < schedule.allocation).collect();
        let arms = (schedule.allocation > 0.0).then_some(&treatment[..]);
        let population = subjects(&model, &mut lattice, POPULATION_ROWS, arms)?;
        let mut times = model.times(&population, &population_hazards())?;
        // An event after the study's end is censored whatever the drop-out.
        let ends = schedule.follow_up(&mut lattice, POPULATION_ROWS);
        for (time, end) in times.iter_mut().zip(ends) {
            if *time > end {
                *time = f64::INFINITY;
            }
        }
        let outlasting = times.iter().filter(|time| time.is_infinite()).count();
        let outlasting = outlasting as f64 / POPULATION_ROWS as f64;
        if censored > 0.0 && censored <= outlasting {
            let message = format!(
                "a share of {outlasting:.3} has no event during the study even with no drop-out; \
                 ask for more than that, or set `study_end` and leave `censoring` out"
            );
            return Err(DesignError::new("censoring", message));
        }
        if censored == 0.0 && outlasting > 0.0 && schedule.study_end.is_infinite() {
            let message = "some subjects never have the event; set `study_end` or `censoring`";
            return Err(DesignError::new("baseline", message));
        }
        Ok(Self {
            censoring: Censoring::calibrate(shape, censored, &times)?,
            log_hazard_ratios: model.coefficients(&population, EffectScale::Hazard),
            log_time_ratios: model.coefficients(&population, EffectScale::Time),
            outlasting,
            schedule,
            model,
        })
    }

    /// Whether there are two arms.
    pub fn has_arms(&self) -> bool {
        self.schedule.allocation > 0.0
    }

    /// The names of a sample's regressors.
    pub fn regressors(&self) -> impl Iterator<Item = &str> {
        let treatment = self.has_arms().then_some("treatment");
        treatment.into_iter().chain(self.model.covariates.names())
    }

    /// The calibrated drop-out.
    pub fn censoring(&self) -> Censoring {
        self.censoring
    }

    /// The share that would be censored with no drop-out.
    pub fn outlasting(&self) -> f64 {
        self.outlasting
    }

    /// The regressors' true coefficients on `scale`, if a linear model on that scale holds.
    pub fn coefficients(&self, scale: EffectScale) -> Option<&[f64]> {
        match scale {
            EffectScale::Hazard => self.log_hazard_ratios.as_deref(),
            EffectScale::Time => self.log_time_ratios.as_deref(),
        }
    }

    /// The truth at `horizon` for one arm, averaged over the covariates. Both arms use the same
    /// lattice, so with no effect they agree exactly.
    ///
    /// # Errors
    /// If a formula is undefined for some subjects.
    pub fn truth(&self, treated: bool, horizon: f64) -> Result<ArmTruth, DesignError> {
        let arm = vec![treated; POPULATION_ROWS];
        let population = subjects(&self.model, &mut Source::lattice(), arm.len(), Some(&arm))?;
        let mut times = self.model.times(&population, &population_hazards())?;
        times.iter_mut().for_each(|time| *time = time.min(horizon));
        Ok(ArmTruth {
            survival: stats::mean(&self.model.survival(&population, horizon)?),
            restricted_mean: stats::mean(&times),
        })
    }

    /// Draws a sample. The arms have fixed sizes, and are spread evenly over the rows.
    ///
    /// # Errors
    /// If a formula is undefined for a subject drawn.
    pub fn draw(&self, key: StreamKey, rows: usize) -> Result<TrialSample, DesignError> {
        let mut source = Source::random(key);
        let treated = |rows| self.schedule.treated(rows);
        let arms = (0..rows).map(|row| treated(row + 1) > treated(row));
        let treatment: Option<Vec<bool>> = self.has_arms().then(|| arms.collect());
        let subjects = subjects(&self.model, &mut source, rows, treatment.as_deref())?;
        let uniforms = source.uniforms("event", rows).into_iter();
        let hazards: Vec<f64> = uniforms.map(|u| -libm::log(u)).collect();
        let times = self.model.times(&subjects, &hazards)?;
        let mut limits = self.schedule.follow_up(&mut source, rows);
        for (limit, drop_out) in limits
            .iter_mut()
            .zip(self.censoring.draw(&mut source, rows))
        {
            *limit = limit.min(drop_out);
        }
        let outcomes = Censoring::observe(&times, &limits)?;
        Ok(TrialSample::new(
            outcomes,
            treatment,
            Covariates::from(&subjects),
        )?)
    }
}

impl Schedule {
    /// How many of `rows` subjects are treated.
    pub fn treated(self, rows: usize) -> usize {
        (rows as f64 * self.allocation + 0.5) as usize
    }

    /// The time from each subject's entry to the study's end.
    fn follow_up(self, source: &mut Source, rows: usize) -> Vec<f64> {
        if self.accrual == 0.0 {
            return vec![self.study_end; rows];
        }
        let entries = source.uniforms("entry", rows).into_iter();
        entries.map(|u| self.study_end - u * self.accrual).collect()
    }
}

/// `treatment`, if there are arms, and then covariates that do not depend on it.
fn subjects(
    model: &TrialModel,
    source: &mut Source,
    rows: usize,
    treatment: Option<&[bool]>,
) -> Result<Frame, DesignError> {
    let mut subjects = Frame::new(rows);
    if let Some(treatment) = treatment {
        subjects.set("treatment", treatment);
    }
    for (name, column) in model.covariates.draw(source, rows)?.columns() {
        subjects.set(name, column.clone());
    }
    Ok(subjects)
}

/// Evenly spaced quantiles of Exp(1). Beside the lattice they fill the cube evenly too, and
/// without covariates a mean over them is the midpoint rule.
fn population_hazards() -> Vec<f64> {
    let quantile = |row| -libm::log((row as f64 + 0.5) / POPULATION_ROWS as f64);
    (0..POPULATION_ROWS).map(quantile).collect()
}

#[cfg(test)]
mod tests {
    use libm::exp;

    use super::*;
    use crate::trial::EffectScale::{Hazard, Time};
    use crate::trial::{Baseline, LateEffect};
    use crate::{CovariateModel, Term};

    const OPEN: Schedule = Schedule {
        allocation: 0.5,
        accrual: 0.0,
        study_end: f64::INFINITY,
    };

    fn model(baseline: &str, scale: EffectScale, effect: &str, late: Option<&str>) -> TrialModel {
        let term = |key, text| Term::parse(key, text).unwrap();
        let covariates = vec![term("covariates.x", "bernoulli(0.5)")];
        TrialModel {
            covariates: CovariateModel::new(covariates, &[]).unwrap(),
            baseline: Baseline::new(&term("baseline", baseline)).unwrap(),
            scale,
            effect: term("effect", effect),
            late: late.map(|text| LateEffect {
                from: 1.0,
                effect: term("late_effect", text),
            }),
        }
    }

    fn design(
        model: TrialModel,
        schedule: Schedule,
        share: f64,
    ) -> Result<TrialDesign, DesignError> {
        TrialDesign::new(model, schedule, CensoringModel::Exponential, share)
    }

    #[test]
    fn a_delayed_effect_has_the_truth_of_hand_algebra_on_either_scale() {
        // The hazard is 1 or 2 by x, and halves under treatment at time 1. The horizon is 3.
        let area = |h: f64| (1.0 - exp(-h)) / h + exp(-h) * (1.0 - exp(-h)) / (h / 2.0);
        for (scale, early, late) in [
            (Hazard, "log(2)*x", "log(2)*(x - treatment)"),
            (Time, "-log(2)*x", "log(2)*(treatment - x)"),
        ] {
            let model = model("exponential(1)", scale, early, Some(late));
            let design = design(model, OPEN, 0.0).unwrap();
            let truth = design.truth(true, 3.0).unwrap();
            assert!((truth.survival - (exp(-2.0) + exp(-4.0)) / 2.0).abs() < 2e-5);
            assert!((truth.restricted_mean - (area(1.0) + area(2.0)) / 2.0).abs() < 1e-4);
            assert_eq!(design.coefficients(scale), None);
        }
    }

    #[test]
    fn samples_follow_the_true_survival_of_every_baseline() {
        for baseline in [
            "weibull(1.5, 2)",
            "gompertz(0.3, 0.2)",
            "lognormal(0.5, 1)",
            "piecewise(0.2, 0.7, 0.9, 1.5, 0.4)",
        ] {
            for scale in [Hazard, Time] {
                let model = model(baseline, scale, "0.6*treatment + x", Some("-treatment"));
                let design = design(model, OPEN, 0.0).unwrap();
                let sample = design.draw(StreamKey::new(1), 40_000).unwrap();
                let rows = (0..40_000).filter(|&row| sample.treatment().unwrap()[row]);
                let treated = sample.outcomes().select(&Vec::from_iter(rows));
                for time in [0.5, 2.0] {
                    let alive = treated.time().iter().filter(|&&it| it > time).count();
                    let truth = design.truth(true, time).unwrap().survival;
                    // Four standard errors at a share of one half.
                    assert!((alive as f64 / 2e4 - truth).abs() < 0.0142, "{baseline}");
                }
            }
        }
    }

    #[test]
    fn only_a_weibull_baseline_has_coefficients_on_both_scales() {
        let coefficients = |baseline, effect, scale| {
            let design = design(model(baseline, Hazard, effect, None), OPEN, 0.0).unwrap();
            design.coefficients(scale).map(<[f64]>::to_vec)
        };
        let linear = "1 + x - 2*treatment";
        assert_eq!(
            coefficients("weibull(2, 1)", linear, Time),
            Some(vec![1.0, -0.5])
        );
        assert_eq!(
            coefficients("gompertz(1, 1)", linear, Hazard),
            Some(vec![-2.0, 1.0])
        );
        assert_eq!(coefficients("gompertz(1, 1)", linear, Time), None);
        assert_eq!(
            coefficients("gompertz(1, 1)", "0", Time),
            Some(vec![0.0, 0.0])
        );
        assert_eq!(coefficients("weibull(2, 1)", "x*treatment", Hazard), None);
    }

    #[test]
    fn drop_out_makes_up_what_the_end_of_the_study_leaves_of_the_censored_share() {
        let schedule = Schedule {
            allocation: 2.0 / 3.0,
            accrual: 1.0,
            study_end: 2.0,
        };
        let design = |share| design(model("exponential(1)", Hazard, "0", None), schedule, share);
        assert!(design(0.2).unwrap_err().message.contains("0.233"));
        let design = design(0.4).unwrap();
        assert!((design.outlasting() - (exp(-1.0) - exp(-2.0))).abs() < 2e-4);
        let sample = design.draw(StreamKey::new(2), 30_000).unwrap();
        assert_eq!(
            sample.treatment().unwrap().iter().filter(|&&it| it).count(),
            20_000
        );
        // Four standard errors.
        assert!((sample.outcomes().censored_share() - 0.4).abs() < 0.0114);
    }
}
