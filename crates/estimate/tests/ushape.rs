//! The U-shape estimator and its comparators, on simulated truths and against R.

mod reference;

use rand::RngExt;
use reference::{assert_close, nafld};
use survlab_core::sample::{Outcomes, Subgroups, Subjects, UShapeSample};
use survlab_core::{Estimate, Failure, StreamKey, open_uniform, standard_normal};
use survlab_estimate::survival::Concordance;
use survlab_estimate::ushape::{
    Averaged, Comparator, Curve, EMPTY_REGION, Index, Interval, KernelKaplanMeier, Lines, Mce,
    Questions, RiskLimit, Search, UShapeOptions,
};

/// X, Z₁ and Z₂ as in the authors' simulations.
fn subjects(seed: u64, rows: usize) -> Subjects {
    let mut stream = StreamKey::new(seed).stream();
    let x = (0..rows).map(|_| 15.0 * open_uniform(&mut stream) - 5.0);
    let mut subjects = Subjects::new("x", x.collect());
    subjects.left.push(
        "z1",
        (0..rows).map(|_| standard_normal(&mut stream)).collect(),
    );
    subjects.right.push(
        "z2",
        (0..rows)
            .map(|_| f64::from(stream.random_bool(0.5)))
            .collect(),
    );
    subjects
}

/// The logistic link and uniform censoring of their scenario S05.
fn observe(seed: u64, subjects: Subjects, index: &[f64], noise: f64) -> UShapeSample {
    let mut stream = StreamKey::new(seed).child("outcomes").stream();
    let (time, event) = (index.iter())
        .map(|h| {
            let time = 10.0 / (1.0 + libm::exp((h - noise * standard_normal(&mut stream)) / 5.0));
            let limit = 0.3 + 8.0 * open_uniform(&mut stream);
            (time.min(limit), time <= limit)
        })
        .unzip();
    UShapeSample::new(Outcomes::new(time, event).unwrap(), subjects).unwrap()
}

fn lines(left_intercept: f64, right_intercept: f64, right_slope: f64) -> Lines {
    Lines {
        left_intercept,
        right_intercept,
        right_slope,
    }
}

fn truth() -> Index {
    Index {
        groups: vec![lines(0.0, 0.0, 2.0)],
        left: vec![3.0],
        right: vec![-3.0],
        shared: vec![],
    }
}

fn sample(seed: u64, rows: usize, noise: f64) -> UShapeSample {
    let subjects = subjects(seed, rows);
    let index = truth().values(&subjects);
    observe(seed, subjects, &index, noise)
}

/// Here the critical point is 1.5; with noise 3, S(5) is 0.4338 and the region (−2.907, 3.703).
fn questions() -> Questions {
    let mut at = Subjects::new("x", vec![1.0]);
    at.left.push("z1", vec![0.5]);
    at.right.push("z2", vec![1.0]);
    Questions {
        at,
        survival_time: Some(5.0),
        region: Some(RiskLimit {
            time: 2.0,
            risk: 0.2,
        }),
    }
}

/// Asks only for the critical points, at the first subject of each group.
fn at_first(subjects: &Subjects) -> Questions {
    let rows: Vec<usize> = (0..subjects.groups())
        .map(|k| subjects.members(k)[0])
        .collect();
    Questions {
        at: subjects.select(&rows),
        survival_time: None,
        region: None,
    }
}

fn fit(
    sample: &UShapeSample,
    questions: &Questions,
    options: UShapeOptions,
) -> Result<Mce, Failure> {
    Mce::fit(sample, questions, &options, StreamKey::new(2026))
}

#[track_caller]
fn assert_near(estimates: &[Estimate], expected: &[(&str, f64, f64)]) {
    for (name, truth, tolerance) in expected {
        let found = estimates.iter().find(|it| it.name == *name).expect(name);
        assert!((found.estimate - truth).abs() < *tolerance, "{found:?}");
    }
}

#[test]
fn a_large_sample_recovers_the_index_the_risk_and_the_region() {
    let fit = fit(
        &sample(1, 10_000, 3.0),
        &questions(),
        UShapeOptions::default(),
    )
    .unwrap();
    let expected = [
        ("critical_point", 1.5, 0.25),
        ("b0", 0.0, 0.8),
        ("b1", 2.0, 0.25),
        ("left:z1", 3.0, 0.35),
        ("right:z2", -3.0, 0.5),
        ("survival", 0.4338, 0.07),
        ("region_lower", -2.907, 0.4),
        ("region_upper", 3.703, 0.25),
    ];
    assert_near(&fit.estimates, &expected);
    assert!(fit.screens[0].supported() && !fit.at_bound(0));
}

