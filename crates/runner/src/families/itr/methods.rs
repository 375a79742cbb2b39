//! The catalogue of methods for treatment rules: each learner, and the value of a rule.

use survlab_core::key;
use survlab_core::options::{Given, Key, Kind, OptionType, Options, Value};
use survlab_core::{Covariates, Failure, Fit, Frame};
use survlab_estimate::itr::{
    self, ArmValues, ArmsFit, Doubt, ItrOptions, LearnerEntry, Propensity, RuleFit,
};

use super::arms;
use super::design::Itr;
use crate::config::ConfigError;
use crate::families::keys::covariate_names;
use crate::family::{Built, Fitter, Method, MethodEntry, Setup};

const RULE: Key = key! {
    /// Treat where this formula in the covariates is positive or true. With `arms`, the formula
    /// gives the number of an arm.
    Key::new("rule", Kind::Formula)
};

const CONFOUNDERS: Key = key! {
    /// Covariates that the working models adjust for, but that do not enter the rule. The truths
    /// remain those of the optimal rule in all covariates.
    Key::new("confounders", Kind::List(&Kind::Text)).optional()
};

/// The numerics version of the estimator of a value.
const VALUE_VERSION: u32 = 4;

pub(crate) fn methods() -> Vec<Method<Itr>> {
    let method = |entry, build| Method { entry, build };
    let mut methods: Vec<_> = itr::learners()
        .iter()
        .map(|it| method(entry(it), rule as _))
        .collect();
    let about = "The value (restricted mean survival time) of a rule fixed in advance, compared \
                 with treating everyone and no one.";
    let keys = [
        vec![RULE],
        shared_keys(&["horizon", "folds", "splits", "resamples"]),
    ]
    .concat();
    methods.push(method(
        MethodEntry::new("fixed-rule", VALUE_VERSION, about, &keys),
        fixed_rule,
    ));

    let about = "A fitted rule with its cross-fitted value, as `survlab fit itr` gives them.";
    let learner = Key {
        name: "learner",
        ..itr::method_key()
    };
    let keys = [
        vec![learner, CONFOUNDERS],
        shared_keys(&["horizon"]),
        itr::learner_keys(),
    ]
    .concat();
    // The value's bits depend on those of its learner too.
    let version = VALUE_VERSION + itr::learners().iter().map(|it| it.version).sum::<u32>();
    methods.push(method(
        MethodEntry::new("fitted-rule", version, about, &keys),
        fitted_rule,
    ));
    methods
}

fn entry(learner: &LearnerEntry) -> MethodEntry {
    let unused: &[&str] = if learner.imputes {
        &["folds", "splits"]
    } else {
        &["folds", "splits", "labelling"]
    };
    let keys = [learner.keys.clone(), shared_keys(unused), vec![CONFOUNDERS]].concat();
    MethodEntry {
        ignores: if learner.uses_unlabelled {
            &[]
        } else {
            &["unlabelled"]
        },
        ..MethodEntry::new(learner.name, learner.version, learner.about, &keys)
    }
}

/// The options that every learner has, except `unused`. An unset propensity comes from the design.
fn shared_keys(unused: &[&str]) -> Vec<Key> {
    let keys = ItrOptions::keys_except(&[&["method"], unused].concat()).into_iter();
    keys.map(|key| {
        if key.name == "propensity" {
            key.optional()
        } else {
            key
        }
    })
    .collect()
}

