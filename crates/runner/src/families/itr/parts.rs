//! The options that choose a method's parts: propensity, working models, score and search.

use survlab_core::{Choice, Covariates, Fit, Frame};
use survlab_estimate::itr::{
    self, CensoringModel, ImputationModel, ItrOptions, Labelling, OutcomeModel, Propensity, Rule,
    Score, Search,
};

use super::Itr;
use crate::config::{ConfigError, Key, Kind, Settings};
use crate::family::{Fitter, RESAMPLES, Setup};

pub(super) const HORIZON: Key = Key::new(
    "horizon",
    Kind::POSITIVE,
    "τ: the outcome is min(T, τ). If unset, the design's, or else the sample's 90th percentile.",
)
.optional();

pub(super) const PROPENSITY: Key = Key::new(
    "propensity",
    Kind::Scalar,
    "A probability of treatment to assume, or \"logistic\" to estimate it. If unset, the \
     design's if that is a constant, as in a trial, and otherwise estimated.",
)
.optional();

pub(super) const CENSORING_MODEL: Key = Key::new(
    "censoring_model",
    Kind::Choice(CensoringModel::NAMES),
    "The working model of censoring: Kaplan–Meier, pooled or by arm, or Cox's.",
)
.default("\"km\"");

pub(super) const OUTCOME_MODEL: Key = Key::new(
    "outcome_model",
    Kind::Choice(OutcomeModel::NAMES),
    "The working model of the event time: lognormal, or Cox's.",
)
.default("\"aft\"");

pub(super) const SCORE: Key = Key::new(
    "score",
    Kind::Choice(Score::NAMES),
    "A score in place of the method's own.",
)
.optional();

pub(super) const SEARCH: Key = Key::new(
    "search",
    Kind::Choice(Search::NAMES),
    "A search in place of the method's own; \"global\" maximises the unsmoothed value.",
)
.optional();

pub(super) const IMPUTATION: Key = Key::new(
    "imputation",
    Kind::Choice(ImputationModel::NAMES),
    "How ss predicts scores: by kernel on the rule's index, or by least squares on X.",
)
.default("\"kernel\"");

pub(super) const LABELLING: Key = Key::new(
    "labelling",
    Kind::Choice(Labelling::NAMES),
    "The model of which rows are labelled. If unset, logistic for a value and constant for \
     the rule of ss.",
)
.optional();

pub(super) const LEVEL: Key = Key::new(
    "level",
    Kind::PROBABILITY,
    "The quantile of survival that the method quantile maximises.",
)
.default("0.5");

/// The parts of `sup` and `ss`, whose own score has no use for a default horizon.
pub(super) const OF_SUP: &[Key] = &[
    SEARCH,
    SCORE,
    PROPENSITY,
    CENSORING_MODEL,
    OUTCOME_MODEL,
    Key {
        help: "τ: the outcome is min(T, τ). If unset, the design's; without either, times are not cut.",
        ..HORIZON
    },
];

pub(super) fn chosen<C: Choice>(settings: &Settings, key: Key) -> Option<C> {
    settings.has(key.name).then(|| settings.choice(key.name))
}

/// The options of `method`, from those of the keys above that its entry declares.
pub(super) fn options(
    setup: &Setup<'_, Itr>,
    method: itr::Method,
) -> Result<ItrOptions, ConfigError> {
    let (settings, usual) = (setup.options, ItrOptions::default());
    let number = |settings: &Settings, name| settings.has(name).then(|| settings.number(name));
    let options = ItrOptions {
        method,
        horizon: number(settings, HORIZON.name).or(number(setup.design(), "horizon")),
        propensity: propensity(setup)?,
        censoring_model: chosen(settings, CENSORING_MODEL).unwrap_or(usual.censoring_model),
        outcome_model: chosen(settings, OUTCOME_MODEL).unwrap_or(usual.outcome_model),
        score: chosen(settings, SCORE),
        search: chosen(settings, SEARCH),
        imputation: chosen(settings, IMPUTATION).unwrap_or(usual.imputation),
        labelling: chosen(settings, LABELLING),
        level: number(settings, LEVEL.name).unwrap_or(usual.level),
        folds: 0,
        resamples: match settings.has(RESAMPLES.name) {
            true => settings.count(RESAMPLES.name),
            false => 0,
        },
        ..usual
    };
    checked(settings, options)
}

/// Places a refusal at the first key that its message names.
fn checked(settings: &Settings, options: ItrOptions) -> Result<ItrOptions, ConfigError> {
    let locate = |message: String| {
        let mut named = message.split('`').skip(1).step_by(2);
        settings.error(
            named.find(|key| settings.has(key)).unwrap_or_default(),
            &message,
        )
    };
    options.check().map_err(|failure| locate(failure.0))?;
    Ok(options)
}

fn propensity(setup: &Setup<'_, Itr>) -> Result<Propensity, ConfigError> {
    let Some(setting) = setup.options.get(PROPENSITY.name) else {
        // With no columns to draw on, only a constant has a value.
        let constant = setup.design().term("propensity").evaluate(&Frame::new(1));
        return Ok(constant.map_or(Propensity::Logistic, |it| Propensity::Known(it[0])));
    };
    match setting.level.number() {
        Some(probability) => Ok(Propensity::Known(probability)),
        None if setting.level.to_string().eq_ignore_ascii_case("logistic") => {
            Ok(Propensity::Logistic)
        }
        None => {
            let message = "`propensity` takes a number between 0 and 1, or \"logistic\"";
            Err(setup.options.error(PROPENSITY.name, message))
        }
    }
}

/// Adds the rule's predictions on `targets`.
pub(super) fn predicted(fit: Fit, rule: &Rule, targets: &Covariates) -> Fit {
    Fit {
        predictions: Some(rule.index(targets)),
        ..fit
    }
}

/// Fits the rule alone.
pub(super) fn fitter(options: ItrOptions) -> Fitter<Itr> {
    Box::new(move |sample, targets, key| {
        let fit = itr::fit_rule(sample, &options, key)?;
        Ok(predicted(
            fit.to_fit(sample.covariates.names()),
            &fit.rule,
            targets,
        ))
    })
}
