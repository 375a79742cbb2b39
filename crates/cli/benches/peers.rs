//! Whole trials against compiled simulators, where those are installed: FastSurvival and rpact.
//!
//! Ours is the CPU time of the whole process on one thread, files included. Theirs leaves out the
//! start of R, and writes nothing.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;

use harness::{Scratch, repository, select};

const ROUNDS: usize = 5;

const TRIAL: &str = "family = 'trial'\nbaseline = 'exponential(log(2)/12)'\nhorizon = 24
    effect = 'log(0.75)*treatment'\naccrual = 24\nstudy_end = 36\ncensoring_time = 'exponential(0.01)'";

/// Microseconds for each replication, and the log-rank test's power.
fn ours(scratch: &Scratch, reps: u32) -> [f64; 2] {
    let script = format!(
        "TIMEFORMAT='%3U %3S'; time \"$0\" run study.toml --threads=1 --reps={reps} >/dev/null 2>&1"
    );
    let mut command = Command::new("bash");
    command
        .args(["-c", &script, env!("CARGO_BIN_EXE_survlab")])
        .env("LC_ALL", "C");
    let seconds: f64 = numbers(
        &command
            .current_dir(scratch.path(""))
            .output()
            .unwrap()
            .stderr,
    )
    .iter()
    .sum();
    let cells = [
        ("method", "log-rank"),
        ("estimand", "no_effect"),
        ("measure", "power"),
    ];
    let power = &select(&scratch.rows("results/study/summary.parquet"), &cells)[0]["value"];
    [1e6 * seconds / f64::from(reps), power.parse().unwrap()]
}

fn theirs(peer: &str, rows: u32, reps: u32) -> Option<[f64; 2]> {
    let mut command = Command::new("Rscript");
    command
        .arg(repository("scripts/peers.R"))
        .args([peer, &rows.to_string(), &reps.to_string()]);
    numbers(&command.output().ok()?.stdout).try_into().ok()
}

fn numbers(text: &[u8]) -> Vec<f64> {
    String::from_utf8_lossy(text)
        .split_whitespace()
        .filter_map(|word| word.parse().ok())
        .collect()
}

/// The runs alternate, and each side keeps its best time.
fn compare(config: &str, peer: &str, rows: u32) {
    let reps = 20_000_000 / rows;
    let (mut best, mut powers) = ([f64::NAN; 2], [f64::NAN; 2]);
    // Removing a round's files would slow the making of the next's, so all stay to the end.
    for scratch in &[(); ROUNDS].map(|()| Scratch::with("study.toml", config)) {
        let round = [
            ours(scratch, reps),
            theirs(peer, rows, reps / 2).unwrap_or([f64::NAN; 2]),
        ];
        (best, powers) = (
            [0, 1].map(|it| best[it].min(round[it][0])),
            round.map(|it| it[1]),
        );
    }
    if best[1].is_nan() {
        return println!("n = {rows}: {:.1} µs; {peer} is not installed", best[0]);
    }
    println!(
        "n = {rows}: {:.1} µs against {:.1} for {peer}, {:.2} times as fast; power {:.3} against {:.3}",
        best[0],
        best[1],
        best[1] / best[0],
        powers[0],
        powers[1]
    );
    // Four standard errors of the difference, or the two ran different trials.
    let error = (3.0 * powers[0] * (1.0 - powers[0]) / f64::from(reps)).sqrt();
    assert!((powers[0] - powers[1]).abs() <= 4.0 * error);
}

fn main() {
    for (more, peer) in [
        ("", "FastSurvival:log-rank"),
        ("cox = {}\nkaplan-meier = {}", "FastSurvival:three"),
    ] {
        for rows in [500, 5000] {
            compare(
                &format!("[design]\nn = {rows}\n{TRIAL}\n[methods]\nlog-rank = {{}}\n{more}"),
                peer,
                rows,
            );
        }
    }
    let three_looks = std::fs::read_to_string(repository("configs/literature/simtrial.toml"));
    for peer in ["FastSurvival:looks", "rpact"] {
        compare(three_looks.as_ref().unwrap(), peer, 362);
    }
}