/// The options `given`, and for the rest what an analyst would know of the design.
fn options(
    setup: &Setup<'_, Itr>,
    mut given: Given,
    is_published: bool,
) -> Result<ItrOptions, ConfigError> {
    let design = setup.design();
    given.remove(CONFOUNDERS.name);
    let arm_count = setup.scenario().arm_count();
    let equal_share = 1.0 / f64::from(arm_count);
    let constant = match design.optional_term("propensity") {
        // With no columns to draw on, only a constant has a value.
        Some(term) => term.evaluate(&Frame::new(1)).ok().map(|values| values[0]),
        None => (!design.has(arms::LOG_ODDS.name)).then_some(equal_share),
    };
    let (propensity, horizon) = match is_published {
        true => (Some(equal_share), None),
        false => (constant, design.optional::<f64>("horizon")),
    };
    for (key, known) in [
        ("propensity", propensity.map(Propensity::Known).to_value()),
        ("horizon", horizon.to_value()),
    ] {
        if let Some(value) = known {
            given.entry(key.to_owned()).or_insert(value);
        }
    }
    if given.get("start").and_then(Value::text) == Some("truth") {
        let message =
            "a start at the truth needs a contrast that is linear in the covariates and not 0";
        let truth = setup
            .truth()
            .design
            .true_rule()
            .and_then(|rule| rule.to_vec().to_value());
        given.insert(
            "start_at".into(),
            truth.ok_or_else(|| setup.options.error("start", message))?,
        );
    }
    let mut options = ItrOptions::with_method(&given).map_err(setup.options.refuse())?;
    // Replications average over the splits, and each further split would cost as much as the first.
    options.splits.get_or_insert(1);
    options.entry().map_err(setup.options.refuse())?;
    options
        .within_pairs(arm_count)
        .map_err(setup.options.refuse())?;
    Ok(options)
}

fn rule(setup: &Setup<'_, Itr>) -> Built<Itr> {
    let learner = itr::learners()
        .iter()
        .find(|it| it.name == setup.name)
        .expect("it is listed");
    let mut options = options(setup, setup.given(), learner.is_published)?;
    options.folds = 0;
    options.horizon = options.horizon.filter(|_| learner.uses_horizon);
    if learner.with_tests {
        return with_confounders(setup, analyser(options));
    }
    let fitter: Fitter<Itr> = Box::new(move |sample, targets, key| {
        Ok(match sample.arm_count() {
            2 => scored(itr::fit_rule(sample, &options, key)?, targets),
            _ => scored_arms(itr::fit_arms_rule(sample, &options, key)?, targets),
        })
    });
    with_confounders(setup, fitter)
}

/// Hands the `fitter` samples in which the covariates named as confounders are set apart.
fn with_confounders(setup: &Setup<'_, Itr>, fitter: Fitter<Itr>) -> Built<Itr> {
    let named: Vec<String> = setup.options.optional(CONFOUNDERS.name).unwrap_or_default();
    if named.is_empty() {
        return Ok(fitter);
    }
    let refuse = |message: String| Err(setup.options.error(CONFOUNDERS.name, message));
    let covariates = covariate_names(setup.design());
    if let Some(name) = named
        .iter()
        .find(|name| !covariates.contains(&name.as_str()))
    {
        let known = covariates.join(", ");
        return refuse(format!(
            "`{name}` is not a covariate of the design, which has {known}"
        ));
    }
    if covariates
        .iter()
        .all(|name| named.iter().any(|other| other == name))
    {
        return refuse("every covariate is a confounder, which leaves none for the rule".into());
    }
    Ok(Box::new(move |sample, targets, key| {
        let names = sample.covariates().names();
        let (confounders, in_rule): (Vec<usize>, Vec<usize>) =
            (0..names.len()).partition(|&column| named.contains(&names[column]));
        let divided = sample.clone().with_only(&in_rule);
        let divided = divided.with_confounders(sample.covariates().keep(confounders))?;
        fitter(&divided, &targets.keep(in_rule), key)
    }))
}

fn fitted_rule(setup: &Setup<'_, Itr>) -> Built<Itr> {
    let mut given = setup.given();
    given.remove("learner");
    given.insert("method".into(), Value::Text(setup.options.value("learner")));
    if setup.options.get("learner").is_some_and(|it| it.on_axis) {
        // Learners that share a table each take the options that they have.
        let learner = itr::learners()
            .iter()
            .filter(|it| it.name == setup.options.text("learner"));
        let keys = learner.flat_map(|it| &it.keys).chain(ItrOptions::keys());
        given.retain(|name, _| keys.clone().any(|key| key.name == name));
    }
    with_confounders(setup, analyser(valued(setup, given)?))
}

