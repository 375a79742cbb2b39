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
fn under_confounding_the_test_keeps_its_level_only_by_estimating_the_propensity() {
    let figure = study(
        r#"
contrast = "0"
error = "normal(2*x1^2, 1)"
propensity = "plogis(1.5*x1)"
[methods]
dr-logistic = {}
as-if-randomised = { method = "dr-logistic", propensity = 0.5 }
"#,
    );
    // Three standard errors above 5%.
    assert!(figure("dr-logistic", "no_effect", "power") < 0.097);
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
