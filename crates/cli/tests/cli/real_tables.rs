//! The manual's examples of `survlab fit` on the data sets of R's survival package.

use std::process::Command;

use serde_json::Value;

use crate::harness::{Scratch, repository};

const PAGES: [&str; 6] = [
    "standard",
    "adjustment",
    "fine-gray",
    "likelihoods",
    "prediction",
    "win-ratio",
];
const TABLES: [&str; 7] = [
    "bladder1",
    "cgd",
    "jasa",
    "kidney",
    "pbc",
    "rotterdam",
    "veteran",
];

/// Saves the tables, and prints what R makes of some of the examples.
const SCRIPT: &str = "library(survival)
for (name in commandArgs(TRUE)) write.csv(get(name), paste0(name, '.csv'), row.names = FALSE)
later <- function(wait, t, ...) 1*(t > wait)
jasa$wait.time[is.na(jasa$wait.time)] <- Inf
fits <- list(
  coef(coxph(Surv(futime, fustat) ~ tt(wait.time) + age + surgery, jasa, tt = later))[1],
  coef(coxph(Surv(time, status) ~ tt(karno) + karno + celltype, veteran, tt = function(x, t, ...) x*log(t + 20)))[1],
  with(pbc, cmprsk::crr(time, status, cbind(log(bili), age, sex == 'f'), failcode = 2, gtol = 1e-12))$coef[1],
  concordance(Surv(time, status) ~ karno, veteran, timewt = 'n/G2', ymax = 365)$concordance
)
cat(sprintf('%.12g', unlist(fits)))";

/// The estimands that the script prints.
const PRINTED: [&str; 4] = [
    "log_hr:transplanted",
    "log_hr:karno*log(t + 20)",
    "log_shr:log(bili)",
    "c_index",
];

#[test]
#[ignore = "needs R"]
fn the_manuals_examples_run_on_real_tables_and_agree_with_r() {
    let scratch = Scratch::new();
    let mut command = Command::new("Rscript");
    scratch.write("tables.R", SCRIPT);
    let output = command
        .arg("tables.R")
        .args(TABLES)
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let mut estimates: Vec<Value> = Vec::new();
    for page in PAGES {
        let text = std::fs::read_to_string(repository(&format!("docs/methods/{page}.md"))).unwrap();
        let (text, before) = (text.replace("\\\n", ""), estimates.len());
        let uses_a_table = |line: &&str| {
            TABLES
                .iter()
                .any(|table| line.contains(&format!(" {table}.csv")))
        };
        for line in text
            .lines()
            .filter(|line| line.starts_with("survlab fit"))
            .filter(uses_a_table)
        {
            let words = shlex::split(line).unwrap();
            let fit = scratch.json(&Vec::from_iter(words[1..].iter().map(String::as_str)));
            let own = fit["estimates"].as_array().unwrap();
            assert!(
                own.iter().all(|estimate| estimate["estimate"].is_number()),
                "{line}: {fit}"
            );
            estimates.extend_from_slice(own);
        }
        assert!(estimates.len() > before, "{page} has no example");
    }
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(printed.split(' ').count(), PRINTED.len());
    for (name, theirs) in PRINTED.into_iter().zip(printed.split(' ')) {
        let ours = &estimates
            .iter()
            .find(|estimate| estimate["name"] == name)
            .unwrap()["estimate"];
        let gap = ours.as_f64().unwrap() - theirs.parse::<f64>().unwrap();
        assert!(gap.abs() < 1e-6, "{name}: {ours} against {theirs}");
    }
}
