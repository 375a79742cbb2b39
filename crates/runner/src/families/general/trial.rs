//! The keys of a two-arm trial or a regression, and its estimands.

use survlab_core::options::{Key, Kind};
use survlab_core::summary::Fact;
use survlab_core::{Choice, keys};
use survlab_estimate::catalogue::{
    self, LOG_HAZARD_RATIO, LOG_TIME_RATIO, NO_EFFECT, RESTRICTED_MEAN, SURVIVAL, Target,
};
use survlab_generate::trial::{Allocation, DropOut, TrialModel};
use survlab_generate::{Arrivals, Blocks, EffectScale, Variable};

use super::looks::{self, Monitoring};
use super::scenario::{Scenario, Syntax};
use super::test_set;
use super::truths::{Mechanism, Subjects};
use crate::config::grid::Replacement;
use crate::config::{ACCRUAL, ConfigError, STUDY_END, Settings};
use crate::families::{keys, variable};
use crate::family::Estimand;

pub(crate) struct Trial;

impl Syntax for Trial {
    const NAME: &str = "trial";
    const ABOUT: &str =
        "A two-arm trial or a regression, from a baseline distribution and a linear predictor.";
    const NOT_TERMS: &[&str] = &["time", "event"];
    const ONLY_FOR_CURVES: &[&str] = &["horizon"];
    const REPLACEMENTS: &[Replacement] = &[
        keys::OWN_CENSORING,
        (looks::KEY.name, keys::OWN_CENSORING.1),
    ];
    const KEYS: &[Key] = keys![
        keys::N,
        /// The share of subjects in the treated arm, such as "2/3". The arms have fixed sizes. With 0 there
        /// are no arms and no `treatment`.
        Key::new("allocation", Kind::Formula).default("0.5"),
        /// The size of the permuted blocks in which subjects are randomised, in order of entry.
        Key::new("block_size", Kind::Count(2, 10_000)).optional(),
        /// Formulas in the covariates whose values define the strata of the block randomisation.
        Key::new("strata", Kind::List(&Kind::Formula)).optional(),
        keys::COVARIATES,
        /// The distribution of the event time where the effect is 0: exponential(rate), weibull(shape,
        /// scale), gompertz(shape, rate), lognormal(meanlog, sdlog), loglogistic(shape, scale) or
        /// piecewise(rate, time, rate, ...). Its arguments may use parameters and covariates.
        Key::new("baseline", Kind::Formula),
        /// The linear predictor, a formula in `treatment` and the covariates. It is a log hazard ratio
        /// against the baseline, unless `effect_on` is "time".
        Key::new("effect", Kind::Formula).default("0"),
        /// Whether the effects are log hazard ratios ("hazard") or log time ratios, as in an accelerated
        /// failure time model ("time").
        Key::new("effect_on", Kind::Choice(EffectScale::NAMES)).default("\"hazard\""),
        /// The linear predictor from `change_time` on, for delayed and crossing effects. It replaces the
        /// whole of `effect`, so repeat any covariates in it.
        Key::new("late_effect", Kind::Formula).optional(),
        /// The time since entry at which `late_effect` takes over.
        Key::new("change_time", Kind::Formula).optional(),
        /// The date of administrative censoring, counted from the start of accrual. Drop-out is calibrated
        /// to make up the rest of `censoring`, and with `censoring` at 0 there is no drop-out. It may be a
        /// formula in the parameters.
        Key::new(STUDY_END.0, Kind::Either(&STUDY_END.1, &Kind::Formula)).optional(),
        /// The length of the accrual period. Subjects enter uniformly over it, or in proportion to
        /// `accrual_rate`. It may be a formula in the parameters.
        Key::new(ACCRUAL.0, Kind::Either(&ACCRUAL.1, &Kind::Formula)).default("0"),
        /// The expected number of subjects who enter per unit of time, a formula in `t` such as "ifelse(t <
        /// 6, 10, 30)". They arrive as a Poisson process until there are `n`. With `accrual`, which
        /// `study_end` requires, all arrive within that period.
        Key::new("accrual_rate", Kind::Formula).optional(),
        keys::CENSORING,
        keys::CENSORING_MODEL,
        keys::CENSORING_TIME,
        looks::KEY,
        test_set::KEY,
        /// The time τ at which survival is estimated, and up to which the restricted mean runs.
        Key::new("horizon", Kind::POSITIVE).optional().sharing_streams(),
    ];

