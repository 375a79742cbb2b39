//! Hazards with windows and peaks, and truths that are hard to compute, against their exact values.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::harness::{Scratch, select};

/// A `custom` design that ends with the heading of its variables.
fn custom(keys: &str) -> String {
    format!(
        "[design]\nfamily = 'custom'\nn = 100\nobserved = ['time', 'event']\n{keys}
        [design.variables]\n"
    )
}

/// A study's first scenario, as its results give it.
struct Results {
    scratch: Scratch,
    warnings: String,
}

impl Results {
    fn of(study: &str) -> Self {
        let scratch = Scratch::with("study.toml", format!("replications = 1\n{study}"));
        let warnings = scratch.run(&["run", "study.toml"]).stderr;
        Self { scratch, warnings }
    }

    fn truth(&self, estimand: &str) -> f64 {
        let rows = self.scratch.rows("results/study/replications.parquet");
        select(&rows, &[("estimand", estimand)])[0]["truth"]
            .parse()
            .unwrap()
    }

    fn fact(&self, name: &str) -> f64 {
        let rows = self.scratch.rows("results/study/scenarios.parquet");
        select(&rows, &[("measure", name)])[0]["value"]
            .parse()
            .unwrap()
    }
}

#[track_caller]
fn assert_near(value: f64, exact: f64, tolerance: f64) {
    assert!((value - exact).abs() < tolerance, "{value} is not {exact}");
}

const ONE_CURVE: &str = "[methods.kaplan-meier]\ntreatment = 0";
const ARMS: &str = "set.treatment = 1, minus.treatment = 0";

#[test]
fn windows_cycles_and_peaks_give_the_survival_of_their_integrals() {
    for (hazard, horizon, integral) in [
        ("0.001 + 0.02*(t %% 28 < 3)", 112, 0.352),
        ("0.005 + dnorm(log(t/12)/0.01)/(0.01*t)", 40, 1.2),
        ("0.001 + 0.5*(floor(t) == 12)", 100, 0.6),
        ("0.001 + 0.5*(round(t) == 30)", 100, 0.6),
        ("0.0001 + 0.02*(t %% 365 > 355)", 1000, 0.5),
        ("0.0001 + (t > 200)*0.5*exp(-5*(t - 200))", 300, 0.13),
        ("0.001 + 2*((t + x) %% 50 < 0.1)", 100, 0.5),
    ] {
        let keys = format!("horizon = {horizon}\ntruth.survival.mean = 'death > horizon'");
        let results = Results::of(&format!(
            "{}x = 'uniform(0, 50)'\ndeath = {{ hazard = '{hazard}' }}
            time = 'pmin(death, 2000)'\nevent = 'death <= 2000'\n{ONE_CURVE}",
            custom(&keys)
        ));
        assert_near(results.truth("survival"), libm::exp(-integral), 1e-4);
    }
}

#[test]
fn a_marginal_hazard_ratio_has_the_allocation_and_the_censoring_of_the_design() {
    // The roots of the expected score, by quadrature in R.
    for (allocation, exact) in [(0.5, -0.31547), (0.75, -0.28449)] {
        for time in ["log_hr = 'event_time'", "log_hr = 'time', event = 'event'"] {
            let results = Results::of(&format!(
                "[design]\nfamily = 'trial'\nn = 100\nallocation = {allocation}
                baseline = 'exponential(0.1)'\neffect = 'log(1.3)*treatment'\nchange_time = 5
                late_effect = 'log(0.4)*treatment'\naccrual = 12\nstudy_end = 36
                truth.'log_hr:treatment' = {{ {time}, {ARMS} }}\n[methods.cox]"
            ));
            assert_near(results.truth("log_hr:treatment"), exact, 1e-3);
        }
    }
}

#[test]
fn a_hazard_ratio_of_an_endpoint_whose_censoring_is_unknown_asks_for_it() {
    let study = |event: &str| {
        let keys = format!("truth.'log_hr:treatment' = {{ log_hr = 'death', {event} {ARMS} }}");
        format!(
            "{}treatment = 'bernoulli(0.5)'\ndeath = 'exponential(0.5^treatment)'
            time = 'pmin(death, exponential(1), 2)'\nevent = 'time < 2'\n[methods.cox]",
            custom(&keys).replace("'event']", "'event', 'treatment']")
        )
    };
    let refusal = Scratch::with("study.toml", study("")).refusal(&["check", "study.toml"]);
    assert!(refusal.contains("follows another endpoint"), "{refusal}");
    let uncensored = Results::of(&study("event = 1,")).truth("log_hr:treatment");
    assert_near(uncensored, libm::log(0.5), 1e-3);
}

