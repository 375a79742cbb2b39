//! The catalogue of methods for the cure model.

use std::ops::Bound::Included;

use survlab_core::{Choice, suggest};
use survlab_estimate::cure::{CureFit, CureOptions, MOST_KNOTS, OriginMethod, Tail};

use super::Cure;
use crate::catalogue::MethodEntry;
use crate::config::{ConfigError, Key, Kind};
use crate::families::keys::COVARIATES;
use crate::family::{Fitter, Method, RESAMPLES, Setup};

const NAMES: Kind = Kind::List(&Kind::Text);
const OPTIONS: &[Key] = &[
    Key::new(
        "incidence",
        NAMES,
        "The covariates of the odds of being susceptible; all if unset.",
    )
    .optional(),
    Key::new(
        "latency",
        NAMES,
        "The covariates of the hazard; all if unset.",
    )
    .optional(),
    Key::new("cure", Kind::Flag, "Whether the model has a cure part.").default("true"),
    Key::new(
        "tail",
        Kind::Choice(Tail::NAMES),
        "Susceptible survival after the last event: zero, or from a linear cumulative hazard.",
    )
    .default("\"zero\""),
    Key::new(
        "knots",
        Kind::Count(0, MOST_KNOTS as u64),
        "The spline's interior knots; the fifth root of n, rounded down, if unset.",
    )
    .optional(),
    Key::new(
        "plateau",
        Kind::Number(Included(0.0), Included(1.0)),
        "A fit is flagged if a smaller share of censored subjects outlasts the last events; 0 for no check.",
    )
    .default("0.05"),
    RESAMPLES,
];

pub(super) fn all() -> Vec<Method<Cure>> {
    vec![
        Method {
            entry: entry(
                "sieve",
                "Sieve maximum likelihood, summed over Turnbull's estimate of the origin.",
            ),
            build: |setup| fitter(setup, OriginMethod::Turnbull),
        },
        Method {
            entry: entry(
                "midpoint",
                "The same sieve, with each origin imputed at its interval's midpoint.",
            ),
            build: |setup| fitter(setup, OriginMethod::Midpoint),
        },
    ]
}

fn entry(name: &'static str, about: &'static str) -> MethodEntry {
    MethodEntry {
        version: 2,
        ..MethodEntry::new(name, about, OPTIONS)
    }
}

fn fitter(setup: &Setup<'_, Cure>, origin: OriginMethod) -> Result<Fitter<Cure>, ConfigError> {
    let set = setup.options;
    let options = CureOptions {
        origin,
        cure: set.flag("cure"),
        incidence: chosen_covariates(setup, "incidence")?,
        latency: chosen_covariates(setup, "latency")?,
        tail: set.choice("tail"),
        knots: set.has("knots").then(|| set.count("knots")),
        plateau: set.number("plateau"),
        resamples: set.count(RESAMPLES.name),
    };
    if let Some((key, message)) = options.problem() {
        return Err(set.error(key, message));
    }
    Ok(Box::new(move |sample, _, key| {
        Ok(CureFit::new(sample, &options, key)?.into())
    }))
}

fn chosen_covariates(
    setup: &Setup<'_, Cure>,
    key: &str,
) -> Result<Option<Vec<String>>, ConfigError> {
    if !setup.options.has(key) {
        return Ok(None);
    }
    let known: Vec<&str> = setup
        .design()
        .table(COVARIATES.name)
        .map(|it| it.leaf())
        .collect();
    let chosen = setup.options.texts(key);
    for (index, name) in chosen.iter().enumerate() {
        let message = if !known.contains(name) {
            format!("there is no covariate `{name}`; {}", suggest(name, known))
        } else if chosen[..index].contains(name) {
            format!("`{name}` is listed twice")
        } else {
            continue;
        };
        return Err(setup.options.error(key, message));
    }
    Ok(Some(chosen.into_iter().map(str::to_owned).collect()))
}
