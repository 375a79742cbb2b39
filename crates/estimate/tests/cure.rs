//! The cure model against the fits of `scripts/cure_reference.R`, and the equivalences that it should respect.

mod within;

use std::path::Path;

use survlab_core::sample::{CureSample, Interval, SampleError, TimeProblem};
use survlab_core::{Covariates, StreamKey, open_uniform};
use survlab_estimate::cure::{CureFit, CureOptions, Doubt, OriginMethod, Tail};
use within::assert_within;

fn read(path: &Path, names: &[&str]) -> CureSample {
    let mut reader = csv::Reader::from_path(path).unwrap();
    let header = reader.headers().unwrap().clone();
    let records: Vec<_> = reader.records().map(Result::unwrap).collect();
    let column = |name: &str| -> Vec<f64> {
        let at = header.iter().position(|known| known == name).unwrap();
        records
            .iter()
            .map(|row| row[at].parse().unwrap_or(f64::INFINITY))
            .collect()
    };
    let intervals = |what: &str| {
        let ends = column(&format!("{what}_left"))
            .into_iter()
            .zip(column(&format!("{what}_right")));
        ends.map(|(left, right)| Interval::new(left, right))
            .collect()
    };
    let empty = Covariates::new(records.len());
    CureSample::new(
        intervals("origin"),
        intervals("event"),
        names
            .iter()
            .fold(empty, |all, name| all.with(name, column(name))),
    )
    .unwrap()
}

fn synthetic() -> CureSample {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    read(&folder.join("cure_sample.csv"), &["z1", "z2"])
}

fn real(file: &str, names: &[&str]) -> CureSample {
    read(
        &Path::new(&std::env::var("SURVLAB_DATA").unwrap()).join(file),
        names,
    )
}

fn try_fit(
    sample: &CureSample,
    change: impl FnOnce(&mut CureOptions),
) -> Result<CureFit, survlab_core::Failure> {
    let mut options = CureOptions::default();
    change(&mut options);
    CureFit::new(sample, &options, StreamKey::new(2026))
}

fn fit(sample: &CureSample) -> CureFit {
    try_fit(sample, |_| ()).unwrap()
}

fn estimates(fit: &CureFit) -> Vec<f64> {
    fit.coefficients().iter().map(|e| e.estimate).collect()
}

fn errors(fit: &CureFit) -> Vec<f64> {
    fit.coefficients().iter().map(|e| e.se.unwrap()).collect()
}

/// The log-likelihood, and the two ratios against the model with no cure part.
fn likelihoods(fit: &CureFit) -> [f64; 3] {
    let evidence = fit.evidence().unwrap();
    let [with, without] = [evidence.with_covariates, evidence.without_covariates];
    [fit.log_likelihood(), with.statistic, without.statistic]
}

#[test]
fn the_synthetic_sample_gives_its_reference_fit() {
    let fit = fit(&synthetic());
    assert_within(
        1e-4,
        &estimates(&fit),
        &[0.5811, 0.4493, -0.5211, 0.5203, -0.6525],
    );
    assert_within(
        1e-4,
        &errors(&fit),
        &[0.1684, 0.2485, 0.2366, 0.1569, 0.1612],
    );
    assert_within(1e-4, fit.knots(), &[0.0, 0.8335, 1.1811, 1.9807, 5.9566]);
    assert_within(1e-3, &likelihoods(&fit), &[-555.0864, 38.7504, 22.4240]);
    assert!(fit.identifies_cure() && fit.doubts().is_empty());
    assert!(!fit.origins_depend_on_covariates());
}

/// The fit with the zero tail and one distribution of origins.
fn zero_tail(sample: &CureSample) -> CureFit {
    let change =
        |options: &mut CureOptions| (options.tail, options.pool_origins) = (Tail::Zero, true);
    try_fit(sample, change).unwrap()
}

