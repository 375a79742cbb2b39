//! The methods of the catalogue, as a study runs them.

use survlab_core::summary::Record;
use survlab_core::{Alternative, Covariates, Estimate, Failure, Fit, Frame};
use survlab_estimate::catalogue::{self, Analysis, Answer, Form, Layout, METHODS, is_same_name};
use survlab_estimate::frame::{Coded, Coding, Expansion, Model, ModelFrame, Response, Role};

use super::scenario::{General, Syntax};
use super::{bounds, model, test_set, wrappers};
use crate::family::{self, Built, Declaration, Method, MethodEntry, RESAMPLES, Setup};

pub(crate) fn methods<S: Syntax>() -> Vec<Method<General<S>>> {
    let listed = |method: &catalogue::Method| {
        let options = [Analysis::keys(method), model::keys(method)].concat();
        let ignores = match method.form {
            Form::Curves | Form::Summary => &[],
            Form::Regression | Form::Test => S::ONLY_FOR_CURVES,
        };
        Method {
            entry: MethodEntry {
                ignores,
                heeds_all_with: &["standardise", "test_size"],
                ..MethodEntry::new(method.name, method.version, method.about, &options)
            },
            build: build::<S>,
        }
    };
    METHODS.iter().map(listed).collect()
}

fn build<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    let (options, design) = (setup.options, setup.design());
    let method = catalogue::method(setup.name).expect("it was listed from the catalogue");
    let (model, imputing) = model::read(setup, method)?;
    let layout = Layout {
        terms: model.terms(),
        has_arms: model.formula(Role::Treatment).is_some(),
        alternative: family::alternative(design),
        horizon: design.optional("horizon"),
        propensity: wrappers::target(options),
        depends_on_time: model.depends_on_time(),
        predicts: design.value::<usize>(test_set::KEY.name) > 0,
        imputes: imputing.is_some(),
    };
    let analysis = Analysis::new(method, &options.given(), layout).map_err(options.refuse())?;
    if bounds::are_in(design) || (design.has("looks") && bounds::are_in(options)) {
        analysis.require_test("looks").map_err(options.refuse())?;
    }
    if analysis.tests_by_likelihood() {
        analysis
            .require_test("statistic")
            .map_err(options.refuse())?;
    }
    let is_clustered = options.has("cluster");
    if is_clustered && method.needs_resamples(true) && options.value::<usize>(RESAMPLES) == 0 {
        let message = format!(
            "`{}` allows for clusters only by the bootstrap; give it `resamples`",
            method.name
        );
        return Err(options.error("cluster", message));
    }
    let coding = population_coding(setup, &model);
    setup.declare(declaration(setup, &model, &analysis, coding.as_ref()));

    let horizon = design.optional("horizon");
    let is_plain = matches!(method.response, Response::Times | Response::RiskSets);
    let is_usual = is_plain && !options.has("time") && !options.has("event");
    Ok(Box::new(move |seen, fresh, key| {
        let (frame, mut answer) = match &imputing {
            Some(imputing) => imputing.fit((&model, &analysis), &seen.frame, key)?,
            None => {
                let shared = is_usual.then_some(&seen.usual);
                let columns = model.columns_sharing(&seen.frame, shared)?;
                let frame = ModelFrame::new(method.response, columns, shared)?;
                let answer = analysis.fit(&frame, key)?;
                (frame, answer)
            }
        };
        if let Some(population) = &coding {
            withhold_other_references(&mut answer, &frame.coding, population)?;
        }
        // Tables work a two-sided Wald test out from the standard error, so its p-value is not stored.
        let wald = answer
            .estimates
            .iter_mut()
            .filter(|estimate| estimate.se.is_some());
        for estimate in
            wald.filter(|_| analysis.alternative() == Alternative::TwoSided && imputing.is_none())
        {
            estimate.p_value = None;
        }
        let predictions = (!answer.predictors.is_empty())
            .then(|| predict((&model, &answer), &seen.frame, fresh, horizon));
        let (predictions, warning) = match predictions.transpose() {
            Ok(Some(own)) if own.iter().any(|prediction| prediction.is_nan()) => {
                let unscored =
                    "test-set subjects who lack one of the method's variables are not scored";
                (Some(own), answer.warning.or(Some(unscored.into())))
            }
            Ok(predictions) => (predictions, answer.warning),
            Err(Failure(reason)) => (
                None,
                Some(format!("it has no predictions for the test set: {reason}")),
            ),
        };
        Ok(Fit {
            note: warning.map(|warning| format!("{}{warning}", Record::WARNING)),
            predictions,
            ..answer.estimates.into()
        })
    }))
}

