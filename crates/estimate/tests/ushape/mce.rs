//! The maximum C-index estimator, on simulated truths.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Failure, StreamKey};
use survlab_estimate::survival::Concordance;
use survlab_estimate::ushape::{
    AT_BOUND, Comparator, Curve, EMPTY_REGION, Index, Interval, Mce, Questions, RiskLimit, Search,
    UShapeOptions,
};

use crate::reference::assert_close;
use crate::support::{
    assert_near, at_first, changed, observe, questions, sample, subjects, truth, two_groups,
};

fn fit(
    sample: &UShapeSample,
    questions: &Questions,
    options: UShapeOptions,
) -> Result<Mce, Failure> {
    Mce::fit(sample, questions, &options, StreamKey::new(2026))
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
fn a_slope_at_its_bound_flags_the_parameters_and_nothing_else() {
    let mut at_bound = 0;
    for seed in 0..20 {
        let subjects = Subjects::new("x", subjects(seed, 200).biomarker);
        let (index, questions) = (subjects.biomarker.clone(), at_first(&subjects));
        let sample = observe(seed, subjects, &index, 3.0);
        let fit = fit(&sample, &questions, UShapeOptions::default()).unwrap();
        for (position, estimate) in fit.estimates.iter().enumerate() {
            let is_distorted = fit.at_bound(0) && fit.parameters.contains(&position);
            assert_eq!(estimate.flag.as_deref() == Some(AT_BOUND), is_distorted);
        }
        at_bound += usize::from(fit.at_bound(0));
    }
    assert!((1..20).contains(&at_bound), "{at_bound}");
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
