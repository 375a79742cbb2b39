//! A scenario of a trial, and its estimands.

use std::ops::Bound::{Excluded, Included};

use survlab_core::keys;
use survlab_core::options::{Key, Kind};
use survlab_core::sample::TrialSample;
use survlab_core::summary::Fact;
use survlab_core::{Choice, Covariates, Failure, Frame, StreamKey};
use survlab_estimate::survival::{ONE_GROUP, TWO_ARMS};
use survlab_generate::DesignError;
use survlab_generate::trial::{
    Baseline, EffectScale, LateEffect, Schedule, TrialDesign, TrialModel,
};

use crate::config::{ConfigError, Settings};
use crate::families::keys;
use crate::family::{Draw, Estimand, Family};
use crate::performance::Role;

/// The sample's other columns.
const RESERVED: [&str; 3] = ["time", "event", "treatment"];

/// Every method's test of the treatment, so that one table compares their power.
pub(super) const NO_EFFECT: &str = "no_effect";

pub(crate) struct Trial {
    design: TrialDesign,
    rows: usize,
    estimands: Vec<Estimand>,
}

impl Family for Trial {
    type Sample = TrialSample;
    type Hidden = ();

    const NAME: &str = "trial";
    const ABOUT: &str = "Two arms or a regression: a baseline hazard, and effects on it.";
    const VERSION: u32 = 1;
    const KEYS: &[Key] = keys![
        keys::N,
        /// The share of subjects in the treated arm; 0 for a regression without arms.
        Key::new("allocation", Kind::Number(Included(0.0), Excluded(1.0))).default("0.5"),
        keys::COVARIATES.optional(),
        /// The event time where the effect is 0: exponential(rate), weibull(shape, scale),
        /// gompertz(shape, rate), lognormal(meanlog, sdlog) or piecewise(rate, time, rate, ...).
        Key::new("baseline", Kind::Formula),
        /// The log hazard ratio against the baseline, in `treatment` and the covariates.
        Key::new("effect", Kind::Formula).default("0"),
        /// With "time", the effects are log time ratios, as in an AFT model.
        Key::new("effect_on", Kind::Choice(EffectScale::NAMES)).default("\"hazard\""),
        /// What replaces `effect` from `change_time` on, for delayed and crossing effects.
        Key::new("late_effect", Kind::Formula).optional(),
        /// The time since entry at which `late_effect` takes over.
        Key::new("change_time", Kind::NOT_NEGATIVE).optional(),
        /// When follow-up ends, counted from the start of accrual. Drop-out then makes up the rest
        /// of `censoring`; with `censoring` at 0 there is none.
        Key::new("study_end", Kind::POSITIVE).optional(),
        /// Subjects enter evenly over this long.
        Key::new("accrual", Kind::NOT_NEGATIVE).default("0"),
        keys::CENSORING,
        keys::CENSORING_MODEL,
        /// τ: the time at which survival is read, and up to which the restricted mean runs.
        Key::new("horizon", Kind::POSITIVE).optional().sharing_streams(),
    ];

    fn new(settings: &Settings) -> Result<Self, ConfigError> {
        let rows = settings.value("n");
        let (model, schedule) = (model(settings)?, schedule(settings)?);
        let (shape, censored) = (keys::censoring_model(settings), settings.value("censoring"));
        let design = TrialDesign::new(model, schedule, shape, censored);
        let design = design.map_err(settings.locate())?;
        let horizon = settings.optional::<f64>("horizon");
        if horizon.is_some_and(|horizon| horizon > schedule.study_end) {
            return Err(settings.error("horizon", "`horizon` cannot be after `study_end`"));
        }
        Ok(Self {
            estimands: estimands(&design, horizon).map_err(settings.locate())?,
            design,
            rows,
        })
    }

    fn facts(&self) -> Vec<Fact> {
        let outlasting = Some(self.design.outlasting()).filter(|&share| share > 0.0);
        let outlasting = outlasting.map(|share| Fact::new("censored without drop-out", share));
        let drop_out = self.design.censoring().fact();
        drop_out.into_iter().chain(outlasting).collect()
    }

    fn estimands(&self) -> Vec<Estimand> {
        self.estimands.clone()
    }