/// What a regression that was fitted to `table` predicts for the `fresh` subjects.
fn predict(
    (model, answer): (&Model, &Answer),
    table: &Frame,
    fresh: &Covariates,
    horizon: Option<f64>,
) -> Result<Vec<f64>, Failure> {
    if !test_set::scores_the_outcome_of(model, table) {
        return Err(Failure::new("its outcome is not the design's"));
    }
    let fresh = family::with_levels_of(table, fresh);
    let strata = model
        .roles()
        .iter()
        .filter(|(role, _)| *role == Role::Strata);
    let strata = strata.map(|(_, formula)| formula.evaluate(&fresh));
    answer.predict(&fresh, &strata.collect::<Result<Vec<_>, _>>()?, horizon)
}

/// How the model's terms are coded in the population, if their columns depend on the sample.
fn population_coding<S: Syntax>(setup: &Setup<'_, General<S>>, model: &Model) -> Option<Coding> {
    let mut parts = model.terms().iter().flat_map(|term| &term.parts);
    let cohort = setup.design().cohort.as_ref();
    let is_factor = |name| cohort.is_some_and(|cohort| cohort.levels(name).is_some());
    parts.find(|part| part.expansion != Expansion::AsItLooks || is_factor(&part.variable))?;
    let population = setup.scenario().subjects()?;
    Some(model.columns(&population).ok()?.coding)
}

/// The method's estimands, and the truths that apply to this method alone.
fn declaration<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    model: &Model,
    analysis: &Analysis,
    coding: Option<&Coding>,
) -> Declaration {
    let plain = || {
        model
            .terms()
            .iter()
            .map(|term| term.name().to_owned())
            .collect()
    };
    let estimands = analysis.estimands(&coding.map_or_else(plain, Coding::names));
    let (design, mut declared) = (setup.design(), Declaration::default());
    let (stated, horizon) = (design.names("truth"), design.optional::<f64>("horizon"));
    let has_other_horizon = analysis.reads_curves()
        && horizon.is_some_and(|usual| analysis.fixed_horizon() != Some(usual))
        && !setup.options.has("suffix");
    let automatic = setup
        .scenario()
        .automatic_truths(model, analysis, &estimands, horizon);
    for (estimand, automatic) in estimands.iter().zip(automatic) {
        let name = analysis.name(estimand);
        let own = match stated.iter().any(|stated| is_same_name(stated, &name)) {
            true => (has_other_horizon && estimand.quantity.is_of_a_curve()).then_some(Err(
                "the stated truth is at the design's horizon; give the method a `suffix`, and state another",
            )),
            false => automatic,
        };
        declared
            .truths
            .extend(own.map(|truth| (name.clone(), truth)));
        declared.estimands.push(name);
    }
    Declaration {
        takes_sides: true,
        ..declared
    }
}

/// Withholds the coefficients of a factor whose reference level is absent from the sample. They would
/// compare the other levels with a different reference, under the same names.
fn withhold_other_references(
    answer: &mut Answer,
    sample: &Coding,
    population: &Coding,
) -> Result<(), Failure> {
    let width = sample.0.iter().map(Coded::width).sum::<usize>();
    for ((own, usual), columns) in sample.0.iter().zip(&population.0).zip(sample.places()) {
        let mut parts = own.parts().into_iter().zip(usual.parts());
        let differs = |(own, usual): &(&Coded, &Coded)| {
            (usual.reference()).is_some_and(|level| own.reference().is_some_and(|own| own != level))
        };
        let Some((factor, _)) = parts.find(differs) else {
            continue;
        };
        let reason = format!(
            "the first level of `{}` does not occur in the sample",
            factor.column()
        );
        if own.parts().len() > 1 {
            return Err(Failure(reason));
        }
        let coefficients = answer
            .estimates
            .iter_mut()
            .zip(&answer.estimands)
            .enumerate();
        for (at, (estimate, estimand)) in coefficients {
            if matches!(estimand.target, catalogue::Target::Term(_))
                && columns.contains(&(at % width))
            {
                *estimate = Estimate::unavailable(&estimate.name, &reason);
            }
        }
    }
    Ok(())
}
