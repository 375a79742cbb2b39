//! A trial's automatic truth is given only where the method estimates that very quantity.

use rand::seq::IndexedRandom;
use survlab_core::StreamKey;

use crate::harness::{Row, Scratch, select};

fn replications(design: &str, methods: &str) -> (Vec<Row>, String) {
    let config =
        format!("replications = 1\n[design]\nfamily = 'trial'\n{design}\n[methods]\n{methods}");
    let scratch = Scratch::with("s.toml", config);
    let printed = scratch.run(&["run", "s.toml"]).stdout.replace('\n', " ");
    (scratch.rows("results/s/replications.parquet"), printed)
}

fn truth(rows: &[Row], method: &str, estimand: &str) -> Option<f64> {
    select(rows, &[("method", method), ("estimand", estimand)])[0]["truth"]
        .parse()
        .ok()
}

#[test]
fn a_coefficient_has_the_truth_of_its_own_terms_or_none_with_the_reason() {
    let design = "n = 400
        baseline = 'weibull(2, 10)'
        covariates = { age = 'normal(60, 10)', z = '(age - 60)/10', stage = 'categorical(1, 1, 1)' }
        effect = '-0.5*treatment + 0.3*z + 0.4*(stage == 3) + 0.2*treatment*(stage == 2)'";
    let whole = "'treatment', 'age', 'factor(stage)', 'treatment*factor(stage)'";
    let methods = format!(
        "whole = {{ method = 'aft', terms = [{whole}] }}
        second = {{ method = 'cox', terms = ['treatment', 'ns(z, 2)'], where = 'stage == 2' }}
        strata = {{ method = 'cox', terms = ['treatment', 'z'], strata = 'stage', where = 'stage != 2' }}
        crude = {{ method = 'cox', terms = ['treatment'] }}
        selected = {{ method = 'cox', terms = [{whole}], where = 'event == 1' }}"
    );
    let (rows, printed) = replications(design, &methods);
    for (method, estimand, expected) in [
        ("whole", "log_hr:age", Some(0.03)),
        ("whole", "log_time_ratio:stage=3", Some(-0.2)),
        ("whole", "log_hr:treatment*stage=2", Some(0.2)),
        ("whole", "log_hr:treatment*stage=3", Some(0.0)),
        ("second", "log_hr:treatment", Some(-0.3)),
        ("second", "log_hr:ns(z, 2)1", None),
        ("strata", "log_hr:treatment", Some(-0.5)),
        ("crude", "log_hr:treatment", None),
        ("selected", "log_hr:age", None),
    ] {
        assert_eq!(
            truth(&rows, method, estimand),
            expected,
            "{method}, {estimand}"
        );
    }
    assert!(
        printed.contains("There is no true value for crude: the model omits part"),
        "{printed}"
    );
}

/// The restricted mean of an exponential time is (1 − exp(−12λ))/λ.
#[test]
fn a_subgroups_curves_have_the_subgroups_truth() {
    let design = "n = 400
        baseline = 'exponential(0.08)'
        covariates = { pos = 'bernoulli(0.4)' }
        effect = 'log(0.5)*treatment*pos + 0.4*pos'
        horizon = 12";
    let methods = "positive = { method = 'kaplan-meier', where = 'pos == 1' }
        groups = { method = 'kaplan-meier', where = 'treatment == 0', treatment = 'pos' }
        landmark = { method = 'kaplan-meier', where = 'time > 3' }";
    let (rows, _) = replications(design, methods);
    let mean = |rate: f64| (1.0 - libm::exp(-12.0 * rate)) / rate;
    let rate = 0.08 * libm::exp(0.4);
    for (method, expected) in [
        ("positive", mean(rate / 2.0) - mean(rate)),
        ("groups", mean(rate) - mean(0.08)),
    ] {
        let found = truth(&rows, method, "rmst_difference").unwrap();
        assert!(
            (found - expected).abs() < 5e-3,
            "{method}: {found} against {expected}"
        );
    }
    assert_eq!(truth(&rows, "landmark", "rmst_difference"), None);
}

