//! The doubly robust rules, the quantile criterion, and the value of a rule.

use survlab_core::{Choice, Failure, Fit, Frame};
use survlab_estimate::itr::{self, ItrOptions};

use super::Itr;
use super::parts::{
    self, CENSORING_MODEL, HORIZON, IMPUTATION, LABELLING, LEVEL, OUTCOME_MODEL, PROPENSITY, SCORE,
    SEARCH,
};
use crate::catalogue::MethodEntry;
use crate::config::{ConfigError, Key, Kind};
use crate::family::{Fitter, Method, RESAMPLES, Setup};

const RULE: Key = Key::new(
    "rule",
    Kind::Formula,
    "Treat where this formula in the covariates is positive or true.",
);

const LEARNER: Key = Key::new(
    "learner",
    Kind::Choice(itr::Method::NAMES),
    "The method that fits the rule.",
)
.default("\"dr-logistic\"");

const FOLDS: Key = Key::new("folds", Kind::Count(2, 100), "Folds for cross-fitting.").default("5");

pub(super) fn methods() -> Vec<Method<Itr>> {
    let supervised = |method: itr::Method, about, options: &[Key]| MethodEntry {
        ignores: &["unlabelled"],
        ..MethodEntry::new(method.name(), about, options)
    };
    let models = [PROPENSITY, CENSORING_MODEL, OUTCOME_MODEL];
    let all = [&models[..], &[HORIZON, SCORE, SEARCH, RESAMPLES]].concat();
    vec![
        Method {
            entry: supervised(
                itr::Method::DrLogistic,
                "Weighted logistic regression on the doubly robust score, with sandwich errors \
                 and the tests of no effect and of no heterogeneity.",
                &all,
            ),
            build: dr_logistic,
        },
        Method {
            entry: supervised(
                itr::Method::DrSmoothed,
                "The smoothed value of the doubly robust score, maximised.",
                &all,
            ),
            build: |setup| parts::options(setup, itr::Method::DrSmoothed).map(parts::fitter),
        },
        Method {
            entry: supervised(
                itr::Method::Owl,
                "Outcome weighted learning with a doubly robust pseudo-outcome (Zhao et al., 2015).",
                &all,
            ),
            build: |setup| parts::options(setup, itr::Method::Owl).map(parts::fitter),
        },
        Method {
            entry: supervised(
                itr::Method::Quantile,
                "The rule with the highest quantile of survival (Zhou et al., 2023).",
                &[LEVEL, PROPENSITY, CENSORING_MODEL, HORIZON],
            ),
            build: |setup| parts::options(setup, itr::Method::Quantile).map(parts::fitter),
        },
        Method {
            entry: MethodEntry::new(
                "fixed-rule",
                "The value of a rule fixed in advance, beside treat-all and treat-none.",
                &[&[RULE, LABELLING], &models[..]].concat(),
            ),
            build: fixed_rule,
        },
        Method {
            entry: MethodEntry::new(
                "fitted-rule",
                "A fitted rule with its cross-fitted value, as `survlab fit itr` gives them.",
                &[
                    &[LEARNER, FOLDS, LABELLING],
                    &models[..],
                    &[SCORE, SEARCH, IMPUTATION, LEVEL],
                ]
                .concat(),
            ),
            build: fitted_rule,
        },
    ]
}

fn dr_logistic(setup: &Setup<'_, Itr>) -> Result<Fitter<Itr>, ConfigError> {
    parts::options(setup, itr::Method::DrLogistic).map(analyser)
}

fn fitted_rule(setup: &Setup<'_, Itr>) -> Result<Fitter<Itr>, ConfigError> {
    let learner = parts::chosen(setup.options, LEARNER).unwrap_or(itr::Method::DrLogistic);
    Ok(analyser(ItrOptions {
        folds: setup.options.count(FOLDS.name),
        ..valued(setup, learner)?
    }))
}

fn analyser(options: ItrOptions) -> Fitter<Itr> {
    Box::new(move |sample, targets, key| {
        let analysis = itr::analyse(sample, &options, key)?;
        let mut estimates = analysis.direction;
        estimates.extend([analysis.no_effect, analysis.no_heterogeneity]);
        estimates.extend(
            analysis
                .values
                .into_iter()
                .flat_map(itr::Values::into_array),
        );
        let fit = Fit {
            estimates,
            flag: analysis.flag,
            ..Fit::default()
        };
        Ok(parts::predicted(fit, &analysis.rule, targets))
    })
}

fn fixed_rule(setup: &Setup<'_, Itr>) -> Result<Fitter<Itr>, ConfigError> {
    let (options, rule) = (
        valued(setup, itr::Method::DrLogistic)?,
        setup.options.term(RULE.name),
    );
    let mut no_rows = Frame::new(0);
    for covariate in setup.design().table("covariates") {
        no_rows.set(covariate.leaf(), Vec::new());
    }
    rule.evaluate(&no_rows).map_err(setup.options.locate())?;
    Ok(Box::new(move |sample, targets, _| {
        let on = |frame| {
            rule.evaluate(&frame)
                .map_err(|error| Failure(error.to_string()))
        };
        let index = on(sample.covariates.to_frame())?;
        let decisions: Vec<bool> = index.iter().map(|&z| z > 0.0).collect();
        Ok(Fit {
            estimates: itr::value_of(sample, &decisions, &options)?
                .into_array()
                .into(),
            predictions: Some(on(targets.to_frame())?),
            ..Fit::default()
        })
    }))
}

/// A value has a truth only at a horizon that does not change with the sample.
fn valued(setup: &Setup<'_, Itr>, method: itr::Method) -> Result<ItrOptions, ConfigError> {
    if !setup.design().has("horizon") {
        let message = "a value needs a fixed horizon; set `horizon` under [design]";
        return Err(setup.options.error("horizon", message));
    }
    parts::options(setup, method)
}
