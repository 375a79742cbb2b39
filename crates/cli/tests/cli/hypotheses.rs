//! Families of hypotheses, against the decisions that follow from their methods' own p-values.

use crate::bounds::{TRIAL, run};
use crate::custom::figure;
use crate::harness::{Row, Scratch, select};

/// Two subgroups, each with its own test.
const SUBGROUPS: &str = "covariates.marker = 'bernoulli(0.5)'\neffect = '-0.5*treatment'
[methods]\npositive = { method = 'log-rank', where = 'marker' }
negative = { method = 'cox', where = '!marker', terms = 'treatment' }
[hypotheses.both]\nmethods = ['positive', 'negative']\n";

fn column(fits: &[Row], method: &str, estimand: &str, name: &str) -> Vec<f64> {
    let rows = select(fits, &[("method", method), ("estimand", estimand)]);
    rows.iter().map(|row| row[name].parse().unwrap()).collect()
}

/// Checks the family `label` against `expected`, which gives its two decisions in a replication.
fn assert_decides(fits: &[Row], label: &str, expected: impl Fn(usize) -> [bool; 2]) {
    let found = ["rejects:positive", "rejects:negative", "any", "all"];
    let found = found.map(|estimand| column(fits, label, estimand, "estimate"));
    assert!(
        found
            .iter()
            .all(|decisions| decisions.contains(&0.0) && decisions.contains(&1.0))
    );
    for rep in 0..found[0].len() {
        let [first, second] = expected(rep);
        assert_eq!(
            found.each_ref().map(|decisions| decisions[rep] == 1.0),
            [first, second, first || second, first && second],
            "{label} in replication {rep}"
        );
    }
}

#[test]
fn each_procedure_decides_as_its_methods_p_values_say() {
    let procedures =
        "procedure = ['none', 'fixed-sequence', 'bonferroni', 'holm']\nweights = [4, 1]";
    let scratch = run(
        &format!("{TRIAL}study_end = 20\n{SUBGROUPS}{procedures}"),
        200,
    );
    let fits = scratch.rows("out/replications.parquet");
    let [p, q] =
        ["positive", "negative"].map(|method| column(&fits, method, "no_effect", "p_value"));
    let below = |rep: usize, levels: [f64; 2]| [p[rep] < levels[0], q[rep] < levels[1]];
    assert_decides(&fits, "both[procedure=none]", |rep| below(rep, [0.025; 2]));
    assert_decides(&fits, "both[procedure=bonferroni]", |rep| {
        below(rep, [0.02, 0.005])
    });
    assert_decides(&fits, "both[procedure=fixed-sequence]", |rep| {
        [p[rep] < 0.025, p[rep].max(q[rep]) < 0.025]
    });
    assert_decides(&fits, "both[procedure=holm]", |rep| {
        match below(rep, [0.02, 0.005]) {
            [false, false] => [false; 2],
            _ => below(rep, [0.025; 2]),
        }
    });

    let share = (0..200).filter(|&rep| p[rep].max(q[rep]) < 0.025).count() as f64 / 200.0;
    let cells = [
        ("method", "both[procedure=none]"),
        ("estimand", "all"),
        ("measure", "power"),
    ];
    let [power, error] = figure(&scratch.rows("out/summary.parquet"), &cells);
    assert!((power - share).abs() + (error - (share * (1.0 - share) / 200.0).sqrt()).abs() < 1e-12);
    assert!(
        scratch
            .read("out/summary.md")
            .contains("under the procedure \"holm\"")
    );
}

