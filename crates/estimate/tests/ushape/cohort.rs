//! Cohorts with curved confounders and delayed entry, and their dose–response curves.

use survlab_core::sample::{Outcomes, Subjects, UShapeSample};
use survlab_core::{Estimate, StreamKey};
use survlab_estimate::ushape::{Averaged, Comparator, Curve, Mce, Questions, UShapeOptions};

use crate::support::{assert_near, at_first, averaged};

/// Numbers that fill (0, 1) evenly, and that R can make too: `(1:rows * sqrt(prime)) %% 1`.
fn even(rows: u32, prime: f64) -> Vec<f64> {
    Vec::from_iter((1..=rows).map(|i| (f64::from(i) * prime.sqrt()).fract()))
}

fn subjects(x: Vec<f64>, w: Vec<f64>) -> Subjects {
    let mut subjects = Subjects::new("x", x);
    subjects.shared.push("w", w);
    subjects
}

fn log_hazard(x: f64, w: f64) -> f64 {
    0.02 * (x - 24.0) * (x - 24.0) + 0.5 * w * w
}

/// The baseline cumulative hazard at age t is (t/100)³. Those who live to their age of entry are
/// followed for 30 years.
fn left_truncated() -> UShapeSample {
    let [x, w, error, entry] = [2.0, 3.0, 5.0, 7.0].map(|prime| even(3001, prime));
    let scaled = |values: Vec<f64>, low: f64, width: f64| {
        Vec::from_iter(values.iter().map(|value| low + width * value))
    };
    let (x, w, entry) = (
        scaled(x, 16.0, 20.0),
        scaled(w, -2.0, 4.0),
        scaled(entry, 0.0, 80.0),
    );
    let death =
        |i: usize| 100.0 * libm::cbrt(-libm::log(error[i]) / libm::exp(log_hazard(x[i], w[i])));
    let rows = Vec::from_iter((0..x.len()).filter(|&i| death(i) > entry[i]));
    let outcome = |&i: &usize| (death(i).min(entry[i] + 30.0), death(i) <= entry[i] + 30.0);
    let (time, event) = rows.iter().map(outcome).unzip();
    let subjects = subjects(x.clone(), w.clone()).select(&rows);
    let sample = UShapeSample::new(Outcomes::new(time, event).unwrap(), subjects).unwrap();
    sample
        .entering(rows.iter().map(|&i| entry[i]).collect())
        .unwrap()
}

fn from_40_to_70() -> Questions {
    Questions {
        risk_from: Some(40.0),
        survival_time: Some(70.0),
        dose_response_time: Some(70.0),
        ..Questions::new(subjects(vec![30.0], vec![0.0]))
    }
}

/// The figures are from `coxph(Surv(entry, exit, event) ~ ...)` with `ns` on the same knots, and
/// from `survfit`. Among splines in w, R's AICc is least with 3 knots.
#[test]
fn delayed_entry_and_a_covariates_spline_give_the_fits_that_r_finds() {
    let (sample, questions) = (left_truncated(), from_40_to_70());
    let fit = averaged(&sample, &questions, 0);
    let adjustment = &fit.answers.adjustment;
    assert_eq!(adjustment.splines(sample.subjects()), [("w", 2)]);
    let curves = fit.curves.candidates(&questions.at);
    for (name, log_weight, point) in [
        ("parabola", 0.0, 23.8040),
        ("spline, 3 knots", -1.1976, 24.2235),
        ("spline, 4 knots", -1.8416, 24.1220),
        ("spline, 5 knots", -2.2526, 23.4645),
    ] {
        let curve = curves.iter().find(|curve| curve.curve == name).unwrap();
        assert!(
            (libm::log(curve.weight / curves[1].weight) - log_weight).abs() < 0.002,
            "{curve:?}"
        );
        assert!(
            (curve.turning_points[0].unwrap() - point).abs() < 0.002,
            "{curve:?}"
        );
    }
    let parabola = Comparator::Smooth {
        curve: Curve::Quadratic,
        interactions: false,
    };
    let questions = Questions {
        at: adjustment.subjects(&questions.at).into_owned(),
        ..questions
    };
    let parabola = parabola
        .fit(&adjustment.sample(&sample), &questions, None)
        .unwrap();
    assert_near(&parabola.estimates, &[("survival", 0.581507, 1e-5)]);
}

