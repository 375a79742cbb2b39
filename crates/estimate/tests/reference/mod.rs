//! Public data sets, and the answers that R gives for them.

#![allow(dead_code, reason = "each test binary uses its own share")]

use std::{env, fs, path::Path};

use survlab_core::{Covariates, sample::Outcomes};

pub fn read(folder: &str, file: &str) -> String {
    fs::read_to_string(Path::new(&env::var(folder).expect(folder)).join(file)).unwrap()
}

pub fn column(table: &str, name: &str) -> Vec<f64> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let index = reader
        .headers()
        .unwrap()
        .iter()
        .position(|h| h == name)
        .unwrap();
    reader
        .records()
        .map(|row| row.unwrap()[index].parse().unwrap())
        .collect()
}

pub fn gbsg() -> (Outcomes, Covariates, serde_json::Value) {
    let table = read("SURVLAB_DATA", "gbsg.csv");
    let outcomes = Outcomes::new(
        column(&table, "rfstime"),
        column(&table, "status").iter().map(|&s| s == 1.0).collect(),
    )
    .unwrap();
    let mut covariates = Covariates::new(outcomes.rows());
    for name in ["hormon", "age", "size", "nodes", "pgr"] {
        covariates.push(name, column(&table, name));
    }
    let expected = serde_json::from_str(&read("SURVLAB_EXPECTED", "gbsg_fits.json")).unwrap();
    (outcomes, covariates, expected)
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() <= 1e-6 * expected.abs(),
        "{actual} against {expected}"
    );
}

/// The outcomes, the columns BMI, age and male, and R's answers.
pub fn nafld() -> (Outcomes, [Vec<f64>; 3], serde_json::Value) {
    let table = read("SURVLAB_DATA", "nafld_bmi.csv");
    let outcomes = Outcomes::new(
        column(&table, "time"),
        column(&table, "event").iter().map(|&e| e == 1.0).collect(),
    )
    .unwrap();
    let columns = ["bmi", "age", "male"].map(|name| column(&table, name));
    let expected: serde_json::Value =
        serde_json::from_str(&read("SURVLAB_EXPECTED", "nafld_fits.json")).unwrap();
    (outcomes, columns, expected["nafld_bmi"].clone())
}
