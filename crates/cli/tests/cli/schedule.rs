//! Looks as protocols word them, and numbers as users write them.

use crate::bounds::{TRIAL, assert_near, run};
use crate::custom::{figure, sample};
use crate::harness::{Scratch, select};

/// Subject i of 10 enters at date i, progresses 2 later and dies 20 later. The odd ones have the marker.
const STAGGERED: &str = "[methods.log-rank]\n[design]\nfamily = 'custom'\nn = 10
[design.variables]\nentry = 'row'\nmarker = 'row %% 2'\ntreatment = 'row > 5'
time = 20\nevent = 1\npfs = 2\nprogressed = 1
[design.looks]\ntime = ['time', 'pfs']\nevent = ['event', 'progressed']\n";

fn dates(keys: &str) -> Vec<f64> {
    let facts = run(&format!("{STAGGERED}{keys}"), 1).rows("out/scenarios.parquet");
    let dates = facts
        .iter()
        .filter(|row| row["measure"].starts_with("date of"));
    dates.map(|row| row["value"].parse().unwrap()).collect()
}

#[test]
fn looks_come_when_the_protocol_says() {
    let pfs = "counts.pfs = { event = 'progressed', where = '!marker', events = [2, 5, 'NA'] }";
    for (keys, expected) in [
        (
            "events = [1, 2, 9]\nafter_last_entry = 12",
            vec![22.0, 22.0, 29.0],
        ),
        (
            "events = [1, 2]\nafter_last_entry = ['NA', 15]",
            vec![21.0, 25.0],
        ),
        ("after_last_entry = 6", vec![16.0]),
        ("events = [1, 2, 9]\nmin_gap = 3", vec![21.0, 24.0, 29.0]),
        ("events = [1, 'NA']\nmin_gap = 6", vec![21.0, 27.0]),
        ("events = [2, 3]\nwhere = 'marker'", vec![23.0, 25.0]),
        ("events = ['NA', 4]\ndates = [8, 'NA']", vec![8.0, 24.0]),
        (
            "events = [1, 4]\ndates = [15, inf]\nwhichever = 'first'",
            vec![15.0, 24.0],
        ),
        (
            &format!("{pfs}\nevents = ['NA', 1, 3]\nwhichever = 'first'"),
            vec![6.0, 12.0, 23.0],
        ),
        (
            &format!("{pfs}\nevents = ['NA', 1, 3]\nwhichever = 'last'"),
            vec![6.0, 21.0, 23.0],
        ),
    ] {
        assert_eq!(dates(keys), expected, "{keys}");
    }
}

#[test]
fn a_look_cannot_be_timed_by_what_is_not_known_at_it() {
    for (keys, expected) in [
        (
            "events = 2\nwhere = 'pfs > 1'",
            "`pfs` is not known at entry",
        ),
        ("events = 2\nwhere = 'markr'", "did you mean `marker`"),
        (
            "counts.a = { events = 2, event = 'marker' }",
            "one status that the looks censor",
        ),
        (
            "counts.a = { events = 2, event = '!progressed' }",
            "false for a censored time",
        ),
        ("counts.a = { event = 'progressed' }", "needs `events`"),
        ("counts.a.events = 2\nevents = 3", "set `whichever`"),
        ("events = [2, 3]\ndates = 9", "each of 2 looks"),
        ("events = [2, 'NA']", "look 2 has nothing to wait for"),
        ("events = [2, 3]\nmin_gap = -1", "at least 0"),
        (
            "events = [2, 3]\nmin_gap = [1, 2]",
            "each look after the first",
        ),
    ] {
        let scratch = Scratch::with("study.toml", format!("{STAGGERED}{keys}"));
        let message = scratch.refusal(&["check", "study.toml"]);
        assert!(message.contains(expected), "{keys}: {message}");
    }
}

#[test]
fn an_allocation_may_be_a_fraction() {
    let design = "[design]\nfamily = 'trial'\nn = 300\nbaseline = 'exponential(1)'\n";
    for keys in ["allocation = '2/3'", "allocation = '2/3'\nblock_size = 6"] {
        let treated: f64 = sample(&format!("{design}{keys}"))("treatment").iter().sum();
        assert_eq!(treated, 200.0);
    }
    let scratch = Scratch::with(
        "study.toml",
        format!("{design}allocation = 2\n[methods.cox]"),
    );
    assert!(
        scratch
            .refusal(&["check", "study.toml"])
            .contains("write \"2/3\"")
    );
}

#[test]
fn infinity_may_be_written_as_toml_does_and_is_kept_with_the_results() {
    let design = TRIAL.replace("accrual = 10", "study_end = inf\ncensoring_time = 'limit'");
    let scratch = run(
        &format!("{design}parameters.limit = [5, inf]\n[methods.cox]"),
        50,
    );
    scratch.run(&["tables", "out"]);
    let facts = select(
        &scratch.rows("out/scenarios.parquet"),
        &[("measure", "censoring achieved")],
    );
    let [share, error] = figure(&facts, &[("limit", "5")]);
    assert_near(&[share], &[libm::exp(-0.5)], 4.0 * error);
    assert!(facts[1]["value"] == "0" && facts[1]["limit"].eq_ignore_ascii_case("inf"));

    let scratch = Scratch::with(
        "study.toml",
        format!("{TRIAL}censoring = inf\n[methods.cox]"),
    );
    assert!(
        scratch
            .refusal(&["check", "study.toml"])
            .contains("`censoring` must be a number")
    );
}