#[test]
fn with_looks_holms_procedure_spends_each_level_afresh() {
    // Two more methods are the same tests at half the level.
    let halves = "[methods.half-positive]\nmethod = 'log-rank'\nwhere = 'marker'\nlooks.alpha = 0.0125
        [methods.half-negative]\nmethod = 'cox'\nwhere = '!marker'\nterms = 'treatment'\nlooks.alpha = 0.0125";
    let looks = "looks = { events = [70, 140], efficacy = 'pocock', futility = [0] }";
    let config = format!("{TRIAL}{looks}\n{SUBGROUPS}procedure = 'holm'\n{halves}");
    let fits = run(&config, 200).rows("out/replications.parquet");
    let p_values = ["positive", "negative", "half-positive", "half-negative"];
    let p_values = p_values.map(|method| column(&fits, method, "no_effect", "p_value"));
    assert_decides(&fits, "both", |rep| {
        let [first, second, halves @ ..] = p_values.each_ref().map(|p| p[rep] == 0.0);
        [first, second].map(|rejects| rejects && halves.contains(&true))
    });
}

#[test]
fn a_family_is_computed_again_only_when_it_or_one_of_its_methods_changes() {
    let config = format!("{TRIAL}study_end = 20\n{SUBGROUPS}");
    let scratch = run(&config, 10);
    let computed = |config: String, more: &[&str]| {
        scratch.write("study.toml", config);
        scratch
            .run(&[&["run", "study.toml", "--out=out", "--reps=10"], more].concat())
            .stderr
    };
    assert!(
        computed(config.clone(), &["--methods=both"]).contains("computed 0 fits and reused 30")
    );
    assert!(computed(config.replace("0.025", "0.05"), &[]).contains("computed 10 fits"));
    assert!(
        computed(config.replace("'!marker'", "'marker < 2'"), &[]).contains("computed 20 fits")
    );
    assert!(computed(config, &["--methods=positive"]).contains("reused 10"));
}

#[test]
fn a_method_that_fails_does_not_reject_and_one_model_may_test_two_hypotheses() {
    let scratch = run(
        &format!(
            "{TRIAL}study_end = 20\ncovariates.x = 'normal(0, 1)'\neffect = '-2*treatment - 2*x'
            [methods]\ncox = {{}}\nempty = {{ method = 'log-rank', where = 'x > 99' }}
            [hypotheses]\nfailing = {{ methods = ['cox', 'empty'] }}
            terms = {{ methods = ['cox', 'cox'], estimands = ['log_hr:treatment', 'log_hr:x'], procedure = 'holm' }}"
        ),
        5,
    );
    let fits = scratch.rows("out/replications.parquet");
    assert_eq!(column(&fits, "failing", "any", "estimate"), [1.0; 5]);
    assert_eq!(column(&fits, "failing", "all", "estimate"), [0.0; 5]);
    assert_eq!(
        column(&fits, "terms", "rejects:cox:log_hr:x", "estimate"),
        [1.0; 5]
    );
    assert!(
        scratch
            .read("out/summary.md")
            .contains("gave no test, and did not reject")
    );
}

#[test]
fn a_family_that_is_not_well_defined_is_refused() {
    let numbers = "looks = { events = [70, 140], efficacy = [3, 2] }";
    for (design, keys, expected) in [
        (
            numbers,
            "procedure = 'holm'",
            "a spending function, not numbers",
        ),
        (
            "looks.events = [70, 140]",
            "",
            "name its test under `estimands`",
        ),
        (numbers, "weights = [1, 2]", "no effect unless"),
        (numbers, "estimands = ['a', 'b', 'c']", "one for each"),
        (
            numbers,
            "[hypotheses.other]\nmethods = ['positive', 'negativ']",
            "did you mean `negative`",
        ),
        (
            numbers,
            "[hypotheses.other]\nmethods = ['positive', 'positive']",
            "a hypothesis twice",
        ),
        (
            numbers,
            "[hypotheses.positive]\nmethods = ['positive', 'negative']",
            "two methods have the label",
        ),
    ] {
        let scratch = Scratch::with("study.toml", format!("{TRIAL}{design}\n{SUBGROUPS}{keys}"));
        let message = scratch.refusal(&["check", "study.toml"]);
        assert!(message.contains(expected), "{keys}: {message}");
    }
}
