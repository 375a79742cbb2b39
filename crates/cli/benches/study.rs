//! A whole study, from the command to its report: on one thread and on two, and against the same
//! study in R's SimDesign. Then what a call of an R function costs.
//!
//! Times are by the clock, so the machine must be idle. `SURVLAB_RSCRIPT` names an `Rscript`
//! other than the one on the path, and `SURVLAB_REPS` shortens the study.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;
use std::time::Instant;

use harness::{Ended, Row, Scratch, repository, select};

const CORES: &str = "2";

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let value = work();
    (started.elapsed().as_secs_f64(), value)
}

fn rscript() -> String {
    std::env::var("SURVLAB_RSCRIPT").unwrap_or("Rscript".into())
}

fn r_runs(code: &str) -> bool {
    let output = Command::new(rscript()).args(["-e", code]).output();
    output.is_ok_and(|output| output.status.success())
}

/// The median time of three runs in empty folders, and the summary.
fn survlab(reps: &str, threads: &str) -> (f64, Vec<Row>) {
    let config = repository("configs/cox-aft.toml");
    let mut runs = [(); 3].map(|()| {
        let scratch = Scratch::new();
        let config = config.to_str().unwrap();
        let (seconds, _) =
            timed(|| scratch.run(&["run", config, "--reps", reps, "--threads", threads]));
        (seconds, scratch.rows("results/cox-aft/summary.parquet"))
    });
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [_, median, _] = runs;
    median
}

/// SimDesign's time. Its biases must be ours within Monte Carlo error, or it ran another study.
fn simdesign(reps: &str, summary: &[Row]) -> f64 {
    let scratch = Scratch::new();
    let mut command = Command::new(rscript());
    command
        .arg(repository("scripts/simdesign.R"))
        .args([reps, CORES]);
    let (seconds, output) = timed(|| command.current_dir(scratch.path("")).output());
    let ended = Ended::from(output.unwrap());
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
    let theirs: Vec<&str> = ended
        .stdout
        .lines()
        .last()
        .unwrap()
        .split_whitespace()
        .collect();
    let ours = select(
        summary,
        &[("estimand", "log_hr:treatment"), ("measure", "bias")],
    );
    assert_eq!(ours.len(), theirs.len());
    for (row, bias) in ours.iter().zip(theirs) {
        let [ours, mcse, theirs] =
            [&row["value"], &row["mcse"], bias].map(|it| it.parse::<f64>().unwrap());
        // Four standard errors of the difference.
        assert!(
            (ours - theirs).abs() < 5.7 * mcse,
            "{theirs} against {row:?}"
        );
    }
    seconds
}

/// The whole run's time for each replication: R's start, the draw and the tables included.
fn empty_r_function() -> f64 {
    const REPS: u32 = 10_000;
    let scratch = Scratch::new();
    scratch.write("empty.R", "fit <- function(data) c(nothing = 0)");
    let config = format!(
        "replications = {REPS}\n\
         design = {{ family = 'trial', baseline = 'exponential(1)', n = 500, \
         covariates.age = 'normal(0, 1)' }}\n\
         methods.r = {{ file = 'empty.R', command = {:?} }}",
        shlex::try_quote(&rscript()).unwrap()
    );
    scratch.write("empty.toml", config);
    let (seconds, _) = timed(|| scratch.run(&["run", "empty.toml", "--threads", "1"]));
    assert_eq!(
        scratch.rows("results/empty/summary.parquet")[0]["n_ok"],
        REPS.to_string()
    );
    seconds / f64::from(REPS)
}

fn main() {
    let reps = std::env::var("SURVLAB_REPS").unwrap_or("5000".into());
    println!("Cox against AFT, 4 scenarios of {reps} replications");
    let ((one, _), (two, summary)) = (survlab(&reps, "1"), survlab(&reps, CORES));
    println!(
        "one thread {one:.2} s, two threads {two:.2} s: {:.2} times as fast",
        one / two
    );
    if r_runs("library(SimDesign); library(survival)") {
        let theirs = simdesign(&reps, &summary);
        println!(
            "SimDesign on two cores {theirs:.1} s: survlab is {:.0} times as fast",
            theirs / two
        );
    } else {
        println!("SimDesign is not installed for {}; skipped", rscript());
    }
    if r_runs("NULL") {
        let cost = 1e3 * empty_r_function();
        println!("An empty R function at n = 500: {cost:.2} ms for each replication");
    }
}
