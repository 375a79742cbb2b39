//! The parametric and frailty models against finite differences, each other and hand algebra.

use survlab_core::options::{Given, Value};
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::{Covariates, Failure, StreamKey, open_uniform, standard_normal};
use survlab_estimate::catalogue::{self, Analysis, Fitted, Layout, Question};
use survlab_estimate::survival::{Gradient, Link, StratumGradient};

const CLUSTER_SIZE: usize = 4;

/// Fits a `model`, which is a method's name and then its options, as in `aft strata=site`.
fn try_fit(model: &str, sample: &TrialSample, needs_more: bool) -> Result<Fitted, Failure> {
    let mut words = model.split(' ');
    let method = catalogue::method(words.next().unwrap()).unwrap();
    let option = |(key, text): (&str, &str)| (key.to_owned(), Value::Text(text.to_owned()));
    let given = Given::from_iter(words.filter_map(|word| word.split_once('=')).map(option));
    let analysis = Analysis::new(method, &given, Layout::default()).unwrap();
    let question = Question {
        estimands: &analysis.estimands(sample.regressors().names()),
        horizon: f64::NAN,
        is_resample: false,
        needs_influence: needs_more,
        needs_model: needs_more,
    };
    (method.prepare)(&given).unwrap().fit(sample, &question)
}

#[track_caller]
fn fit(model: &str, sample: &TrialSample) -> Fitted {
    try_fit(model, sample, true).unwrap_or_else(|failure| panic!("{model}: {failure}"))
}

#[track_caller]
fn assert_near(ours: f64, expected: f64, tolerance: f64, what: &str) {
    assert!(
        (ours - expected).abs() < tolerance,
        "{what}: {ours} against {expected}"
    );
}

#[track_caller]
fn assert_same_values(ours: &[(f64, f64)], expected: &[(f64, f64)], what: &str) {
    assert_eq!(ours.len(), expected.len(), "{what}");
    for (ours, expected) in ours.iter().zip(expected) {
        assert_near(ours.0, expected.0, 1e-6, what);
        assert_near(ours.1, expected.1, 1e-6, what);
    }
}

fn column(rows: usize, value: impl Fn(usize) -> usize) -> Vec<f64> {
    Vec::from_iter((0..rows).map(|row| value(row) as f64))
}

fn clustered(sample: TrialSample) -> TrialSample {
    let clusters = column(sample.outcomes().rows(), |row| row / CLUSTER_SIZE);
    sample.clustered(clusters).unwrap()
}

/// Tied Weibull times, in which each run of rows shares a log frailty with this `spread`. Each time
/// that is above 1 is then put off by `pause`.
fn drawn(seed: u64, rows: usize, spread: f64, pause: f64) -> TrialSample {
    let stream = &mut StreamKey::new(seed).stream();
    let shared = Vec::from_iter((0..rows).map(|_| spread * standard_normal(stream)));
    let arm = column(rows, |row| row % 2);
    let age = Vec::from_iter((0..rows).map(|_| 60.0 + 10.0 * standard_normal(stream)));
    let outcome = |row: usize| {
        let index = shared[row / CLUSTER_SIZE] - 0.5 * arm[row] + 0.03 * (age[row] - 60.0);
        let onset = libm::pow(-libm::log(open_uniform(stream)) / libm::exp(index), 0.8);
        let end = 0.5 + 4.0 * open_uniform(stream);
        let time = (16.0 * onset.min(end)).ceil() / 16.0;
        (time + pause * f64::from(time > 1.0), onset < end)
    };
    let (time, event) = (0..rows).map(outcome).unzip();
    let covariates = Covariates::new(rows).with("arm", arm).with("age", age);
    TrialSample::new(Outcomes::new(time, event).unwrap(), None, covariates).unwrap()
}

fn with_regressors(sample: &TrialSample, regressors: Covariates) -> TrialSample {
    TrialSample::new(sample.outcomes().clone(), None, regressors).unwrap()
}

