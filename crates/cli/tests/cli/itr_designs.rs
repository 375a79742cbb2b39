//! Studies of treatment rules beyond the paper's designs: confounding, regret, tests and values.

use crate::harness::{Scratch, select};

const DESIGN: &str = r#"
replications = 200
[design]
family = "itr"
covariates = { x1 = "normal(0, 1)", x2 = "uniform(-1, 1)" }
baseline = "0.7*x1"
n = 300
censoring = 0.3
"#;

/// Runs the design with `rest` after it, and gives a reader of the summary's figures.
fn study(rest: &str) -> impl Fn(&str, &str, &str) -> f64 {
    let scratch = Scratch::new();
    scratch.write("study.toml", format!("{DESIGN}{rest}"));
    scratch.run(&["run", "study.toml", "--out", "out"]);
    let rows = scratch.rows("out/summary.parquet");
    move |method, estimand, measure| {
        let cells = [
            ("method", method),
            ("estimand", estimand),
            ("measure", measure),
        ];
        select(&rows, &cells)[0]["value"].parse().unwrap()
    }
}

#[test]
fn under_confounding_the_test_keeps_its_level_by_the_propensity_or_the_outcome_model() {
    let figure = study(
        r#"
contrast = "0"
error = "normal(2*x1^2, 1)"
propensity = "plogis(x1^2 - 1)"
[methods]
dr-logistic = {}
by-outcome = { method = "dr-logistic", propensity = 0.5 }
as-if-randomised = { method = "dr-logistic", propensity = 0.5, outcome_model = "aft" }
"#,
    );
    // Three standard errors above 5%.
    assert!(figure("dr-logistic", "no_effect", "power") < 0.097);
    assert!(figure("by-outcome", "no_effect", "power") < 0.097);
    assert!(figure("as-if-randomised", "no_effect", "power") > 0.5);
    assert_eq!(figure("dr-logistic", "rule", "regret"), 0.0);
}

#[test]
fn values_cover_their_truths_when_labels_are_missing_at_random() {
    let figure = study(
        r#"
contrast = "x2"
labelling = "plogis(0.7*x1 - 1)"
horizon = 3
[methods]
best = { method = "fixed-rule", rule = "x2 > 0" }
naive = { method = "fixed-rule", rule = "x2 > 0", labelling = "labelled-only" }
fitted-rule = {}
"#,
    );
    for method in ["best", "fitted-rule"] {
        for estimand in ["value", "value_treat_all", "gain_over_none"] {
            assert!(
                figure(method, estimand, "coverage") > 0.9,
                "{method} {estimand}"
            );
        }
    }
    assert!(figure("naive", "value", "coverage") < 0.5);
    assert_eq!(figure("best", "rule", "regret"), 0.0);
    assert!(figure("fitted-rule", "rule", "regret") > 0.0);
}

#[test]
fn treating_everyone_gains_exactly_nothing_and_only_a_gain_has_a_power() {
    let rest = "contrast = '0.5 + x1'\nhorizon = 3\n[methods.fixed-rule]\nrule = '1'\n\
                [methods.q-learning]\nreference = 'fixed-rule'";
    let scratch = Scratch::with("study.toml", format!("{DESIGN}{rest}"));
    scratch.run(&["run", "study.toml", "--out", "out"]);
    let fits = scratch.rows("out/replications.parquet");
    let gains = select(&fits, &[("estimand", "gain_over_all")]);
    assert!(gains.len() == 200 && gains.iter().all(|row| row["truth"] == "0"));

    let summary = scratch.rows("out/summary.parquet");
    let tested = select(&summary, &[("measure", "power")]);
    assert!(
        !tested.is_empty()
            && tested
                .iter()
                .all(|row| row["estimand"].starts_with("gain_"))
    );
    let fresh = select(&summary, &[("measure", "pcd_fresh")]);
    let cell = |row: usize, column: &str| fresh[row][column].parse::<f64>().unwrap();
    // Φ(0.5) of the population gains from treatment.
    assert!((cell(0, "value") - 0.6915).abs() < 0.001);
    assert!((cell(1, "paired_difference") - (cell(1, "value") - cell(0, "value"))).abs() < 1e-12);
    assert!(
        scratch
            .read("out/summary.md")
            .contains("error of true values")
    );
}

#[test]
#[ignore = "needs Python"]
fn a_function_gets_the_truths_of_built_in_methods_and_fresh_rows_undo_a_remembered_sample() {
    let rest = "contrast = 'x1'\nhorizon = 3\n[methods]\nfixed-rule = { rule = '1' }\n\
                value = { method = 'python', file = 'mine.py', function = 'value' }\n\
                memory = { method = 'python', file = 'mine.py', function = 'memory' }";
    let scratch = Scratch::with("study.toml", format!("{DESIGN}{rest}"));
    let code = "def value(data):\n return dict(value_treat_all=2.0)\n\
                def memory(data, newdata):\n seen = set(data['x1'])\n \
                return dict(predictions=[x if x in seen else -x for x in newdata['x1']])";
    scratch.write("mine.py", code);
    scratch.run(&["run", "study.toml", "--out", "out", "--reps", "2"]);
    let fits = scratch.rows("out/replications.parquet");
    let values = select(&fits, &[("estimand", "value_treat_all")]);
    assert_eq!(values.len(), 4);
    assert!(
        values
            .iter()
            .all(|row| !row["truth"].is_empty() && row["truth"] == values[0]["truth"])
    );
    for (score, expected) in [("rule:pcd", "1"), ("rule:pcd_fresh", "0")] {
        let rows = select(&fits, &[("method", "memory"), ("estimand", score)]);
        assert_eq!(rows[0]["estimate"], expected);
    }
}

#[test]
fn mistaken_options_are_refused_before_any_fit() {
    for (rest, message) in [
        ("[methods.fitted-rule]", "set `horizon`"),
        ("horizon = 2\n[methods.fixed-rule]\nrule = \"x9\"", "x9"),
        ("[methods.owl]\npropensity = 2", "above 0 and below 1"),
        ("[methods.owl]\npropensity = \"guess\"", "\"logistic\""),
        ("propensity = \"x1\"\n[methods.owl]", "plogis"),
        (
            "labelling = 0.5\nunlabelled = 9\n[methods.owl]",
            "remove `unlabelled`",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write("study.toml", format!("{DESIGN}contrast = \"x2\"\n{rest}"));
        let refusal = scratch.refusal(&["check", "study.toml"]);
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn a_confounder_in_a_study_is_adjusted_for_and_gets_no_coefficient() {
    let rest = r#"
contrast = "0"
propensity = "plogis(x1)"
[methods.dr-logistic]
confounders = ["x1"]
"#;
    // Three standard errors above 5%.
    assert!(study(rest)("dr-logistic", "no_effect", "power") < 0.097);

    let scratch = Scratch::with("study.toml", format!("{DESIGN}{rest}"));
    scratch.run(&["run", "study.toml", "--reps", "2", "--out", "out"]);
    let rows = scratch.rows("out/replications.parquet");
    let estimated = |name| {
        rows.iter()
            .any(|row| row["estimand"] == name && !row["estimate"].is_empty())
    };
    assert!(estimated("x2") && !estimated("x1"));
    scratch.write(
        "study.toml",
        format!("{DESIGN}{rest}").replace(r#"["x1"]"#, r#"["x3"]"#),
    );
    assert!(
        scratch
            .refusal(&["check", "study.toml"])
            .contains("`x3` is not a covariate")
    );
}
