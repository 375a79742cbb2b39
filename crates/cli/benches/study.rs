//! A whole study, from the command to its report: on one thread and on two, and against the same
//! study in R's SimDesign.
//!
//! Times are by the clock, so the machine must be idle. `SURVLAB_RSCRIPT` names an `Rscript`
//! other than the one on the path, and `SURVLAB_REPS` shortens SimDesign's study.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;
use std::time::Instant;

use harness::{Ended, Row, Scratch, repository, select};
use survlab_core::stats::quantile;

const CORES: &str = "2";
const ROUNDS: usize = 5;
/// Studies, with replications that take one thread over ten seconds. The first has many quick fits
/// and large tables, and the second slower fits.
const LONG: [(&str, &str); 2] = [("cox-aft", "90000"), ("case1", "400")];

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

/// The time of a run in an empty folder, and its summary.
fn survlab((study, reps): (&str, &str), threads: &str) -> (f64, Vec<Row>) {
    let (config, scratch) = (repository(&format!("configs/{study}.toml")), Scratch::new());
    let config = config.to_str().unwrap();
    let (seconds, _) =
        timed(|| scratch.run(&["run", config, "--reps", reps, "--threads", threads]));
    (
        seconds,
        scratch.rows(&format!("results/{study}/summary.parquet")),
    )
}

/// The mean time of two one-thread runs that share nothing but the machine.
fn side_by_side(run: (&str, &str)) -> f64 {
    std::thread::scope(|scope| {
        let other = scope.spawn(|| survlab(run, "1").0);
        (survlab(run, "1").0 + other.join().unwrap()) / 2.0
    })
}

/// Prints the median time on two threads, the gain over one, and what the machine's two
/// cores give to separate programs. The runs alternate, so that a drift in speed falls on all.
fn two_threads(run: (&str, &str)) {
    let round = |()| {
        [
            survlab(run, "1").0,
            survlab(run, CORES).0,
            side_by_side(run),
        ]
    };
    let rounds = [(); ROUNDS].map(round);
    let [one, two, apart] = [0, 1, 2].map(|at| quantile(&mut rounds.map(|round| round[at]), 0.5));
    let mut ratios = rounds.map(|[one, two, _]| one / two);
    let [least, most] = [0.0, 1.0].map(|end| quantile(&mut ratios, end));
    println!(
        "one thread {one:.2} s, two threads {two:.2} s: {:.2} times as fast \
         ({least:.2} to {most:.2} in {ROUNDS} rounds); two separate runs at once: {:.2} times",
        one / two,
        2.0 * one / apart
    );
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

fn main() {
    let reps = std::env::var("SURVLAB_REPS").unwrap_or("5000".into());
    println!("Cox against AFT, 4 scenarios of {reps} replications");
    let two = quantile(
        &mut [(); 5].map(|()| survlab(("cox-aft", &reps), CORES).0),
        0.5,
    );
    if r_runs("library(SimDesign); library(survival)") {
        let theirs = simdesign(&reps, &survlab(("cox-aft", &reps), CORES).1);
        println!(
            "SimDesign on two cores {theirs:.1} s: survlab is {:.0} times as fast",
            theirs / two
        );
    } else {
        println!("SimDesign is not installed for {}; skipped", rscript());
    }
    for (study, reps) in LONG {
        print!("{study} with {reps} replications: ");
        two_threads((study, reps));
    }
}
