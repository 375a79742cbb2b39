//! Runs `scripts/protocol.R` on the sample, with the multipliers that our own refits get.

use std::{fs, process::Command, sync::Mutex};

use survlab_core::StreamKey;
use survlab_estimate::itr::{Rule, RuleFit};

/// A row of the script's output.
pub struct Row {
    pub method: String,
    pub refit: bool,
    pub seconds: f64,
    pub passes: f64,
    /// The coefficients of a fit, or the standard errors from the refits.
    pub values: Vec<f64>,
}

pub fn run(resamples: usize, key: StreamKey, seconds: f64) -> Vec<Row> {
    let (rule, lines) = (Rule::new(vec![1.0]).unwrap(), Mutex::new(String::new()));
    let fit = RuleFit {
        rule: rule.clone(),
        se: None,
        steps: 0,
        flag: None,
    };
    let _ = fit.with_perturbation(resamples, super::read().rows(), key, |multipliers| {
        let cells: Vec<String> = multipliers.iter().map(f64::to_string).collect();
        *lines.lock().unwrap() += &(cells.join(",") + "\n");
        Ok(rule.clone())
    });
    let multipliers = tempfile::NamedTempFile::new().unwrap();
    fs::write(&multipliers, lines.into_inner().unwrap()).unwrap();
    let output = Command::new("Rscript")
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../scripts/protocol.R"
        ))
        .arg(super::PATH)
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
