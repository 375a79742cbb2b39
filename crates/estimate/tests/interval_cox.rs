//! `interval-cox`, against closed forms, its own finite differences, and R.

mod drawn;
mod r_script;
mod within;

use survlab_core::options::Given;
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::vector::at_every_level;
use survlab_core::{Covariates, Failure, StreamKey, normal};
use survlab_estimate::catalogue::{self, Fitted, LOG_HAZARD_RATIO, Question, Target};
use survlab_estimate::survival::{Cox, Gradient, StratumGradient, Ties};
use within::assert_within;

#[derive(Clone, Copy)]
enum Visits {
    /// Everyone is seen at the same four times.
    Common,
    /// Each has visits of their own, at times rounded to tenths, and a fifth of events are seen exactly.
    Mixed,
    /// Each is seen once.
    Once,
    /// Every event is seen exactly.
    Constant,
}

/// The cumulative hazard is t^`shape`·exp(0.5x − 0.7a). A missing `right` end is a censored time.
fn table(seed: u64, rows: usize, visits: Visits, shape: f64) -> Covariates {
    let key = StreamKey::new(seed);
    let x = drawn::column(key, "x", rows, |u| 3.0 + normal::quantile(u));
    let a = drawn::column(key, "a", rows, |u| f64::from(u < 0.5));
    let hazard = drawn::column(key, "hazard", rows, |u| -libm::log(u));
    let [first, kind] = ["first", "kind"].map(|name| key.child(name).uniforms(rows));
    let ends = |row: usize| {
        let risk = libm::exp(0.5 * (x[row] - 3.0) - 0.7 * a[row]);
        let time = libm::pow(hazard[row] / risk, 1.0 / shape);
        let seen = match visits {
            Visits::Common => vec![0.5, 1.0, 1.5, 2.0],
            Visits::Mixed => {
                Vec::from_iter((0..3).map(|k| (6.0 * (f64::from(k) + first[row])).ceil() / 10.0))
            }
            Visits::Once | Visits::Constant => vec![0.2 + 1.8 * first[row]],
        };
        let left = seen
            .iter()
            .copied()
            .filter(|&visit| visit < time)
            .fold(0.0, f64::max);
        match (seen.iter().find(|&&visit| visit >= time), visits) {
            (None, _) => (left, f64::NAN),
            (_, Visits::Constant) => (time, time),
            (_, Visits::Mixed) if kind[row] < 0.2 => [(time * 100.0).ceil() / 100.0; 2].into(),
            (Some(&right), _) => (left, right),
        }
    };
    let (left, right) = (0..rows).map(ends).unzip();
    Covariates::new(rows)
        .with("x", x)
        .with("a", a)
        .with("left", left)
        .with("right", right)
        .with(
            "weight",
            drawn::column(key, "weight", rows, |u| 0.5 + 2.0 * u),
        )
}

fn sample_with(table: &Covariates, regressors: Covariates) -> TrialSample {
    let [left, right] = ["left", "right"].map(|name| table.column(name).unwrap());
    let time = left.iter().zip(right).map(|(left, &right)| left.max(right));
    let outcomes = Outcomes::new(
        time.collect(),
        right.iter().map(|end| !end.is_nan()).collect(),
    );
    let sample = TrialSample::new(outcomes.unwrap(), None, regressors).unwrap();
    sample.interval_censored(left.to_vec()).unwrap()
}

fn sample(table: &Covariates) -> TrialSample {
    sample_with(table, table.keep([0, 1]))
}

fn weighted(table: &Covariates) -> TrialSample {
    sample(table)
        .weighted(table.column("weight").unwrap().to_vec())
        .unwrap()
}

fn fit(sample: &TrialSample) -> Result<Fitted, Failure> {
    let terms = sample
        .regressors()
        .names()
        .iter()
        .cloned()
        .map(Target::Term);
    let question = Question {
        estimands: &Vec::from_iter(terms.map(|term| LOG_HAZARD_RATIO.of(term))),
        horizon: f64::NAN,
        is_resample: false,
        needs_influence: true,
        needs_model: true,
    };
    let method = catalogue::method("interval-cox").unwrap();
    (method.prepare)(&Given::new())
        .unwrap()
        .fit(sample, &question)
}

