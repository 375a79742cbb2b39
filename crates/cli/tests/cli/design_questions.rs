//! Design questions that go wrong in ordinary ways: trials that never reach their events, bounds
//! that vary or overspend, and methods that lack what is solved for.

use crate::bounds::{TRIAL, assert_near, by_look, run};
use crate::harness::Scratch;

/// About 167 of its 200 patients have an event before they drop out.
const DROP_OUT: &str = "censoring_time = 'exponential(0.015)'\neffect = 'log(0.6)*treatment'
looks = { events = 'd' }\n[methods.log-rank]\n[solve]\n";

#[test]
fn events_are_found_below_those_that_trials_never_reach() {
    let solve = "d = { measure = 'power', target = 0.8, between = [50, 200], tolerance = 0.1 }";
    let scratch = run(&format!("{TRIAL}{DROP_OUT}{solve}"), 20);
    let solved = &scratch.rows("out/solved.parquet")[0];
    assert_eq!(solved["status"], "solved");
    // Schoenfeld's formula gives 120 events and Freedman's 126; 24 is four standard errors.
    assert_near(&[solved["value"].parse().unwrap()], &[123.0], 24.0);
    let report = scratch.read("out/summary.md");
    assert!(report.contains("100 of 100 at d = 200"));
    assert!(report.contains("because fits fail") && !report.contains("No fit failed"));
}

#[test]
fn a_target_that_failures_put_out_of_reach_is_reported_with_their_reason() {
    let solve = "d = { measure = 'power', target = 0.97, between = [50, 200] }";
    let scratch = run(&format!("{TRIAL}{DROP_OUT}{solve}"), 20);
    let solved = &scratch.rows("out/solved.parquet")[0];
    assert_eq!(solved["status"], "out_of_reach");
    let report = scratch.read("out/summary.md");
    assert!(report.contains("will not help") && !report.contains("Widen"));
    let (_, reason) = report.split_once("The commonest reason is: ").unwrap();
    assert!(
        reason.lines().next().unwrap().contains("events"),
        "{reason}"
    );
}

#[test]
fn a_method_without_the_estimand_is_not_solved_for() {
    let solve = "n = { measure = 'sd', estimand = 'log_hr:treatment', target = 0.3, \
                 between = [20, 100], tolerance = 0.3 }";
    let config =
        format!("{TRIAL}study_end = 50\n[solve]\n{solve}\n[methods.cox]\n[methods.log-rank]");
    let scratch = run(&config, 5);
    let solved = scratch.rows("out/solved.parquet");
    assert_eq!(
        Vec::from_iter(solved.iter().map(|row| &row["method"])),
        ["cox"]
    );
    assert!(
        scratch
            .read("out/summary.md")
            .contains("has no row: log-rank")
    );

    // The folder is now as a run leaves it that is interrupted during its search.
    for record in ["out/study.json", "out/tables.json"] {
        std::fs::remove_file(scratch.path(record)).unwrap();
    }
    assert!(
        scratch
            .run(&["status", "out"])
            .stdout
            .starts_with("incomplete")
    );
}

#[test]
fn accrual_and_the_end_of_the_study_may_be_formulas() {
    let summary = |design: &str| {
        let config = TRIAL.replace("accrual = 10", design) + "[methods.cox]";
        let rows = run(&config, 5).rows("out/replications.parquet");
        Vec::from_iter(rows.iter().map(|row| row["estimate"].clone()))
    };
    let plain = summary("accrual = 10\nstudy_end = 22");
    let formulas = "parameters.a = 10\naccrual = 'a'\nstudy_end = 'a + 12'";
    assert_eq!(summary(formulas), plain);
    assert_eq!(summary("study_end = 'Inf'"), summary("study_end = inf"));

    let negative = format!("{TRIAL}study_end = '1 - 2'\n[methods.cox]");
    let refusal = Scratch::with("study.toml", negative).refusal(&["check", "study.toml"]);
    assert!(refusal.contains("`study_end` must be") && refusal.contains("is -1"));
}

#[test]
fn the_first_nominal_p_is_the_cumulative_alpha_when_bounds_vary() {
    let looks = "looks = { dates = [5, 12], efficacy = 'obrien-fleming' }\n[methods.log-rank]";
    let looks = run(&format!("{TRIAL}{looks}"), 40).rows("out/looks.parquet");
    let first = |measure| by_look(&looks, "log-rank", measure)[0];
    assert_near(&[first("efficacy_p")], &[first("cumulative_alpha")], 1e-8);
}

#[test]
fn a_bound_that_few_samples_have_is_left_out() {
    // The second look comes late, with about 135 events, and usually spends all that is left.
    let looks = "looks = { events = [50, 80, 125], min_gap = 8, efficacy = 'pocock' }";
    let scratch = run(&format!("{TRIAL}{looks}\n[methods.log-rank]"), 200);
    let looks = scratch.rows("out/looks.parquet");
    let count = |measure| by_look(&looks, "log-rank", measure).len();
    // A third look has a cumulative alpha only if some sample has a bound there.
    assert_eq!(
        ["cumulative_alpha", "efficacy_z", "efficacy_p"].map(count),
        [3, 2, 2]
    );
}

#[test]
fn numeric_bounds_that_spend_far_more_than_alpha_get_a_warning() {
    // Two equally spaced tests at a one-sided 2.5% have a level of 4.16%.
    for (bounds, level) in [
        ("[0.003, 0.024]", Some("about 0.6")),
        ("[1.96, 1.96]", Some("about 0.042")),
        ("[3, 1.96]", None),
        ("[2.178, 2.178]", None),
        ("'pocock'", None),
    ] {
        let looks = format!("looks = {{ events = [50, 100], efficacy = {bounds} }}");
        let config = format!("replications = 2\n{TRIAL}{looks}\n[methods.log-rank]");
        let scratch = Scratch::with("study.toml", config);
        for command in ["check", "run"] {
            let said = scratch.run(&[command, "study.toml"]).stderr;
            assert_eq!(said.contains("efficacy bounds"), level.is_some(), "{said}");
            assert!(said.contains(level.unwrap_or("")), "{said}");
        }
    }
}

#[test]
fn a_column_of_names_is_refused_although_one_repeats() {
    let config = format!("{TRIAL}study_end = 20\ncohort = 'patients.csv'\n[methods.cox]");
    let scratch = Scratch::with("study.toml", config);
    let write = |name: fn(u32) -> u32| {
        let rows = (0..40).map(|row| format!("Yarrow {},{row}\n", name(row)));
        scratch.write(
            "patients.csv",
            format!("name,age\n{}", String::from_iter(rows)),
        );
    };
    write(|row| row.max(1));
    let refusal = scratch.refusal(&["run", "study.toml"]);
    assert!(refusal.contains("no factor") && !refusal.contains("Yarrow"));
    // A factor may have a few rare levels.
    write(|row| row.min(2));
    scratch.run(&["check", "study.toml"]);
}