#[test]
fn the_zero_tail_gives_its_reference_fit() {
    let fit = zero_tail(&synthetic());
    assert_within(
        1e-4,
        &estimates(&fit),
        &[0.5791, 0.4513, -0.5239, 0.5181, -0.6497],
    );
    assert_within(
        1e-4,
        &errors(&fit),
        &[0.1679, 0.2481, 0.2360, 0.1563, 0.1602],
    );
    assert_within(1e-3, &likelihoods(&fit), &[-555.1205, 38.6822, 22.3954]);
}

/// The synthetic sample with every fifth origin known, and every second event in an interval of
/// `width` about its midpoint.
fn mixed(width: f64) -> CureSample {
    changed(&synthetic(), |origin, event, _| {
        origin
            .iter_mut()
            .step_by(5)
            .for_each(|it| it.right = it.left);
        for it in event.iter_mut().step_by(2).filter(|it| !it.is_censored()) {
            *it = Interval::new(it.midpoint() - width, it.midpoint());
        }
    })
    .unwrap()
}

#[test]
fn exact_times_among_intervals_give_their_reference_fit() {
    let fit = fit(&mixed(0.0));
    assert_within(
        1e-4,
        &estimates(&fit),
        &[0.6162, 0.4172, -0.4873, 0.5052, -0.6764],
    );
    assert_within(
        1e-4,
        &errors(&fit),
        &[0.1730, 0.2508, 0.2398, 0.1513, 0.1571],
    );
    assert_within(1e-3, &likelihoods(&fit), &[-548.2036, 40.1341, 21.8870]);
    assert_eq!(fit.evidence().unwrap().knots_without_cure, 7);
}

#[test]
fn an_exact_time_is_the_limit_of_a_narrow_interval() {
    let (sample, width) = (mixed(0.0), 1e-6);
    let (exact, narrow) = (fit(&sample), fit(&mixed(width)));
    assert_within(1e-5, &estimates(&exact), &estimates(&narrow));
    let count = sample.event().iter().filter(|it| it.is_exact()).count();
    let expected = narrow.log_likelihood() - count as f64 * libm::log(width);
    assert_within(1e-3, &[exact.log_likelihood()], &[expected]);
}

#[test]
fn an_event_may_be_at_its_known_origin_unless_all_are() {
    let at_once = |rows: usize| {
        let sample = changed(&synthetic(), |origin, event, _| {
            origin[..rows].fill(Interval::new(1.0, 1.0));
            event[..rows].fill(Interval::new(1.0, 1.0));
        });
        try_fit(&sample.unwrap(), |_| ())
    };
    assert_eq!(at_once(10).unwrap().doubts(), []);
    assert_eq!(at_once(400).unwrap_err().0, "every event is at its origin");
}

/// Two groups, in which nobody is cured, followed from 0 to 10. `time` takes the group and the
/// cumulative hazard. The times are evenly spaced quantiles, so the sample is a typical one.
fn uncured(rows: u32, time: impl Fn(f64, f64) -> f64) -> CureSample {
    let group = |row: u32| f64::from(row % 2);
    let event = |row: u32| {
        let hazard = -libm::log((f64::from(row) + 0.5) / f64::from(rows));
        match time(group(row), hazard) {
            time @ ..10.0 => Interval::new(time, time),
            _ => Interval::new(10.0, f64::INFINITY),
        }
    };
    let covariates = Covariates::new(rows as usize).with("z", (0..rows).map(group).collect());
    let origin = vec![Interval::new(0.0, 0.0); rows as usize];
    CureSample::new(origin, (0..rows).map(event).collect(), covariates).unwrap()
}

#[test]
fn a_falling_hazard_is_no_cure_though_all_the_censored_outlast_the_events() {
    let sample = uncured(400, |_, hazard| 2.0 * libm::expm1(hazard));
    let found = fit(&sample);
    assert_eq!(found.follow_up().share(), 1.0);
    assert_eq!(found.doubts(), [Doubt::NoCureFits]);
    let unchecked = try_fit(&sample, |options| options.plateau = 0.0).unwrap();
    assert_eq!(unchecked.doubts(), []);
    let miscoded = changed(&sample, |_, event, _| event[0].left = 9999.0).unwrap();
    assert_eq!(fit(&miscoded).doubts(), [Doubt::NoCureFits]);
}

