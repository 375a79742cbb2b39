//! The published protocol against the paper's printed Tables 1 and 2.

use crate::harness::{Row, Scratch, repository, rows, select};

fn value(row: &Row) -> f64 {
    row["value"].parse().unwrap()
}

#[test]
fn every_printed_bias_sd_and_pcd_is_met_and_the_reference_results_are_current() {
    let printed = rows(&repository("testdata/paper_tables.csv"));
    let scratch = Scratch::new();
    let mut compared = 0;
    for case in ["1", "4"] {
        let config = repository(&format!("configs/case{case}.toml"));
        let options = [
            "--methods=published-sup,published-ss",
            "--resamples=0",
            "--out",
            case,
        ];
        scratch.run(&[&["run", config.to_str().unwrap()], &options[..]].concat());
        let ours = scratch.rows(&format!("{case}/summary.parquet"));
        let stored = rows(&repository(&format!(
            "results/reference/case{case}/summary.parquet"
        )));
        for row in select(&printed, &[("case", case)]) {
            let keys = ["method", "censoring", "unlabelled", "estimand", "measure"];
            let mut cells = keys.map(|key| (key, row[key].as_str())).to_vec();
            cells.retain(|(_, level)| !level.is_empty());
            let own = || value(&select(&ours, &cells)[0]);
            let close = match row["measure"].as_str() {
                "bias" => (own() - value(&row)).abs() <= 0.06,
                "sd" => (0.85..=1.25).contains(&(own() / value(&row))),
                "pcd" => (own() - value(&row)).abs() <= 0.03,
                _ => continue,
            };
            assert!(close, "{} against {row:?}", own());
            assert_eq!(
                own(),
                value(&select(&stored, &cells)[0]),
                "run `just tables`"
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 16 * 5 + 2 * 9);
}
