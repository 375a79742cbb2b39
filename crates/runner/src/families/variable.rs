//! Reads a variable of a design: a formula, or a table that names another recipe.

use survlab_core::options::{Choice, Key, Kind, Value};
use survlab_core::{joined, keys};
use survlab_generate::{
    Arrivals, Baseline, Blocks, Domain, ENTRY, EffectScale, Effects, Hazard, LateEffect, Recipe,
    Recurrence, Term, Variable, Visits,
};

use crate::config::{ConfigError, Settings};

pub(super) const KIND: Kind = Kind::Either(&Kind::Formula, &Kind::Record(FIELDS));

const FIELDS: &[Key] = keys![
    /// Makes the variable an event time with this hazard, a formula in the time `t` and earlier variables.
    Key::new("hazard", Kind::Formula),
    /// Makes the variable an event time with this cumulative hazard, a formula in the time `t` and earlier
    /// variables.
    Key::new("cumulative_hazard", Kind::Formula),
    /// Makes the variable an event time with this baseline distribution, such as "weibull(1.5, 10)", on
    /// which `effect` acts as in the family `trial`.
    Key::new("baseline", Kind::Formula),
    /// Makes the variable a treatment arm, assigned in permuted blocks of these values, as in [0, 0, 1, 1].
    /// Blocks are filled in order of the variable `entry`, if there is one.
    Key::new("block", Kind::List(&Kind::REAL)),
    /// Makes the variable a date of entry from a Poisson process with this rate, a formula in `t`. With
    /// `until`, all subjects arrive by that date, and only the shape of the rate matters.
    Key::new("arrival_rate", Kind::Formula),
    /// The event time to be interval-censored by visits. It gives the columns NAME_left, the last visit
    /// before the event or 0, and NAME_right, the next visit or Inf. A subject may have 10,000 visits.
    Key::new("visits", Kind::Formula),
    /// The time at which the subject starts to be at risk; by default 0.
    Key::new("from", Kind::Formula),
    /// The time at which the hazard, the arrivals or the visits end. A subject with no event by then has
    /// the time Inf. For a recurrent event it is the censoring time.
    Key::new("until", Kind::Formula),
    /// With `true`, the event is recurrent, and the variable counts each subject's events. The hazard may
    /// then use `start`, the time of the previous event, and `count`, the number of events so far. It needs
    /// `until` or `terminal`.
    Key::new("repeats", Kind::Flag),
    /// The time of a terminal event, such as death, after which a recurrent event cannot happen.
    Key::new("terminal", Kind::Formula),
    /// The linear predictor that acts on `baseline`. It is a log hazard ratio, unless `effect_on` is
    /// "time".
    Key::new("effect", Kind::Formula),
    /// Whether the effects are log hazard ratios ("hazard", the default) or log time ratios ("time").
    Key::new("effect_on", Kind::Choice(EffectScale::NAMES)),
    /// The linear predictor that replaces `effect` from `change_time` on.
    Key::new("late_effect", Kind::Formula),
    /// The time at which `late_effect` replaces `effect`.
    Key::new("change_time", Kind::Formula),
    /// Formulas whose values define the strata within which `block` randomises.
    Key::new("strata", Kind::List(&Kind::Formula)),
    /// The time from one visit to the next, drawn anew for each visit. It may use `visit`, the visit's
    /// number, and `t`, the time of the previous visit: "visit + uniform(-0.1, 0.1) - t" scatters visits
    /// about a regular schedule.
    Key::new("gap", Kind::Formula),
    /// The probability that a visit is missed. It may use `visit`, the visit's number, and `t`, its time.
    Key::new("missed", Kind::Formula),
];

const OF_HAZARD: &[&str] = &["from", "until", "repeats", "terminal"];

/// The field that names each recipe, and the others that it may have.
const RECIPES: [(&str, &[&str]); 6] = [
    ("hazard", OF_HAZARD),
    ("cumulative_hazard", OF_HAZARD),
    (
        "baseline",
        &["effect", "effect_on", "late_effect", "change_time"],
    ),
    ("block", &["strata"]),
    ("arrival_rate", &["until"]),
    ("visits", &["gap", "until", "missed"]),
];

/// The variables of the table `root`, in order.
pub(super) fn table(
    design: &Settings,
    root: &str,
    domain: Domain,
) -> Result<Vec<Variable>, ConfigError> {
    let read = |name| read(design, &format!("{root}.{name}"), domain);
    design.names(root).into_iter().map(read).collect()
}

pub(super) fn read(design: &Settings, key: &str, domain: Domain) -> Result<Variable, ConfigError> {
    Ok(Variable::new(key, recipe(design, key)?, domain))
}

