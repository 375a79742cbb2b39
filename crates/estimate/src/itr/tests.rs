//! The steps inside the estimators of Li et al., against R and against their definitions.

#[path = "../../tests/itr_sample/mod.rs"]
#[allow(dead_code)]
mod itr_sample;
#[path = "../../tests/within/mod.rs"]
mod within;

use serde_json::Value;
use survlab_core::StreamKey;
use survlab_core::sample::ItrSample;

use super::chain::{Chain, Score};
use super::kernel::{Imputation, KernelImputation};
use super::scores::Scores;
use super::smoothed_value::{Numerics, SmoothedValue};
use super::{ItrOptions, Method, Propensity, RuleFit, fit_rule};
use crate::linalg::{norm, normalise};
use crate::standardised::Standardised;

static ONES: [f64; 2500] = [1.0; 2500];

fn trial(name: &str) -> ItrOptions {
    ItrOptions {
        method: Method::named(name),
        propensity: Propensity::Known(0.5),
        ..ItrOptions::default()
    }
}

fn fit(sample: &ItrSample, options: &ItrOptions) -> RuleFit {
    fit_rule(sample, options, StreamKey::new(2026)).unwrap()
}

fn inverse_weighted(sample: &ItrSample) -> Scores {
    let options = trial("sup");
    Scores::new(
        Chain::checked(sample, &options, super::options::Models::CLASSICAL)
            .unwrap()
            .scores(Score::InverseWeighted)
            .unwrap(),
    )
}

fn imputed(objective: &SmoothedValue, scores: &Scores) -> Vec<f64> {
    let mut imputed = vec![0.0; 2500];
    KernelImputation::new(0.2, Numerics::Plain).impute(
        objective.index(),
        scores.values(),
        &ONES,
        &mut imputed,
    );
    imputed
}

#[test]
fn scores_imputations_bandwidths_and_gradients_match_r() {
    let json = std::fs::read(itr_sample::PATH.replace(".csv", ".json")).unwrap();
    let expected: Value = serde_json::from_slice(&json).unwrap();
    let numbers = |value: &Value| {
        value.as_f64().map_or_else(
            || serde_json::from_value(value.clone()).unwrap(),
            |it| vec![it],
        )
    };
    let check =
        |actual: &[f64], expected: &Value| within::assert_within(1e-7, actual, &numbers(expected));
    let sample = itr_sample::read();
    let scores = inverse_weighted(&sample);
    check(&scores.values()[..10], &expected["score_first10"]);
    check(&[scores.values().iter().sum()], &expected["score_sum"]);
    for (name, rows) in [
        ("supervised", 500),
        ("semi_supervised", 2500),
        ("control", 2500),
    ] {
        let mut objective =
            SmoothedValue::new(sample.covariates().columns(), 2500, Numerics::Plain);
        objective.move_to(&numbers(&expected["true_beta"]), 0.9, rows);
        let (mut weights, expected) = (scores.supervised_weights(&ONES), &expected["at_true_beta"]);
        if name == "semi_supervised" {
            weights = imputed(&objective, &scores);
            check(&weights[..10], &expected["mu_hat_first10"]);
            check(&weights[2490..], &expected["mu_hat_last10"]);
            scores.semi_supervised_weights(&ONES, &mut weights);
        }
        let mut gradient = [0.0; 5];
        check(
            &[objective.value_and_gradient(&weights, &mut gradient)],
            &expected[name]["V"],
        );
        check(&[objective.bandwidth()], &expected[name]["b"]);
        check(&gradient, &expected[name]["gradient"]);
    }
}

#[test]
fn a_converged_rule_is_a_stationary_point_of_its_own_objective() {
    let sample = itr_sample::read();
    let (scores, design) = (
        inverse_weighted(&sample),
        Standardised::by_first(sample.covariates(), 500),
    );
    let slope_on_sphere = |name: &str, imputes: bool| {
        let mut theta = design.in_standard_units(fit(&sample, &trial(name)).rule.coefficients());
        normalise(&mut theta);
        let mut objective = SmoothedValue::new(&design.columns()[1..], 2500, Numerics::Plain);
        objective.move_to(&theta, 0.9, 500);
        let (mut weights, mut gradient) = (scores.supervised_weights(&ONES), [0.0; 5]);
        if imputes {
            weights = imputed(&objective, &scores);
            scores.semi_supervised_weights(&ONES, &mut weights);
        }
        objective.value_and_gradient(&weights, &mut gradient);
        let radial: f64 = gradient.iter().zip(&theta).map(|(g, t)| g * t).sum();
        (norm(&gradient).powi(2) - radial * radial).sqrt()
    };
    for (name, imputes) in [("sup", false), ("ss", true)] {
        let (at_end, at_aft_start) = (
            slope_on_sphere(name, imputes),
            slope_on_sphere("q-learning", imputes),
        );
        assert!(
            at_end < 1e-3 * at_aft_start,
            "{at_end} against {at_aft_start}"
        );
    }
}

#[test]
fn whole_fits_and_their_resamples_have_the_same_bits_at_every_vector_level() {
    let rows: Vec<usize> = (0..101).chain(500..802).collect();
    let sample = itr_sample::read().select(&rows);
    let fits = || {
        [
            "published-sup",
            "published-ss",
            "ss",
            "dr-logistic",
            "dr-additive",
        ]
        .map(|name| {
            fit(
                &sample,
                &ItrOptions {
                    resamples: 3,
                    ..trial(name)
                },
            )
        })
    };
    // The level is forced for one thread, so the resamples must stay on it.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let fits = pool.install(|| survlab_core::vector::at_every_level(fits));
    assert!(fits.iter().all(|fit| fit == &fits[0]));
}
