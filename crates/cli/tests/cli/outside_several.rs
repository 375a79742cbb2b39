//! One function that returns the results of several methods.

use crate::harness::{Row, Scratch, select};
use crate::outside::study;

const RETURNS: &str = "returns = ['a', 'b']\nreference = 'a'";

fn rows(scratch: &Scratch) -> Vec<Row> {
    scratch.run(&["run", "study.toml", "--threads=2"]);
    scratch.rows("results/study/replications.parquet")
}

fn column(rows: &[Row], method: &str, name: &str) -> Vec<String> {
    let rows = select(rows, &[("method", method)]);
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
#[ignore = "needs R and Python with pandas"]
fn each_form_of_result_gives_paired_methods_from_one_call_for_each_sample() {
    let r = |result| {
        format!(
            "fit <- function(d) {{ cat('.', file = 'calls', append = TRUE)\n\
             u <- runif(1); {result} }}"
        )
    };
    let python = |result| {
        format!(
            "import pandas, random\ndef fit(d):\n open('calls', 'a').write('.')\n \
             u = random.random()\n return {result}"
        )
    };
    #[rustfmt::skip]
    let cases = [
        ("m.R", r("list(b = list(estimate = c(x = 2 * u)), a = c(x = u), unasked = 'text')")),
        ("m.R", r("data.frame(method = c('a', 'b'), term = 'x', estimate = c(u, 2 * u))")),
        ("m.R", r("rbind(a = c(x = u), b = 2 * u)")),
        ("m.py", python("dict(a=dict(x=u), b=dict(name='x', estimate=2 * u))")),
        ("m.py", python("pandas.DataFrame(dict(method=['a', 'b'], name='x', estimate=[u, 2 * u]))")),
    ];
    for (file, code) in cases {
        let scratch = study(file, &code, RETURNS);
        let rows = rows(&scratch);
        assert_eq!(scratch.read("calls").len(), 3, "{code}");
        let doubled = |text: &String| (2.0 * text.parse::<f64>().unwrap()).to_string();
        let expected = Vec::from_iter(column(&rows, "a", "estimate").iter().map(doubled));
        assert_eq!(column(&rows, "b", "estimate"), expected, "{code}");
        assert_eq!(column(&rows, "b", "estimand"), ["x"; 3], "{code}");
        let summary = scratch.rows("results/study/summary.parquet");
        let paired = select(&summary, &[("measure", "relative_precision")]);
        assert_eq!(column(&paired, "b", "estimand"), ["x"], "{summary:?}");
    }
}

#[test]
#[ignore = "needs R and Python"]
fn a_method_whose_result_is_an_error_or_is_absent_fails_alone() {
    #[rustfmt::skip]
    let cases = [
        ("m.R", "fit <- function(d) list(a = c(x = 1), b = try(stop('singular'), TRUE))", "singular"),
        ("m.R", "fit <- function(d) list(a = c(x = 1))", "no result for `b`"),
        ("m.py", "def fit(d): return dict(a=dict(x=1), b=ValueError('singular'))", "singular"),
    ];
    for (file, code, message) in cases {
        let rows = rows(&study(file, code, RETURNS));
        assert_eq!(column(&rows, "a", "status"), ["ok"; 3], "{code}");
        assert!(column(&rows, "b", "message")[0].contains(message), "{code}");
    }
}

#[test]
#[ignore = "needs Python"]
fn looks_arguments_and_scenarios_that_share_a_seed_each_get_their_own_call() {
    let code = "def fit(d, k):\n open('calls', 'a').write('.')\n \
                return {label: dict(x=k * sum(d['event'])) for label in 'ab'}";
    let options =
        "returns = ['a', 'b']\nreference = 'a'\narguments.k = [1, 2]\ncommand = 'python3 -S'";
    let scratch = study("m.py", code, options);
    let looks = "accrual = 1\nlooks.events = [[3, 5], [7, 11]]";
    scratch.write(
        "study.toml",
        scratch.read("study.toml").replace("horizon = 0.5", looks),
    );
    let rows = select(&rows(&scratch), &[("rep", "2")]);
    assert_eq!(column(&rows, "b[k=1]", "estimate"), ["3", "5", "7", "11"]);
    assert_eq!(column(&rows, "b[k=2]", "estimate"), ["6", "10", "14", "22"]);
    // Two scenarios, three replications, two looks and two values of `k`.
    assert_eq!(scratch.read("calls").len(), 24);
}

#[test]
fn a_returned_label_must_be_new() {
    let scratch = study("m.R", "", "returns = ['a', 'log-rank']");
    let refusal = scratch.refusal(&["check", "study.toml"]);
    assert!(refusal.contains("two methods have the label `log-rank`"));
}
