//! `itr::analyse` against answers worked out in R, and the invariances that it promises.

mod itr_sample;
mod within;

use itr_sample::read as sample;
use serde_json::Value;
use survlab_core::sample::ItrSample;
use survlab_core::{Choice, Covariates, Estimate, StreamKey};
use survlab_estimate::itr::{
    Analysis, CensoringModel, ImputationModel, ItrOptions, Labelling, Method, OutcomeModel,
    Propensity, Search, analyse, value_of,
};
use within::assert_within;

const TESTDATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");

fn json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{TESTDATA}/{name}")).unwrap()).unwrap()
}

fn run(sample: &ItrSample, options: &ItrOptions) -> Analysis {
    analyse(sample, options, StreamKey::new(2026)).unwrap()
}

fn trial(method: Method) -> ItrOptions {
    ItrOptions {
        method,
        propensity: Propensity::Known(0.5),
        folds: 0,
        ..ItrOptions::default()
    }
}

#[track_caller]
fn assert_close(ours: impl IntoIterator<Item = f64>, expected: &Value) {
    let ours: Vec<f64> = ours.into_iter().collect();
    let expected: Vec<f64> = serde_json::from_value(expected.clone()).unwrap();
    assert_within(1e-6, &ours, &expected);
}

fn points(estimates: &[Estimate]) -> Vec<f64> {
    estimates.iter().map(|estimate| estimate.estimate).collect()
}

#[test]
fn the_default_method_matches_r_with_a_known_propensity() {
    let expected = &json("itr_sample.json")["section3"];
    let fit = run(&sample(), &trial(Method::DrLogistic));
    assert_eq!(fit.horizon, expected["tau"]);
    assert_close(
        points(&fit.coefficients),
        &expected["logistic_coefficients"],
    );
    assert_close(points(&fit.direction), &expected["beta"]);
    assert_close(
        fit.direction.iter().map(|e| e.se.unwrap()),
        &expected["sandwich_se"],
    );
    assert!(fit.warnings.is_empty(), "{:?}", fit.warnings);
}

#[test]
fn every_mix_of_working_models_matches_r_on_tied_times() {
    let mut sample = sample();
    sample
        .outcomes
        .time
        .iter_mut()
        .for_each(|time| *time = (*time * 10.0).ceil());
    let fixed: Vec<bool> = sample.covariates.columns()[2]
        .iter()
        .map(|&x| x > 0.0)
        .collect();
    let cases = json("itr_working_models.json");
    assert_eq!(cases.as_array().unwrap().len(), 12);
    for case in cases.as_array().unwrap() {
        let word = |key: &str| case[key].as_str().unwrap();
        let options = ItrOptions {
            censoring_model: CensoringModel::from_name(word("censoring_model")).unwrap(),
            outcome_model: OutcomeModel::from_name(word("outcome_model")).unwrap(),
            propensity: match word("propensity") {
                "known" => Propensity::Known(0.5),
                _ => Propensity::Logistic,
            },
            ..trial(Method::DrLogistic)
        };
        let fit = run(&sample, &options);
        assert_close(points(&fit.coefficients), &case["coefficients"]);
        let tests = [fit.no_effect, fit.no_heterogeneity];
        assert_close(points(&tests), &case["statistics"]);
        assert_close(
            tests.map(|test| test.p_value.unwrap().sqrt().sqrt()),
            &case["p_values_fourth_root"],
        );
        let value = value_of(&sample, &fixed, &options).unwrap().rule;
        assert_close([value.estimate, value.se.unwrap()], &case["value_and_se"]);
    }
}

#[test]
fn every_method_finds_a_clear_effect() {
    let mut sample = sample();
    let truth = sample.covariates.linear_predictor(&[0.0, 1.0, 1.0, -1.0]);
    for (row, time) in sample.outcomes.time.iter_mut().enumerate() {
        let right_arm = sample.treatment[row] == (truth[row] > 0.0);
        *time = (1.0 + time.fract()) * if right_arm { 4.0 } else { 1.0 };
    }
    let agreement = |decisions: Vec<bool>| {
        decisions
            .iter()
            .zip(&truth)
            .filter(|(d, t)| **d == (**t > 0.0))
            .count()
    };
    let global = |method| ItrOptions {
        search: Some(Search::Global),
        ..trial(method)
    };
    let linear = |options| ItrOptions {
        imputation: ImputationModel::Linear,
        ..options
    };
    let variants = [
        global(Method::Sup),
        global(Method::Ss),
        linear(global(Method::Ss)),
        linear(ItrOptions {
            labelling: Some(Labelling::Logistic),
            ..trial(Method::Ss)
        }),
        ItrOptions {
            outcome_model: OutcomeModel::Cox,
            ..trial(Method::QLearning)
        },
    ];
    // Half of the rows should be treated, so a rule that has learnt nothing scores 50%.
    for options in Method::ALL
        .iter()
        .map(|&method| trial(method))
        .chain(variants)
    {
        let correct = agreement(run(&sample, &options).rule.decide(&sample.covariates));
        assert!(correct > 2500 * 4 / 5, "{correct} for {options:?}");
    }
}

