//! What a design costs when it is written out: against the same study in `trial`, and a hazard
//! formula against root-finding for each subject in R.
//!
//! Times are those of whole one-thread runs, by the clock, so the machine must be idle.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;
use std::time::Instant;

use harness::Scratch;

const ROWS: usize = 500;
const ROUNDS: usize = 5;

const TRIAL: &str = "family = 'trial'\nbaseline = 'weibull(1.5, 10)'\nstudy_end = 12
    effect = '-0.5*treatment + 0.3*x'\ncovariates.x = 'normal(0, 1)'";

/// Each kind of formula, with its key.
const HAZARDS: [(&str, &str); 4] = [
    (
        "cumulative_hazard",
        "(t/10)^1.5*exp(-0.5*treatment + 0.3*x)",
    ),
    ("hazard", "0.15*(t/10)^0.5*exp(-0.5*treatment + 0.3*x)"),
    (
        "hazard",
        "0.15*(t/10)^0.5*exp((-0.5 + 0.15*log(t))*treatment + 0.3*x)",
    ),
    ("hazard", "0.15*(t/10)^0.5*exp(-0.5*treatment + 0.03*x*t)"),
];

fn custom(death: &str) -> String {
    format!(
        "family = 'custom'\nobserved = ['time', 'event', 'treatment', 'x']\n[design.variables]
        x = 'normal(0, 1)'\ntreatment = 'row > n/2'\ndeath = {death}
        time = 'pmin(death, 12)'\nevent = 'death <= 12'"
    )
}

/// The least of several runs' microseconds for each replication, with a Cox fit.
fn survlab(design: &str, reps: u32) -> f64 {
    let config = format!("replications = {reps}\n[design]\nn = {ROWS}\n{design}\n[methods.cox]");
    let run = |_| {
        let (scratch, started) = (Scratch::with("study.toml", &config), Instant::now());
        scratch.run(&["run", "study.toml", "--threads=1"]);
        1e6 * started.elapsed().as_secs_f64() / f64::from(reps)
    };
    (0..ROUNDS).map(run).fold(f64::INFINITY, f64::min)
}

/// R's microseconds to draw one sample, with `uniroot` and `integrate` at their own tolerances.
fn r(key: &str, formula: &str) -> Option<f64> {
    let cumulative = match key {
        "hazard" => "integrate(own, 0, t, treatment = treatment, x = x)$value",
        _ => "own(t, treatment, x)",
    };
    let code = format!(
        "own <- function(t, treatment, x) {formula}
        gap <- function(t, treatment, x, level) {cumulative} - level
        one <- function(...) if (gap(12, ...) < 0) 12 else uniroot(gap, c(1e-8, 12), ...)$root
        draw <- function() mapply(one, treatment = 0:1, x = rnorm({ROWS}), level = rexp({ROWS}))
        cat(1e6 * min(replicate({ROUNDS}, system.time(replicate(4, draw()))[[3]])) / 4)"
    );
    let output = Command::new("Rscript").args(["-e", &code]).output().ok()?;
    String::from_utf8(output.stdout).ok()?.parse().ok()
}

fn main() {
    let trial = survlab(TRIAL, 10_000);
    println!("n = {ROWS}, with a Cox fit. In `trial`: {trial:.0} µs for each replication");
    let written = survlab(
        &custom("'weibull(1.5, 10*exp((0.5*treatment - 0.3*x)/1.5))'"),
        10_000,
    );
    println!(
        "weibull() in `custom`: {written:.0} µs, {:.2} times that",
        written / trial
    );
    for (key, formula) in HAZARDS {
        let ours = survlab(
            &custom(&format!("{{ {key} = '{formula}', until = 12 }}")),
            2000,
        );
        let against = r(key, formula).map_or("R did not run".into(), |theirs| {
            format!("R's draw alone takes {:.0} times as long", theirs / ours)
        });
        println!("{key} = {formula}: {ours:.0} µs; {against}");
    }
}
