//! Every method and every `fit`, on the designs in `wide/`, at n = 500 and 5000 on one thread.
//!
//! The standard methods are set beside compiled routines from R's packages. The fits also go
//! through the R and Python packages, as they are in `bindings/`. R needs pkgload, and Python
//! pandas and cloudpickle.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;
use std::time::Instant;

use harness::{Ended, Scratch, repository};
use serde_json::Value;

const ROUNDS: usize = 3;

/// Each `fit`, with a quick method of its family and its arguments.
const FITS: [(&str, &str, &str); 3] = [
    (
        "itr",
        "q-learning",
        "time=time event=event treatment=treatment covariates=x1,x2,x3,x4,x5,x6",
    ),
    (
        "ushape",
        "cox-quadratic",
        "time=time event=event biomarker=x left=z1 right=z2 covariates=w",
    ),
    (
        "cure",
        "midpoint",
        "origin=origin_left,origin_right event=event_left,event_right covariates=z1,z2,z3",
    ),
];

fn config(family: &str) -> String {
    let path = repository(&format!("crates/cli/benches/wide/{family}.toml"));
    path.display().to_string()
}

fn methods(family: &str, reps: &str) {
    let scratch = Scratch::new();
    scratch.run(&[
        "run",
        &config(family),
        "--threads=1",
        "--out=out",
        "--reps",
        reps,
    ]);
    let timings: Vec<Value> = serde_json::from_str(&scratch.read("out/timings.json")).unwrap();
    let (small, large) = timings.split_at(timings.len() / 2);
    for pair in small.iter().zip(large) {
        let [small, large] = <[_; 2]>::from(pair)
            .map(|it| 1e3 * it["seconds"].as_f64().unwrap() / it["fits"].as_f64().unwrap());
        println!(
            "{family} {}: {small:.3} and {large:.3} ms",
            pair.0["method"].as_str().unwrap()
        );
    }
}

/// One sample of a family's design, as `data.csv`.
fn sample(family: &str, method: &str, scenario: &str) -> Scratch {
    let (scratch, study) = (Scratch::new(), config(family));
    let choice = ["--method", method, "--scenario", scenario];
    scratch.run(
        &[
            &["replay", &study, "--rep=1", "--data=data.csv"],
            &choice[..],
        ]
        .concat(),
    );
    scratch
}

fn compiled_peers(scenario: &str) {
    let scratch = sample("custom", "cox", scenario);
    println!("compiled peers, {scenario}, in ms:");
    let mut command = Command::new("Rscript");
    command.args([repository("scripts/fitters.R"), scratch.path("data.csv")]);
    assert!(command.status().unwrap().success());
}

/// The seconds that a session's `code` prints, or NaN if it cannot run.
fn session(scratch: &Scratch, program: &str, flag: &str, code: &str) -> f64 {
    let output = Command::new(program)
        .args([flag, code])
        .env("SURVLAB", env!("CARGO_BIN_EXE_survlab"))
        .env("PYTHONPATH", repository("bindings/python"))
        .current_dir(scratch.path(""))
        .output();
    let printed = output.map(|it| Ended::from(it).stdout).unwrap_or_default();
    printed.trim().parse().unwrap_or(f64::NAN)
}

fn fits((family, method, arguments): (&str, &str, &str), scenario: &str) {
    let scratch = sample(family, method, scenario);
    let flags = Vec::from_iter(arguments.split(' ').map(|it| format!("--{it}")));
    let mut command = vec!["fit", family, "data.csv", "--threads=1"];
    command.extend(flags.iter().map(String::as_str));
    let call = |open: &str, close: &str| {
        let named = arguments.split(' ').filter_map(|it| it.split_once('='));
        let named = named.map(|(name, value)| match value.contains(',') {
            true => format!("{name}={open}'{}'{close}", value.replace(',', "','")),
            false => format!("{name}='{value}'"),
        });
        format!(
            "fit_{family}(data, threads=1, {})",
            survlab_core::joined(named, ", ")
        )
    };
    let r = format!(
        "pkgload::load_all({:?}, quiet = TRUE); data <- read.csv('data.csv')
         cat(min(replicate({ROUNDS}, system.time({})[['elapsed']])))",
        repository("bindings/r"),
        call("c(", ")")
    );
    let python = format!(
        "import pandas, survlab, timeit; data = pandas.read_csv('data.csv')\n\
         print(min(timeit.repeat(lambda: survlab.{}, number=1, repeat={ROUNDS})))",
        call("[", "]")
    );
    let timed = |_| {
        let started = Instant::now();
        scratch.run(&command);
        started.elapsed().as_secs_f64()
    };
    println!(
        "fit {family}, {scenario}: the command {:.2} s, R {:.2} s, Python {:.2} s",
        (0..ROUNDS).map(timed).fold(f64::NAN, f64::min),
        session(&scratch, "Rscript", "-e", &r),
        session(&scratch, "python3", "-c", &python)
    );
}

/// A whole run's time for each replication, the interpreter's start included.
fn empty_function(language: &str, file: &str, code: &str, rows: u32) {
    const REPS: u32 = 10_000;
    let scratch = Scratch::with(file, code);
    let study = format!(
        "replications = {REPS}\nmethods.{language}.file = '{file}'\n\
         design = {{ family = 'trial', baseline = 'exponential(1)', n = {rows}, covariates.age = 'normal(0, 1)' }}"
    );
    scratch.write("empty.toml", study);
    let started = Instant::now();
    scratch.run(&["run", "empty.toml", "--threads=1"]);
    let each = 1e3 * started.elapsed().as_secs_f64() / f64::from(REPS);
    let summary = scratch.rows("results/empty/summary.parquet");
    assert_eq!(summary[0]["n_ok"], REPS.to_string());
    println!("an empty function in {language}, n = {rows}: {each:.2} ms");
}

fn main() {
    methods("custom", "500");
    compiled_peers("n=500");
    compiled_peers("n=5000");
    for (family, reps) in [("itr", "20"), ("ushape", "40"), ("cure", "40")] {
        methods(family, reps);
    }
    for fit in FITS {
        fits(fit, "n=500");
        fits(fit, "n=5000");
    }
    for rows in [500, 5000] {
        empty_function("r", "empty.R", "fit <- function(data) c(nothing = 0)", rows);
        empty_function(
            "python",
            "empty.py",
            "def fit(data): return {'nothing': 0}",
            rows,
        );
    }
}