#[test]
fn the_bands_of_a_left_truncated_cohort_hold_the_true_risk_and_hazard_ratio() {
    let fit = averaged(&left_truncated(), &from_40_to_70(), 60).answers;
    let curve = &fit.dose_responses[0];
    assert_eq!(curve.reference, fit.estimates[0].estimate);
    let holds = |point: &Estimate, truth: f64| {
        (point.lower.unwrap()..=point.upper.unwrap()).contains(&truth)
    };
    let (mut risks_held, mut ratios_held) = (0, 0);
    for (at, &x) in curve.biomarker.iter().enumerate() {
        let (risk, ratio) = (&curve.risks[at], &curve.hazard_ratios[at]);
        let hazard = (0.343 - 0.064) * libm::exp(log_hazard(x, 0.0));
        risks_held += usize::from(holds(risk, -libm::expm1(-hazard)));
        ratios_held += usize::from(holds(
            ratio,
            libm::exp(log_hazard(x, 0.0) - log_hazard(curve.reference, 0.0)),
        ));
        assert!(risk.upper.unwrap() - risk.lower.unwrap() < 0.6 * risk.estimate);
        // Under proportional hazards, the ratio is that of the cumulative hazards.
        let reference = curve.biomarker.partition_point(|&x| x < curve.reference);
        let by_risks = libm::log1p(-risk.estimate) / libm::log1p(-curve.risks[reference].estimate);
        assert!((by_risks / ratio.estimate - 1.0).abs() < 1e-9);
    }
    assert!(
        risks_held > 90 && ratios_held > 90,
        "{risks_held}, {ratios_held}"
    );
}

#[test]
fn entry_at_zero_changes_nothing_and_mce_refuses_delayed_entry() {
    let delayed = left_truncated();
    let plain = UShapeSample::new(delayed.outcomes().clone(), delayed.subjects().clone()).unwrap();
    let at_zero = plain
        .clone()
        .entering(vec![0.0; plain.outcomes().rows()])
        .unwrap();
    let questions = at_first(plain.subjects());
    let point = |sample| averaged(sample, &questions, 0).answers.estimates[0].estimate;
    assert!((point(&plain) - point(&at_zero)).abs() < 1e-9);
    assert!(
        plain
            .clone()
            .entering(plain.outcomes().time().to_vec())
            .is_err()
    );
    let refusal = Mce::fit(
        &delayed,
        &questions,
        &UShapeOptions::default(),
        StreamKey::new(2026),
    );
    assert!(refusal.unwrap_err().0.contains("delayed entry"));
}

/// The biomarker is lowest at both ends of w, and its own risk is flat and then rises.
fn confounded(curvature: f64) -> UShapeSample {
    let [noise, w, error] = [2.0, 3.0, 5.0].map(|prime| even(2000, prime));
    let w = Vec::from_iter(w.iter().map(|w| 4.0 * w - 2.0));
    let x = Vec::from_iter((0..2000).map(|i| 6.0 * noise[i] - w[i] * w[i]));
    let log_hazard = |i: usize| 0.3 * (x[i] - 2.0).max(0.0) + w[i] + curvature * w[i] * w[i];
    let time = (0..2000).map(|i| -libm::log(error[i]) / libm::exp(log_hazard(i)));
    let outcomes = Outcomes::new(time.collect(), vec![true; 2000]).unwrap();
    UShapeSample::new(outcomes, subjects(x, w)).unwrap()
}

#[test]
fn a_confounder_gets_a_spline_only_if_its_effect_is_curved_and_then_makes_no_u() {
    for (curvature, splines) in [(0.0, 0), (0.3, 1)] {
        let sample = confounded(curvature);
        let (questions, options) = (at_first(sample.subjects()), UShapeOptions::default());
        let key = StreamKey::new(2026);
        let averaged = Averaged::fit(&sample, &questions, &options, key).unwrap();
        let mce = Mce::fit(&sample, &questions, &options, key).unwrap();
        for answers in [averaged.answers, mce.answers] {
            assert_eq!(answers.adjustment.splines(sample.subjects()).len(), splines);
            assert!(!answers.screens[0].supported(), "{:?}", answers.screens);
            assert_eq!(answers.estimates.last().unwrap().name, "shared:w");
        }
    }
}