#[test]
fn crossing_hazards_are_no_cure_though_a_cure_part_fits_them_better() {
    let found = fit(&uncured(2000, |z, hazard| {
        15.0 * libm::pow(hazard, 2.0 - 1.3 * z)
    }));
    assert!(found.evidence().unwrap().with_covariates.p_value < 1e-4);
    assert_eq!(found.doubts().first(), Some(&Doubt::NoCureFits));
}

#[test]
fn a_low_background_hazard_is_no_cure_though_few_knots_cannot_follow_it() {
    let found = fit(&uncured(400, |_, hazard| match hazard < 0.6 {
        true => hazard / 0.6,
        false => 1.0 + (hazard - 0.6) / 0.01,
    }));
    let evidence = found.evidence().unwrap();
    assert_eq!(evidence.without_covariates.freedom, 2);
    assert!(evidence.with_covariates.rejects() && evidence.knots_without_cure > 3);
    assert_eq!(found.doubts(), [Doubt::NoCureFits]);
}

#[test]
fn a_long_plateau_is_a_cure_though_the_mixture_has_too_few_knots() {
    // Three bursts of events take 70%, and the rest are followed to 10.
    let found = fit(&uncured(2000, |_, hazard| match hazard {
        ..1.2 => hazard / 4.0 + (hazard / 0.4).floor(),
        _ => f64::INFINITY,
    }));
    let evidence = found.evidence().unwrap();
    assert!(!evidence.without_covariates.rejects());
    assert!(evidence.hazard_stops.unwrap().rejects());
    assert_eq!(found.doubts(), []);
}

#[test]
fn the_tests_can_be_made_despite_one_very_long_follow_up() {
    let sample = changed(&synthetic(), |_, event, _| event[0].left = 99_999.0).unwrap();
    assert_eq!(fit(&sample).doubts(), []);
}

/// Two groups in which nobody is cured, with visits `least_gap` to 2 more apart. `times` takes the
/// group and two uniform numbers, and gives the origin and the time from it to the event.
fn visited(rows: u32, least_gap: f64, times: impl Fn(f64, f64, f64) -> (f64, f64)) -> CureSample {
    let mut stream = StreamKey::new(2026).stream();
    let mut uniform = || open_uniform(&mut stream);
    let z = Vec::from_iter((0..rows).map(|row| f64::from(row % 2)));
    let (mut origin, mut event) = (vec![], vec![]);
    for &group in &z {
        let (start, latency) = times(group, uniform(), uniform());
        let mut gap = Interval::new(0.0, 0.0);
        for (time, seen) in [(start, &mut origin), (start + latency, &mut event)] {
            while gap.right < time {
                gap = Interval::new(gap.right, gap.right + least_gap + 2.0 * uniform());
            }
            seen.push(gap);
        }
    }
    CureSample::new(origin, event, Covariates::new(z.len()).with("z", z)).unwrap()
}

/// The origins of one group are later and more spread, and the hazard ratio is 1.
fn later_origins(rows: u32) -> CureSample {
    visited(rows, 1.0, |z, first, second| {
        let origin = (2.0 + 1.5 * z) * libm::cbrt(-libm::log(first));
        (origin, 2.0 * libm::pow(-libm::log(second), 2.0 / 3.0))
    })
}

#[test]
fn origins_that_are_later_in_one_group_give_no_hazard_ratio() {
    let sample = later_origins(8000);
    let [own, pooled] = [false, true].map(|pool| {
        try_fit(&sample, |options| {
            (options.cure, options.pool_origins) = (false, pool)
        })
        .unwrap()
    });
    assert!(own.origins_depend_on_covariates() && !pooled.origins_depend_on_covariates());
    // The standard error is 0.025.
    assert_within(0.075, &estimates(&own), &[0.0]);
    assert!(estimates(&pooled)[0] < -0.1);
}

