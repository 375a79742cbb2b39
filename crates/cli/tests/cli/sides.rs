//! One-sided tests: every estimand, built in or a user's, is tested on the side of benefit or of harm.

use crate::harness::{Row, Scratch, select};

const TRIAL: &str = "
replications = 40
alpha = 0.025
[design]
family = 'trial'
n = 400
accrual_rate = 40
horizon = 10
parameters = { hr = [0.6, 1.6] }
baseline = 'exponential(log(2)/10)'
effect = 'log(hr)*treatment'
";
const BOUNDS: &str = "looks = { dates = [15, 25], efficacy = [2.8, 1.98], futility = [0] }\n";

const FUNCTIONS: &str = "
library(survival)
mean_difference <- function(data, horizon) {
  means <- summary(survfit(Surv(time, event) ~ treatment, data), rmean = horizon)$table
  list(name = 'rmst_difference', estimate = diff(means[, 'rmean'])[[1]], se = sqrt(sum(means[, 'se(rmean)']^2)))
}
gain <- function(data, horizon) modifyList(mean_difference(data, horizon), list(name = 'gain'))
tidy <- function(data) {
  row <- summary(coxph(Surv(time, event) ~ treatment, data))$coefficients
  data.frame(term = 'log_hr:treatment', estimate = row[1], std.error = row[3], p.value = row[5])
}
ratio <- function(data) transform(tidy(data), term = 'ratio', estimate = exp(estimate))
squared <- function(data) with(tidy(data), list(name = 'no_effect', statistic = (estimate / std.error)^2, p_value = p.value))
sided <- function(data, alternative) transform(tidy(data), p.value = pnorm(estimate / std.error))
";

fn scratch(alternative: &str, rest: &str) -> Scratch {
    let scratch = Scratch::with(
        "s.toml",
        format!("alternative = '{alternative}'{TRIAL}{rest}"),
    );
    scratch.write("f.R", FUNCTIONS);
    scratch
}

fn powers(scratch: &Scratch) -> Vec<Row> {
    scratch.run(&["run", "s.toml"]);
    select(
        &scratch.rows("results/s/summary.parquet"),
        &[("measure", "power")],
    )
}

fn power(rows: &[Row], hr: &str, method: &str, estimand: &str) -> f64 {
    let row = select(
        rows,
        &[("hr", hr), ("method", method), ("estimand", estimand)],
    );
    row[0]["value"].parse().unwrap()
}

#[test]
fn every_effect_has_its_power_on_one_side() {
    let methods = "[methods]\ncox = {}\naft = {}\nkaplan-meier = {}\ncumulative-incidence = {}\nmaxcombo = {}";
    for (alternative, found) in [
        ("benefit", "0.6"),
        ("less", "0.6"),
        ("harm", "1.6"),
        ("greater", "1.6"),
    ] {
        let rows = powers(&scratch(alternative, methods));
        assert_eq!(rows.len(), 2 * 12);
        for row in &rows {
            let power: f64 = row["value"].parse().unwrap();
            assert!(
                if row["hr"] == found {
                    power > 0.6
                } else {
                    power == 0.0
                },
                "{alternative}: {row:?}"
            );
        }
        for (method, tested) in [
            ("kaplan-meier", "rmst_difference"),
            ("aft", "log_time_ratio:treatment"),
        ] {
            assert_eq!(
                power(&rows, found, method, tested),
                power(&rows, found, method, "no_effect")
            );
        }
    }
}

#[test]
#[ignore = "needs R"]
fn bounds_judge_a_users_estimate_as_they_do_a_built_in_one() {
    let methods = "[methods]
        kaplan-meier = {}
        cox = {}
        mean = { method = 'r', file = 'f.R', function = 'mean_difference' }
        gain = { method = 'r', file = 'f.R', function = 'gain', benefit = 'higher' }
        tidy = { method = 'r', file = 'f.R', function = 'tidy', p_values = 'two-sided' }
        sided = { method = 'r', file = 'f.R', function = 'sided' }";
    for alternative in ["benefit", "less"] {
        let rows = powers(&scratch(alternative, &format!("{BOUNDS}{methods}")));
        let pairs = [
            ("mean", "kaplan-meier"),
            ("gain", "kaplan-meier"),
            ("tidy", "cox"),
            ("sided", "cox"),
        ];
        for (own, built_in) in pairs {
            let of = |hr, method| power(&rows, hr, method, "no_effect");
            assert_eq!(
                [of("0.6", own), of("1.6", own)],
                [of("0.6", built_in), 0.0],
                "{own}"
            );
            assert!(of("0.6", own) > 0.7);
        }
    }
}

#[test]
#[ignore = "needs R"]
fn a_users_test_whose_side_is_unknown_is_refused_with_what_to_add() {
    for (function, remedy) in [
        ("tidy", "p_values = \"two-sided\""),
        ("gain", "benefit = \"lower\""),
    ] {
        let method = format!("{BOUNDS}[methods.r]\nfile = 'f.R'\nfunction = '{function}'");
        let refusal = scratch("benefit", &method).refusal(&["run", "s.toml"]);
        assert!(refusal.contains(remedy), "{refusal}");
    }
    for function in ["ratio", "squared"] {
        let options = "benefit = 'lower'\np_values = 'two-sided'";
        let method = format!("[methods.r]\nfile = 'f.R'\nfunction = '{function}'\n{options}");
        let refusal = scratch("harm", &method).refusal(&["run", "s.toml"]);
        assert!(
            refusal.contains("whose side its estimate does not show"),
            "{refusal}"
        );
    }
}
