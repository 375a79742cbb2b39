//! The average of curves, on simulated truths and against R.

use survlab_core::StreamKey;
use survlab_core::sample::{Outcomes, Subjects, UShapeSample};
use survlab_estimate::ushape::{Averaged, UShapeOptions};

use crate::reference::assert_close;
use crate::support::{
    assert_near, at_first, averaged, changed, observe, questions, sample, subjects, two_groups,
};

/// R has each curve's log weight against the parabola, and its lowest point, from `coxph` with
/// `ns`. Its V is by `optim` on an offset.
#[test]
fn the_averaged_curves_have_the_weights_and_the_lowest_points_that_r_finds() {
    let column =
        |prime: f64| Vec::from_iter((1..=401).map(|i| (f64::from(i) * prime.sqrt()).fract()));
    let [u, z, error, kept, w] = [2.0, 3.0, 5.0, 7.0, 11.0].map(column);
    let x = Vec::from_iter(u.iter().map(|u| 16.0 + 10.0 * u + 14.0 * u * u * u));
    let time = |i: usize| {
        let distance = libm::log(x[i] / (22.0 + 3.0 * z[i]));
        (-200.0 * libm::log(error[i]) * libm::exp(-4.0 * distance * distance - w[i])).ceil()
    };
    let event = kept.iter().map(|&u| u < 0.7).collect();
    let outcomes = Outcomes::new((0..401).map(time).collect(), event).unwrap();
    let with = |x, z, w| {
        let mut subjects = Subjects::new("x", x);
        subjects.left.push("z", z);
        subjects.shared.push("w", w);
        subjects
    };
    let sample = UShapeSample::new(outcomes, with(x, z, w)).unwrap();
    let questions = at_first(&with(vec![24.0], vec![0.5], vec![0.0]));
    let curves = averaged(&sample, &questions, 0)
        .curves
        .candidates(&questions.at);
    let expected = [
        (0.3102, 23.2999),
        (0.0000, 24.7207),
        (-0.5203, 21.9517),
        (0.1041, 24.4142),
        (-0.8807, 23.6381),
        (-1.9286, 23.9215),
        (-3.8676, 23.5210),
    ];
    assert_eq!(curves.len(), expected.len());
    for (curve, (log_weight, point)) in curves.iter().zip(expected) {
        let ours = (
            libm::log(curve.weight / curves[1].weight),
            curve.turning_points[0].unwrap(),
        );
        // The V's likelihood has a crease at every subject, and either climb may stop on one.
        let tolerance = if curve.curve == "V" { 0.1 } else { 0.002 };
        assert!(
            (ours.0 - log_weight).abs() < tolerance,
            "{curve:?}: {ours:?}"
        );
        assert!((ours.1 - point).abs() < tolerance, "{curve:?}");
    }
}

#[test]
fn the_average_recovers_a_v_with_its_risk_and_region_and_each_subgroups_point() {
    let fit = averaged(&sample(1, 10_000, 3.0), &questions(), 0);
    let expected = [
        ("critical_point", 1.5, 0.25),
        ("survival", 0.4338, 0.05),
        ("region_lower", -2.907, 0.4),
        ("region_upper", 3.703, 0.3),
    ];
    assert_near(&fit.answers.estimates, &expected);
    let sample = two_groups(3000);
    let fit = averaged(&sample, &at_first(sample.subjects()), 0);
    let expected = [("critical_point:f", 0.0, 0.2), ("difference:m-f", 2.0, 0.3)];
    assert_near(&fit.answers.estimates, &expected);
}

#[test]
fn the_average_finds_the_bottom_of_a_round_lopsided_u_that_is_none_of_its_curves() {
    let subjects = Subjects::new("x", subjects(5, 20_000).biomarker);
    let round = |&x: &f64| 4.0 * (libm::exp(-0.3 * x) + 0.3 * x);
    let index = Vec::from_iter(subjects.biomarker.iter().map(round));
    let questions = at_first(&subjects);
    let fit = averaged(&observe(5, subjects, &index, 3.0), &questions, 0);
    assert_near(&fit.answers.estimates, &[("critical_point", 0.0, 0.3)]);
}

#[test]
fn the_average_and_its_error_follow_a_change_of_units() {
    let (sample, mut questions) = (two_groups(300), at_first(two_groups(300).subjects()));
    let before = averaged(&sample, &questions, 10)
        .answers
        .estimates
        .remove(0);
    let sample = changed(&sample, |_, _, subjects| {
        for x in subjects
            .biomarker
            .iter_mut()
            .chain(&mut questions.at.biomarker)
        {
            *x = 1e-6 * (*x + 400.0);
        }
    });
    let after = averaged(&sample, &questions, 10)
        .answers
        .estimates
        .remove(0);
    assert!((after.estimate * 1e6 - 400.0 - before.estimate).abs() < 1e-6);
    assert_close(after.se.unwrap() * 1e6, before.se.unwrap());
}

#[test]
fn the_average_does_not_depend_on_a_covariates_origin() {
    let sample = sample(7, 600, 3.0);
    let point = |shift: f64| {
        let mut subjects = sample.subjects().clone();
        let shifted = subjects.left.columns()[0]
            .iter()
            .map(|z| z + shift)
            .collect();
        subjects.left = survlab_core::Covariates::new(600).with("z1", shifted);
        let questions = at_first(&subjects);
        let sample = UShapeSample::new(sample.outcomes().clone(), subjects).unwrap();
        averaged(&sample, &questions, 0).answers.estimates[0].estimate
    };
    assert!((point(0.0) - point(20_000.0)).abs() < 0.01);
}

#[test]
fn the_average_of_a_tiny_or_coarse_sample_is_within_the_data() {
    let options = UShapeOptions {
        resamples: 3,
        ..Default::default()
    };
    let mut fitted = 0;
    for seed in 0..400 {
        let step = [1e-9, 2.0, 6.0][seed as usize % 3];
        let sample = changed(
            &sample(seed, 4 + seed as usize % 40, 3.0),
            |time, _, subjects| {
                time.iter_mut().for_each(|it| *it = it.round());
                subjects
                    .biomarker
                    .iter_mut()
                    .for_each(|x| *x = (*x / step).round() * step);
            },
        );
        let Ok(fit) = Averaged::fit(&sample, &questions(), &options, StreamKey::new(seed)) else {
            continue;
        };
        let (low, high) = survlab_core::stats::range(&sample.subjects().biomarker);
        let estimates = fit.answers.estimates;
        assert!((low..=high).contains(&estimates[0].estimate), "{seed}");
        assert!(
            estimates
                .iter()
                .all(|it| it.estimate.is_finite() || it.flag.is_some())
        );
        fitted += 1;
    }
    assert!(fitted > 350);
}