#[test]
fn the_clock_and_a_covariate_in_neither_part_do_not_change_the_origins_regression() {
    let sample = later_origins(600);
    let moved = changed(&sample, |origin, event, covariates| {
        for time in origin.iter_mut().chain(event) {
            *time = Interval::new(365.25 * time.left - 2e4, 365.25 * time.right - 2e4);
        }
        covariates.push("twin", sample.covariates().linear_predictor(&[-3.0]));
    });
    let [plain, moved] = [sample, moved.unwrap()].map(|sample| {
        let z = Some(vec!["z".to_owned()]);
        try_fit(&sample, |options| {
            (options.cure, options.latency) = (false, z)
        })
        .unwrap()
    });
    assert!(moved.origins_depend_on_covariates());
    assert_within(1e-6, &estimates(&moved), &estimates(&plain));
}

#[test]
fn a_group_whose_origins_share_one_interval_or_one_time_can_be_fitted() {
    for shared in [Interval::new(-2.0, 0.0), Interval::new(0.0, 0.0)] {
        let sample = changed(&later_origins(600), |origin, _, _| {
            origin.iter_mut().step_by(2).for_each(|own| *own = shared);
        });
        let found = try_fit(&sample.unwrap(), |options| options.cure = false).unwrap();
        assert!(found.origins_depend_on_covariates() && found.doubts().is_empty());
        // That group's origins were moved earlier, so its times to event are longer.
        assert!(estimates(&found)[0] > 0.5);
    }
}

