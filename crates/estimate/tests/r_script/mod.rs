//! Runs a few lines of R on each of several tables.

use std::{fs, process::Command};

use survlab_core::Covariates;

/// The numbers that `body` gives for each of `tables`, which it knows as the data frame `d`.
pub fn for_each_table(setup: &str, body: &str, tables: &[Covariates]) -> Vec<Vec<f64>> {
    let mut text = format!("table,{}\n", tables[0].names().join(","));
    for (number, table) in tables.iter().enumerate() {
        for row in 0..table.rows() {
            let cells = table.columns().iter().map(|column| column[row].to_string());
            text += &format!("{number},{}\n", Vec::from_iter(cells).join(","));
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "invisible(suppressMessages({{{setup}}}))
        tables <- read.csv('tables.csv', na.strings = 'NaN')
        for (d in split(tables[-1], tables$table)) {{
            cat(sprintf('%.17g', local({{{body}}})), '\\n')
        }}"
    );
    fs::write(folder.path().join("tables.csv"), text).unwrap();
    fs::write(folder.path().join("script.R"), script).unwrap();
    let output = Command::new("Rscript")
        .arg("script.R")
        .current_dir(&folder)
        .output()
        .expect("R must be installed");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    let numbers = |line: &str| Vec::from_iter(line.split_whitespace().map(|x| x.parse().unwrap()));
    let results = Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines().map(numbers));
    assert_eq!(results.len(), tables.len());
    results
}