/// Each estimate, and then its standard error.
fn figures(sample: &TrialSample) -> Vec<f64> {
    let values = fit(sample).unwrap().values;
    values.into_iter().flat_map(<[f64; 2]>::from).collect()
}

#[test]
fn one_common_visit_gives_two_binomials() {
    // The event has come to 30 of 40 exposed subjects, and to 30 of 60 others.
    let right = (0..100).map(|row| {
        if (10..70).contains(&row) {
            5.0
        } else {
            f64::NAN
        }
    });
    let table = Covariates::new(100)
        .with("exposed", (0..100).map(|row| f64::from(row < 40)).collect())
        .with(
            "left",
            right
                .clone()
                .map(|end| 5.0 * f64::from(end.is_nan()))
                .collect(),
        )
        .with("right", right.collect());
    let fitted = fit(&sample_with(&table, table.keep([0]))).unwrap();
    let (log2, (estimate, se)) = (libm::log(2.0), fitted.values[0]);
    let variance = 3.0 / (40.0 * 4.0 * log2 * log2) + 1.0 / (60.0 * log2 * log2);
    let log_likelihood = 30.0 * libm::log(0.75) - 80.0 * log2;
    let baseline = fitted.model.unwrap().baseline(0, &[5.0])[0];
    assert_within(
        1e-6,
        &[estimate, se * se, fitted.log_likelihood.unwrap(), baseline],
        &[log2, variance, log_likelihood, libm::log(log2)],
    );
    let pooled = fit(&sample_with(&table, Covariates::new(100)))
        .unwrap()
        .log_likelihood;
    assert_within(
        1e-9,
        &[pooled.unwrap()],
        &[60.0 * libm::log(0.6) + 40.0 * libm::log(0.4)],
    );
}

#[test]
fn the_influences_are_derivatives_in_each_weight() {
    let gradient = Gradient {
        strata: vec![StratumGradient {
            stratum: 0,
            slopes: vec![0.3, -1.0],
            baseline: vec![(0.5, 2.0), (1.5, -0.7)],
        }],
        ..Gradient::default()
    };
    for (seed, visits) in (0..).zip([Visits::Common, Visits::Mixed, Visits::Once]) {
        let table = table(seed, 150, visits, 1.5);
        let scaled = |row: usize, factor: f64| {
            let mut weights = table.column("weight").unwrap().to_vec();
            weights[row] *= factor;
            let model = fit(&sample(&table).weighted(weights).unwrap())
                .unwrap()
                .model
                .unwrap();
            let (slopes, baseline) = (model.slopes(0), model.baseline(0, &[0.5, 1.5]));
            let quantity = 0.3 * slopes[0] - slopes[1] + 2.0 * baseline[0] - 0.7 * baseline[1];
            [slopes[0], slopes[1], quantity]
        };
        let Fitted {
            mut influence,
            model,
            ..
        } = fit(&weighted(&table)).unwrap();
        influence.push(model.unwrap().influence(&weighted(&table), &gradient));
        for row in (0..150).step_by(7) {
            let (up, down) = (scaled(row, 1.01), scaled(row, 0.99));
            let slopes = [0, 1, 2].map(|at| (up[at] - down[at]) / 0.02);
            assert_within(1e-4, &[0, 1, 2].map(|at| influence[at].rows[row]), &slopes);
        }
    }
}

#[test]
fn a_cluster_of_copies_has_the_standard_error_of_its_one_subject() {
    // Visits are common, so the model is saturated, though the copies bring more knots.
    let sample = sample(&table(1, 200, Visits::Common, 1.5));
    let rows = Vec::from_iter((0..600).map(|row| row / 3));
    let copies = sample
        .select(&rows)
        .clustered(rows.iter().map(|&row| row as f64).collect());
    let alone = sample.weighted(vec![1e-9; 200]).unwrap();
    assert_within(1e-6, &figures(&copies.unwrap()), &figures(&alone));
    assert_eq!(fit(&alone).unwrap().log_likelihood, None);
}