fn analyser(options: ItrOptions) -> Fitter<Itr> {
    Box::new(move |sample, targets, key| {
        if sample.arm_count() > 2 {
            let analysis = itr::analyse_arms(sample, &options, false, key)?;
            let mut fit = scored_arms(analysis.fit, targets);
            fit.estimates
                .extend([analysis.no_effect, analysis.no_heterogeneity]);
            fit.estimates
                .extend(analysis.values.into_iter().flat_map(ArmValues::into_vec));
            fit.estimates.extend(analysis.gain_of_curve);
            return Ok(fit);
        }
        let analysis = itr::analyse(sample, &options, key)?;
        let mut fit = scored(analysis.fit, targets);
        fit.estimates
            .extend([analysis.no_effect, analysis.no_heterogeneity]);
        fit.estimates.extend(
            analysis
                .values
                .into_iter()
                .flat_map(itr::Values::into_array),
        );
        fit.estimates.extend(analysis.gain_of_curve);
        Ok(fit)
    })
}

/// The fit of a rule: its normalised coefficients and its predictions, with its warnings as a note.
fn scored(fit: RuleFit, targets: &Covariates) -> Fit {
    Fit {
        note: note(&fit.doubts),
        predictions: Some(fit.rule.index(targets)),
        estimates: fit.direction,
        flag: fit.flag,
    }
}

/// The scored fit of a rule among several arms, which has no one direction.
fn scored_arms(fit: ArmsFit, targets: &Covariates) -> Fit {
    Fit {
        note: note(&fit.doubts),
        predictions: Some(
            fit.rule
                .decide(targets)
                .into_iter()
                .map(f64::from)
                .collect(),
        ),
        estimates: Vec::new(),
        flag: fit.flag,
    }
}

fn note(doubts: &[Doubt]) -> Option<String> {
    let doubts = doubts.iter().filter(|&doubt| *doubt != Doubt::Protocol);
    doubts
        .map(ToString::to_string)
        .reduce(|all, next| all + ". " + &next)
}

fn fixed_rule(setup: &Setup<'_, Itr>) -> Built<Itr> {
    let mut given = setup.given();
    given.retain(|name, _| name != RULE.name && name != "method");
    let (options, rule) = (valued(setup, given)?, setup.options.term(RULE.name));
    let mut no_rows = Frame::new(0);
    for covariate in covariate_names(setup.design()) {
        no_rows.set(covariate, Vec::new());
    }
    rule.evaluate(&no_rows).map_err(setup.options.locate())?;
    Ok(Box::new(move |sample, targets, _| {
        let on = |rows: &Covariates| {
            rule.evaluate(&rows.to_frame())
                .map_err(|error| Failure(error.to_string()))
        };
        let decisions = arms::decisions(&on(sample.covariates())?, sample.arm_count())?;
        let values = if sample.arm_count() == 2 {
            let treats = Vec::from_iter(decisions.iter().map(|&arm| arm == 1));
            itr::value_of(sample, &treats, &options)?
                .into_array()
                .into()
        } else {
            itr::value_among_arms(sample, &decisions, &options)?.into_vec()
        };
        Ok(Fit {
            predictions: Some(on(targets)?),
            ..values.into()
        })
    }))
}

/// The options of a method that estimates a value. A value has a truth only at a horizon that does
/// not change with the sample.
fn valued(setup: &Setup<'_, Itr>, given: Given) -> Result<ItrOptions, ConfigError> {
    if !setup.design().has("horizon") {
        let message = "a value needs a fixed horizon; set `horizon` under [design]";
        return Err(setup.options.error("horizon", message));
    }
    options(setup, given, false)
}
