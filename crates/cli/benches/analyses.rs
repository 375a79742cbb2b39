//! Each analysis of `wide/analyses.toml` beside the fastest of its peers in R, at n = 500 and 5000.
//!
//! Ours is the time of a fit in a study on one thread, from the drawn columns to the estimates with
//! their standard errors. `Rscript` and any `SURVLAB_PEERS_RSCRIPT` time the peers that they have.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;

use harness::{Ended, Scratch, repository};
use serde_json::Value;

/// Each peer's label of ours, its own name, and its ms for a fit to `data.csv`.
fn peers(scratch: &Scratch) -> Vec<(String, String, f64)> {
    let programs = ["Rscript".to_owned()]
        .into_iter()
        .chain(std::env::var("SURVLAB_PEERS_RSCRIPT"));
    let printed = programs.map(|program| {
        let mut command = Command::new(program);
        command.args([
            repository("scripts/analysis_peers.R"),
            scratch.path("data.csv"),
        ]);
        Ended::from(command.output().unwrap()).stdout
    });
    let peer = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        [label, name, time] => Some((label.to_owned(), name.to_owned(), time.parse().ok()?)),
        _ => None,
    };
    printed
        .collect::<String>()
        .lines()
        .filter_map(peer)
        .collect()
}

fn main() {
    let study = repository("crates/cli/benches/wide/analyses.toml");
    let (study, scratch) = (study.to_str().unwrap(), Scratch::new());
    scratch.run(&["run", study, "--threads=1", "--out=out", "--reps=40"]);
    let timings: Vec<Value> = serde_json::from_str(&scratch.read("out/timings.json")).unwrap();
    for (scenario, timings) in ["n=500", "n=5000"]
        .into_iter()
        .zip(timings.chunks(timings.len() / 2))
    {
        scratch.run(&[
            "replay",
            study,
            "--rep=1",
            "--data=data.csv",
            "--method=cox",
            "--scenario",
            scenario,
        ]);
        let peers = peers(&scratch);
        std::fs::remove_file(scratch.path("data.csv")).unwrap();
        for timing in timings {
            let label = timing["method"].as_str().unwrap();
            let ours = 1e3 * timing["seconds"].as_f64().unwrap() / timing["fits"].as_f64().unwrap();
            let own = peers.iter().filter(|(own, ..)| own == label);
            match own.min_by(|a, b| a.2.total_cmp(&b.2)) {
                Some((_, name, time)) => println!(
                    "{scenario} {label}: {ours:.3} ms against {time:.3} for {name}, {:.1} times as fast",
                    time / ours
                ),
                None => println!("{scenario} {label}: {ours:.3} ms, and no peer"),
            }
        }
    }
}