    fn read(settings: &Settings) -> Result<Scenario, ConfigError> {
        let model = model(settings)?;
        let (has_arms, horizon) = (
            model.allocation != Allocation::None,
            settings.optional::<f64>("horizon"),
        );
        if horizon.is_some_and(|horizon| horizon > model.study_end) {
            return Err(settings.error("horizon", "`horizon` cannot be after `study_end`"));
        }
        let effects = model.effects.clone();
        let censoring_depends_on_arm = match &model.drop_out {
            DropOut::Own(variable) => variable.uses().any(|name| name == "treatment"),
            DropOut::ToShare(..) => false,
        };
        let trial = model.design().map_err(settings.locate())?;
        let mechanism = Mechanism {
            event_time: trial.event_time,
            coefficients: trial.coefficients,
            effects,
            censoring_depends_on_arm,
        };
        let at_horizon =
            |horizon| mechanism.means(&of_curves(has_arms), horizon, &Subjects::default());
        let truths = horizon.map(at_horizon).transpose();
        let truths = truths.map_err(settings.locate())?.unwrap_or_default();
        let mut estimands = Vec::new();
        for (at, quantity) in [&LOG_HAZARD_RATIO, &LOG_TIME_RATIO].into_iter().enumerate() {
            estimands.extend(mechanism.coefficients.iter().map(|(name, truths)| {
                Estimand::new(quantity.of(Target::Term(name.clone())).name(), truths[at])
            }));
        }
        let others = truths.0.iter().map(|(name, _)| name.as_str());
        let others = others.chain(has_arms.then_some(NO_EFFECT.name));
        estimands.extend(others.map(|name| Estimand::new(name, None)));

        let outlasting = (trial.outlasting > 0.0)
            .then(|| Fact::new("censored without drop-out", trial.outlasting));
        let regressors = mechanism.coefficients.iter().map(|it| it.0.clone());
        Ok(Scenario {
            generator: None,
            observed: Some(
                ["time".into(), "event".into()]
                    .into_iter()
                    .chain(regressors)
                    .collect(),
            ),
            monitoring: Monitoring::read(settings, trial.entry.as_deref(), &["event"])?,
            status: Some(("event", Vec::new())),
            facts: trial
                .calibrated
                .and_then(|it| it.fact())
                .into_iter()
                .chain(outlasting)
                .collect(),
            design: trial.design,
            mechanism: Some(mechanism),
            uncut: Vec::new(),
            estimands,
            truths,
        })
    }
}

fn model(settings: &Settings) -> Result<TrialModel, ConfigError> {
    let uses_time = |key: &&str| settings.terms(key).iter().any(|it| it.formula.uses("time"));
    if let Some(key) = ["effect", "late_effect"].into_iter().find(uses_time) {
        let message = "an effect changes with time through `late_effect` and `change_time`, or as a \
                       hazard in the family `custom`";
        return Err(settings.error(key, message));
    }
    if settings.has("looks.time") || settings.has("looks.event") {
        return Err(settings.error(
            "looks",
            "a trial's looks always censor `time` and `event`; leave those keys out",
        ));
    }
    let (rows, (shape, share)) = (settings.value("n"), keys::censoring(settings));
    let (study_end, has_looks) = (
        settings.optional("study_end").unwrap_or(f64::INFINITY),
        settings.has("looks"),
    );
    let duration = Some(settings.value::<f64>("accrual")).filter(|&it| it > 0.0);
    if duration.is_some_and(|it| it > study_end || (study_end.is_infinite() && !has_looks)) {
        return Err(settings.error(
            "accrual",
            "`accrual` needs a `study_end` that is at least as late, or `looks`",
        ));
    }
    if settings.has("accrual_rate") && duration.is_none() && study_end.is_finite() {
        let message = "some might arrive after `study_end`; set `accrual` too, or end the study with `looks = { dates = … }`";
        return Err(settings.error("accrual_rate", message));
    }
    let at_rate = settings
        .optional_term("accrual_rate")
        .map(|rate| Arrivals::at_rate(rate, duration, rows));
    Ok(TrialModel {
        covariates: keys::covariates(settings, rows, &["time", "event", "treatment"])?,
        accrual: at_rate
            .transpose()
            .map_err(settings.locate())?
            .or(duration.map(Arrivals::even)),
        allocation: allocation(settings, rows)?,
        effects: variable::effects(settings, "")?,
        drop_out: keys::time(settings, keys::CENSORING_TIME.name)?
            .map_or(DropOut::ToShare(shape, share), DropOut::Own),
        rows,
        study_end,
        has_looks,
    })
}

fn allocation(settings: &Settings, rows: usize) -> Result<Allocation, ConfigError> {
    let share = settings.numbers("allocation")?[0];
    if !(0.0..1.0).contains(&share) {
        let message =
            "`allocation` must be a number at least 0 and below 1; for 2:1, write \"2/3\"";
        return Err(settings.error("allocation", message));
    }
    if share > 0.0 && !(1..rows).contains(&Variable::count_of_share(share, rows)) {
        return Err(settings.error(
            "allocation",
            format!("with n = {rows}, this leaves an arm empty"),
        ));
    }
    let Some(size) = settings.optional::<usize>("block_size") else {
        return match settings.has("strata") {
            true => Err(settings.error("strata", "`strata` needs a `block_size`")),
            false if share > 0.0 => Ok(Allocation::Share(share)),
            false => Ok(Allocation::None),
        };
    };
    // Two thirds may be typed as 0.67.
    let treated = Variable::count_of_share(share, size);
    if !(1..size).contains(&treated) || (treated as f64 / size as f64 - share).abs() > 0.01 {
        return Err(settings.error(
            "block_size",
            format!("a block of {size} cannot hold the `allocation` of {share}"),
        ));
    }
    Ok(Allocation::Blocks(Blocks {
        block: (0..size).map(|place| f64::from(place < treated)).collect(),
        strata: settings.terms("strata"),
        order: String::new(),
    }))
}

/// What Kaplan–Meier curves estimate, in the order of the tables.
fn of_curves(has_arms: bool) -> Vec<catalogue::Estimand> {
    match has_arms {
        true => vec![
            RESTRICTED_MEAN.of(Target::Difference),
            SURVIVAL.of(Target::Difference),
            SURVIVAL.of(Target::Control),
            SURVIVAL.of(Target::Treated),
            RESTRICTED_MEAN.of(Target::Control),
            RESTRICTED_MEAN.of(Target::Treated),
        ],
        false => vec![
            RESTRICTED_MEAN.of(Target::Everyone),
            SURVIVAL.of(Target::Everyone),
        ],
    }
}
