//! Multiple imputation, against posterior distributions that are known, and against mice.

mod drawn;
mod r_script;
mod within;

use nalgebra::DMatrix;
use survlab_core::sample::Outcomes;
use survlab_core::stats::{covariance, expit, mean, variance};
use survlab_core::vector::at_every_level;
use survlab_core::{Covariates, StreamKey, normal};
use survlab_estimate::impute::{Imputer, Incomplete, Pooled, Scale, outcome_predictors};
use within::assert_within;

const COLUMNS: [(&str, Scale); 3] = [
    ("x", Scale::Continuous),
    ("b", Scale::Binary),
    ("c", Scale::Categorical),
];

/// Three related columns, each with more missing values where the complete column `z` is high.
fn table(rows: usize) -> Covariates {
    let key = StreamKey::new(5);
    let [z, x, b, c] =
        ["z", "x", "b", "c"].map(|name| drawn::column(key, name, rows, normal::quantile));
    let x = Vec::from_iter((0..rows).map(|row| z[row] + x[row]));
    let b = Vec::from_iter((0..rows).map(|row| f64::from(x[row] + 2.0 * b[row] > 0.0)));
    let level = |row: usize| {
        ((z[row] + b[row] + 2.0 * c[row]) / 2.0)
            .round()
            .clamp(-1.0, 1.0)
    };
    let c = Vec::from_iter((0..rows).map(level));
    let mut table = Covariates::new(rows).with("z", z.clone());
    for ((name, _), values) in COLUMNS.iter().zip([x, b, c]) {
        let chances = key.child("missing").child(name).uniforms(rows);
        let is_missing = |row: usize| chances[row] < expit(z[row] / 2.0 - 1.0);
        let seen = |row: usize| {
            if is_missing(row) {
                f64::NAN
            } else {
                values[row]
            }
        };
        table.push(name, (0..rows).map(seen).collect());
    }
    table
}

fn imputer(table: &Covariates, columns: &[(&str, Scale)]) -> Imputer {
    let column =
        |&(name, scale)| Incomplete::new(name, scale, table.column(name).unwrap().to_vec());
    Imputer::new(columns.iter().map(column).collect(), &table.keep([0])).unwrap()
}

fn draws(imputer: &Imputer, count: u64) -> Vec<Covariates> {
    Vec::from_iter((0..count).map(|draw| imputer.draw(StreamKey::new(9).index(draw)).unwrap()))
}

/// The draws of the last value of one column.
fn last_values(scale: Scale, values: &[f64], predictors: &Covariates) -> Vec<f64> {
    let imputer = Imputer::new(
        vec![Incomplete::new("x", scale, values.to_vec())],
        predictors,
    );
    let last = |completed: &Covariates| completed.columns()[0][values.len() - 1];
    draws(&imputer.unwrap(), 10_000).iter().map(last).collect()
}

/// Whether two sets of draws have one mean and one variance, to within 4 standard errors.
#[track_caller]
fn assert_alike(ours: &[f64], theirs: &[f64]) {
    let squares = |draws: &[f64]| {
        let centre = mean(draws);
        Vec::from_iter(draws.iter().map(|draw| (draw - centre) * (draw - centre)))
    };
    for (a, b) in [(ours, theirs), (&squares(ours), &squares(theirs))] {
        let se = (variance(a) / a.len() as f64 + variance(b) / b.len() as f64).sqrt();
        assert_within(4.0 * se, &[mean(a)], &[mean(b)]);
    }
}

#[test]
fn a_continuous_draw_follows_the_predictive_t_distribution() {
    // The line through (−1, 0), (−1, 2), (1, 4), (1, 6) is 3 + 2z, with s² = 2 on 2 degrees of freedom.
    let z = vec![-1.0, -1.0, 1.0, 1.0, 3.0];
    let predictors = Covariates::new(5).with("z", z.clone()).with("copy", z);
    let drawn = last_values(
        Scale::Continuous,
        &[0.0, 2.0, 4.0, 6.0, f64::NAN],
        &predictors,
    );
    let scale = (2.0 * (1.0 + 0.25 + 9.0 / 4.0_f64)).sqrt();
    for t in [-4.0, -1.0, 0.0, 0.5, 3.0_f64] {
        let share = drawn
            .iter()
            .filter(|&&value| value < 9.0 + t * scale)
            .count() as f64
            / 1e4;
        let expected = 0.5 + t / (2.0 * (2.0 + t * t).sqrt());
        assert_within(
            4.0 * (expected * (1.0 - expected) / 1e4).sqrt(),
            &[share],
            &[expected],
        );
    }
}