#[test]
fn both_searches_beat_the_truth_and_their_start_and_report_the_c_of_their_index() {
    for seed in 0..10 {
        let sample = sample(seed, 200, 3.0);
        let mut concordance = Concordance::new(sample.outcomes()).unwrap();
        let mut c = |index: &Index| {
            concordance
                .count(&index.values(sample.subjects()))
                .c_index()
        };
        for search in [Search::Quick, Search::Thorough] {
            let fit = fit(
                &sample,
                &questions(),
                UShapeOptions {
                    search,
                    ..Default::default()
                },
            )
            .unwrap();
            assert_eq!(fit.c_index, c(&fit.index));
            assert!(
                fit.c_index >= c(&truth()) && fit.c_index > c(&fit.two_line),
                "seed {seed}"
            );
        }
    }
}

/// The sample after a change to its times, events and subjects.
fn changed(
    sample: &UShapeSample,
    change: impl FnOnce(&mut Vec<f64>, &mut Vec<bool>, &mut Subjects),
) -> UShapeSample {
    let (mut time, mut event) = (
        sample.outcomes().time().to_vec(),
        sample.outcomes().event().to_vec(),
    );
    let mut subjects = sample.subjects().clone();
    change(&mut time, &mut event, &mut subjects);
    UShapeSample::new(Outcomes::new(time, event).unwrap(), subjects).unwrap()
}

#[test]
fn the_critical_point_and_its_delta_interval_follow_a_change_of_units() {
    let (sample, mut questions) = (sample(2, 300, 3.0), questions());
    let options = UShapeOptions {
        resamples: 10,
        interval: Interval::Delta,
        ..Default::default()
    };
    let before = fit(&sample, &questions, options).unwrap();
    let sample = changed(&sample, |time, _, subjects| {
        for subjects in [subjects, &mut questions.at] {
            subjects
                .biomarker
                .iter_mut()
                .for_each(|x| *x = 1e-6 * (*x + 400.0));
        }
        time.iter_mut().for_each(|time| *time *= 365.0);
    });
    let after = fit(&sample, &questions, options).unwrap();
    let (before, after) = (&before.estimates[0], &after.estimates[0]);
    assert_close(after.estimate * 1e6 - 400.0, before.estimate);
    assert_close(after.se.unwrap() * 1e6, before.se.unwrap());
}

#[test]
fn intervals_of_both_kinds_agree_in_a_large_sample_and_do_not_depend_on_threads() {
    let sample = sample(3, 2000, 1.5);
    let with = |interval, threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let options = UShapeOptions {
            resamples: 40,
            interval,
            ..Default::default()
        };
        pool.install(|| fit(&sample, &questions(), options).unwrap())
    };
    let (percentile, delta) = (with(Interval::Percentile, 1), with(Interval::Delta, 1));
    assert_eq!(percentile, with(Interval::Percentile, 3));
    assert!(
        percentile
            .estimates
            .iter()
            .all(|it| it.lower.unwrap() < it.upper.unwrap())
    );
    let ratio = delta.estimates[0].se.unwrap() / percentile.estimates[0].se.unwrap();
    assert!(ratio != 1.0 && (ratio - 1.0).abs() < 0.1, "{ratio}");
    assert_eq!(percentile.resampling.empty_regions, [0.0]);
}

fn two_groups(rows: usize) -> UShapeSample {
    let drawn = subjects(4, rows);
    let subjects = Subjects {
        shared: drawn.left,
        subgroups: Some(Subgroups {
            name: "sex".into(),
            levels: vec!["f".into(), "m".into()],
            member: (0..rows).map(|row| row % 2).collect(),
        }),
        ..Subjects::new("x", drawn.biomarker)
    };
    let groups = vec![lines(0.0, 0.0, 2.0), lines(3.0, -1.0, 1.0)];
    let truth = Index {
        groups,
        left: vec![],
        right: vec![],
        shared: vec![1.5],
    };
    let index = truth.values(&subjects);
    observe(4, subjects, &index, 1.0)
}

#[test]
fn each_subgroup_gets_its_own_critical_point_and_a_shared_covariate_moves_neither() {
    let sample = two_groups(3000);
    let fit = fit(
        &sample,
        &at_first(sample.subjects()),
        UShapeOptions::default(),
    )
    .unwrap();
    let expected = [
        ("critical_point:f", 0.0, 0.2),
        ("critical_point:m", 2.0, 0.2),
        ("difference:m-f", 2.0, 0.3),
        ("a:m", 3.0, 0.4),
        ("b1:m", 1.0, 0.15),
        ("shared:z1", 1.5, 0.15),
    ];
    assert_near(&fit.estimates, &expected);
    let points = fit.index.critical_points(sample.subjects());
    assert!((points[0] - points[2]).abs() < 1e-12 && (points[1] - points[3]).abs() < 1e-12);
}