#[test]
fn exact_times_give_nearly_the_partial_likelihoods_estimates_under_any_baseline() {
    for shape in [0.3, 1.0, 6.0] {
        let sample = sample(&table(2, 2000, Visits::Constant, shape));
        let (cox, ours) = (
            Cox::of(&sample, Ties::Efron, false).unwrap(),
            figures(&sample),
        );
        for (j, own) in ours.chunks(2).enumerate() {
            assert_within(0.25 * cox.se(j), &own[..1], &[cox.coefficients[j]]);
            assert_within(0.02 * cox.se(j), &own[1..], &[cox.se(j)]);
        }
    }
}

#[test]
fn only_a_term_that_is_aliased_or_separates_is_lost() {
    let table = table(3, 200, Visits::Common, 1.5);
    let is_rare = |row: usize| row < 40 && table.column("right").unwrap()[row].is_nan();
    let regressors = (table.keep([0, 1]))
        .with(
            "twice",
            table.columns()[0].iter().map(|x| 2.0 * x).collect(),
        )
        .with(
            "rare",
            (0..200).map(|row| f64::from(is_rare(row))).collect(),
        );
    let all = sample_with(&table, regressors);
    let flags = fit(&all).unwrap().flags;
    assert_eq!(Vec::from_iter(flags.iter().map(|flag| flag.0)), [2, 3]);
    assert!(flags[0].1.contains("collinear") && flags[1].1.contains("infinity"));
    let others = sample(&table).select(&Vec::from_iter((0..200).filter(|&row| !is_rare(row))));
    assert_within(1e-6, &figures(&all)[..4], &figures(&others));
}

#[test]
fn a_sample_that_says_nothing_is_a_failure() {
    let cases = [
        ([1.0; 4], [f64::NAN; 4], "no events"),
        ([0.0; 4], [0.0; 4], "every event is at time 0"),
        ([0.0; 4], [1.0, 2.0, 3.0, 4.0], "`x`"),
    ];
    for (left, right, reason) in cases {
        let table = (Covariates::new(4).with("x", vec![0.0, 1.0, 1.0, 0.0]))
            .with("left", left.to_vec())
            .with("right", right.to_vec());
        let failure = fit(&sample_with(&table, table.keep([0]))).unwrap_err();
        assert!(failure.0.contains(reason), "{failure}");
    }
}

#[test]
fn the_bits_are_the_same_on_every_cpu() {
    let sample = weighted(&table(4, 300, Visits::Mixed, 1.5));
    let results = at_every_level(|| figures(&sample));
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
#[ignore = "needs R"]
fn every_replication_agrees_with_an_implementation_in_r() {
    let designs = [Visits::Mixed, Visits::Once, Visits::Constant];
    let tables =
        Vec::from_iter((0..18).map(|seed| table(seed, 150, designs[seed as usize % 3], 1.5)));
    let body = "c(interval_cox(d, rep(1, nrow(d)))[1:5], interval_cox(d, d$weight)[c(1, 6, 3, 7)])";
    let results = r_script::for_each_table(include_str!("interval_cox.R"), body, &tables);
    for (table, expected) in tables.iter().zip(results) {
        let log_likelihood = fit(&sample(table)).unwrap().log_likelihood.unwrap();
        let ours = [
            figures(&sample(table)),
            vec![log_likelihood],
            figures(&weighted(table)),
        ];
        assert_within(1e-6, &ours.concat(), &expected);
    }
}

#[test]
#[ignore = "needs R"]
fn common_visits_give_the_grouped_time_model_of_glm() {
    let tables = Vec::from_iter((0..10).map(|seed| table(seed, 200, Visits::Common, 1.5)));
    let body = "
        periods <- merge(d, data.frame(end = 1:4 / 2))
        periods <- subset(periods, end <= pmax(left, right, na.rm = TRUE))
        fit <- glm(!is.na(right) & end == right ~ x + a + factor(end), binomial('cloglog'), periods,
                   epsilon = 1e-15, maxit = 100)
        c(coef(fit)[2:3], logLik(fit))";
    for (table, expected) in tables
        .iter()
        .zip(r_script::for_each_table("", body, &tables))
    {
        let Fitted {
            values,
            log_likelihood,
            ..
        } = fit(&sample(table)).unwrap();
        assert_within(
            1e-6,
            &[values[0].0, values[1].0, log_likelihood.unwrap()],
            &expected,
        );
    }
}
