//! An estimand has a true value only if one value alone is right, and `check` says why not.

use crate::harness::{Scratch, select};

/// What `check` prints for a design, on one line.
fn checked(design: &str, method: &str) -> String {
    let study = format!("[design]\nn = 100\n{design}\n[methods.{method}]");
    let printed = Scratch::with("study.toml", study)
        .run(&["check", "study.toml"])
        .stdout;
    Vec::from_iter(printed.split_whitespace()).join(" ")
}

/// The truths that a run sets beside the `estimands`, or NaN where it has none.
fn truths<const N: usize>(design: &str, method: &str, estimands: [&str; N]) -> [f64; N] {
    let study = format!("replications = 1\n[design]\nn = 500\n{design}\n[methods.{method}]");
    let scratch = Scratch::with("study.toml", study);
    scratch.run(&["run", "study.toml", "--out", "out"]);
    let rows = scratch.rows("out/replications.parquet");
    estimands.map(|name| {
        select(&rows, &[("estimand", name)])[0]["truth"]
            .parse()
            .unwrap_or(f64::NAN)
    })
}

fn ushape(biomarker: &str, index: &str) -> String {
    format!("family = 'ushape'\ntest_size = 0\ncovariates.x = '{biomarker}'\nindex = '{index}'\n")
}

const BATHTUB: &str = "2*pmax(0, 3.8 - x) + 2*pmax(0, x - 4.7)";

/// T = exp(ε − index) is below 1 with probability Φ(index), which is 0.6 at an index of 0.25335.
#[test]
fn a_bathtub_has_no_critical_point_but_keeps_its_region() {
    let design = ushape("normal(4.2, 0.6)", BATHTUB) + "region_time = 1\nregion_risk = 0.6";
    let [point, lower, upper] = truths(
        &design,
        "averaged",
        ["critical_point", "region_lower", "region_upper"],
    );
    assert!(point.is_nan());
    assert!((lower - 3.6733).abs() < 1e-3 && (upper - 4.8267).abs() < 1e-3);
}

#[test]
fn the_table_of_true_values_names_the_only_scenario_that_has_one() {
    let design = ushape("normal(4.2, 0.6)", BATHTUB);
    let scenarios =
        "[[scenarios]]\nname = 'flat'\n[[scenarios]]\nname = 'round'\nindex = '(x - 4)^2'";
    let study =
        format!("replications = 2\n[design]\nn = 200\n{design}{scenarios}\n[methods.cox-spline]");
    let scratch = Scratch::with("study.toml", study);
    scratch.run(&["run", "study.toml", "--out", "out"]);
    let page = scratch.read("out/summary.md");
    let table = page
        .split("### ")
        .find(|part| part.starts_with("True values"))
        .unwrap();
    assert!(
        table.contains("round") && !table.contains("flat"),
        "{table}"
    );
}

#[test]
fn check_says_why_a_u_shape_has_no_single_truth() {
    let says = |design: &str, reason: &str| {
        let printed = checked(design, "averaged");
        assert!(printed.contains(reason), "{printed}");
    };
    for (index, reason) in [
        (
            BATHTUB,
            "`critical_point`: the risk is equally low at every biomarker value from 3.8 to 4.7",
        ),
        ("abs(x - 3.1) + abs(x - 3.2) - 0.1", "from 3.1 to 3.2"),
        ("max(0, 4 - x)", "from 4 to"),
        ("(abs(x - 4) - 1)^2", "values 3 and 5"),
        ("x", "lowest at the edge"),
        (
            "max(-x, 2*x)",
            "`b0`, `b1`: other parameters give the same index",
        ),
    ] {
        says(&ushape("uniform(1, 7)", index), reason);
    }
    let two_dips = ushape("uniform(1, 7)", "min(abs(x - 3), abs(x - 5) + 0.1)");
    says(
        &(two_dips + "region_time = 1\nregion_risk = 0.6"),
        "several separate intervals",
    );
}

