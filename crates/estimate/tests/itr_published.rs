//! The estimators of Li et al. against answers computed in R, and their invariances.

mod itr_sample;
mod r_protocol;
mod within;

use serde_json::Value;
use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Failure, StreamKey};
use survlab_estimate::itr::{
    ConvergedOptions, Imputation, KernelImputation, Numerics, Protocol, ProtocolOptions,
    QLearningOptions, RuleFit, Scores, SmoothedValue, Start, q_learning, semi_supervised,
    supervised,
};
use survlab_estimate::linalg::{Scaling, norm};
use within::assert_within;

const PROTOCOLS: [(&str, Protocol); 3] = [
    ("supervised", Protocol::Supervised),
    ("semi_supervised", Protocol::SemiSupervised),
    ("control", Protocol::BandwidthControl),
];

fn expected() -> Value {
    serde_json::from_slice(&std::fs::read(itr_sample::PATH.replace(".csv", ".json")).unwrap())
        .unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    match value.as_f64() {
        Some(number) => vec![number],
        None => serde_json::from_value(value.clone()).unwrap(),
    }
}

fn run(
    protocol: Protocol,
    sample: &ItrSample,
    options: &ProtocolOptions,
) -> Result<RuleFit, Failure> {
    protocol.fit(
        sample,
        &Scores::inverse_weighted(sample),
        options,
        StreamKey::new(2026),
    )
}

/// The three protocols, `sup`, `ss` and `q-learning`.
fn all_methods(sample: &ItrSample, resamples: usize) -> Vec<Result<RuleFit, Failure>> {
    let (scores, key) = (Scores::inverse_weighted(sample), StreamKey::new(2026));
    let published = ProtocolOptions {
        resamples,
        ..ProtocolOptions::default()
    };
    let converged = ConvergedOptions {
        resamples,
        ..ConvergedOptions::default()
    };
    let mut fits = Vec::from(PROTOCOLS.map(|(_, protocol)| run(protocol, sample, &published)));
    fits.push(supervised(sample, &scores, &converged, key));
    fits.push(semi_supervised(sample, &scores, &converged, key));
    fits.push(q_learning(sample, &QLearningOptions::default()));
    fits
}

/// The labelled rows given, followed by `unlabelled` unlabelled ones.
fn subset(sample: &ItrSample, labelled: &[usize], unlabelled: usize) -> ItrSample {
    let rows: Vec<usize> = labelled
        .iter()
        .copied()
        .chain(500..500 + unlabelled)
        .collect();
    ItrSample {
        outcomes: sample.outcomes.select(labelled),
        treatment: rows.iter().map(|&row| sample.treatment[row]).collect(),
        covariates: sample.covariates.select(&rows),
    }
}

#[test]
fn scores_imputations_bandwidths_and_gradients_match_r() {
    let (sample, expected) = (itr_sample::read(), expected());
    let scores = Scores::inverse_weighted(&sample);
    let check = |actual: &[f64], expected| assert_within(1e-7, actual, &numbers(expected));
    check(&scores.values()[..10], &expected["score_first10"]);
    check(&[scores.values().iter().sum()], &expected["score_sum"]);
    let (beta, ones) = (numbers(&expected["true_beta"]), [1.0; 2500]);
    for (name, protocol) in PROTOCOLS {
        let mut objective = SmoothedValue::new(sample.covariates.columns(), 2500, Numerics::Plain);
        objective.move_to(
            &beta,
            0.9,
            if protocol == Protocol::Supervised {
                500
            } else {
                2500
            },
        );
        let mut weights = scores.supervised_weights(&ones);
        if protocol == Protocol::SemiSupervised {
            weights.resize(2500, 0.0);
            KernelImputation::new(0.2, Numerics::Plain).impute(
                objective.index(),
                scores.values(),
                &ones,
                &mut weights,
            );
            check(&weights[..10], &expected["at_true_beta"]["mu_hat_first10"]);
            check(&weights[2490..], &expected["at_true_beta"]["mu_hat_last10"]);
            scores.semi_supervised_weights(&ones, &mut weights);
        }
        let (mut gradient, expected) = ([0.0; 5], &expected["at_true_beta"][name]);
        check(
            &[objective.value_and_gradient(&weights, &mut gradient)],
            &expected["V"],
        );
        check(&[objective.bandwidth()], &expected["b"]);
        check(&gradient, &expected["gradient"]);
    }
}

