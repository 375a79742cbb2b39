//! The cure model against reference fits, and the equivalences that it should respect.

mod within;

use std::path::Path;

use survlab_core::sample::{CureSample, Interval, SampleError, TimeProblem};
use survlab_core::{Covariates, StreamKey};
use survlab_estimate::cure::{CureFit, CureOptions, Doubt, OriginMethod, Tail};
use survlab_estimate::survival::Turnbull;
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

#[test]
fn the_synthetic_sample_gives_its_reference_fit() {
    let fit = fit(&synthetic());
    assert_within(
        1e-4,
        &estimates(&fit),
        &[0.5809, 0.4458, -0.5217, 0.5240, -0.6536],
    );
    assert_within(
        1e-4,
        &errors(&fit),
        &[0.1681, 0.2482, 0.2362, 0.1558, 0.1599],
    );
    assert_within(1e-4, fit.knots(), &[0.0, 0.7428, 1.1905, 1.9551, 6.0122]);
    assert_within(1e-3, &[fit.log_likelihood()], &[-555.358]);
    assert!(fit.identifies_cure() && fit.doubts().is_empty());
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn the_haemophilia_cohort_gives_its_reference_fits_and_no_cure_fraction() {
    let sample = real("haemophilia.csv", &["heavy"]);
    let masses = [
        0.0216, 0.0161, 0.0813, 0.1943, 0.0876, 0.1837, 0.1721, 0.0860, 0.1573,
    ];
    assert_within(
        1e-4,
        &Turnbull::fit(sample.origin()).unwrap().masses,
        &masses,
    );

    let zero = fit(&sample);
    assert_within(1e-3, &estimates(&zero), &[-1.322, 0.592, 0.549]);
    assert_within(1e-3, &errors(&zero), &[0.471, 0.514, 0.644]);
    assert_within(1e-4, zero.knots(), &[0.0, 5.4997, 8.3433, 18.5]);
    assert_within(1e-3, &[zero.log_likelihood()], &[-173.442]);
    assert_eq!(zero.doubts(), [Doubt::ShortFollowUp]);
    assert_eq!(zero.cure_fractions(sample.covariates()), Ok(None));

    let cox = try_fit(&sample, |options| options.cure = false).unwrap();
    let found = [estimates(&cox)[0], errors(&cox)[0], cox.log_likelihood()];
    assert_within(1e-3, &found, &[0.716, 0.330, -173.583]);

    let linear = try_fit(&sample, |options| options.tail = Tail::Linear).unwrap();
    assert!(linear.doubts().contains(&Doubt::IncidenceDiverges));
    assert_within(1e-3, &[linear.log_likelihood()], &[-173.204]);
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn the_tooth_data_give_their_reference_fit_and_no_cure_fraction() {
    let fit = fit(&real("tandmobiel_tooth46.csv", &["girl", "dmf85"]));
    assert_within(
        1e-3,
        &estimates(&fit),
        &[-1.011, 0.176, 0.991, 0.170, 0.864],
    );
    assert_within(1e-3, &[fit.log_likelihood()], &[-485.786]);
    assert_eq!(fit.doubts(), [Doubt::ShortFollowUp]);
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
    let sample = synthetic();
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
    let by_hand = 1.0 / (1.0 + libm::exp(0.5809 + 0.4458 - 0.5217 * 0.5));
    assert_within(1e-4, &[cured.estimate], &[by_hand]);
    assert!(cured.lower.unwrap() < by_hand && by_hand < cured.upper.unwrap());
    let curve = &fit.survival(&rows, &[0.0, 1.0, 2.0, 7.0]).unwrap()[0];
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
        ((1.0, 2.0), (3.0, 3.0), TimeProblem::EventExact),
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
