//! `itr::analyse` against answers worked out in R, and the invariances that it promises.

mod itr_sample;
mod within;

use itr_sample::{Parts, changed, read as sample};
use serde_json::Value;
use survlab_core::sample::ItrSample;
use survlab_core::{Choice, Covariates, Estimate, StreamKey};
use survlab_estimate::itr::{
    Analysis, CensoringModel, Doubt, Horizon, ItrError, ItrOptions, Labelling, Method,
    OutcomeModel, Propensity, analyse, learners, value_of,
};
use within::assert_within;

const TESTDATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");

fn json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{TESTDATA}/{name}")).unwrap()).unwrap()
}

fn run(sample: &ItrSample, options: &ItrOptions) -> Analysis {
    analyse(sample, options, StreamKey::new(2026)).unwrap()
}

fn trial(name: &str) -> ItrOptions {
    ItrOptions {
        method: Method::named(name),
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
fn the_linear_parts_match_r_with_a_known_propensity() {
    let expected = &json("itr_sample.json")["section3"];
    let options = ItrOptions {
        method: Method::named("dr-logistic").with("search", "logistic"),
        censoring_model: Some(CensoringModel::KaplanMeier),
        outcome_model: Some(OutcomeModel::Aft),
        ..trial("dr-logistic")
    };
    let fit = run(&sample(), &options);
    assert_eq!(fit.horizon.time(), expected["tau"]);
    assert_close(
        points(&fit.fit.coefficients),
        &expected["logistic_coefficients"],
    );
    assert_close(points(&fit.fit.direction), &expected["beta"]);
    assert_close(
        fit.fit.direction.iter().map(|e| e.se.unwrap()),
        &expected["sandwich_se"],
    );
    assert_eq!(fit.fit.doubts, []);
}

#[test]
fn every_mix_of_working_models_matches_r_on_tied_times() {
    let sample = changed(&sample(), |it| {
        it.time
            .iter_mut()
            .for_each(|time| *time = (*time * 10.0).ceil())
    });
    let fixed: Vec<bool> = sample.covariates().columns()[2]
        .iter()
        .map(|&x| x > 0.0)
        .collect();
    let cases = json("itr_working_models.json");
    assert_eq!(cases.as_array().unwrap().len(), 12);
    for case in cases.as_array().unwrap() {
        let word = |key: &str| case[key].as_str().unwrap();
        let options = ItrOptions {
            censoring_model: CensoringModel::from_name(word("censoring_model")),
            outcome_model: OutcomeModel::from_name(word("outcome_model")),
            propensity: match word("propensity") {
                "known" => Propensity::Known(0.5),
                _ => Propensity::Logistic,
            },
            ..trial("dr-logistic")
        };
        let fit = run(&sample, &options);
        assert_close(points(&fit.fit.coefficients), &case["local_coefficients"]);
        let global = ItrOptions {
            method: options.method.clone().with("search", "logistic"),
            ..options.clone()
        };
        assert_close(
            points(&run(&sample, &global).fit.coefficients),
            &case["coefficients"],
        );
        let tests = [fit.no_effect, fit.no_heterogeneity];
        assert_close(points(&tests), &case["statistics"]);
        let value = value_of(&sample, &fixed, &options).unwrap().rule;
        assert_close([value.estimate, value.se.unwrap()], &case["value_and_se"]);
    }
}

#[test]
fn every_method_finds_a_clear_effect() {
    let truth = sample()
        .covariates()
        .linear_predictor(&[0.0, 1.0, 1.0, -1.0]);
    let sample = changed(&sample(), |it| {
        for (row, time) in it.time.iter_mut().enumerate() {
            let right_arm = it.treatment[row] == (truth[row] > 0.0);
            *time = (1.0 + time.fract()) * if right_arm { 4.0 } else { 1.0 };
        }
    });
    let agreement = |decisions: Vec<bool>| {
        decisions
            .iter()
            .zip(&truth)
            .filter(|(d, t)| **d == (**t > 0.0))
            .count()
    };
    let global = |method| ItrOptions {
        method: Method::named(method).with("search", "global"),
        ..trial(method)
    };
    let linear = |options: ItrOptions| ItrOptions {
        method: options.method.with("imputation", "linear"),
        ..options
    };
    let variants = [
        global("sup"),
        global("ss"),
        linear(global("ss")),
        linear(ItrOptions {
            labelling: Some(Labelling::Logistic),
            ..trial("ss")
        }),
        ItrOptions {
            outcome_model: Some(OutcomeModel::Cox),
            ..trial("q-learning")
        },
    ];
    // Half of the rows should be treated, so a rule that has learnt nothing scores 50%.
    for options in learners().iter().map(|it| trial(it.name)).chain(variants) {
        let correct = agreement(run(&sample, &options).fit.rule.decide(sample.covariates()));
        assert!(correct > 2500 * 4 / 5, "{correct} for {options:?}");
    }
}

#[test]
fn units_change_no_decision_test_or_value_even_with_times_of_zero() {
    let sample = changed(&sample(), |it| {
        it.time[..12].fill(0.0);
        it.event[..3].fill(false);
    });
    let other = changed(&sample, |it| {
        it.time.iter_mut().for_each(|time| *time *= 365.25);
        it.covariates = Covariates::new(2500);
        let units = [(1.0, 1.0), (5e4, 1e3), (0.0, 1e-6), (32.0, 1.8)];
        for ((name, column), (shift, factor)) in sample.covariates().iter().zip(units) {
            it.covariates
                .push(name, column.iter().map(|x| shift + factor * x).collect());
        }
    });
    for method in [
        "dr-logistic",
        "dr-additive",
        "dr-smoothed",
        "q-learning",
        "owl",
        "sup",
        "ss",
    ] {
        let folds = if method == "dr-logistic" { 5 } else { 0 };
        let options = ItrOptions {
            method: Method::named(method),
            folds,
            ..ItrOptions::default()
        };
        let (first, second) = (run(&sample, &options), run(&other, &options));
        assert!(
            first.fit.rule.decide(sample.covariates())
                == second.fit.rule.decide(other.covariates()),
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
    let sandwich = run(&sample, &trial("dr-logistic"));
    let resampled = run(
        &sample,
        &ItrOptions {
            resamples: 300,
            ..trial("dr-logistic")
        },
    );
    let all = |fit: Analysis| fit.fit.coefficients.into_iter().chain(fit.fit.direction);
    for (first, second) in all(sandwich).zip(all(resampled)) {
        // The SD of 300 resamples has a relative error of 4%.
        assert!((second.se.unwrap() / first.se.unwrap() - 1.0).abs() < 0.2);
    }
}

#[test]
fn a_rare_group_that_all_got_one_arm_is_flagged_and_the_rest_stands() {
    let sample = sample();
    let members: Vec<usize> = (0..500)
        .filter(|&row| sample.treatment()[row])
        .take(3)
        .collect();
    let rare = (0..2500)
        .map(|row| f64::from(members.contains(&row)))
        .collect();
    let sample = changed(&sample, |it| it.covariates.push("rare", rare));
    let fit = run(&sample, &ItrOptions::default());
    let rare = &fit.fit.coefficients[5];
    assert!(rare.estimate == 0.0 && rare.se.is_none() && rare.flag.is_some());
    assert!(fit.fit.coefficients[1].lower.unwrap() > 0.0 && fit.no_effect.p_value.unwrap() < 0.001);
    assert!(fit.values.unwrap().rule.se.is_some());
    assert!(
        fit.fit
            .doubts
            .iter()
            .any(|it| it.to_string().contains("`rare`"))
    );
}

#[test]
fn a_group_without_events_or_a_lone_patient_does_not_end_the_analysis() {
    for size in [1, 8] {
        for outcome_model in [None, Some(OutcomeModel::Aft), Some(OutcomeModel::Cox)] {
            let sample = changed(&sample(), |it| {
                it.event[..size].fill(false);
                it.covariates
                    .push("rare", (0..2500).map(|row| f64::from(row < size)).collect());
            });
            let fit = run(
                &sample,
                &ItrOptions {
                    outcome_model,
                    ..ItrOptions::default()
                },
            );
            assert!(
                fit.values.unwrap().rule.se.is_some(),
                "{:?}",
                fit.fit.doubts
            );
            let mut doubts = fit.fit.doubts.iter();
            let has_dropped = doubts.any(|it| matches!(it, Doubt::DroppedTerms { .. }));
            assert_eq!(has_dropped, outcome_model.is_some());
        }
    }
}

#[test]
fn unusable_samples_are_refused_with_the_reason() {
    let refusal = |change: fn(&mut Parts, &mut ItrOptions)| {
        let mut options = ItrOptions::default();
        let sample = changed(&sample(), |it| change(it, &mut options));
        analyse(&sample, &options, StreamKey::new(1)).unwrap_err()
    };
    let says = |error: ItrError, words: &str| assert!(error.to_string().contains(words), "{error}");
    says(refusal(|it, _| it.event.fill(false)), "no events");
    says(refusal(|it, _| it.treatment[..500].fill(true)), "both arms");
    says(
        refusal(|it, _| it.covariates.push("one", vec![1.0; 2500])),
        "`one`",
    );
    says(
        refusal(|_, it| it.propensity = Propensity::Known(1.0)),
        "`propensity`",
    );
    says(
        refusal(|_, it| it.method = Method::named("owl").with("level", 0.3)),
        "`level` applies only to quantile",
    );
    assert!(matches!(
        refusal(|_, it| it.horizon = Some(1e6)),
        ItrError::LateHorizon { .. }
    ));
    assert!(matches!(
        refusal(|_, it| it.horizon = Some(1e-6)),
        ItrError::EarlyHorizon { .. }
    ));
    let copy = refusal(|it, _| {
        it.covariates
            .push("copy", it.treatment.iter().map(|&a| f64::from(a)).collect())
    });
    assert_eq!(
        copy,
        ItrError::NoOverlap {
            covariate: Some("copy".into())
        }
    );
}

#[test]
fn the_horizon_stops_where_an_arms_follow_up_does() {
    let sample = changed(&sample(), |it| {
        for row in (0..500).filter(|&row| !it.treatment[row]) {
            it.event[row] &= it.time[row] < 1.5;
            it.time[row] = it.time[row].min(1.5);
        }
    });
    assert_eq!(
        run(&sample, &trial("dr-logistic")).horizon,
        Horizon::EndOfArm(1.5, 0)
    );
}

#[test]
fn a_wrong_propensity_is_doubted() {
    let options = ItrOptions {
        propensity: Propensity::Known(0.3),
        ..trial("dr-logistic")
    };
    let doubts = run(&sample(), &options).fit.doubts;
    assert!(
        matches!(
            doubts[..],
            [Doubt::ContradictedPropensity {
                treated_share: Some(_),
                ..
            }]
        ),
        "{doubts:?}"
    );
}
