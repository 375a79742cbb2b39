//! A `precision` for measures whose rarer outcome the first replications may not show.

use crate::harness::{Row, Scratch, select};

/// The summary's rows for one estimand and measure.
fn figures(study: &str, estimand: &str, measure: &str) -> Vec<Row> {
    let scratch = Scratch::with("study.toml", study);
    scratch.run(&["run", "study.toml", "--out", "out"]);
    let summary = scratch.rows("out/summary.parquet");
    let rows = select(&summary, &[("estimand", estimand), ("measure", measure)]);
    assert!(!rows.is_empty());
    rows
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Eight independent repeats of a trial with no effect.
const NULL_TRIALS: &str = r#"
[design]
family = "trial"
n = 100
parameters = { copy = [1, 2, 3, 4, 5, 6, 7, 8] }
baseline = "exponential(0.1*copy)"
"#;

/// At this level, 200 trials have no rejection with probability 0.37.
#[test]
fn a_small_type_i_error_is_not_reported_as_0() {
    let heading = "alpha = 0.005\nalternative = 'less'\nprecision = { power = 0.001 }";
    let study = format!("{heading}{NULL_TRIALS}[methods.log-rank]");
    for row in figures(&study, "no_effect", "power") {
        assert!((number(&row, "value") - 0.005).abs() < 0.004, "{row:?}");
        assert!(
            number(&row, "n_ok") >= 1500.0 && number(&row, "mcse") <= 0.001,
            "{row:?}"
        );
    }
}

/// A one-sided bound of 2.576 stops 0.5% of null trials at the first look. No other estimand of
/// `log-rank` has a truth, so the bias of this one alone decides where a scenario stops.
#[test]
fn a_small_chance_of_stopping_early_is_not_reported_as_0() {
    let heading = "alternative = 'less'\nprecision = { bias = 0.001 }";
    let looks = "looks = { events = [60, 80], efficacy = [2.576, 2] }";
    let truth = "truth = { 'efficacy@1' = 0.005 }";
    let study = format!("{heading}{NULL_TRIALS}{looks}\n{truth}\n[methods.log-rank]");
    for row in figures(&study, "efficacy@1", "bias") {
        assert!(number(&row, "value").abs() < 0.004, "{row:?}");
        assert!(number(&row, "n_ok") >= 1500.0, "{row:?}");
    }
}