/// A fit's estimates, and then the combination of its model's parts that `gradient` describes.
fn estimates(fitted: &Fitted, gradient: &Gradient) -> Vec<f64> {
    let model = fitted.model.as_ref().unwrap();
    let mut total = match model.link() {
        Link::GammaFrailty(variance) => gradient.frailty_variance * variance,
        _ => 0.0,
    };
    for part in &gradient.strata {
        let slopes = model.slopes(part.stratum).into_iter().zip(&part.slopes);
        total += slopes.map(|(slope, factor)| slope * factor).sum::<f64>();
        for &(time, factor) in &part.baseline {
            total += factor * model.baseline(part.stratum, &[time])[0];
        }
    }
    Vec::from_iter(fitted.values.iter().map(|(value, _)| *value).chain([total]))
}

#[test]
fn influence_is_the_derivative_in_the_logarithm_of_a_weight() {
    const ROWS: usize = 120;
    const STEP: f64 = 1e-4;
    for (model, pause) in [
        ("aft strata=site", 0.0),
        ("aft distribution=lognormal strata=site", 0.0),
        ("aft distribution=exponential", 0.0),
        ("aft distribution=exponential frailty=gamma", 0.0),
        ("aft frailty=gamma strata=site", 0.0),
        ("flexible strata=site", 0.0),
        ("flexible scale=odds df=2", 0.0),
        ("flexible df=5", 20.0),
        ("flexible frailty=gamma strata=site", 0.0),
        ("cox frailty=gamma strata=site", 0.0),
        ("cox frailty=gamma ties=breslow", 0.0),
    ] {
        let (mut sample, has_strata) = (
            clustered(drawn(1, ROWS, 1.0, pause)),
            model.contains("site"),
        );
        let entry = |(row, time): (usize, &f64)| 0.2 * time * (row % 3) as f64;
        let entries = Vec::from_iter(sample.outcomes().time().iter().enumerate().map(entry));
        sample = sample.entering(entries).unwrap();
        if has_strata {
            sample = sample
                .stratified(&[column(ROWS, |row| row / 2 % 2)])
                .unwrap();
        }
        let part = |stratum: usize| StratumGradient {
            slopes: vec![0.7, -3.0],
            baseline: vec![(0.5, 0.4), (0.9, -1.1 + stratum as f64)],
            stratum,
        };
        let gradient = Gradient {
            strata: (0..=usize::from(has_strata)).map(part).collect(),
            frailty_variance: 0.6,
        };
        let unit = if model.contains("frailty") {
            CLUSTER_SIZE
        } else {
            1
        };
        let weighted = |first: usize, change: f64| {
            let moved = |row: usize| libm::exp(change * f64::from(row / unit == first / unit));
            let weight = |row: usize| (0.5 + (row / unit % 3) as f64) * moved(row);
            sample
                .clone()
                .weighted((0..ROWS).map(weight).collect())
                .unwrap()
        };
        let sample = weighted(0, 0.0);
        let mut fitted = fit(model, &sample);
        let own = fitted.model.as_ref().unwrap();
        assert_eq!(
            matches!(own.link(), Link::GammaFrailty(_)),
            unit > 1,
            "{model}"
        );
        assert_eq!(fitted.log_likelihood, None);
        fitted.influence.push(own.influence(&sample, &gradient));
        for (influence, (_, se)) in fitted.influence.iter().zip(&fitted.values) {
            assert_near(influence.se(&sample), *se, 1e-12, model);
        }
        for row in (0..ROWS).step_by(20) {
            let [up, down] =
                [STEP, -STEP].map(|step| estimates(&fit(model, &weighted(row, step)), &gradient));
            assert_eq!(fitted.influence.len(), up.len());
            for (at, influence) in fitted.influence.iter().enumerate() {
                let what = format!("{model}, row {row}, estimate {at}");
                assert_near(
                    influence.rows[row],
                    (up[at] - down[at]) / (2.0 * STEP),
                    1e-6,
                    &what,
                );
            }
        }
    }
}