#[test]
fn a_hazard_ratio_of_a_rare_event_is_within_its_error_of_the_exact_one() {
    let keys = format!("truth.'log_hr:treatment' = {{ log_hr = 'time', event = 'event', {ARMS} }}");
    let results = Results::of(&format!(
        "{}treatment = 'bernoulli(0.5)'\nonset = 'exponential(0.003*0.3^treatment)'
        time = 'pmin(onset, uniform(0.5, 1.5))'\nevent = 'time == onset'\n[methods.cox]",
        custom(&keys)
            .replace("'event']", "'event', 'treatment']")
            .replace("n = 100", "n = 20000")
    ));
    let error = results.fact("error of true log_hr:treatment");
    assert!(error < 0.01, "{error}");
    assert_near(
        results.truth("log_hr:treatment"),
        libm::log(0.3),
        3.0 * error,
    );
}

#[test]
fn a_rare_or_heavy_tailed_mean_has_an_honest_error_and_a_warning() {
    let study = |mean: &str| {
        let keys = format!("horizon = 1\ntruth.survival.mean = '{mean}'");
        let variables = "z = 'normal(0, 1)'\ntime = 'exponential(1)'\nevent = 1";
        format!("{}{variables}\n{ONE_CURVE}", custom(&keys))
    };
    for (mean, exact) in [
        ("z > 4.2", 1.334_575e-5),
        ("z > 6", 9.865_876e-10),
        ("exp(3.5*z)", libm::exp(6.125)),
    ] {
        let results = Results::of(&study(mean));
        let error = results.fact("error of true survival");
        assert_near(results.truth("survival"), exact, 3.0 * error);
        let checked = results.scratch.run(&["check", "study.toml"]).stderr;
        let resumed = results.scratch.run(&["run", "study.toml"]).stderr;
        for warnings in [&results.warnings, &checked, &resumed] {
            assert!(
                warnings.contains("`survival` has a large"),
                "{mean}: {warnings}"
            );
        }
    }
    for ordinary in ["z", "z > 2", "exp(z)"] {
        assert!(!Results::of(&study(ordinary)).warnings.contains("warning"));
    }
}

#[test]
fn the_share_that_outlasts_a_trial_is_that_of_its_survival_function() {
    let fact = |keys: &str| {
        let study = format!("[design]\nfamily = 'trial'\nn = 100\n{keys}\n[methods.log-rank]");
        Results::of(&study).fact("censored without drop-out")
    };
    let staggered = "baseline = 'exponential(0.08)'\neffect = 'log(0.7)*treatment'
        accrual = 30\nstudy_end = 48";
    assert_near(fact(staggered), 0.133_255, 1e-5);
    // The baseline's H is t². The treated have twice the hazard, or twice the time, from time 1 on.
    let delayed = "baseline = 'weibull(2, 1)'\nlate_effect = 'log(2)*treatment'
        change_time = 1\nstudy_end = 1.5";
    for (scale, treated) in [("hazard", 3.5), ("time", 1.5625)] {
        let exact = (libm::exp(-2.25) + libm::exp(-treated)) / 2.0;
        assert_near(
            fact(&format!("{delayed}\neffect_on = '{scale}'")),
            exact,
            1e-9,
        );
    }
}

#[test]
fn a_seasonal_hazard_with_no_end_is_calibrated() {
    let results = Results::of(&format!(
        "{}x = 'normal(0, 1)'\ndeath.hazard = 'exp(a + x*log(1 + t))*(1 + 0.5*sin(t))'
        time = 'pmin(death, 10)'\nevent = 'death <= 10'\n{ONE_CURVE}",
        custom("horizon = 5\ncalibrate.a = { mean = 'event', target = 0.3 }")
    ));
    // By nested quadrature in R.
    assert_near(results.fact("a"), -4.0699, 2e-3);
}

#[test]
fn a_slow_set_up_says_what_it_is_doing() {
    // A rare outcome takes the largest population, and each of its draws here is a costly one.
    let chain = (1..900).map(|k| format!("x{k} = 'beta(1 + x{}, 2) + gamma(2, 9)'\n", k - 1));
    let study = format!(
        "{}x0 = 1\n{}time = 'exponential(x899)'\nevent = 1\n{ONE_CURVE}",
        custom("horizon = 1\ntruth.survival.mean = 'time > 1000'"),
        String::from_iter(chain)
    );
    let scratch = Scratch::with("study.toml", study);
    for command in ["check", "run"] {
        let mut command = scratch.command(&[command, "study.toml"]);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let first_line = BufReader::new(child.stderr.take().unwrap()).lines().next();
        child.kill().unwrap();
        child.wait().unwrap();
        let line = first_line.unwrap().unwrap();
        assert!(line.starts_with("setting up for "), "{line}");
    }
}
