//! Analyses that must agree with each other, on many samples with ties; and what they refuse.

use crate::harness::{Scratch, select};

const DESIGN: &str = "replications = 25
[design]
family = 'custom'
n = 120
horizon = 3
parameters.delay = 2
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
const IDENTITIES: [([&str; 2], [&str; 2]); 9] = [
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
    let mut config = format!("{DESIGN}[methods]\n");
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
            "`zz` is no column",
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
            "what is better in outcome 1",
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
