//! What a study may state in any family: parameters to calibrate, and truths.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use survlab_core::options::{Key, Kind, Value};
use survlab_core::summary::{Fact, StudySummary};
use survlab_core::{Failure, StreamKey, distinct, key, keys};
use survlab_estimate::catalogue::is_same_name;
use survlab_generate::{
    Calibration, Event, Intervention, Mean, Population, Recurrence, TrueValue, Truth, Truths,
    calibrate,
};

use crate::config::{CALIBRATE, ConfigError, Settings, TRUTH};
use crate::families::variable::recurrent_variable;
use crate::family::{Estimand, Family};
use crate::setting_up::Task;

/// The start of the heading under which a large error of a truth is repeated. A plan stores its
/// facts, so reports show it, and a study that is resumed has the same warnings.
const LARGE_ERROR: &str = "large error of true ";

/// The most parameters that are calibrated together.
const MOST_CALIBRATED: usize = 20;

const MEAN: Key = key! {
    /// A formula whose population mean is taken. In `custom` it may use every variable. In `trial`,
    /// `itr` and `ushape` it may use the covariates, any `treatment`, `event_time`,
    /// `censoring_time`, `time` and `event`. In `cure` it may use the covariates, `origin`, and
    /// `event_time`, which is measured from the origin.
    Key::new("mean", Kind::Formula)
};
const SET: Key = key! {
    /// An intervention, as in { treatment = 1 }. The variables get these values, and all that
    /// depends on them is drawn again with the same random numbers.
    Key::new("set", Kind::Table(&Kind::Formula))
};
const MINUS: Key = key! {
    /// A second intervention, whose mean is subtracted from the mean under `set`.
    Key::new("minus", Kind::Table(&Kind::Formula))
};
const WEIGHT: Key = key! {
    /// Each subject's weight in the mean, computed from their variables before any intervention.
    Key::new("weight", Kind::Formula)
};
const BY: Key = key! {
    /// The time up to which recurrent events are counted, as if no one were censored.
    Key::new("by", Kind::Formula)
};
const LOG_HR: Key = key! {
    /// In place of `mean`: an event time, whose marginal log hazard ratio is taken. This is the
    /// limit of Cox's estimate, with Efron's ties, in a very large trial of `set` against `minus`.
    /// The arms have the shares of subjects who have those values without intervention, or equal
    /// shares if no one has them.
    Key::new("log_hr", Kind::Formula)
};
const EVENT: Key = key! {
    /// The event indicator of the time in `log_hr`; 1 means no censoring. By default that time is
    /// censored as the design's `time` is. It is required if the design has looks, or if its `time`
    /// follows another endpoint.
    Key::new("event", Kind::Formula)
};

/// The fields of a truth that is a mean.
const TRUTH_FIELDS: &[Key] = keys![
    self::MEAN,
    self::SET,
    self::MINUS,
    self::WEIGHT,
    /// Whether the mean is over each sample's own subjects, not the population. A formula here is
    /// short for that `mean` over each sample.
    Key::new("per_sample", Kind::Either(&Kind::Flag, &Kind::Formula)),
    self::LOG_HR,
    self::EVENT,
    self::BY,
];

/// The fields of a parameter that is calibrated.
const AIM_FIELDS: &[Key] = keys![
    self::MEAN,
    /// The value that `mean` or `log_hr` should have.
    Key::new("target", Kind::Formula),
    /// The least and the greatest value of the parameter, in case two values would meet the target.
    Key::new("between", Kind::List(&Kind::REAL)),
    self::SET,
    self::MINUS,
    self::WEIGHT,
    self::LOG_HR,
    self::EVENT,
    self::BY,
];
const OF_TRUTH: Kind = Kind::Either(&Kind::Formula, &Kind::Record(TRUTH_FIELDS));
const OF_AIM: Kind = Kind::Record(AIM_FIELDS);

pub(crate) const KEYS: &[Key] = keys![
    /// Up to 20 parameters that are solved for together in each scenario, so that population means
    /// meet their targets, as in { rate = { mean = "event == 0", target = 0.3 } }. The means are
    /// over 65,536 evenly spread subjects, or a million for a share within 0.1 of 0 or 1. In the
    /// whole population a mean may then be off by about 0.002 SDs.
    Key::new(CALIBRATE, Kind::Table(&OF_AIM)).optional(),
    /// True values by estimand, which replace any that the family gives. Each is a formula in the
    /// parameters and the truths above it, "NA" for none, or a table that describes a population
    /// mean. A name such as "log_hr:treatment@1" gives one look its own truth.
    Key::new(TRUTH, Kind::Table(&OF_TRUTH)).optional().sharing_streams(),
];

