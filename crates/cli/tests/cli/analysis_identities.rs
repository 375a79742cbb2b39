//! Analyses that must agree with each other, on many samples with ties; and what they refuse.

use crate::harness::{Scratch, select};

const DESIGN: &str = "replications = 25
[design]
family = 'custom'
n = 120
horizon = 3
[design.variables]
g = 'bernoulli(0.4)'
z = 'normal(0, 1)'
x = 'ifelse(bernoulli(0.2), NA, z)'
treatment = 'bernoulli(0.35 + 0.3*g)'
wait = 'ifelse(bernoulli(0.3), NA, ceiling(uniform(0, 16))/4)'
entry = 'bernoulli(0.3)*choice(0.25, 1)'
onset = 'weibull(1.3, 6)*exp(0.3*treatment - 0.4*z)'
loss = 'pmin(exponential(0.1), 8)'
time = 'ceiling(4*pmin(onset, loss))/4'
event = 'onset < loss'
";

/// Two methods, and the estimand of each whose estimates and standard errors must be equal.
const IDENTITIES: [([&str; 2], [&str; 2]); 11] = [
    // Splitting rows and evaluating terms at each event time are separate code.
    (
        [
            "method = 'cox', terms = { moved = 't > wait', z = 'z' }, entry = 'entry', strata = 'g', robust = true",
            "method = 'cox', terms = { moved = 't - wait > 0', z = 'z' }, entry = 'entry', strata = 'g', robust = true",
        ],
        ["log_hr:moved"; 2],
    ),
    (
        [
            "method = 'cox', terms = { z = '(z + 0*t)' }",
            "method = 'cox', terms = ['z']",
        ],
        ["log_hr:z"; 2],
    ),
    (
        [
            "method = 'fine-gray', terms = ['z'], event = 'event', competing = '0'",
            "method = 'cox', terms = ['z'], ties = 'breslow', robust = true",
        ],
        ["log_shr:z", "log_hr:z"],
    ),
    (
        [
            "method = 'cox', terms = ['factor(g)*(t > delay)']",
            "method = 'cox', terms = ['g*(t > 2)']",
        ],
        ["log_hr:factor(g)*(t > delay)", "log_hr:g*(t > 2)"],
    ),
    // A subject leaves the risk sets when a term becomes missing, and no sooner.
    (
        [
            "method = 'cox', terms = { late = 'x*(t > delay)', z = 'z' }",
            "method = 'cox', terms = { late = 'ifelse(is.na(x), 0, x)*(t > 2)', z = 'z' }, time = 'ifelse(is.na(x), pmin(time, 2), time)', event = 'event & (time <= 2 | !is.na(x))'",
        ],
        ["log_hr:z"; 2],
    ),
    (
        [
            "method = 'cox', terms = { moved = '(t > wait)*x', z = 'z' }, robust = true",
            "method = 'cox', terms = { moved = 'ifelse(t/2 > wait/2, x, 0)', z = 'z' }, robust = true",
        ],
        ["log_hr:moved"; 2],
    ),
    // Weights that are the same for all of an arm change no curve, and so add no error.
    (
        [
            "method = 'kaplan-meier', weights = { censoring = [], propensity = [] }",
            "method = 'kaplan-meier'",
        ],
        ["rmst_difference"; 2],
    ),
    (
        [
            "method = 'cox', terms = ['z'], impute.columns = ['z']",
            "method = 'cox', terms = ['z']",
        ],
        ["log_hr:z"; 2],
    ),
    // A spline with one degree of freedom is the Weibull model.
    (
        [
            "method = 'flexible', df = 1, terms = ['treatment', 'z'], standardise = true, weights.propensity = ['g']",
            "method = 'aft', terms = ['treatment', 'z'], standardise = true, weights.propensity = ['g']",
        ],
        ["rmst_difference"; 2],
    ),
    // Recoding the treatment changes no marginal curve.
    (
        [
            "method = 'cox', terms = ['treatment', 'z', 'treatment*z'], standardise = true",
            "method = 'cox', terms = ['factor(1 - treatment)', 'z', 'ifelse(treatment == 1, 0, z)'], standardise = true",
        ],
        ["rmst:treated"; 2],
    ),
    // One outcome is counted by sorting, and several pair by pair.
    (
        [
            "method = 'win-ratio', outcomes = ['higher(z)']",
            "method = 'win-ratio', outcomes = ['lower(-z)', 'higher(x)']",
        ],
        ["log_win_ratio"; 2],
    ),
];

#[test]
fn equivalent_analyses_agree_in_every_replication() {
    let mut config = format!("{DESIGN}[design.parameters]\ndelay = 2\n[methods]\n");
    for (at, ([first, second], _)) in IDENTITIES.iter().enumerate() {
        config += &format!("a{at} = {{ {first} }}\nb{at} = {{ {second} }}\n");
    }
    let scratch = Scratch::with("s.toml", config);
    scratch.run(&["run", "s.toml"]);
    let rows = scratch.rows("results/s/replications.parquet");
    for (at, (methods, estimands)) in IDENTITIES.iter().enumerate() {
        let of = |side: &str, estimand| {
            select(
                &rows,
                &[("method", &format!("{side}{at}")), ("estimand", estimand)],
            )
        };
        let (first, second) = (of("a", estimands[0]), of("b", estimands[1]));
        assert_eq!((first.len(), second.len()), (25, 25), "{methods:?}");
        for (first, second) in first.iter().zip(&second) {
            for column in ["estimate", "se"] {
                let [a, b] = [first, second].map(|row| row[column].parse().unwrap_or(f64::NAN));
                assert!(
                    (a - b).abs() < 1e-6,
                    "{methods:?}, {column}: {first:?} against {second:?}"
                );
            }
        }
    }
}