#[test]
fn a_levels_imputed_share_has_the_variance_of_its_posterior() {
    // With n observed and k missing, the share's variance is p(1 − p)(1/n + 1/k) in large samples.
    let level = |row: usize| [7.0, 7.0, 2.0, 5.0, 7.0][row % 5];
    let values = (0..1500).map(|row| if row < 500 { level(row) } else { f64::NAN });
    let column = Incomplete::new("c", Scale::Categorical, values.collect());
    let completed = draws(
        &Imputer::new(vec![column], &Covariates::new(1500)).unwrap(),
        2000,
    );
    for (level, chance) in [(2.0, 0.2), (5.0, 0.2), (7.0, 0.6)] {
        let share = |draw: &Covariates| {
            draw.columns()[0][500..]
                .iter()
                .filter(|&&value| value == level)
                .count() as f64
                / 1e3
        };
        let shares = Vec::from_iter(completed.iter().map(share));
        let expected: f64 = chance * (1.0 - chance) * 0.003;
        assert_within(4.0 * (expected / 2e3).sqrt(), &[mean(&shares)], &[chance]);
        assert_within(
            4.0 * 1e-3_f64.sqrt(),
            &[variance(&shares) / expected],
            &[1.0],
        );
    }
}

#[test]
fn a_separated_level_is_nearly_always_imputed() {
    let group = Vec::from_iter((0..101).map(|row| f64::from(row >= 50)));
    let values = [&group[..100], &[f64::NAN]].concat();
    let drawn = last_values(
        Scale::Binary,
        &values,
        &Covariates::new(101).with("group", group),
    );
    assert!((0.95..1.0).contains(&mean(&drawn)), "{}", mean(&drawn));
}

#[test]
fn a_chain_keeps_observed_values_and_has_the_same_bits_on_every_cpu() {
    let table = table(150);
    let results = at_every_level(|| imputer(&table, &COLUMNS).draw(StreamKey::new(1)).unwrap());
    assert!(results.iter().all(|result| *result == results[0]));
    for (name, completed) in results[0].iter() {
        let mut pairs = table.column(name).unwrap().iter().zip(completed);
        assert!(
            pairs.all(|(given, drawn)| given == drawn || (given.is_nan() && drawn.is_finite()))
        );
    }
}

#[test]
fn an_incomplete_predictor_joins_the_chain() {
    let (table, key) = (table(100), StreamKey::new(1));
    let x = Incomplete::new("x", Scale::Continuous, table.column("x").unwrap().to_vec());
    let implied = Imputer::new(vec![x], &table.keep([0, 2]))
        .unwrap()
        .draw(key)
        .unwrap();
    assert_eq!(
        implied,
        imputer(&table, &COLUMNS[..2]).draw(key).unwrap().keep([0])
    );
}

#[test]
fn a_column_that_cannot_be_imputed_is_named() {
    let nan = f64::NAN;
    let cases = [
        (Scale::Binary, [0.0, 1.0, 2.0], "it has over 2 levels"),
        (Scale::Binary, [nan; 3], "it has no observed value"),
        (
            Scale::Continuous,
            [f64::INFINITY, 1.0, nan],
            "it has an infinite value",
        ),
        (
            Scale::Continuous,
            [0.0, 1.0, nan],
            "it has too few observed values for its predictors",
        ),
    ];
    let predictors = Covariates::new(3).with("z", vec![1.0, 2.0, 3.0]);
    for (scale, values, reason) in cases {
        let imputer = Imputer::new(
            vec![Incomplete::new("x", scale, values.to_vec())],
            &predictors,
        );
        assert_eq!(
            imputer.unwrap_err().0,
            format!("`x` cannot be imputed: {reason}")
        );
    }
    assert_eq!(
        last_values(Scale::Binary, &[4.0, 4.0, nan], &predictors),
        [4.0; 10_000]
    );
}

fn pooled(draws: i32, complete_freedom: f64) -> Pooled {
    let estimates = |i: i32| {
        vec![
            0.5 + 0.1 * f64::from(i),
            -0.3 + 0.05 * f64::from(i * (i % 5)),
        ]
    };
    let covariance =
        |i: i32| DMatrix::from_vec(2, 2, vec![0.04 + 0.01 * f64::from(i), 0.01, 0.01, 0.09]);
    let (estimates, covariances): (Vec<_>, Vec<DMatrix<f64>>) =
        (0..draws).map(|i| (estimates(i), covariance(i))).unzip();
    Pooled::new(&estimates, &covariances, complete_freedom).unwrap()
}

#[test]
fn the_joint_test_is_that_of_mitml() {
    // The figures are from version 0.4 of that R package.
    let cases = [
        (
            3,
            f64::INFINITY,
            [3.571997874601, 119.654204765551, 0.031134860276],
        ),
        (
            6,
            f64::INFINITY,
            [2.308338309943, 24.529532383703, 0.120630533565],
        ),
        (6, 60.0, [2.308338309943, 13.682249468152, 0.136830901854]),
    ];
    for (draws, complete_freedom, expected) in cases {
        let test = pooled(draws, complete_freedom).joint_test(&[0, 1]).unwrap();
        assert_within(
            1e-10,
            &[test.statistic, test.freedom, test.p_value],
            &expected,
        );
    }
}

