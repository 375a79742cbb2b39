//! Study files: what they can say, and how their mistakes are reported.

use crate::harness::{Scratch, repository, select};

const STUDY: &str = r#"replications = 3

[design]
family = "itr"
covariates = { x1 = "normal(0, 1)", x2 = "uniform(-1, 1)" }
contrast = "x1 + x2"
n = 80
censoring = 0.2

[methods.q-learning]
"#;

fn edited(old: &str, new: &str) -> Scratch {
    assert!(STUDY.contains(old), "{old}");
    let scratch = Scratch::new();
    scratch.write("study.toml", STUDY.replace(old, new));
    scratch
}

fn replications(scratch: &Scratch) -> Vec<crate::harness::Row> {
    scratch.run(&["run", "study.toml"]);
    scratch.rows("results/study/replications.parquet")
}

#[test]
fn a_mistake_gets_its_line_and_column_and_nothing_is_written() {
    let counts = (2..=102)
        .map(|n| n.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    let huge_grid = format!("n = [{counts}]\nunlabelled = [{counts}]");
    let deep = format!("{}x1{}", "(".repeat(101), ")".repeat(101));
    let long = "x1 + ".repeat(2001);
    let many_methods = format!("[methods.sup]\nresamples = [{counts}]");
    let method = "[methods.q-learning]";
    #[rustfmt::skip]
    let mistakes = [
        ("censoring =", "censorng =", 8, 1, "unknown key `censorng`; did you mean `censoring`?"),
        ("replications", "replicatons", 1, 1, "did you mean `replications`?"),
        ("family =", "famly =", 4, 1, "did you mean `family`?"),
        ("[design]", "[desing]", 3, 2, "did you mean `design`?"),
        ("0.2", "1.2", 8, 13, "`censoring` must be a number at least 0 and below 1"),
        ("0.2", "[0.2, nan]", 8, 19, "`censoring` must be a number"),
        ("0.2", "[]", 8, 13, "empty list"),
        ("0.2", "[0.2, 0.20]", 8, 19, "repeats an earlier scenario"),
        ("x1 + x2", "x1 + x3", 6, 18, "unknown name `x3`"),
        ("x1 + x2", "x1 +", 6, 17, "expected a number"),
        ("x1 + x2", "log(x1)", 6, 12, "undefined or infinite"),
        ("normal(0, 1)", "norml(0, 1)", 5, 22, "did you mean `normal`?"),
        ("normal(0, 1)", "rnorm(80)", 5, 22, "write normal(mean, sd)"),
        ("x2 = ", "time = ", 5, 44, "rename the covariate"),
        ("= 3", "= 0", 1, 16, "a whole number from 1 to 1000000"),
        ("= 3", "= [3, 4]", 1, 16, "cannot vary"),
        ("n = 80\n", "", 3, 1, "`n` is missing"),
        ("n = 80", "n = 80 80", 7, 5, ""),
        ("n = 80", "n = 80\nparameters.k = 1", 8, 16, "no formula uses the parameter `k`"),
        ("n = 80", &huge_grid, 8, 14, "at most 10000 scenarios"),
        ("x1 + x2", &deep, 6, 114, "nest at most 100 deep"),
        ("x1 + x2", &long, 6, 10013, "at most 10000 characters"),
        ("q-learning", "qlearning", 10, 10, "did you mean `q-learning`?"),
        (method, "[methods.sup]\nreference = \"ss\"", 11, 13, "no method has the label `ss`"),
        (method, &many_methods, 11, 13, "at most 100 methods"),
    ];
    for (old, new, line, column, message) in mistakes {
        let scratch = edited(old, new);
        let text = scratch.refusal(&["run", "study.toml"]);
        assert!(text.contains(message), "{text}");
        assert!(
            text.contains(&format!("line {line}, column {column}:")),
            "{text}"
        );
        assert!(!scratch.path("results").exists());
    }
}

#[test]
fn spelling_order_and_defaults_change_no_number() {
    let plain = replications(&edited("n = 80", "n = 80"));
    let windows = format!("\u{feff}{}", STUDY.replace('\n', "\r\n"));
    for (old, new) in [
        (STUDY, windows.as_str()),
        ("x1 + x2", "(x1)+x2"),
        ("n = 80", "n = 8e1"),
        (
            "n = 80",
            "n = 80\nerror = \"normal(0,1.0)\"\ncensoring_model = \"Exponential\"",
        ),
        ("\"itr\"", "\"ITR\""),
    ] {
        assert_eq!(replications(&edited(old, new)), plain, "{new}");
    }
}

#[test]
fn parameters_listed_scenarios_and_labels_give_their_rows() {
    let scratch = edited(
        "contrast = \"x1 + x2\"",
        "contrast = \"x1 + k*x2\"\nparameters = { k = [0, 0.75] }",
    );
    let more = r#"
        [methods.again]
        method = "q-learning"
        [methods.published-sup]
        max_steps = [1, 2]
        [[scenarios]]
        name = "both"
        [[scenarios]]
        name = "heavy"
        parameters.k = 0
        error = "t(3)"
    "#;
    scratch.write("study.toml", scratch.read("study.toml") + more);
    let rows = select(&replications(&scratch), &[("rep", "1"), ("estimand", "x2")]);
    let labels: Vec<&str> = rows[..4].iter().map(|row| row["method"].as_str()).collect();
    let expanded = ["published-sup[max_steps=1]", "published-sup[max_steps=2]"];
    assert_eq!(labels, [["q-learning", "again"], expanded].concat());
    assert_eq!(rows[0]["estimate"], rows[1]["estimate"]);
    assert_ne!(rows[2]["estimate"], rows[3]["estimate"]);

    let cells = |row: usize| ["k", "error", "truth"].map(|name| rows[row][name].as_str());
    assert_eq!(rows.len(), 12);
    assert_eq!(cells(0), ["0", "normal(0, 1)", "0"]);
    assert_eq!(cells(4), ["0.75", "normal(0, 1)", "0.6"]);
    assert_eq!(cells(8), ["0", "t(3)", "0"]);
    assert!(rows[0]["scenario"].starts_with("both-") && rows[8]["scenario"] == "heavy");
}

#[test]
fn every_shipped_study_can_be_written_out_and_is_valid() {
    let scratch = Scratch::new();
    let folders = ["configs", "configs/literature", "configs/methods"]
        .map(|it| std::fs::read_dir(repository(it)));
    let paths = folders
        .into_iter()
        .flat_map(Result::unwrap)
        .map(|it| it.unwrap().path());
    for path in paths.filter(|it| it.extension().is_some_and(|it| it == "toml")) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        scratch.run(&["new", name, "--from", name]);
        let written = scratch.path(&format!("{name}.toml"));
        assert_eq!(
            std::fs::read(&written).unwrap(),
            std::fs::read(&path).unwrap()
        );
        let study = survlab_runner::Study::load(&written, &Default::default());
        study.and_then(|study| study.plan()).unwrap();
    }
    assert!(scratch.refusal(&["new", "case1"]).contains("exists"));
}

#[test]
fn check_lists_the_scenarios_with_their_calibrated_rates() {
    let config = repository("configs/case1.toml");
    let text = Scratch::new()
        .run(&["check", config.to_str().unwrap()])
        .stdout;
    let scenarios = text.split("True values").next().unwrap();
    // By quadrature the rates at 10% and 40% are 0.049604 and 0.385522.
    assert_eq!(
        (
            scenarios.matches("0.0496").count(),
            scenarios.matches("0.385").count()
        ),
        (3, 3)
    );
    assert!(
        text.contains("Scenarios: 12") && text.contains("Time: about"),
        "{text}"
    );
}

#[test]
fn a_label_in_another_letter_case_keeps_the_files_options() {
    let scratch = edited("q-learning]", "q-learning]\ndistribution = \"weibull\"");
    let expected = replications(&scratch);
    scratch.run(&[
        "run",
        "study.toml",
        "--methods",
        "Q-Learning",
        "--out",
        "other",
    ]);
    assert_eq!(scratch.rows("other/replications.parquet"), expected);
}