#[test]
fn the_protocol_ends_where_r_ends_on_the_plain_and_the_fast_path() {
    let (sample, expected) = (itr_sample::read(), &expected()["protocol"]);
    for (name, protocol) in PROTOCOLS {
        for (numerics, bound) in [(Numerics::Plain, 1e-7), (Numerics::Fast, 1e-6)] {
            let options = ProtocolOptions {
                numerics,
                ..ProtocolOptions::default()
            };
            let fit = run(protocol, &sample, &options).unwrap();
            assert_within(
                bound,
                fit.rule.coefficients(),
                &numbers(&expected[name]["beta"]),
            );
            assert_eq!(fit.steps, expected[name]["accepted_steps"]);
        }
    }
    let fit = q_learning(&sample, &QLearningOptions::default()).unwrap();
    assert_within(1e-7, fit.rule.coefficients(), &numbers(&expected["start"]));
}

#[test]
fn a_given_start_is_scaled_and_must_fit_the_covariates() {
    let from = |start: &[f64]| {
        let options = ProtocolOptions {
            start: Start::Given(start.to_vec()),
            max_steps: 0,
            ..ProtocolOptions::default()
        };
        run(Protocol::Supervised, &itr_sample::read(), &options)
    };
    assert_eq!(
        from(&[0.0, 3.0, 0.0, 4.0, 0.0])
            .unwrap()
            .rule
            .coefficients(),
        [0.0, 0.6, 0.0, 0.8, 0.0]
    );
    assert!(from(&[1.0, 2.0]).is_err() && from(&[0.0; 5]).is_err());
}

#[test]
fn converged_rules_do_not_depend_on_the_units_of_time_or_covariates() {
    let sample = itr_sample::read();
    let mut rescaled = sample.clone();
    rescaled
        .outcomes
        .time
        .iter_mut()
        .for_each(|time| *time *= 365.25);
    rescaled.covariates = Covariates::new(2500);
    for ((name, column), unit) in sample.covariates.iter().zip([1.0, 1e4, 1e-3, 12.0]) {
        rescaled
            .covariates
            .push(name, column.iter().map(|x| unit * (x + 50.0)).collect());
    }
    for (fit, other) in all_methods(&sample, 0)
        .into_iter()
        .zip(all_methods(&rescaled, 0))
        .skip(3)
    {
        let (fit, other) = (fit.unwrap(), other.unwrap());
        assert_eq!(fit.flag, None);
        assert_eq!(
            fit.rule.decide(&sample.covariates),
            other.rule.decide(&rescaled.covariates)
        );
    }
}

#[test]
fn a_converged_rule_is_a_stationary_point_of_its_own_objective() {
    let sample = itr_sample::read();
    let (scores, ones) = (Scores::inverse_weighted(&sample), [1.0; 2500]);
    let columns = sample.covariates.columns().iter();
    let scalings = Vec::from_iter(columns.clone().map(|x| Scaling::of(&x[..500])));
    let columns = Vec::from_iter(columns.zip(&scalings).map(|(x, scaling)| scaling.apply(x)));
    let slope_on_sphere = |fit: &Result<RuleFit, Failure>, imputes: bool| {
        let theta = fit.as_ref().unwrap().rule.standardised(&scalings);
        let mut objective = SmoothedValue::new(&columns, 2500, Numerics::Plain);
        objective.move_to(&theta, 0.9, 500);
        let (mut weights, mut gradient) = (scores.supervised_weights(&ones), [0.0; 5]);
        if imputes {
            weights.resize(2500, 0.0);
            KernelImputation::new(0.2, Numerics::Plain).impute(
                objective.index(),
                scores.values(),
                &ones,
                &mut weights,
            );
            scores.semi_supervised_weights(&ones, &mut weights);
        }
        objective.value_and_gradient(&weights, &mut gradient);
        let radial: f64 = gradient.iter().zip(&theta).map(|(g, t)| g * t).sum();
        (norm(&gradient).powi(2) - radial * radial).sqrt()
    };
    let fits = all_methods(&sample, 0);
    for (fit, imputes) in [(&fits[3], false), (&fits[4], true)] {
        let (at_end, at_aft_start) = (
            slope_on_sphere(fit, imputes),
            slope_on_sphere(&fits[5], imputes),
        );
        assert!(
            at_end < 1e-3 * at_aft_start,
            "{at_end} against {at_aft_start}"
        );
    }
}