#[test]
fn the_general_aft_fit_equals_the_plain_one_and_a_spline_of_one_degree() {
    let sample = drawn(2, 200, 0.0, 0.0);
    for distribution in ["weibull", "exponential", "lognormal", "loglogistic"] {
        let model = format!("aft distribution={distribution}");
        let (plain, general) = (
            try_fit(&model, &sample, false).unwrap(),
            fit(&model, &sample),
        );
        assert_same_values(&general.values, &plain.values, &model);
        assert_near(
            general.log_likelihood.unwrap(),
            plain.log_likelihood.unwrap(),
            1e-8,
            &model,
        );
    }
    let weibull = fit("aft", &sample).values;
    assert_same_values(&fit("flexible df=1", &sample).values, &weibull[2..], "df=1");
}

#[test]
fn the_exponential_model_of_two_arms_has_each_arms_events_over_its_exposure() {
    let outcomes = Outcomes::new(vec![2.0, 4.0, 6.0, 10.0], vec![true, true, true, false]);
    let arms = Covariates::new(4).with("arm", vec![0.0, 1.0, 0.0, 1.0]);
    let sample = TrialSample::new(outcomes.unwrap(), None, arms).unwrap();
    let sample = sample.entering(vec![1.0, 0.0, 2.0, 4.0]).unwrap();
    let fitted = fit("aft distribution=exponential", &sample);
    // The rates are 2/5 and 1/10.
    assert_same_values(
        &fitted.values[1..],
        &[(libm::log(0.25), 1.5_f64.sqrt())],
        "log_hr",
    );
    let log_likelihood = 2.0 * libm::log(0.4) + libm::log(0.1) - 3.0;
    assert_near(
        fitted.log_likelihood.unwrap(),
        log_likelihood,
        1e-9,
        "log-likelihood",
    );
    let baseline = fitted.model.unwrap().baseline(0, &[0.0, 50.0]);
    assert_eq!(baseline[0], f64::NEG_INFINITY);
    assert_near(baseline[1], libm::log(20.0), 1e-9, "extrapolation");
}

const FRAILTY_MODELS: [&str; 3] = ["cox", "aft", "flexible"];

#[test]
fn cutting_follow_up_into_rows_changes_no_frailty_fit() {
    let whole = clustered(drawn(3, 160, 1.0, 0.0));
    let (time, event) = (whole.outcomes().time(), whole.outcomes().event());
    let cuts = Vec::from_iter(time.iter().map(|time| 0.6 * time));
    let outcomes = Outcomes::new([&cuts, time].concat(), [&[false; 160], event].concat());
    let regressors = whole.regressors().stack(whole.regressors());
    let cut = TrialSample::new(outcomes.unwrap(), None, regressors).unwrap();
    let cut = cut.entering([vec![0.0; 160], cuts].concat()).unwrap();
    let cut = cut
        .identified(column(320, |row| row % 160 / CLUSTER_SIZE))
        .unwrap();
    for model in FRAILTY_MODELS.map(|method| format!("{method} frailty=gamma")) {
        let (ours, expected) = (fit(&model, &cut), fit(&model, &whole));
        assert_same_values(&ours.values, &expected.values, &model);
        assert_near(
            ours.log_likelihood.unwrap(),
            expected.log_likelihood.unwrap(),
            1e-7,
            &model,
        );
    }
}

#[test]
fn a_variance_of_0_is_an_answer_and_leaves_the_model_without_a_frailty() {
    for method in FRAILTY_MODELS {
        let mut zeros = 0;
        for seed in 0..20 {
            let sample = drawn(seed, 120, 0.0, 0.0);
            let without = try_fit(method, &sample, false).unwrap();
            let mut with = fit(&format!("{method} frailty=gamma"), &clustered(sample));
            let (variance, _) = with.values.pop().unwrap();
            assert!(variance >= 0.0 && with.flags.is_empty(), "{method}, {seed}");
            if variance == 0.0 {
                zeros += 1;
                assert_same_values(&with.values, &without.values, method);
            }
            let gain = without
                .log_likelihood
                .map(|value| with.log_likelihood.unwrap() - value);
            assert!(gain.is_none_or(|gain| gain > -1e-8), "{method}, {seed}");
        }
        // Somewhat over half are expected.
        assert!((4..20).contains(&zeros), "{method}: {zeros}");
    }
}

