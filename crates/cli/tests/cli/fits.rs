//! Fits on awkward samples: terms with no estimate, near ties, few clusters and short follow-up.

use crate::harness::{Row, Scratch, select};

fn replications(config: &str) -> Vec<Row> {
    let scratch = Scratch::with("s.toml", config);
    scratch.run(&["run", "s.toml"]);
    scratch.rows("results/s/replications.parquet")
}

fn numbers(rows: &[Row], method: &str, estimand: &str, column: &str) -> Vec<f64> {
    let own = select(rows, &[("method", method), ("estimand", estimand)]);
    assert!(!own.is_empty(), "{method} has no {estimand}");
    own.iter()
        .map(|row| row[column].parse().unwrap_or(f64::NAN))
        .collect()
}

#[track_caller]
fn assert_same(rows: &[Row], methods: [&str; 2], estimand: &str) {
    for column in ["estimate", "se"] {
        let [own, other] = methods.map(|method| numbers(rows, method, estimand, column));
        for (own, other) in own.iter().zip(other) {
            assert!(
                (own - other).abs() < 1e-6,
                "{methods:?}, {column}: {own} against {other}"
            );
        }
    }
}

/// A group with no events says nothing in the limit, so the fit is that of the other subjects. It may
/// be a factor's reference level, whose loss carries all the other levels along.
#[test]
fn a_term_that_separates_or_is_aliased_loses_only_its_own_estimate() {
    let mut config = "replications = 30
        [design]
        family = 'custom'
        n = 150
        [design.variables]
        treatment = 'bernoulli(0.5)'
        site = 'categorical(1, 10, 10)'
        immune = 'site == 1'
        death = 'ifelse(immune, Inf, weibull(1.4, 5*1.5^treatment))'
        time = 'pmin(death, uniform(1, 9))'
        event = 'time == death'
        [methods]
    "
    .to_owned();
    let models = [
        "'cox'",
        "'aft'",
        "'aft', distribution = 'lognormal'",
        "'aft', distribution = 'exponential'",
    ];
    for (at, method) in models.iter().enumerate() {
        config += &format!(
            "all{at} = {{ method = {method}, terms = ['immune', 'treatment', 'site == 3', '2*treatment'] }}
             levels{at} = {{ method = {method}, terms = ['factor(site)', 'treatment'] }}
             rest{at} = {{ method = {method}, terms = ['treatment', 'site == 3'], where = '!immune' }}\n"
        );
    }
    config += "strata = { method = 'cox', terms = ['site', 'treatment'], strata = 'site' }
               alone = { method = 'cox', terms = ['treatment'], strata = 'site' }";
    let rows = replications(&config);
    assert_same(&rows, ["strata", "alone"], "log_hr:treatment");
    for at in 0..models.len() {
        let quantity = if at == 0 { "log_hr" } else { "log_time_ratio" };
        let [all, levels, rest] = ["all", "levels", "rest"].map(|name| format!("{name}{at}"));
        assert_same(&rows, [&all, &rest], &format!("{quantity}:treatment"));
        assert_same(&rows, [&levels, &rest], &format!("{quantity}:treatment"));
        for (method, term) in [(&all, "immune"), (&all, "2*treatment"), (&levels, "site=3")] {
            let lost = numbers(&rows, method, &format!("{quantity}:{term}"), "estimate");
            assert!(
                lost.iter().all(|estimate| estimate.is_nan()),
                "{method}, {term}"
            );
        }
    }
}

#[test]
fn times_that_differ_by_rounding_error_are_tied() {
    let mut config = "replications = 5
        [design]
        family = 'custom'
        n = 300
        horizon = 0.6
        [design.variables]
        treatment = 'bernoulli(0.5)'
        entry = 'ifelse(row <= 100, 0, round(uniform(0, 0.8), 1))'
        time = 'entry + ceiling(10*exponential(2))/10'
        event = 'bernoulli(0.8)'
        [methods]
    "
    .to_owned();
    for (label, method) in [
        ("curve", "'kaplan-meier'"),
        ("cox", "'cox', terms = 'treatment'"),
    ] {
        config += &format!(
            "{label} = {{ method = {method}, entry = 'entry' }}
             exact_{label} = {{ method = {method}, entry = 'entry', time = 'round(time, 1)' }}\n"
        );
    }
    let rows = replications(&config);
    assert_same(&rows, ["curve", "exact_curve"], "survival:treated");
    assert_same(&rows, ["cox", "exact_cox"], "log_hr:treatment");
}