#[test]
fn options_that_do_not_go_together_are_refused_with_their_cause() {
    let cases = [
        (
            "method = 'aft', terms = ['z*t']",
            "takes no time-dependent terms",
        ),
        (
            "method = 'cox', terms = ['z*t'], standardise = true",
            "terms that do not change with time",
        ),
        (
            "method = 'cox', terms = ['z'], horizon = 2",
            "add `standardise`",
        ),
        (
            "method = 'aft', terms = ['z'], weights.censoring = ['z']",
            "takes no weights of this kind",
        ),
        (
            "method = 'kaplan-meier', weights.target = 'att'",
            "needs the terms of `propensity`",
        ),
        (
            "method = 'kaplan-meier', weights.propensity = ['zz']",
            "`zz` is not a column",
        ),
        (
            "method = 'kaplan-meier', treatment = 0, weights.propensity = ['z']",
            "needs two arms",
        ),
        (
            "method = 'cox', terms = ['z'], strata = 'x', impute.columns = ['x']",
            "`x` is in `strata`",
        ),
        (
            "method = 'cox', terms = ['treatment'], statistic = 'likelihood-ratio', resamples = 9",
            "must be \"wald\"",
        ),
        (
            "method = 'cox', terms = ['z'], statistic = 'likelihood-ratio'",
            "name one of its terms as `test`",
        ),
        (
            "method = 'win-ratio', outcomes = ['time']",
            "which direction is better for outcome 1",
        ),
        ("method = 'concordance'", "give the method its `score`"),
    ];
    for (options, cause) in cases {
        let scratch = Scratch::with("s.toml", format!("{DESIGN}[methods]\nm = {{ {options} }}"));
        let message = scratch.refusal(&["check", "s.toml"]);
        assert!(message.contains(cause), "{options}: {message}");
    }
}

#[test]
fn a_fit_with_no_answer_is_a_counted_failure_with_its_reason() {
    let cases = [
        (
            "method = 'fine-gray', terms = ['z'], entry = 'entry'",
            "takes no delayed entry",
        ),
        (
            "method = 'kaplan-meier', weights.propensity = ['treatment']",
            "determine the treatment",
        ),
        (
            "method = 'cox', terms = ['treatment'], standardise = true, horizon = 9",
            "ends before the horizon",
        ),
        (
            "method = 'win-ratio', outcomes = ['higher(0*z)']",
            "decide no pair",
        ),
    ];
    for (options, reason) in cases {
        let scratch = Scratch::with("s.toml", format!("{DESIGN}[methods]\nm = {{ {options} }}"));
        scratch
            .command(&["run", "s.toml", "--reps=2"])
            .output()
            .unwrap();
        let failed = select(
            &scratch.rows("results/s/replications.parquet"),
            &[("status", "failed")],
        );
        assert!(failed.len() >= 2, "{options}");
        assert!(
            failed.iter().all(|row| row["message"].contains(reason)),
            "{options}: {failed:?}"
        );
    }
}

/// The mean Brier score of a model of `z` and a factor, and the study's output.
fn brier(design: &str, method: &str) -> (Option<f64>, String) {
    let design = DESIGN.replace(
        "horizon = 3",
        &format!("horizon = 3\ntest_size = 300\n{design}"),
    );
    let scratch = Scratch::with(
        "s.toml",
        format!("{design}[methods.cox]\nterms = ['z', 'factor(g)']\n{method}"),
    );
    let output = scratch
        .run(&["run", "s.toml", "--reps=3"])
        .stdout
        .replace('\n', " ");
    let rows = select(
        &scratch.rows("results/s/summary.parquet"),
        &[("measure", "brier")],
    );
    (
        rows.first().and_then(|row| row["value"].parse().ok()),
        output,
    )
}

#[test]
fn predictions_are_scored_on_everyone_who_has_the_methods_own_variables() {
    let (of_all, _) = brier("", "");
    assert!(of_all.is_some());
    assert_eq!(
        of_all,
        brier("observed = ['time', 'event', 'z', 'g']", "").0
    );
    let (of_some, output) = brier("", "strata = 'x > 9'");
    assert!(
        of_some.is_some() && of_some != of_all && output.contains("are not scored"),
        "{output}"
    );
    let (of_none, output) = brier("", "time = '12*time'");
    assert!(
        of_none.is_none() && output.contains("is not the design's"),
        "{output}"
    );
    let with_looks = "observed = ['time', 'event', 'z', 'g']\nlooks.dates = [4, 6]";
    assert!(brier(with_looks, "").0.is_some());
}

#[test]
fn imputed_values_stay_where_their_terms_have_a_value() {
    let design = DESIGN.replace(
        "[design.variables]\n",
        "[design.variables]\nnodes = 'ifelse(bernoulli(0.3), NA, floor(lognormal(1, 1.5)))'\n",
    );
    let methods = "[methods.cox]\nterms = ['log(nodes + 1)', 'sqrt(nodes)*(t > 2)']\nimpute = { columns = ['nodes'], draws = 5 }";
    let scratch = Scratch::with("s.toml", design + methods);
    scratch.run(&["run", "s.toml"]);
    assert_eq!(
        select(
            &scratch.rows("results/s/replications.parquet"),
            &[("status", "ok")]
        )
        .len(),
        50
    );
}