#[test]
fn units_change_no_decision_test_or_value_even_with_times_of_zero() {
    let mut sample = sample();
    sample.outcomes.time[..12].fill(0.0);
    sample.outcomes.event[..3].fill(false);
    let mut other = sample.clone();
    other
        .outcomes
        .time
        .iter_mut()
        .for_each(|time| *time *= 365.25);
    other.covariates = Covariates::new(2500);
    for ((name, column), (shift, factor)) in
        sample
            .covariates
            .iter()
            .zip([(1.0, 1.0), (5e4, 1e3), (0.0, 1e-6), (32.0, 1.8)])
    {
        other
            .covariates
            .push(name, column.iter().map(|x| shift + factor * x).collect());
    }
    for method in [
        Method::DrLogistic,
        Method::DrSmoothed,
        Method::QLearning,
        Method::Owl,
        Method::Sup,
        Method::Ss,
    ] {
        let folds = if method == Method::DrLogistic { 5 } else { 0 };
        let options = ItrOptions {
            method,
            folds,
            ..ItrOptions::default()
        };
        let (first, second) = (run(&sample, &options), run(&other, &options));
        assert!(
            first.rule.decide(&sample.covariates) == second.rule.decide(&other.covariates),
            "{method:?}"
        );
        assert!((first.no_effect.estimate / second.no_effect.estimate - 1.0).abs() < 1e-7);
        if let (Some(first), Some(second)) = (first.values, second.values) {
            assert!((second.rule.estimate / first.rule.estimate - 365.25).abs() < 1e-5);
        }
    }
}

#[test]
fn the_bootstrap_agrees_with_the_sandwich_in_a_trial() {
    let sample = sample();
    let sandwich = run(&sample, &trial(Method::DrLogistic));
    let resampled = run(
        &sample,
        &ItrOptions {
            resamples: 300,
            ..trial(Method::DrLogistic)
        },
    );
    let all = |fit: Analysis| fit.coefficients.into_iter().chain(fit.direction);
    for (first, second) in all(sandwich).zip(all(resampled)) {
        // The SD of 300 resamples has a relative error of 4%.
        assert!((second.se.unwrap() / first.se.unwrap() - 1.0).abs() < 0.2);
    }
}

#[test]
fn a_rare_group_that_all_got_one_arm_is_flagged_and_the_rest_stands() {
    let mut sample = sample();
    let members: Vec<usize> = (0..500)
        .filter(|&row| sample.treatment[row])
        .take(3)
        .collect();
    sample.covariates.push(
        "rare",
        (0..2500)
            .map(|row| f64::from(members.contains(&row)))
            .collect(),
    );
    let fit = run(&sample, &ItrOptions::default());
    let rare = &fit.coefficients[5];
    assert!(rare.estimate == 0.0 && rare.se.is_none() && rare.flag.is_some());
    assert!(fit.coefficients[1].p_value.unwrap() < 0.001 && fit.no_effect.p_value.unwrap() < 0.001);
    assert!(fit.values.unwrap().rule.se.is_some());
    assert!(
        fit.warnings
            .iter()
            .any(|warning| warning.contains("`rare`"))
    );
}

#[test]
fn a_group_without_events_or_a_lone_patient_does_not_end_the_analysis() {
    for size in [1, 8] {
        for outcome_model in [OutcomeModel::Aft, OutcomeModel::Cox] {
            let mut sample = sample();
            sample.outcomes.event[..size].fill(false);
            sample
                .covariates
                .push("rare", (0..2500).map(|row| f64::from(row < size)).collect());
            let fit = run(
                &sample,
                &ItrOptions {
                    outcome_model,
                    ..ItrOptions::default()
                },
            );
            assert!(fit.values.unwrap().rule.se.is_some(), "{:?}", fit.warnings);
            assert!(
                fit.warnings
                    .iter()
                    .any(|warning| warning.contains("leaves out"))
            );
        }
    }
}

#[test]
fn unusable_samples_are_refused_with_the_reason() {
    let refusal = |change: fn(&mut ItrSample, &mut ItrOptions)| {
        let (mut sample, mut options) = (sample(), ItrOptions::default());
        change(&mut sample, &mut options);
        analyse(&sample, &options, StreamKey::new(1)).unwrap_err().0
    };
    assert!(refusal(|sample, _| sample.outcomes.event.fill(false)).contains("no events"));
    assert!(refusal(|sample, _| sample.treatment[..500].fill(true)).contains("both arms"));
    assert!(refusal(|sample, _| sample.covariates.push("one", vec![1.0; 2500])).contains("`one`"));
    assert!(refusal(|_, options| options.horizon = Some(1e6)).contains("follow-up"));
    assert!(
        refusal(|_, options| options.propensity = Propensity::Known(1.0)).contains("`propensity`")
    );
}