#[test]
fn equal_imputations_give_the_complete_data_analysis() {
    let pooled = Pooled::new(
        &vec![vec![2.0]; 4],
        &vec![DMatrix::from_element(1, 1, 1.0); 4],
        f64::INFINITY,
    )
    .unwrap();
    let (estimate, joint) = (pooled.estimate(0, "x"), pooled.joint_test(&[0]).unwrap());
    let ours = [
        estimate.upper.unwrap(),
        estimate.p_value.unwrap(),
        joint.p_value,
    ];
    let p_value = normal::two_sided_p(2.0);
    assert_within(1e-14, &ours, &[2.0 + normal::Z_95, p_value, p_value]);
}

#[test]
#[ignore = "needs R with mice"]
fn the_pooling_is_that_of_mice() {
    let table = |seed: u64| {
        let (key, rows) = (StreamKey::new(seed), 2 + 3 * seed as usize);
        Covariates::new(rows)
            .with("q", drawn::column(key, "q", rows, |u| u))
            .with("u", drawn::column(key, "u", rows, |u| u / 4.0))
    };
    let tables = Vec::from_iter((0..5).map(table));
    let body = "sapply(c(4, 80, Inf), function(freedom) {
        with(pool.scalar(d$q, d$u, n = freedom + 1),
             c(qbar, sqrt(t), df, qbar + qt(0.975, df) * sqrt(t), 2 * pt(-qbar / sqrt(t), df)))
    })";
    for (table, expected) in
        tables
            .iter()
            .zip(r_script::for_each_table("library(mice)", body, &tables))
    {
        let estimates = Vec::from_iter(table.columns()[0].iter().map(|&q| vec![q]));
        let covariances = Vec::from_iter(
            table.columns()[1]
                .iter()
                .map(|&u| DMatrix::from_element(1, 1, u)),
        );
        let figures = [4.0, 80.0, f64::INFINITY].map(|freedom| {
            let pooled = Pooled::new(&estimates, &covariances, freedom).unwrap();
            let own = pooled.estimate(0, "q");
            [
                own.estimate,
                own.se.unwrap(),
                pooled.freedom(0),
                own.upper.unwrap(),
                own.p_value.unwrap(),
            ]
        });
        assert_within(1e-8, figures.as_flattened(), &expected);
    }
}

#[test]
#[ignore = "needs R with mice"]
fn the_draws_have_the_distribution_of_those_of_mice() {
    let table = table(150);
    let body = "
        set.seed(1)
        d$b <- factor(d$b)
        d$c <- factor(d$c)
        sets <- function(data, m, ...) complete(mice(data, m, printFlag = FALSE, ...), 'all')
        number <- function(column) as.numeric(as.character(column))
        alone <- function(name, method) {
            completed <- sets(d[c('z', name)], 300, method = c('', method), maxit = 1)
            sapply(completed, function(one) cov(one$z, number(one[[name]])))
        }
        chained <- sets(d, 60, method = c('', 'norm', 'logreg', 'polyreg'), maxit = 4)
        c(alone('x', 'norm'), alone('b', 'logreg'),
          sapply(chained, function(one) cov(one$x, number(one$b))),
          sapply(chained, function(one) cov(one$x, number(one$c))))";
    let theirs =
        r_script::for_each_table("library(mice)", body, std::slice::from_ref(&table)).remove(0);
    let (alone, chained) = theirs.split_at(600);
    for (column, theirs) in COLUMNS.chunks(1).zip(alone.chunks(300)) {
        let completed = draws(&imputer(&table, column), 3000);
        let with_z = |draw: &Covariates| covariance(&table.columns()[0], &draw.columns()[0]);
        assert_alike(&Vec::from_iter(completed.iter().map(with_z)), theirs);
    }
    let completed = draws(&imputer(&table, &COLUMNS), 300);
    for (other, theirs) in (1..).zip(chained.chunks(60)) {
        let with_x = |draw: &Covariates| covariance(&draw.columns()[0], &draw.columns()[other]);
        assert_alike(&Vec::from_iter(completed.iter().map(with_x)), theirs);
    }
}

#[test]
#[ignore = "needs R with survival"]
fn the_hazards_are_those_of_survfit() {
    let whole =
        |name, most: f64| drawn::column(StreamKey::new(3), name, 80, |u| (most * u).floor());
    let (entry, cause) = (whole("entry", 4.0), whole("cause", 3.0));
    let time = Vec::from_iter(
        entry
            .iter()
            .zip(whole("stay", 9.0))
            .map(|(entry, stay)| entry + stay + 1.0),
    );
    let outcomes = Outcomes::new(time.clone(), cause.iter().map(|&code| code > 0.0).collect());
    let ours = outcome_predictors(&outcomes.unwrap(), Some(&cause), Some(&entry));
    let table = Covariates::new(80)
        .with("entry", entry)
        .with("time", time)
        .with("cause", cause);
    let body = "sapply(1:2, function(code) {
        curve <- survfit(Surv(entry, time, cause == code) ~ 1, d, ctype = 1)
        hazard <- stepfun(curve$time, c(0, curve$cumhaz))
        c(d$cause == code, hazard(d$time) - hazard(d$entry))
    })";
    let expected = r_script::for_each_table("library(survival)", body, &[table]);
    assert_within(1e-13, &ours.columns().concat(), &expected[0]);
}
