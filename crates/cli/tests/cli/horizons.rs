//! An estimand at several horizons, as one curve.

use crate::harness::{Row, Scratch, select};

const TIMES: [f64; 3] = [1.0, 2.0, 5.0];
const VARIABLES: &str =
    "[design.variables]\ndeath = 'exponential(0.2)'\ntime = 'pmin(death, 8)'\nevent = 'death < 8'";

fn custom(settings: &str, methods: &str) -> String {
    format!(
        "replications = 20\n[design]\nfamily = 'custom'\nn = 100\n{settings}\n{VARIABLES}\n[design.truth]\n\
         survival = 'exp(-0.2*horizon)'\nrmst = '(1 - survival)/0.2'\n{methods}"
    )
}

fn run(config: &str) -> (Scratch, Vec<Row>) {
    let scratch = Scratch::with("study.toml", format!("{config}\n[report]\nplots = ['all']"));
    scratch.write(
        "fit.R",
        "fit <- function(data, horizon) c(survival = mean(data$time > horizon))",
    );
    scratch.run(&["run", "study.toml"]);
    let summary = scratch.rows("results/study/summary.parquet");
    (scratch, summary)
}

/// A column of the bias of `estimand`, in the order of the rows.
fn curve(summary: &[Row], estimand: &str, column: &str) -> Vec<f64> {
    let rows = select(summary, &[("estimand", estimand), ("measure", "bias")]);
    rows.iter()
        .map(|row| row[column].parse().unwrap())
        .collect()
}

#[track_caller]
fn assert_curve(values: &[f64], expected: impl Fn(f64) -> f64, tolerance: f64) {
    assert_eq!(values.len(), TIMES.len());
    for (value, time) in values.iter().zip(TIMES) {
        assert!(
            (value - expected(time)).abs() < tolerance,
            "{value} at {time}"
        );
    }
}

fn survival(time: f64) -> f64 {
    libm::exp(-0.2 * time)
}

#[test]
fn a_list_on_the_design_or_on_a_method_gives_the_same_curve_and_plots() {
    let (list, method) = ("horizon = [1, 2, 5]", "[methods.kaplan-meier]");
    let (scratch, expected) = run(&custom(list, method));
    assert_curve(&curve(&expected, "survival", "truth"), survival, 1e-12);
    assert_curve(
        &curve(&expected, "rmst", "truth"),
        |time| (1.0 - survival(time)) / 0.2,
        1e-12,
    );
    for settings in ["", "horizon = 2"] {
        let (own, summary) = run(&custom(settings, &format!("{method}\n{list}")));
        for column in ["truth", "value"] {
            assert_eq!(
                curve(&summary, "rmst", column),
                curve(&expected, "rmst", column)
            );
        }
        for plot in ["survival-over-time", "survival-bias", "rmst-coverage"] {
            let path = format!("results/study/plots/{plot}.svg");
            assert_eq!(own.read(&path), scratch.read(&path), "{plot}");
        }
    }
}

#[test]
fn a_methods_horizon_moves_its_truth_and_not_the_variables_that_use_the_designs() {
    let config = custom(
        "horizon = 10",
        "[methods.kaplan-meier]\nhorizon = [1, 2, 5]",
    );
    let config = (config.replace("exponential(0.2)", "exponential(2/horizon)"))
        .replace("'exp(-0.2*horizon)'", "{ mean = 'death > horizon' }");
    assert_curve(&curve(&run(&config).1, "survival", "truth"), survival, 1e-3);
}

#[test]
fn each_horizon_is_compared_with_the_reference_at_that_horizon() {
    let (_, summary) = run(&custom(
        "",
        "[methods.kaplan-meier]\nhorizon = [1, 2, 5]\n\
         [methods.again]\nmethod = 'kaplan-meier'\nhorizon = [5, 1, 2]\nreference = 'kaplan-meier'",
    ));
    let mut means = select(&summary, &[("estimand", "survival"), ("measure", "mean")]);
    means.retain(|row| row["method"].starts_with("again"));
    let differences = Vec::from_iter(means.iter().map(|row| &row["paired_difference"]));
    assert_eq!(differences, ["0"; 3]);
}

#[test]
fn an_estimand_that_does_not_change_with_the_horizon_is_no_curve() {
    let (scratch, _) = run(
        "replications = 5\n[design]\nfamily = 'trial'\nn = 100\nbaseline = 'exponential(0.2)'\n\
         horizon = [1, 2]\n[methods.cox]\n[methods.kaplan-meier]",
    );
    let has = |name: &str| {
        scratch
            .path(&format!("results/study/plots/{name}-over-time.svg"))
            .exists()
    };
    assert!(has("rmst-difference") && !has("log-hr-treatment") && !has("no-effect"));
}

#[test]
#[ignore = "needs R"]
fn a_users_function_gets_the_stated_or_the_automatic_truth_at_each_of_its_horizons() {
    let method = "[methods.r]\nfile = 'fit.R'\narguments.horizon = [1, 2, 5]";
    let trial = format!(
        "replications = 5\n[design]\nfamily = 'trial'\nn = 100\nallocation = 0\n\
         baseline = 'exponential(0.2)'\nhorizon = 3\n{method}"
    );
    for config in [custom("", method), trial] {
        let (scratch, summary) = run(&config);
        assert_curve(&curve(&summary, "survival", "truth"), survival, 1e-3);
        assert!(
            scratch
                .path("results/study/plots/survival-over-time.svg")
                .exists()
        );
    }
}