#[test]
fn monotone_and_unrelated_biomarkers_are_fitted_but_seldom_pass_the_screen() {
    for slope in [2.0, -2.0, 0.0] {
        let supported = (0..20).filter(|&seed| {
            let subjects = subjects(seed, 300);
            let index: Vec<f64> = subjects
                .biomarker
                .iter()
                .map(|x| slope * (x - 2.0))
                .collect();
            let sample = observe(seed, subjects, &index, 3.0);
            fit(&sample, &questions(), UShapeOptions::default())
                .unwrap()
                .screens[0]
                .supported()
        });
        assert!(supported.count() <= 2, "slope {slope}");
    }
}

#[test]
fn one_wild_biomarker_value_changes_neither_the_verdict_nor_the_estimates() {
    let sample = sample(8, 1000, 3.0);
    let options = UShapeOptions {
        resamples: 5,
        ..Default::default()
    };
    let clean = fit(&sample, &questions(), options)
        .unwrap()
        .answers
        .estimates;
    for wild in [-9999.0, 1e9] {
        let sample = changed(&sample, |_, _, it| it.biomarker[3] = wild);
        let fit = fit(&sample, &questions(), options).unwrap();
        assert!(fit.screens[0].supported());
        for (estimate, clean) in fit.estimates.iter().zip(&clean) {
            assert!(
                (estimate.estimate - clean.estimate).abs() < 0.3,
                "{estimate:?}"
            );
        }
    }
}

#[test]
fn a_coarse_biomarker_leaves_a_wide_set_of_maximisers() {
    let width = |step: f64| {
        let x = subjects(5, 500).biomarker;
        let index: Vec<f64> = x.iter().map(|x| (-x).max(2.0 * x)).collect();
        let recorded = x.iter().map(|x| (x / step).round() * step).collect();
        let sample = observe(5, Subjects::new("x", recorded), &index, 3.0);
        let fit = Mce::fit_with_flat_top(
            &sample,
            &at_first(sample.subjects()),
            &UShapeOptions::default(),
            StreamKey::new(2026),
        )
        .unwrap();
        let (low, high) = fit.flat_top[0];
        assert!((low..=high).contains(&fit.estimates[0].estimate));
        high - low
    };
    assert!(width(3.0) > 1.0 && width(1e-6) < 0.1);
}

#[test]
fn a_region_may_be_empty_or_open_and_a_late_time_has_no_answer() {
    let sample = sample(6, 500, 3.0);
    let quadratic = Comparator::Smooth {
        curve: Curve::Quadratic,
        interactions: false,
    };
    let flags = |time, risk| {
        let questions = Questions {
            region: Some(RiskLimit { time, risk }),
            ..questions()
        };
        let ours = fit(&sample, &questions, UShapeOptions::default())
            .unwrap()
            .answers
            .estimates;
        let theirs = quadratic.fit(&sample, &questions, None).unwrap().estimates;
        [ours, theirs].map(|all| all[all.len() - 2].flag.clone().unwrap_or_default())
    };
    assert_eq!(flags(7.0, 0.01), [EMPTY_REGION; 2]);
    assert!(flags(1.0, 0.9).iter().all(|flag| flag.contains("is open")));
    assert_eq!(
        flags(20.0, 0.5),
        ["time 20 is beyond the longest follow-up"; 2]
    );
}

#[test]
fn samples_that_identify_nothing_are_refused_with_the_cause() {
    let questions = at_first(two_groups(100).subjects());
    let refusal = |spoil: fn(&mut Vec<bool>, &mut Subjects)| {
        let sample = changed(&two_groups(100), |_, event, subjects| {
            spoil(event, subjects)
        });
        fit(&sample, &questions, UShapeOptions::default())
            .unwrap_err()
            .0
    };
    assert!(refusal(|_, it| it.biomarker.fill(2.0)).starts_with("the biomarker `x` is constant"));
    assert!(refusal(|event, _| event.fill(false)).starts_with("no pair of subjects"));
    assert_eq!(
        refusal(|_, it| it.subgroups.as_mut().unwrap().member.fill(0)),
        "subgroup `m` of `sex` is empty"
    );
    assert!(
        refusal(|_, it| it.left.push("c", vec![1.0; 100]))
            .starts_with("the covariate `c` is constant")
    );
    assert!(
        refusal(|_, it| it.right.push("twin", it.biomarker.clone()))
            .contains("`twin` is collinear with `x`")
    );
}