#[test]
fn visits_further_apart_than_most_times_to_event_do_not_shrink_the_hazard_ratio() {
    let sample = visited(20_000, 2.0, |z, first, second| {
        (4.0 * first, -2.0 * libm::log(second) / libm::exp(z))
    });
    let [summed, imputed] = [OriginMethod::Turnbull, OriginMethod::Midpoint].map(|method| {
        let cox = try_fit(&sample, |it| (it.cure, it.method) = (false, method));
        estimates(&cox.unwrap())[0]
    });
    // The standard error is 0.02.
    assert_within(0.06, &[summed], &[1.0]);
    assert!(imputed < 0.9);
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn the_haemophilia_cohort_gives_its_reference_fits_and_no_cure_fraction() {
    let sample = real("haemophilia.csv", &["heavy"]);
    let zero = zero_tail(&sample);
    assert_within(1e-3, &estimates(&zero), &[-1.4372, 0.6562, 0.5052]);
    assert_within(1e-3, &errors(&zero), &[0.3709, 0.4313, 0.5264]);
    assert_within(1e-3, &likelihoods(&zero), &[-172.8134, 1.4359, -1.3431]);
    assert_eq!(zero.cure_fractions(sample.covariates()), Ok(None));

    let cox = try_fit(&sample, |options| options.cure = false).unwrap();
    let found = [estimates(&cox)[0], errors(&cox)[0], cox.log_likelihood()];
    assert_within(1e-3, &found, &[0.7222, 0.3300, -173.5314]);

    assert!(!fit(&sample).identifies_cure());
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn the_tooth_data_give_their_reference_fit_and_no_cure_fraction() {
    let fit = zero_tail(&real("tandmobiel_tooth46.csv", &["girl", "dmf85"]));
    assert_within(
        1e-3,
        &estimates(&fit),
        &[-0.7979, 0.1726, 0.8237, 0.1513, 1.0511],
    );
    assert_within(1e-3, &likelihoods(&fit), &[-485.5361, 5.5545, -0.5247]);
    assert!(!fit.identifies_cure());
}

/// The sample after a change to its origins, events and covariates.
fn changed(
    sample: &CureSample,
    change: impl FnOnce(&mut Vec<Interval>, &mut Vec<Interval>, &mut Covariates),
) -> Result<CureSample, SampleError> {
    let (mut origin, mut event) = (sample.origin().to_vec(), sample.event().to_vec());
    let mut covariates = sample.covariates().clone();
    change(&mut origin, &mut event, &mut covariates);
    CureSample::new(origin, event, covariates)
}

fn with_covariate(name: &str, values: Vec<f64>) -> CureSample {
    changed(&synthetic(), |_, _, covariates| {
        covariates.push(name, values)
    })
    .unwrap()
}

#[test]
fn order_clock_and_units_do_not_change_the_fit() {
    let sample = mixed(0.0);
    let reversed = sample.select(&(0..sample.rows()).rev().collect::<Vec<_>>());
    let moved = changed(&reversed, |origin, event, covariates| {
        for time in origin.iter_mut().chain(event) {
            *time = Interval::new(365.25 * time.left - 2e4, 365.25 * time.right - 2e4);
        }
        let [z1, z2] = reversed.covariates().columns() else {
            unreachable!()
        };
        *covariates = Covariates::new(sample.rows())
            .with("z1", z1.iter().map(|z| z + 2000.0).collect())
            .with("z2", z2.iter().map(|z| z * 1e-6).collect());
    })
    .unwrap();
    let b = estimates(&fit(&moved));
    let restored = [b[0] + 2000.0 * b[1], b[1], b[2] * 1e-6, b[3], b[4] * 1e-6];
    assert_within(1e-6, &restored, &estimates(&fit(&sample)));
}

#[test]
fn with_known_origins_the_two_methods_agree() {
    let sample = synthetic();
    let imputed = try_fit(&sample, |options| options.method = OriginMethod::Midpoint).unwrap();
    assert!((estimates(&imputed)[4] - estimates(&fit(&sample))[4]).abs() > 0.005);
    let known = |it: &mut Interval| *it = Interval::new(it.midpoint(), it.midpoint());
    let sample = changed(&sample, |origin, _, _| origin.iter_mut().for_each(known)).unwrap();
    assert_within(1e-8, &estimates(&fit(&sample)), &estimates(&imputed));
}

#[test]
fn a_known_origin_at_the_end_of_anothers_event_interval_leaves_it_a_likelihood() {
    let sample = synthetic();
    let sample = changed(&sample, |origin, event, _| {
        origin[..2].copy_from_slice(&[Interval::new(21.0, 21.0), Interval::new(20.0, 21.0)]);
        event[..2].copy_from_slice(&[Interval::new(22.0, 23.0), Interval::new(20.0, 21.0)]);
    })
    .unwrap();
    assert!(fit(&sample).doubts().is_empty());
}

#[test]
fn a_large_sample_with_long_follow_up_keeps_its_plateau_despite_one_late_event() {
    let sample = synthetic().select(&(0..2000).map(|row| row % 400).collect::<Vec<_>>());
    let sample = changed(&sample, |_, event, _| event[0] = Interval::new(14.0, 15.0)).unwrap();
    assert_eq!(fit(&sample).doubts(), []);
    let small = sample.select(&(0..400).collect::<Vec<_>>());
    assert_eq!(fit(&small).doubts().first(), Some(&Doubt::ShortFollowUp));
}

#[test]
fn each_part_takes_its_own_covariates() {
    let names = |fit: CureFit| {
        fit.coefficients()
            .into_iter()
            .map(|e| e.name)
            .collect::<Vec<_>>()
    };
    let apart = try_fit(&synthetic(), |options| {
        options.incidence = Some(vec!["z2".into()]);
        options.latency = Some(vec!["z1".into()]);
    });
    assert_eq!(
        names(apart.unwrap()),
        ["incidence:intercept", "incidence:z2", "latency:z1"]
    );
    let cox = try_fit(&synthetic(), |options| options.cure = false);
    assert_eq!(names(cox.unwrap()), ["latency:z1", "latency:z2"]);
}

#[test]
fn survival_falls_from_one_to_the_cure_fraction() {
    let fit = fit(&synthetic());
    let rows = Covariates::new(1)
        .with("z2", vec![0.5])
        .with("z1", vec![1.0]);
    let cured = &fit.cure_fractions(&rows).unwrap().unwrap()[0];
    let by_hand = 1.0 / (1.0 + libm::exp(0.5811 + 0.4493 - 0.5211 * 0.5));
    assert_within(1e-4, &[cured.estimate], &[by_hand]);
    assert!(cured.lower.unwrap() < by_hand && by_hand < cured.upper.unwrap());
    let curve = &fit.survival(&rows, &[0.0, 1.0, 2.0, 70.0]).unwrap()[0];
    assert!(curve.is_sorted_by(|a, b| a > b));
    assert_within(1e-12, &[curve[0], curve[3]], &[1.0, cured.estimate]);
}

#[test]
fn the_bootstrap_is_near_the_information_and_ignores_the_thread_count() {
    let sample = synthetic();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| try_fit(&sample, |options| options.resamples = 200).unwrap())
    });
    assert_eq!(one.coefficients(), three.coefficients());
    assert_ne!(errors(&one), errors(&fit(&sample)));
    // With 200 resamples a standard error is good to 5%, or about 0.01.
    assert_within(0.04, &errors(&one), &errors(&fit(&sample)));
}