#[test]
fn supervised_methods_and_their_resamples_ignore_unlabelled_rows() {
    let sample = itr_sample::read();
    let labelled = subset(&sample, &Vec::from_iter(0..500), 0);
    let (with, without) = (all_methods(&sample, 3), all_methods(&labelled, 3));
    let same: Vec<bool> = with.iter().zip(&without).map(|(a, b)| a == b).collect();
    assert_eq!(same, [true, false, false, true, false, true]);
}

#[test]
fn standard_errors_do_not_depend_on_the_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| all_methods(&itr_sample::read(), 6))
    });
    assert!(one.iter().all(|fit| fit.as_ref().unwrap().se.is_some()));
    assert_eq!(one, three);
}

#[test]
fn degenerate_samples_fail_with_their_reason() {
    let sample = itr_sample::read();
    let keeping = |keep: &dyn Fn(usize) -> bool| {
        subset(
            &sample,
            &Vec::from_iter((0..500).filter(|&row| keep(row))),
            50,
        )
    };
    let mut censored = sample.clone();
    censored.outcomes.event[25..].fill(false);
    let mut collinear = sample.clone();
    collinear
        .covariates
        .push("copy", sample.covariates.columns()[1].clone());
    let mut missing = sample.clone();
    missing.covariates.push("hole", vec![f64::NAN; 2500]);
    let event = &sample.outcomes.event;
    for (sample, reason) in [
        (keeping(&|_| false), "no events"),
        (keeping(&|row| row < 8), "fewer than 10 events"),
        (keeping(&|row| sample.treatment[row]), "same treatment"),
        (keeping(&|row| !event[row]), "no events"),
        (
            keeping(&|row| sample.treatment[row] || !event[row]),
            "arm has no events",
        ),
        (censored, "over 90%"),
        (collinear, "`copy` is constant or collinear"),
        (missing, "`hole` has a missing"),
    ] {
        for fit in all_methods(&sample, 2) {
            assert!(
                fit.as_ref()
                    .is_err_and(|failure| failure.0.contains(reason)),
                "{reason}: {fit:?}"
            );
        }
    }
}

#[test]
fn small_and_odd_samples_give_finite_rules_or_failures() {
    let (sample, mut fitted) = (itr_sample::read(), 0);
    for case in 0..60 {
        let mut small = subset(
            &sample,
            &Vec::from_iter(7 * case..7 * case + 12 + case / 3),
            case % 4 * 9,
        );
        match case % 5 {
            0 => small.outcomes.time[..6].fill(0.0),
            1 => small
                .outcomes
                .time
                .iter_mut()
                .for_each(|time| *time = time.round()),
            2 => small
                .outcomes
                .time
                .iter_mut()
                .for_each(|time| *time *= 1e200),
            3 => small.covariates = Covariates::new(small.rows()),
            _ => small.outcomes.time.fill(1.0),
        }
        for fit in all_methods(&small, 3).into_iter().flatten() {
            let mut numbers = fit
                .rule
                .coefficients()
                .iter()
                .chain(fit.se.iter().flatten());
            assert!(
                numbers.all(|number| number.is_finite()),
                "case {case}: {fit:?}"
            );
            fitted += 1;
        }
    }
    assert!(fitted > 100, "{fitted}");
}

#[test]
#[ignore = "needs R with the survival package"]
fn the_r_script_gives_the_same_rules_and_standard_errors() {
    let rows = r_protocol::run(&itr_sample::read(), 3, StreamKey::new(2026), 0.0);
    assert_eq!(rows.len(), 8);
    for row in rows {
        let (protocol, bound) = match row.method.as_str() {
            "published-sup" => (Protocol::Supervised, 1e-6),
            "bandwidth-control" => (Protocol::BandwidthControl, 1e-6),
            "published-ss" => (Protocol::SemiSupervised, 1e-5),
            _ => (Protocol::SemiSupervised, 1e-3),
        };
        let options = ProtocolOptions {
            resamples: 3,
            ..ProtocolOptions::default()
        };
        let fit = run(protocol, &itr_sample::read(), &options).unwrap();
        let ours = if row.refit {
            &fit.se.unwrap()
        } else {
            fit.rule.coefficients()
        };
        assert_within(bound, ours, &row.values);
    }
}