#[test]
fn a_single_minimum_keeps_its_truth_however_round_or_lopsided() {
    for (biomarker, index, expected) in [
        (
            "lognormal(log(110), 0.3)",
            "1.5*exp(-(x - 60)/10) + 0.006*(x - 90)",
            60.0 + 10.0 * libm::log(25.0),
        ),
        (
            "bernoulli(0.7)*gamma(1.2, 0.08)",
            "0.5*exp(-x/3) + 0.02*x",
            3.0 * libm::log(25.0 / 3.0),
        ),
        (
            "round(normal(7, 1.3))",
            "ifelse(x < 7, 0.25*(7 - x), 0.5*(x - 7))",
            7.0,
        ),
        ("uniform(-1, 1)", "1 + x^4", 0.0),
        ("uniform(1, 7)", "min(abs(x - 3) + 0.001, abs(x - 5))", 5.0),
    ] {
        let [point] = truths(&ushape(biomarker, index), "averaged", ["critical_point"]);
        assert!((point - expected).abs() < 1e-3, "{index}: {point}");
    }
}

fn rule(covariates: &str, contrast: &str) -> String {
    format!("family = 'itr'\ncovariates = {{ {covariates} }}\ncontrast = '{contrast}'")
}

const AGE_AND_MARKER: &str = "age = 'normal(0, 1)', pos = 'bernoulli(0.4)'";
const CASE_1: &str = "x1 = 'choice(-1, 1)', x2 = 'uniform(-1, 1)'";

#[test]
fn coefficients_have_no_truth_where_many_vectors_give_the_best_rule() {
    let weak_age = rule(AGE_AND_MARKER, "-0.4 + pos + 0.1*age");
    let found = truths(&weak_age, "q-learning", ["intercept", "age", "pos"]);
    assert!(found.iter().all(|truth| truth.is_nan()));
    for (covariates, contrast) in [
        (AGE_AND_MARKER, "-0.4 + pos + 0.1*age"),
        (AGE_AND_MARKER, "3*pos + 0.5*age"),
        (AGE_AND_MARKER, "pos"),
        (AGE_AND_MARKER, "0.5"),
        (CASE_1, "x1 + 0.9*x2"),
        ("x = 'uniform(0, 1)'", "x"),
        ("a = 'choice(0, 1, 2)', b = 'bernoulli(0.5)'", "a - b - 0.5"),
        ("x = 'uniform(0, 1)', square = 'x^2'", "x - 0.5"),
        (
            "x = 'normal(0, 1)', z = 'bernoulli(0.5)', xz = 'x*z'",
            "x - 0.4",
        ),
        (
            "x = 'normal(0, 1)', y = 'normal(0, 1)', total = 'x + y'",
            "x",
        ),
    ] {
        let printed = checked(&rule(covariates, contrast), "q-learning");
        assert!(
            printed.contains("many coefficient vectors"),
            "{contrast}: {printed}"
        );
    }
}

#[test]
fn coefficients_keep_their_truth_where_subjects_cross_the_boundary() {
    for (covariates, contrast) in [
        (AGE_AND_MARKER, "-0.2 + 0.5*pos + 0.5*age"),
        (AGE_AND_MARKER, "age - 2"),
        (
            "age = 'normal(60, 10)', pos = 'bernoulli(0.4)'",
            "-0.2 + 0.5*pos + 0.05*(age - 60)",
        ),
        (
            "age = 'lognormal(0, 1)', pos = 'bernoulli(0.4)'",
            "-0.5 + 0.3*pos + 0.3*age",
        ),
        (
            "age = 'normal(0, 1)', rare = 'bernoulli(0.01)'",
            "age + rare",
        ),
        ("x = 'lognormal(0, 2)', y = 'lognormal(0, 2)'", "x - y"),
        ("x = 'normal(0, 1)', square = 'x^2'", "square - 1"),
        ("x = 'normal(0, 1)'", "x"),
    ] {
        let printed = checked(&rule(covariates, contrast), "q-learning");
        assert!(
            printed.contains("True values") && !printed.contains("true value of"),
            "{contrast}: {printed}"
        );
    }
}

#[test]
fn the_papers_first_case_keeps_its_truth_with_a_caution() {
    let design = rule(CASE_1, "x1 + x2");
    for truth in truths(&design, "q-learning", ["x1", "x2"]) {
        assert!((truth - std::f64::consts::FRAC_1_SQRT_2).abs() < 1e-12);
    }
    assert!(checked(&design, "q-learning").contains("but they are not unique"));
}
