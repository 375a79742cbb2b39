//! The estimators of Li et al. against answers computed in R, and their invariances.

mod itr_sample;
mod r_protocol;
mod within;

use itr_sample::changed;
use serde_json::Value;
use survlab_core::options::OptionType;
use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, StreamKey};
use survlab_estimate::itr::{ItrError, ItrOptions, Method, Propensity, RuleFit, fit_rule};
use within::assert_within;

const PROTOCOLS: [(&str, &str); 3] = [
    ("supervised", "published-sup"),
    ("semi_supervised", "published-ss"),
    ("control", "bandwidth-control"),
];

fn run(sample: &ItrSample, method: Method, resamples: usize) -> Result<RuleFit, ItrError> {
    let options = ItrOptions {
        method,
        propensity: Propensity::Known(0.5),
        resamples,
        ..ItrOptions::default()
    };
    fit_rule(sample, &options, StreamKey::new(2026))
}

/// The three protocols, `sup`, `ss` and `q-learning`.
fn all_methods(sample: &ItrSample, resamples: usize) -> Vec<Result<RuleFit, ItrError>> {
    let names = PROTOCOLS
        .iter()
        .map(|it| it.1)
        .chain(["sup", "ss", "q-learning"]);
    names
        .map(|name| run(sample, Method::named(name), resamples))
        .collect()
}

fn errors(fit: &RuleFit) -> Vec<f64> {
    fit.direction.iter().filter_map(|it| it.se).collect()
}

/// The labelled rows given, followed by `unlabelled` unlabelled ones.
fn subset(
    sample: &ItrSample,
    labelled: impl Iterator<Item = usize>,
    unlabelled: usize,
) -> ItrSample {
    sample.select(&Vec::from_iter(labelled.chain(500..500 + unlabelled)))
}

#[test]
fn the_protocol_ends_where_r_ends_on_the_plain_and_the_fast_path() {
    let json = std::fs::read(itr_sample::PATH.replace(".csv", ".json")).unwrap();
    let (sample, expected) = (
        itr_sample::read(),
        &serde_json::from_slice::<Value>(&json).unwrap()["protocol"],
    );
    let numbers = |value: &Value| -> Vec<f64> { serde_json::from_value(value.clone()).unwrap() };
    for (name, method) in PROTOCOLS {
        for (numerics, bound) in [("plain", 1e-7), ("fast", 1e-6)] {
            let fit = run(&sample, Method::named(method).with("numerics", numerics), 0).unwrap();
            assert_within(
                bound,
                fit.rule.coefficients(),
                &numbers(&expected[name]["beta"]),
            );
            assert_eq!(fit.steps, expected[name]["accepted_steps"]);
        }
    }
    let fit = run(&sample, Method::named("q-learning"), 0).unwrap();
    assert_within(1e-7, fit.rule.coefficients(), &numbers(&expected["start"]));
}

#[test]
fn a_given_start_is_scaled_and_must_fit_the_covariates() {
    let from = |start: &[f64]| {
        let mut method = Method::named("published-sup").with("max_steps", 0);
        method
            .options
            .insert("start_at".into(), start.to_vec().to_value().unwrap());
        run(&itr_sample::read(), method, 0)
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
    let rescaled = changed(&sample, |it| {
        it.time.iter_mut().for_each(|time| *time *= 365.25);
        it.covariates = Covariates::new(2500);
        for ((name, column), unit) in sample.covariates().iter().zip([1.0, 1e4, 1e-3, 12.0]) {
            it.covariates
                .push(name, column.iter().map(|x| unit * (x + 50.0)).collect());
        }
    });
    for (fit, other) in all_methods(&sample, 0)
        .into_iter()
        .zip(all_methods(&rescaled, 0))
        .skip(3)
    {
        let (fit, other) = (fit.unwrap(), other.unwrap());
        assert_eq!(fit.flag, None);
        assert_eq!(
            fit.rule.decide(sample.covariates()),
            other.rule.decide(rescaled.covariates())
        );
    }
}

#[test]
fn supervised_methods_and_their_resamples_ignore_unlabelled_rows() {
    let sample = itr_sample::read();
    let (with, without) = (
        all_methods(&sample, 3),
        all_methods(&subset(&sample, 0..500, 0), 3),
    );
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
    assert!(
        one.iter()
            .all(|fit| errors(fit.as_ref().unwrap()).len() == 5)
    );
    assert_eq!(one, three);
}

#[test]
fn degenerate_samples_fail_with_their_reason() {
    let sample = itr_sample::read();
    let keeping =
        |keep: &dyn Fn(usize) -> bool| subset(&sample, (0..500).filter(|&row| keep(row)), 50);
    let censored = changed(&sample, |it| it.event[25..].fill(false));
    let collinear = changed(&sample, |it| {
        it.covariates
            .push("copy", sample.covariates().columns()[1].clone())
    });
    let (event, treatment) = (sample.outcomes().event(), sample.treatment());
    for (sample, reason) in [
        (keeping(&|_| false), "no events"),
        (keeping(&|row| row < 8), "fewer than 10 events"),
        (keeping(&|row| treatment[row]), "both arms"),
        (keeping(&|row| !event[row]), "no events"),
        (
            keeping(&|row| treatment[row] || !event[row]),
            "arm has no events",
        ),
        (censored, "over 90%"),
        (collinear, "`copy` is collinear with `x2`"),
    ] {
        for fit in all_methods(&sample, 2) {
            assert!(
                fit.as_ref()
                    .is_err_and(|error| error.to_string().contains(reason)),
                "{reason}: {fit:?}"
            );
        }
    }
}

#[test]
fn small_and_odd_samples_give_finite_rules_or_failures() {
    let (sample, mut fitted) = (itr_sample::read(), 0);
    for case in 0..60 {
        let small = subset(&sample, 7 * case..7 * case + 12 + case / 3, case % 4 * 9);
        let small = changed(&small, |it| match case % 5 {
            0 => it.time[..6].fill(0.0),
            1 => it.time.iter_mut().for_each(|time| *time = time.round()),
            2 => it.time.iter_mut().for_each(|time| *time *= 1e200),
            3 => it.covariates = Covariates::new(small.rows()),
            _ => it.time.fill(1.0),
        });
        for fit in all_methods(&small, 3).into_iter().flatten() {
            let numbers = [fit.rule.coefficients(), &errors(&fit)].concat();
            assert!(
                numbers.iter().all(|number| number.is_finite()),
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
        let (method, bound) = match row.method.as_str() {
            name @ ("published-sup" | "bandwidth-control") => (name, 1e-6),
            "published-ss" => ("published-ss", 1e-5),
            _ => ("published-ss", 1e-3),
        };
        let fit = run(&itr_sample::read(), Method::named(method), 3).unwrap();
        let ours = if row.refit {
            &errors(&fit)
        } else {
            fit.rule.coefficients()
        };
        assert_within(bound, ours, &row.values);
    }
}
