//! The cost of solving for a trial's events: against a plain run that is as precise at the answer,
//! and against SimDesign's `SimSolve`, if the R in `SURVLAB_PEERS_RSCRIPT` has that.
//!
//! Ours is the CPU time of the whole process on one thread, files included. Theirs leaves out the
//! start of R, and writes nothing.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;

use harness::{Scratch, repository};
use survlab_core::normal::{self, Z_95};

const STUDY: &str = include_str!("solve.toml");
const SEEDS: u32 = 10;
const TOLERANCE: f64 = 0.02;

fn numbers(text: &[u8]) -> Vec<f64> {
    let text = String::from_utf8_lossy(text);
    let words = text.lines().last().unwrap_or_default().split_whitespace();
    words.filter_map(|word| word.parse().ok()).collect()
}

/// The CPU seconds of a run of `config`, and its folder.
fn timed(config: &str, seed: u32) -> (f64, Scratch) {
    let scratch = Scratch::with("study.toml", config);
    let script = format!(
        "TIMEFORMAT='%3U %3S'; time \"$0\" run study.toml --threads=1 --seed={seed} >/dev/null 2>&1"
    );
    let mut command = Command::new("bash");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_survlab")]);
    command.env("LC_ALL", "C").current_dir(scratch.path(""));
    let output = command.output().unwrap();
    assert!(output.status.success());
    (numbers(&output.stderr).iter().sum(), scratch)
}

/// The replications whose 95% interval of a power of 90% spans the tolerance in events, if the
/// test's z grows with the square root of the events.
fn plain_replications() -> u32 {
    let z = normal::quantile(0.9);
    let change = normal::pdf(z) * (Z_95 + z) * TOLERANCE / 2.0;
    (0.9 * 0.1 * (Z_95 / change).powi(2)).ceil() as u32
}

fn main() {
    let (plain, design) = (plain_replications(), STUDY.split("[solve]").next().unwrap());
    let (mut solving, mut running) = (0.0, 0.0);
    for seed in 1..=SEEDS {
        let (seconds, scratch) = timed(STUDY, seed);
        let row = scratch.rows("results/study/solved.parquet").remove(0);
        let [value, lower, upper, spent] =
            ["value", "lower", "upper", "replications"].map(|name| &row[name]);
        println!("seed {seed}: {value} events ({lower} to {upper}) from {spent} replications");
        let config = format!("replications = {plain}\n{design}\n[design.parameters]\nd = {value}");
        solving += seconds / f64::from(SEEDS);
        running += timed(&config, seed).0 / f64::from(SEEDS);
    }
    let ratio = solving / running;
    println!(
        "solving takes {solving:.2} s, {ratio:.2} times the {running:.2} s of {plain} replications \
         at the answer"
    );
    let rscript = std::env::var("SURVLAB_PEERS_RSCRIPT").unwrap_or("Rscript".into());
    let output = Command::new(rscript)
        .arg(repository("scripts/simsolve.R"))
        .output();
    match output.map_or(Vec::new(), |output| numbers(&output.stdout))[..] {
        [seconds, spent, events, lower, upper] => println!(
            "SimSolve takes {seconds:.0} s, {:.0} times as long: {events:.0} events ({lower:.0} to \
             {upper:.0}) from {spent} replications",
            seconds / solving
        ),
        _ => println!("SimDesign is not installed"),
    }
}
