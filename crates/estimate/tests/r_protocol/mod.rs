//! Runs `scripts/protocol.R` on a sample, with the multipliers that our own refits get.

#![allow(
    dead_code,
    reason = "the test reads the values, and the benchmark the times"
)]

use std::{fs, process::Command};

use survlab_core::{Covariates, StreamKey, sample::ItrSample, standard_exponential};

/// A row of the script's output.
pub struct Row {
    pub method: String,
    pub refit: bool,
    pub seconds: f64,
    pub passes: f64,
    /// The coefficients of a fit, or the standard errors from the refits.
    pub values: Vec<f64>,
}

fn line(numbers: impl Iterator<Item = f64>) -> String {
    Vec::from_iter(numbers.map(|number| number.to_string())).join(",") + "\n"
}

pub fn run(sample: &ItrSample, resamples: usize, key: StreamKey, seconds: f64) -> Vec<Row> {
    let lines = (0..resamples as u64).map(|refit| {
        let stream = &mut key.child("perturbation").index(refit).stream();
        line((0..sample.rows()).map(|_| standard_exponential(stream)))
    });
    let multipliers = tempfile::NamedTempFile::new().unwrap();
    fs::write(&multipliers, lines.collect::<String>()).unwrap();
    let columns = Covariates::from(&sample.to_frame());
    let rows =
        (0..sample.rows()).map(|row| line(columns.columns().iter().map(|column| column[row])));
    let table = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &table,
        columns.names().join(",") + "\n" + &rows.collect::<String>(),
    )
    .unwrap();
    let output = Command::new("Rscript")
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../scripts/protocol.R"
        ))
        .arg(table.path())
        .arg(multipliers.path())
        .arg(seconds.to_string())
        .envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")])
        .output()
        .expect("R with the survival package must be installed");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8(output.stdout).unwrap();
    let rows = text.lines().skip(1).map(|line| {
        let cells: Vec<&str> = line.split(", ").collect();
        let numbers: Vec<f64> = cells[2..]
            .iter()
            .map(|cell| cell.parse().unwrap())
            .collect();
        Row {
            method: cells[0].to_owned(),
            refit: cells[1] == "refit",
            seconds: numbers[0],
            passes: numbers[1],
            values: numbers[2..].to_vec(),
        }
    });
    rows.collect()
}