/// A scenario's truths: the study's own, and those of its family that are population means.
pub(crate) struct Stated {
    truths: Truths,
    fixed: Vec<TrueValue>,
    /// The design's settings, with the calibrated parameters among the others.
    pub design: Settings,
    /// The calibrated parameters, and the errors of the truths.
    pub facts: Vec<Fact>,
}

/// The calibrated parameters and the truths, by family and design. They are slow to find, and a
/// scenario is set up more than once in a run.
type Solved = HashMap<(&'static str, String), (Vec<f64>, Vec<TrueValue>)>;
static SOLVED: LazyLock<Mutex<Solved>> = LazyLock::new(Mutex::default);

impl Stated {
    /// The scenario at its calibrated parameters, and its truths.
    pub fn solve<F: Family>(design: &Settings) -> Result<(F, Self), ConfigError> {
        let solved = || crate::locked(&SOLVED);
        let (key, names) = ((F::NAME, design.canonical(&[])), design.names(CALIBRATE));
        let (values, fixed) = solved().get(&key).cloned().unzip();
        let task = Task::start(match values.is_none() && !names.is_empty() {
            true => format!("calibrating `{}`", names.join("`, `")),
            false => "drawing the population".into(),
        });
        let values = values.map_or_else(|| calibrated::<F>(design, &names), Ok)?;
        let design = &design.with_parameters(&names, &values);
        let scenario = F::new(design)?;

        let (own, mut truths) = (design.names(TRUTH), scenario.truths());
        truths.0.retain(|(name, _)| !own.contains(&name.as_str()));
        for name in &own {
            truths
                .0
                .push((name.to_string(), truth(design, &format!("{TRUTH}.{name}"))?));
        }
        task.turn_to("computing true values");
        let fixed =
            fixed.map_or_else(|| truths.computed(&scenario).map_err(design.locate()), Ok)?;

        let mut facts = Vec::from_iter(
            names
                .iter()
                .zip(&values)
                .map(|(&name, &value)| Fact::new(name, value)),
        );
        facts.extend(design.derived_facts());
        facts.extend(design.cohort.iter().map(|cohort| cohort.fact()));
        let (of_family, of_study) = fixed.split_at(fixed.len() - own.len());
        let errors = of_family.iter().filter_map(|truth| truth.error);
        let largest = errors.reduce(f64::max);
        facts.extend(largest.map(|error| Fact::new("error of true values", error)));
        facts.extend(
            of_study
                .iter()
                .filter_map(|truth| error_fact("error of true ", truth)),
        );
        let imprecise = fixed.iter().filter(|truth| truth.is_imprecise);
        facts.extend(imprecise.filter_map(|truth| error_fact(LARGE_ERROR, truth)));
        if !(values.is_empty() && fixed.is_empty()) {
            solved().insert(key, (values, fixed.clone()));
        }
        Ok((
            scenario,
            Self {
                design: design.clone(),
                truths,
                fixed,
                facts,
            },
        ))
    }

    /// Each truth's value, which is NaN if it differs between samples.
    pub fn values(&self) -> &[TrueValue] {
        &self.fixed
    }

    /// The family's estimands with these truths, and then the others that have one.
    pub fn estimands(&self, mut estimands: Vec<Estimand>) -> Vec<Estimand> {
        for TrueValue { name, value, .. } in &self.fixed {
            let stated = Estimand::new(name, Some(*value));
            match estimands
                .iter_mut()
                .find(|it| it.name == *name && it.score.is_none())
            {
                Some(listed) => *listed = stated,
                None => estimands.push(stated),
            }
        }
        estimands
    }

    /// The value of each truth for the sample `key`; none unless some differ between samples.
    pub fn of_sample(&self, design: &dyn Population, key: StreamKey) -> Result<Vec<f64>, Failure> {
        match self.truths.vary() {
            true => Ok(self
                .truths
                .of_sample(&self.fixed, |set| design.sample(key, set))?),
            false => Ok(Vec::new()),
        }
    }

    /// The truth of `estimand`, given the sample's truths `of_sample`. It is NaN if the study
    /// states that there is none.
    pub fn truth(&self, estimand: &str, of_sample: &[f64]) -> Option<f64> {
        let at = self
            .fixed
            .iter()
            .position(|it| is_same_name(&it.name, estimand))?;
        Some(of_sample.get(at).copied().unwrap_or(self.fixed[at].value))
    }

    /// The truths in `of_sample` that differ between samples, by name.
    pub fn of_one_sample(&self, of_sample: &[f64]) -> impl Iterator<Item = (&str, f64)> {
        let varying = self
            .fixed
            .iter()
            .zip(of_sample)
            .filter(|it| it.0.value.is_nan());
        varying.map(|(truth, &value)| (truth.name.as_str(), value))
    }
}

fn error_fact(heading: &str, truth: &TrueValue) -> Option<Fact> {
    Some(Fact::new(format!("{heading}{}", truth.name), truth.error?))
}

/// A warning for each truth whose numerical error is large in some scenario of `study`.
pub fn imprecise_truths(study: &StudySummary) -> Vec<String> {
    let mut found = Vec::new();
    for (number, scenario) in (1..).zip(&study.scenarios) {
        let named = |fact: &'_ Fact| {
            Some((
                fact.name.strip_prefix(LARGE_ERROR)?.to_owned(),
                number,
                fact.value,
            ))
        };
        found.extend(scenario.facts.iter().filter_map(named));
    }
    let warning = |name: &String| {
        let own = Vec::from_iter(found.iter().filter(|(own, ..)| own == name));
        let (_, number, error) = own[0];
        let others = match own.len() - 1 {
            0 => String::new(),
            count => format!(" (and in {count} more)"),
        };
        format!(
            "the true value of `{name}` has a large numerical error, {error:.1e} in scenario \
             {number}{others}. It rests on a rare outcome or a heavy tail, so the error may be larger \
             still, and bias and coverage share it. State the truth as a formula if you can"
        )
    };
    let names = distinct(found.iter().map(|(name, ..)| name));
    names.into_iter().map(warning).collect()
}