#[test]
fn a_covariate_that_separates_or_is_aliased_costs_a_frailty_fit_only_its_own_estimate() {
    let sample = drawn(4, 160, 1.0, 0.0);
    let event = sample.outcomes().event();
    let is_spared = |row: usize| !event[row] && row.is_multiple_of(3);
    let regressors = (sample.regressors().clone())
        .with("copy", sample.regressors().columns()[0].clone())
        .with("spared", column(160, |row| usize::from(is_spared(row))));
    let whole = clustered(with_regressors(&sample, regressors));
    let others =
        clustered(sample.clone()).select(&Vec::from_iter((0..160).filter(|&row| !is_spared(row))));
    for model in FRAILTY_MODELS.map(|method| format!("{method} frailty=gamma")) {
        let (ours, expected) = (fit(&model, &whole).values, fit(&model, &others).values);
        assert!(ours[2].0.is_nan() && ours[3].0.is_nan(), "{model}");
        let kept = Vec::from_iter(ours.into_iter().filter(|(value, _)| !value.is_nan()));
        assert_same_values(&kept, &expected, &model);
    }
}

#[test]
fn a_long_pause_in_the_events_leaves_no_negative_hazard() {
    let times = Vec::from_iter((1..3000).map(|step| 0.01 * f64::from(step)));
    for seed in 0..10 {
        let sample = clustered(drawn(seed, 160, 0.7, 20.0));
        for model in ["flexible df=6", "flexible df=6 frailty=gamma"] {
            let baseline = fit(model, &sample).model.unwrap().baseline(0, &times);
            let rises = baseline.windows(2).map(|pair| pair[1] - pair[0]);
            let least = rises.fold(f64::INFINITY, f64::min);
            assert!((0.0..1e-6).contains(&least), "{model}, {seed}: {least}");
        }
    }
}

#[test]
fn a_spline_has_no_more_knots_than_distinct_event_times() {
    let sample = drawn(5, 200, 0.0, 0.0);
    let coarse = |last: f64| {
        let time = sample
            .outcomes()
            .time()
            .iter()
            .map(|time| time.ceil().min(last));
        let outcomes = Outcomes::new(time.collect(), sample.outcomes().event().to_vec());
        TrialSample::new(outcomes.unwrap(), None, sample.regressors().clone()).unwrap()
    };
    let [many, one] = ["flexible df=8", "flexible df=1"].map(|model| fit(model, &coarse(2.0)));
    assert_same_values(&many.values, &one.values, "two times");
    assert!(fit("flexible df=8", &coarse(4.0)).values[0].1 > 0.0);
    let failure = try_fit("flexible", &coarse(1.0), false).unwrap_err();
    assert!(
        failure.0.contains("too few distinct event times"),
        "{failure}"
    );
}

#[test]
fn a_model_without_covariates_has_a_likelihood_below_the_full_ones() {
    let sample = drawn(6, 160, 1.0, 0.0);
    let empty = clustered(with_regressors(&sample, Covariates::new(160)));
    for model in FRAILTY_MODELS.map(|method| format!("{method} frailty=gamma")) {
        let (small, full) = (fit(&model, &empty), fit(&model, &clustered(sample.clone())));
        assert!(
            small.log_likelihood.unwrap() < full.log_likelihood.unwrap(),
            "{model}"
        );
    }
}

#[test]
fn a_frailty_needs_clusters_whose_rows_have_one_weight() {
    let sample = drawn(7, 40, 1.0, 0.0);
    let uneven = clustered(sample.clone()).weighted(column(40, |row| 1 + row % 2));
    for (sample, reason) in [
        (sample, "needs `cluster` or `id`"),
        (uneven.unwrap(), "same weight"),
    ] {
        let failure = try_fit("cox frailty=gamma", &sample, false).unwrap_err();
        assert!(failure.0.contains(reason), "{failure}");
    }
}