    fn role(estimand: &str, _: bool) -> Role {
        match estimand {
            NO_EFFECT => Role::Test,
            _ if ONE_GROUP.contains(&estimand) || estimand.starts_with("survival:") => {
                Role::Quantity
            }
            _ => Role::Effect,
        }
    }

    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        let sample = self.design.draw(key, self.rows)?;
        Ok(Draw {
            targets: Covariates::new(0),
            hidden: (),
            observed: vec![
                (keys::CENSORED, sample.outcomes().censored_share()),
                ("events", sample.outcomes().events() as f64),
            ],
            sample,
        })
    }

    fn frame(sample: &TrialSample) -> Frame {
        sample.to_frame()
    }
}

/// Whether the design has a treated and a control arm.
pub(super) fn has_arms(settings: &Settings) -> bool {
    settings.value::<f64>("allocation") > 0.0
}

fn model(settings: &Settings) -> Result<TrialModel, ConfigError> {
    settings.both_or_neither("late_effect", "change_time")?;
    let late = settings.optional("change_time").map(|from| LateEffect {
        from,
        effect: settings.term("late_effect"),
    });
    let uses_time = |key: &str| {
        settings
            .term(key)
            .formula
            .names()
            .any(|name| name == "time")
    };
    if let Some(key) = ["effect", "late_effect"]
        .into_iter()
        .find(|key| settings.has(key) && uses_time(key))
    {
        let message = "an effect changes with time through `late_effect` and `change_time`";
        return Err(settings.error(key, message));
    }
    Ok(TrialModel {
        covariates: keys::covariates(settings, settings.value("n"), &RESERVED)?,
        baseline: Baseline::new(&settings.term("baseline")).map_err(settings.locate())?,
        scale: settings.value("effect_on"),
        effect: settings.term("effect"),
        late,
    })
}

fn schedule(settings: &Settings) -> Result<Schedule, ConfigError> {
    let schedule = Schedule {
        allocation: settings.value::<f64>("allocation"),
        accrual: settings.value("accrual"),
        study_end: settings.optional("study_end").unwrap_or(f64::INFINITY),
    };
    let ends_after_accrual = (schedule.accrual..f64::INFINITY).contains(&schedule.study_end);
    if schedule.accrual > 0.0 && !ends_after_accrual {
        let message = "`accrual` needs a `study_end` that is at least as late";
        return Err(settings.error("accrual", message));
    }
    let rows = settings.value("n");
    if has_arms(settings) && !(1..rows).contains(&schedule.treated(rows)) {
        let message = format!("with n = {rows}, this leaves an arm empty");
        return Err(settings.error("allocation", message));
    }
    Ok(schedule)
}

fn estimands(design: &TrialDesign, horizon: Option<f64>) -> Result<Vec<Estimand>, DesignError> {
    let mut estimands = Vec::new();
    for scale in [EffectScale::Hazard, EffectScale::Time] {
        let truths = design.coefficients(scale);
        estimands.extend(design.regressors().enumerate().map(|(index, name)| {
            Estimand::new(coefficient_name(scale, name), truths.map(|it| it[index]))
        }));
    }
    if let Some(horizon) = horizon {
        let control = design.truth(false, horizon)?;
        let known = |(name, truth): (&str, f64)| Estimand::new(name, Some(truth));
        if design.has_arms() {
            let treated = design.truth(true, horizon)?;
            let truths = [
                treated.restricted_mean - control.restricted_mean,
                treated.survival - control.survival,
                control.survival,
                treated.survival,
            ];
            estimands.extend(TWO_ARMS.into_iter().zip(truths).map(known));
        } else {
            let truths = [control.restricted_mean, control.survival];
            estimands.extend(ONE_GROUP.into_iter().zip(truths).map(known));
        }
    }
    estimands.extend(design.has_arms().then(|| Estimand::new(NO_EFFECT, None)));
    Ok(estimands)
}

pub(super) fn coefficient_name(scale: EffectScale, column: &str) -> String {
    match scale {
        EffectScale::Hazard => format!("log_hr:{column}"),
        EffectScale::Time => format!("log_time_ratio:{column}"),
    }
}