fn calibrated<F: Family>(design: &Settings, names: &[&str]) -> Result<Vec<f64>, ConfigError> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    if names.len() > MOST_CALIBRATED {
        let message = format!("at most {MOST_CALIBRATED} parameters may be calibrated");
        return Err(design.error(CALIBRATE, message));
    }
    let keys = Vec::from_iter(names.iter().map(|name| format!("{CALIBRATE}.{name}")));
    let aims = keys
        .iter()
        .map(|key| aim(design, key))
        .collect::<Result<Vec<_>, _>>()?;
    let at = |values: &[f64]| {
        let design = design.with_parameters(names, values);
        let means = keys.iter().map(|key| mean(&design, key, "mean"));
        Ok((F::new(&design)?, means.collect::<Result<_, _>>()?))
    };
    calibrate(&aims, at, design.locate())
}

fn aim(design: &Settings, key: &str) -> Result<Calibration, ConfigError> {
    let (target, between) = (design.require(key, "target")?, format!("{key}.between"));
    let range = design
        .optional::<Vec<f64>>(&between)
        .map(|ends| match ends[..] {
            [low, high] if low < high => Ok([low, high]),
            _ => Err(design.error(&between, "give the least value and then the greatest")),
        });
    Ok(Calibration {
        target: design.numbers(&target)?[0],
        between: range.transpose()?,
        key: target,
    })
}

fn truth(design: &Settings, key: &str) -> Result<Truth, ConfigError> {
    let per_sample = design.get(&format!("{key}.per_sample")).map(|it| &it.value);
    Ok(match (design.optional_term(key), per_sample) {
        (Some(term), _) => Truth::Formula(term),
        (_, Some(Value::Formula(_))) if !design.has(&format!("{key}.mean")) => {
            Truth::PerSample(mean(design, key, "per_sample")?)
        }
        (_, Some(Value::Formula(_))) => {
            return Err(design.error(key, "beside `mean`, write `per_sample = true`"));
        }
        (_, Some(Value::Flag(true))) => Truth::PerSample(mean(design, key, "mean")?),
        _ => Truth::Population(mean(design, key, "mean")?),
    })
}

/// The mean that the table `key` describes, whose formula is its `field`.
fn mean(design: &Settings, key: &str, field: &str) -> Result<Mean, ConfigError> {
    let intervention = |field: &str| {
        let table = format!("{key}.{field}");
        let set = design
            .table(&table)
            .map(|it| (it.path[3].clone(), design.term(&it.key)));
        Some(Intervention(set.collect())).filter(|it| !it.0.is_empty())
    };
    let own = |field: &str| design.optional_term(&format!("{key}.{field}"));
    let (of, event) = match own("log_hr") {
        Some(time) if own(field).is_none() => {
            design.require(key, "minus")?;
            (
                time,
                Some(own("event").map_or(Event::AsFollowed, Event::Stated)),
            )
        }
        None if own("event").is_none() => (design.term(&design.require(key, field)?), None),
        _ => return Err(design.error(key, "give either a `mean`, or a `log_hr` with its `event`")),
    };
    let (mut set, mut minus) = (
        intervention("set").unwrap_or_default(),
        intervention("minus"),
    );
    if let Some(time) = own(BY.name) {
        if recurrent_variable(design).is_none() {
            let message = "`by` counts recurrent events, and no variable has `repeats = true`";
            return Err(design.error(&time.key, message));
        }
        for world in [&mut set].into_iter().chain(&mut minus) {
            world.0.push((Recurrence::FOLLOW_UP.into(), time.clone()));
        }
    }
    Ok(Mean {
        of,
        event,
        set,
        minus,
        weight: own("weight"),
    })
}