/// About 1000 estimates are compared, so by chance one is 4.7 standard errors out in 0.3% of seeds. An
/// `aft` is given the design's own distribution, since a wrong one has a bias that studies set out to show.
#[test]
fn wherever_a_truth_is_given_the_estimate_at_a_very_large_n_agrees_with_it() {
    let mut stream = StreamKey::new(24).stream();
    let mut one = |choices: &[&'static str]| *choices.choose(&mut stream).unwrap();
    let (mut compared, mut withheld) = (0, 0);
    for _ in 0..30 {
        let family = one(&[
            "weibull(1.5, 8)",
            "exponential(0.15)",
            "lognormal(1.8, 0.9)",
            "weibull(1 + 0.3*(stage == 2), 8)",
        ]);
        let scale = if family.starts_with("lognormal") {
            "time"
        } else {
            one(&["hazard", "hazard", "time"])
        };
        let effect = [
            one(&[
                "0",
                "-0.5*treatment",
                "-0.5*treatment",
                "-0.6*treatment*pos",
                "treatment*(0.3 - 0.2*stage)",
            ]),
            one(&[
                "0",
                "0.5*z",
                "0.05*age",
                "0.3*z^2",
                "0.8*pos",
                "0.4*stage + 0.5*z",
            ]),
        ];
        let late = match one(&["none", "none", "none", "arm", "all"]) {
            "arm" => format!("late_effect = '{}'\nchange_time = 3", effect[1]),
            "all" => format!(
                "late_effect = '{} + {} + 0.5'\nchange_time = 3",
                effect[0], effect[1]
            ),
            _ => String::new(),
        };
        let design = format!(
            "n = 40000
            covariates = {{ age = 'normal(60, 10)', z = '(age - 60)/10', pos = 'bernoulli(0.4)', stage = 'categorical(2, 1, 1)' }}
            baseline = '{family}'
            effect_on = '{scale}'
            effect = '{} + {}'
            allocation = {}
            horizon = 5
            {}
            {late}",
            effect[0],
            effect[1],
            one(&["0.5", "0.7"]),
            one(&["censoring_time = 'exponential(0.05)'", "accrual = 4\nstudy_end = 12", ""]),
        );
        let mut methods = String::new();
        for at in 0..14 {
            let method = one(&[
                "cox",
                "cox",
                "cox",
                "aft",
                "kaplan-meier",
                "cumulative-incidence",
            ]);
            let terms = one(&[
                "'treatment'",
                "'treatment', 'age'",
                "'treatment', 'z', 'pos', 'stage'",
                "'treatment', 'age', 'z^2', 'pos', 'factor(stage)', 'treatment*pos', 'treatment*factor(stage)'",
                "'treatment', 'ns(age, 4)', 'pos'",
                "'1 - treatment', 'pos', '2*z'",
            ]);
            let distribution = if family.starts_with("lognormal") {
                "lognormal"
            } else {
                "weibull"
            };
            let own = match method {
                "cox" => format!(
                    "terms = [{terms}]\n{}",
                    one(&[
                        "",
                        "",
                        "strata = 'stage'",
                        "strata = ['pos']",
                        "entry = 3",
                        "weights = '1 + pos'"
                    ])
                ),
                "aft" if !late.is_empty() => continue,
                "aft" => format!("terms = [{terms}]\ndistribution = '{distribution}'"),
                _ => one(&[
                    "",
                    "horizon = 2",
                    "treatment = 'pos'",
                    "treatment = 0",
                    "weights = 'stage + treatment*pos'",
                    "entry = 1",
                ])
                .into(),
            };
            let rows = one(&[
                "",
                "",
                "where = 'pos == 1'",
                "where = 'age > 55 + 10*treatment'",
                "where = 'time > 1'",
                "time = 'time/2'",
                "time = 'pmin(time, 3)'\nevent = 'event & time <= 3'",
            ]);
            let competing = if method == "cumulative-incidence" {
                "competing = 0"
            } else {
                ""
            };
            methods +=
                &format!("[methods.m{at}]\nmethod = '{method}'\n{own}\n{rows}\n{competing}\n");
        }
        for row in replications(&design, &methods)
            .0
            .iter()
            .filter(|row| !row["se"].is_empty())
        {
            let [truth, estimate, se] =
                ["truth", "estimate", "se"].map(|name| row[name].parse::<f64>());
            let Ok(truth) = truth else {
                withheld += 1;
                continue;
            };
            compared += 1;
            assert!(
                (estimate.unwrap() - truth).abs() < 4.7 * se.unwrap(),
                "{row:?}\n{design}\n{methods}"
            );
        }
    }
    assert!(
        compared > 400 && withheld > 400,
        "{compared} compared, {withheld} withheld"
    );
}