#[test]
fn a_group_in_which_all_have_the_event_is_flagged_and_an_outlying_covariate_is_not() {
    let sample = synthetic();
    let [z1, mut z2] = [0, 1].map(|j| sample.covariates().columns()[j].clone());
    let in_group = |row: usize| f64::from(row < 40 && !sample.event()[row].is_censored());
    let sample = with_covariate("group", (0..400).map(in_group).collect());
    assert!(fit(&sample).doubts().contains(&Doubt::IncidenceDiverges));
    assert!(!fit(&sample).identifies_cure());

    z2[0] = 30.0;
    let sample = changed(&sample, |_, _, it| {
        *it = Covariates::new(400).with("z1", z1).with("z2", z2)
    })
    .unwrap();
    assert_eq!(fit(&sample).doubts(), []);
}

#[test]
fn impossible_times_are_refused_with_their_row() {
    let never = f64::INFINITY;
    for (origin, event, problem) in [
        ((2.0, 1.0), (3.0, 4.0), TimeProblem::OriginReversed),
        ((1.0, 2.0), (4.0, 3.0), TimeProblem::EventReversed),
        ((3.0, 4.0), (2.0, 3.0), TimeProblem::EventBeforeOrigin),
        ((1.0, never), (3.0, never), TimeProblem::OriginNeverSeen),
        ((f64::NAN, 2.0), (3.0, 4.0), TimeProblem::OriginUnbounded),
        ((1.0, 2.0), (1.0, 1.0), TimeProblem::EventBeforeOrigin),
        ((1.0, 2.0), (f64::NAN, 3.0), TimeProblem::EventMissing),
    ] {
        let sample = changed(&synthetic(), |origins, events, _| {
            origins[6] = Interval::new(origin.0, origin.1);
            events[6] = Interval::new(event.0, event.1);
        });
        assert_eq!(sample, Err(SampleError::Intervals(6, problem)));
    }
}

#[test]
fn a_covariate_cannot_share_the_intercepts_name() {
    let sample = with_covariate("intercept", (0..400).map(f64::from).collect());
    let message = try_fit(&sample, |_| ()).unwrap_err().to_string();
    assert!(message.contains("rename"), "{message}");
}

#[test]
fn no_events_and_collinear_covariates_are_refused() {
    let sample = with_covariate(
        "twin",
        synthetic().covariates().linear_predictor(&[2.0, -1.0]),
    );
    assert!(
        try_fit(&sample, |_| ())
            .unwrap_err()
            .0
            .contains("`twin` is collinear with `z1` and `z2`")
    );
    let censor = |it: &mut Interval| it.right = f64::INFINITY;
    let sample = changed(&sample, |_, event, _| event.iter_mut().for_each(censor)).unwrap();
    assert_eq!(
        try_fit(&sample, |_| ()).unwrap_err().0,
        "no subject has an event"
    );
}