#[test]
fn one_cluster_in_each_arm_rejects_nothing_and_few_clusters_get_a_note() {
    let config = "replications = 40
        [design]
        family = 'custom'
        n = [60, 300, 900]
        horizon = 3
        cluster_size = 30
        observed = ['time', 'event', 'treatment', 'cluster']
        per_cluster.treatment = { block = [0, 1] }
        variables = { death = 'exponential(0.15)', time = 'pmin(death, 5)', event = 'death < 5' }
        [methods]
        kaplan-meier.cluster = 'cluster'
        cox.cluster = 'cluster'";
    for row in replications(config) {
        assert_eq!(
            row["n"] == "60",
            row["se"].is_empty() && row["p_value"].is_empty(),
            "{row:?}"
        );
        assert_eq!(row["n"] == "900", row["message"].is_empty(), "{row:?}");
        assert!(row["n"] != "300" || row["message"].contains("fewer than 30 clusters"));
    }
}

#[test]
fn a_standard_error_of_zero_is_no_rejection_in_anyones_results() {
    let scratch = Scratch::with("r.csv", "rep,estimate,se\n1,1,0\n2,2,0\n3,3,1\n4,0.1,1\n");
    scratch.run(&[
        "summarise",
        "r.csv",
        "--estimate=estimate",
        "--se=se",
        "--rep=rep",
        "--out=out",
    ]);
    let power = select(
        &scratch.rows("out/summary.parquet"),
        &[("measure", "power")],
    );
    assert_eq!(power[0]["value"], "0.25");
}

const SHORT_TRIAL: &str = "replications = 60
    alpha = 0.025
    alternative = 'benefit'
    [design]
    family = 'trial'
    n = 500
    baseline = 'exponential(0.2554)'
    effect = 'log(1/1.5)*treatment'
    accrual = 0.5
    study_end = 3
    horizon = 3
    [methods]
";

#[test]
fn check_warns_of_a_horizon_that_no_one_reaches_and_a_method_may_shorten_it() {
    let methods = "kaplan-meier = {}
        short = { method = 'kaplan-meier', shorten_horizon = true }
        early = { method = 'kaplan-meier', horizon = 2 }";
    let scratch = Scratch::with("s.toml", format!("{SHORT_TRIAL}{methods}"));
    let warnings = scratch.run(&["check", "s.toml"]).stderr;
    assert_eq!(warnings.matches("will fail").count(), 1, "{warnings}");
    assert!(
        warnings.contains("`kaplan-meier` will fail: a curve ends"),
        "{warnings}"
    );

    scratch.run(&["run", "s.toml"]);
    let rows = scratch.rows("results/s/replications.parquet");
    assert!(
        numbers(&rows, "short", "horizon", "estimate")
            .iter()
            .all(|end| (2.9..3.0).contains(end))
    );
    assert!(numbers(&rows, "short", "rmst_difference", "truth")[0].is_nan());
    let truth = numbers(&rows, "early", "survival:control", "truth")[0];
    assert!((truth - libm::exp(-0.2554 * 2.0)).abs() < 3e-4, "{truth}");
    // A method whose every fit failed has rows only for its own estimands.
    let failed = select(&rows, &[("method", "kaplan-meier"), ("rep", "1")]);
    assert!(
        failed.len() == 7
            && failed
                .iter()
                .all(|row| !row["estimand"].starts_with("log_"))
    );
}

#[test]
fn a_note_tells_of_hidden_failures_and_of_what_decided_a_rejection() {
    let config = "replications = 20
        alpha = 0.2
        alternative = 'benefit'
        [design]
        family = 'trial'
        n = 500
        accrual = 24
        baseline = 'exponential(log(2)/12)'
        horizon = 30
        looks = { events = [175, 350], efficacy = [2.96, 1.97] }
        [methods.kaplan-meier]
        [report]
        estimands = ['no_effect', 'efficacy@1']";
    let scratch = Scratch::with("s.toml", config);
    assert!(
        scratch
            .run(&["check", "s.toml"])
            .stderr
            .contains("no_effect@1")
    );
    let printed = scratch.run(&["run", "s.toml"]).stdout.replace('\n', " ");
    assert!(
        printed.contains("a curve ends before the horizon"),
        "{printed}"
    );
    assert!(
        printed.contains("crossed an efficacy bound, on the side of benefit"),
        "{printed}"
    );
    assert!(
        !printed.contains("No fit failed") && !printed.contains("below 0.2"),
        "{printed}"
    );
}