#[test]
fn tiny_and_tied_samples_give_finite_numbers_or_a_reason() {
    for seed in 0..200 {
        let sample = sample(seed, 4 + seed as usize % 12, 3.0);
        let sample = changed(&sample, |time, _, _| {
            time.iter_mut().for_each(|it| *it = it.round())
        });
        let options = UShapeOptions {
            resamples: 3,
            ..Default::default()
        };
        if let Ok(fit) =
            Mce::fit_with_flat_top(&sample, &questions(), &options, StreamKey::new(seed))
        {
            assert!(
                fit.estimates
                    .iter()
                    .all(|it| it.estimate.is_finite() || it.flag.is_some())
            );
        }
    }
}

#[test]
fn the_correctly_specified_cox_models_recover_an_extreme_value_truth() {
    // With T = exp(−H)·E the log hazard is H itself, and S(t) = exp(−t·exp(H)).
    let subjects = subjects(7, 10_000);
    let mut stream = StreamKey::new(7).child("outcomes").stream();
    let time = truth().values(&subjects).into_iter();
    let time = time.map(|h| libm::exp(-h) * survlab_core::standard_exponential(&mut stream));
    let outcomes = Outcomes::new(time.collect(), vec![true; 10_000]).unwrap();
    let sample = UShapeSample::new(outcomes, subjects).unwrap();
    let risk = -libm::expm1(-0.1 * libm::exp(2.0));
    let questions = Questions {
        survival_time: Some(0.5),
        region: Some(RiskLimit { time: 0.1, risk }),
        ..questions()
    };
    let expected = [
        ("survival", libm::exp(-0.5 * libm::exp(0.5)), 0.03),
        ("region_lower", -0.5, 0.1),
        ("region_upper", 2.5, 0.05),
    ];
    let critical = |subjects: &Subjects| truth().critical_points(subjects);
    for model in [Comparator::TwoLine, Comparator::Given(&critical)] {
        assert_near(
            &model.fit(&sample, &questions, None).unwrap().estimates,
            &expected,
        );
    }
}

fn averaged(sample: &UShapeSample, questions: &Questions, resamples: usize) -> Averaged {
    let options = UShapeOptions {
        resamples,
        ..Default::default()
    };
    Averaged::fit(sample, questions, &options, StreamKey::new(2026)).unwrap()
}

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

fn nafld_sample() -> (UShapeSample, serde_json::Value) {
    let (outcomes, [bmi, age, male], expected) = nafld();
    let mut subjects = Subjects::new("bmi", bmi);
    subjects.shared.push("age", age);
    subjects.shared.push("male", male);
    (UShapeSample::new(outcomes, subjects).unwrap(), expected)
}

#[test]
#[ignore = "needs the NAFLD data"]
fn the_kernel_curve_of_nafld_matches_weighted_survfit() {
    let (sample, expected) = nafld_sample();
    let (outcomes, subjects) = (sample.outcomes().clone(), sample.subjects().clone());
    let index: Vec<f64> = subjects
        .biomarker
        .iter()
        .map(|x| (x.floor() - 27.0).abs())
        .collect();
    let mut kernel = KernelKaplanMeier::new(&outcomes, &index, 2.0, 3650.0).unwrap();
    for (position, level) in [0.0, 3.0, 6.0].into_iter().enumerate() {
        assert_close(
            kernel.at(level).0,
            expected["kernel_km"]["surv"][position].as_f64().unwrap(),
        );
    }
}

/// The spline's figure is the minimum of `coxph(Surv(time, event) ~ ns(bmi, 4) + age + male)`.
#[test]
#[ignore = "needs the NAFLD data"]
fn the_smooth_cox_models_of_nafld_have_the_minima_that_r_finds() {
    let (sample, expected) = nafld_sample();
    let vertex = expected["cox_efron"]["vertex"].as_f64().unwrap();
    for (curve, minimum) in [(Curve::Quadratic, vertex), (Curve::Spline, 28.48945)] {
        let model = Comparator::Smooth {
            curve,
            interactions: false,
        };
        let fit = model
            .fit(&sample, &at_first(sample.subjects()), None)
            .unwrap();
        assert_near(&fit.estimates, &[("critical_point", minimum, 1e-3)]);
    }
}
