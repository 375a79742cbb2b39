//! `survlab fit itr` on tables that support no rule, or support it badly.

use crate::fit_itr::{example, with_patients};
use crate::harness::Scratch;

const AGE: usize = 1;
const STAGE: usize = 3;
const ARM: usize = 4;
const MONTHS: usize = 5;
const STATUS: usize = 6;

/// The example's patients, with `edit` applied to each row's cells.
fn edited(edit: impl Fn(&mut [&str])) -> Scratch {
    let scratch = with_patients();
    let csv = scratch.read("patients.csv");
    let (header, rows) = csv.split_once('\n').unwrap();
    let rows = rows.lines().map(|row| {
        let mut cells: Vec<&str> = row.split(',').collect();
        edit(&mut cells);
        cells.join(",") + "\n"
    });
    let rows: String = rows.collect();
    scratch.write("patients.csv", format!("{header}\n{rows}"));
    scratch
}

fn arguments<'a>(more: &[&'a str]) -> Vec<&'a str> {
    example("patients.csv", &[&["--resamples", "0"], more].concat())
}

fn warnings(scratch: &Scratch, more: &[&str]) -> String {
    scratch.json(&arguments(more))["warnings"].to_string()
}

#[test]
fn the_example_raises_no_doubt() {
    let fit = with_patients().json(&example("patients.csv", &["--resamples", "20"]));
    assert_eq!(fit["warnings"].to_string(), "[]");
}

#[test]
fn censored_patients_with_blank_cells_are_not_quietly_lost() {
    let blanking = |columns: &[usize]| {
        edited(|cells| {
            if cells[STATUS] == "censored" {
                columns.iter().for_each(|&column| cells[column] = "");
            }
        })
    };
    for (column, name, count, remedy) in [
        (MONTHS, "column `months`", "86 of 86", "!is.na(months)"),
        (
            STATUS,
            "column `status`",
            "rows: 86",
            "!is.na(months) & !is.na(status)",
        ),
    ] {
        let scratch = blanking(&[column]);
        let message = scratch.refusal(&arguments(&[]));
        let words = ["line 96", name, count, remedy];
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        scratch.run(&arguments(&["--labelled", remedy]));
    }
    assert!(warnings(&blanking(&[MONTHS, STATUS]), &[]).contains("no labelled row is censored"));
}

#[test]
fn only_events_before_the_horizon_count() {
    let scratch = with_patients();
    let message = scratch.refusal(&arguments(&["--horizon", "0.1"]));
    assert!(message.contains("`months`: no event occurs"), "{message}");
    assert!(warnings(&scratch, &["--horizon", "6"]).contains("before the horizon are few"));
}

#[test]
fn the_default_horizon_stays_within_each_arms_follow_up() {
    let ending_in = |status: &'static str| {
        let scratch = edited(|cells| {
            if cells[ARM] == "drug" && cells[MONTHS].parse().is_ok_and(|time: f64| time >= 20.0) {
                (cells[MONTHS], cells[STATUS]) = ("20", status);
            }
        });
        scratch.json(&arguments(&[]))["horizon"].as_f64().unwrap()
    };
    assert_eq!(ending_in("censored"), 20.0);
    assert!(ending_in("relapsed") > 30.0);
}

#[test]
fn a_covariate_that_gives_the_arm_away_is_named() {
    let scratch = edited(|cells| cells[ARM] = if cells[AGE] > "58" { "drug" } else { "none" });
    let message = scratch.refusal(&arguments(&[]));
    assert!(message.contains("`age` determines `arm`"), "{message}");
}

#[test]
fn a_reference_level_in_one_arm_is_named_by_the_fit_and_by_predict() {
    let scratch = edited(|cells| {
        if cells[0] == "0002" {
            cells[STAGE] = "A";
        }
    });
    let words = "`stage=A` (rows: 1) has arm = drug";
    assert!(warnings(&scratch, &["--out", "fit"]).contains(words));
    let ended = scratch.run(&["predict", "fit", "patients.csv"]);
    assert!(ended.stderr.contains(words), "{}", ended.stderr);
}

#[test]
fn censoring_that_differs_by_arm_gets_a_warning_unless_it_is_modelled() {
    let scratch = edited(|cells| {
        if cells[ARM] == "drug" && cells[STATUS] == "relapsed" && cells[0] < "0600" {
            cells[STATUS] = "censored";
        }
    });
    let words = "censoring depends on";
    let pooled = warnings(&scratch, &["--censoring-model", "km"]);
    assert!(pooled.contains(words) && pooled.contains("the arm"));
    assert!(!warnings(&scratch, &[]).contains(words));
}

#[test]
fn an_option_is_reported_or_refused_but_never_ignored() {
    let scratch = with_patients();
    let ended = scratch.run(&arguments(&["--score", "ipw"]));
    assert!(ended.stdout.contains(r#"dr-logistic, with score = "ipw""#));
    let message = scratch.refusal(&arguments(&["--level", "0.9"]));
    assert!(
        message.contains("--level applies only to quantile"),
        "{message}"
    );
}