fn recipe(design: &Settings, key: &str) -> Result<Recipe, ConfigError> {
    let field = |name: &str| format!("{key}.{name}");
    let fields = design.table(key).filter(|it| it.key != key);
    let fields = Vec::from_iter(fields.filter_map(|it| it.path.last().map(String::as_str)));
    let Some(&(kind, others)) = RECIPES.iter().find(|it| fields.contains(&it.0)) else {
        let kinds = joined(RECIPES.map(|it| it.0), "`, `");
        let formula = design.optional_term(key).map(Recipe::Formula);
        return formula.ok_or_else(|| design.error(key, format!("`{key}` needs one of `{kinds}`")));
    };
    if let Some(stray) = fields
        .iter()
        .find(|&&it| it != kind && !others.contains(&it))
    {
        let message = format!(
            "`{kind}` does not go with `{stray}`, only with `{}`",
            others.join("`, `")
        );
        return Err(design.error(&field(stray), message));
    }
    let (own, optional) = (field(kind), |name: &str| design.optional_term(&field(name)));
    let hazard = |mut hazard: Hazard| {
        (hazard.from, hazard.until) = (optional("from"), optional("until"));
        once_or_repeated(design, key, hazard)
    };
    Ok(match kind {
        "hazard" => hazard(Hazard::rate(design.term(&own)))?,
        "cumulative_hazard" => hazard(Hazard::cumulative(design.term(&own)))?,
        "baseline" => Recipe::Effects(effects(design, &field(""))?.into()),
        "block" => {
            let block = Some(design.value::<Vec<f64>>(&own)).filter(|it| it.len() > 1);
            let message = "list the arms in a block, as in [0, 0, 1, 1]";
            Recipe::Blocks(Blocks {
                block: block.ok_or_else(|| design.error(&own, message))?,
                strata: design.terms(&field("strata")),
                order: ENTRY.into(),
            })
        }
        "arrival_rate" => {
            let until = design.numbers(&field("until"))?.pop();
            let arrivals = Arrivals::at_rate(design.term(&own), until, design.value("n"));
            Recipe::Arrivals(arrivals.map_err(design.locate())?.into())
        }
        _ => Recipe::Visits(Box::new(Visits {
            time: design.term(&own),
            gap: design.term(&design.require(key, "gap")?),
            until: design.term(&design.require(key, "until")?),
            missed: optional("missed"),
        })),
    })
}

/// The recipe of the variable `key`, which has this `hazard`.
fn once_or_repeated(design: &Settings, key: &str, hazard: Hazard) -> Result<Recipe, ConfigError> {
    let [repeats, terminal] = ["repeats", "terminal"].map(|name| format!("{key}.{name}"));
    let terminal = design.optional_term(&terminal);
    let problem = match (design.optional(&repeats).unwrap_or(false), &terminal) {
        (false, None) => return Ok(Recipe::Hazard(hazard.into())),
        (false, Some(_)) => {
            "`terminal` needs `repeats = true`; end a single event's hazard with `until`"
        }
        _ if !key.starts_with("variables.") => {
            "an event may repeat only among the `variables` of the family `custom`"
        }
        (true, None) if hazard.until.is_none() => {
            "an event that repeats needs an end of follow-up: `until`, `terminal` or both"
        }
        _ => return Ok(Recipe::Recurrence(Recurrence::new(hazard, terminal).into())),
    };
    Err(design.error(key, problem))
}

/// The name of the variable that counts the recurrent events of `design`, if it has any.
pub(crate) fn recurrent_variable(design: &Settings) -> Option<&str> {
    let repeats = design.table("variables").find(|field| {
        field.path.get(2).is_some_and(|name| name == "repeats") && field.value == Value::Flag(true)
    });
    repeats.map(|field| field.leaf())
}

/// Reads the baseline and its effects from the keys `baseline`, `effect` and so on, each after this
/// `prefix`.
pub(super) fn effects(design: &Settings, prefix: &str) -> Result<Effects, ConfigError> {
    let [baseline, effect, scale, late, change] = [
        "baseline",
        "effect",
        "effect_on",
        "late_effect",
        "change_time",
    ]
    .map(|name| format!("{prefix}{name}"));
    design.both_or_neither(&late, &change)?;
    let none = || Term::parse(&effect, "0").map_err(design.locate());
    Ok(Effects {
        baseline: Baseline::new(&design.term(&baseline)).map_err(design.locate())?,
        scale: design.optional(&scale).unwrap_or(EffectScale::Hazard),
        effect: design.optional_term(&effect).map_or_else(none, Ok)?,
        late: design.optional_term(&late).map(|effect| LateEffect {
            from: design.term(&change),
            effect,
        }),
    })
}
