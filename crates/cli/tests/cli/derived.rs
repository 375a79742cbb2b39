//! `n` and parameters that are written as formulas.

use crate::custom::summary;
use crate::harness::{Row, Scratch};

fn trial(settings: &str) -> String {
    format!(
        "replications = 3\n[design]\nfamily = 'trial'\nbaseline = 'exponential(1)'\n\
         effect = 'b*treatment'\n{settings}\n[methods.cox]"
    )
}

fn column(rows: &[Row], name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
fn formulas_give_the_results_of_their_values() {
    let written = summary(&trial(
        "n = '1.1*d'\nparameters = { b = 'half/sqrt(4)', half = '-1/2', d = [100, 55] }",
    ));
    let plain = summary(&trial("n = [110, 61]\nparameters.b = -0.25"));
    for name in ["n", "truth", "value"] {
        assert_eq!(column(&written, name), column(&plain, name), "{name}");
    }
}

#[test]
fn a_parameter_may_use_n_and_is_labelled_as_it_is_written() {
    let config = trial("n = [16, 64]\nparameters.b = [0, '2/sqrt(n)']");
    let scratch = Scratch::with("study.toml", config);
    scratch.run(&["run", "study.toml"]);
    let mut facts = scratch.rows("results/study/scenarios.parquet");
    facts.retain(|row| row["measure"] == "value of b");
    assert_eq!(column(&facts, "b"), ["2/sqrt(n)", "2/sqrt(n)"]);
    assert_eq!(column(&facts, "value"), ["0.5", "0.25"]);
}

#[test]
fn a_listed_scenario_changes_what_follows_from_its_parameters() {
    let rows = summary(&trial(
        "n = '2*d'\nparameters = { d = 20, b = 0 }\n[[scenarios]]\nname = 'usual'\n\
         [[scenarios]]\nname = 'large'\nparameters = { d = '3*k', k = 10 }",
    ));
    assert_eq!(survlab_core::distinct(column(&rows, "n")), ["40", "60"]);
}

#[test]
fn a_formula_without_a_possible_value_is_refused_with_its_place() {
    for (settings, expected) in [
        ("n = 20.5\nparameters.b = 0", "`n` must be a whole number"),
        ("n = 'b'\nparameters.b = -4", "but is -4"),
        ("n = 20\nparameters.b = 'log(-1)'", "but is NaN"),
        ("n = 20\nparameters.b = '2*'", "`parameters.b`: "),
        ("n = 20\nparameters.b = '2*dose'", "`dose`"),
        ("n = 20\nparameters.b = 'normal(0, 1)'", "draws at random"),
        ("n = '9*b'\nparameters.b = 'n'", "depends on itself"),
        (
            "n = 20\nparameters.b = '2*c'\ncalibrate.c = { mean = 'time', target = 1 }",
            "before `c` is calibrated",
        ),
    ] {
        let message =
            Scratch::with("study.toml", trial(settings)).refusal(&["check", "study.toml"]);
        assert!(
            message.contains(expected) && message.contains("line "),
            "{message}"
        );
    }
}
