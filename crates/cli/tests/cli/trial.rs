//! Studies of the family `trial`.

use survlab_core::normal;

use crate::custom::figure;
use crate::harness::{Scratch, select};

const DESIGN: &str = "[design]\nfamily = 'trial'\nbaseline = 'weibull(1.5, 10)'\n";

#[test]
fn the_log_rank_test_has_its_size_and_the_power_of_schoenfelds_formula() {
    let scratch = Scratch::new();
    scratch.run(&["new", "all", "--from", "log-rank"]);
    scratch.write(
        "study.toml",
        scratch.read("all.toml").replace("[100, 200, 400]", "200"),
    );
    scratch.run(&["run", "study.toml", "--methods", "log-rank"]);
    let summary = scratch.rows("results/study/summary.parquet");
    let power = |ratio| figure(&summary, &[("hazard_ratio", ratio), ("measure", "power")])[0];
    assert!((0.04..0.06).contains(&power("1")));
    let events: f64 = 200.0 * 0.7;
    // The constant is −log 0.7.
    let formula = normal::cdf((events / 4.0).sqrt() * 0.356_675 - normal::Z_95);
    assert!((power("0.7") - formula).abs() < 0.02);
}

#[test]
fn every_estimate_of_a_right_model_is_near_its_truth_with_or_without_arms() {
    for (design, estimands) in [
        ("effect = '-0.5*treatment + 0.3*x'", 12),
        ("effect = '0.3*x'\neffect_on = 'time'\nallocation = 0", 5),
    ] {
        let scratch = Scratch::new();
        let config = format!(
            "replications = 400\n{DESIGN}{design}\ncovariates.x = 'normal(0, 1)'\nn = 600\n\
             censoring = 0.4\naccrual = 6\nstudy_end = 20\nhorizon = 9\n\
             [methods]\ncox = {{}}\naft = {{}}\nkaplan-meier = {{}}"
        );
        scratch.write("study.toml", config);
        scratch.run(&["run", "study.toml"]);
        let summary = scratch.rows("results/study/summary.parquet");
        let biases = select(&summary, &[("measure", "bias")]);
        assert_eq!(biases.len(), estimands);
        for row in biases {
            let of = |measure| {
                let names = ["method", "estimand"].map(|name| (name, row[name].as_str()));
                figure(&summary, &[names[0], names[1], ("measure", measure)])
            };
            // Four standard errors each.
            assert!(of("bias")[0].abs() < 4.0 * of("bias")[1], "{row:?}");
            assert!((of("coverage")[0] - 0.95).abs() < 0.044, "{row:?}");
        }
    }
}

#[test]
fn a_coefficient_has_its_truth_however_the_effect_is_spelt() {
    for (lines, truths) in [
        ("effect = '-0.5*treatment + 0.3*x2'", ["-0.5", "0", "0.3"]),
        ("effect = '-0.5*treatment + 0.3*x^2'", ["-0.5", "0", "0.3"]),
        (
            "effect = 'log(ifelse(treatment, 1, exp(0.5))*exp(x))'",
            ["-0.5", "1", "0"],
        ),
        (
            "effect = 'x - treatment^2/2'\nlate_effect = '1 + x - treatment/2'\nchange_time = 3",
            ["-0.5", "1", "0"],
        ),
        // No coefficient of a model that misses part of the hazard estimates the design's.
        ("effect = 'log(abs(x)) - 0.5*treatment'", ["", "", ""]),
        (
            "effect = 'x - treatment/2'\nlate_effect = '2*x - treatment/2'\nchange_time = 3",
            ["", "", ""],
        ),
        ("effect = 'log(abs(x))'", ["0", "", ""]),
        ("effect = 'x*treatment'", ["", "", ""]),
    ] {
        let covariates = "covariates = { x = 'normal(0, 1)', x2 = 'x^2' }";
        let scratch = Scratch::with(
            "study.toml",
            format!("{DESIGN}n = 200\n{covariates}\n{lines}\n[methods.cox]"),
        );
        scratch.run(&["run", "study.toml", "--reps=1"]);
        let rows = scratch.rows("results/study/replications.parquet");
        assert_eq!([0, 1, 2].map(|row| &rows[row]["truth"]), truths, "{lines}");
    }
}

#[test]
fn a_design_that_cannot_be_is_refused_with_its_remedy() {
    for (lines, message) in [
        (
            "effect = 'treatment*(time > 6)'",
            "`late_effect` and `change_time`",
        ),
        ("late_effect = 'treatment'", "set both"),
        ("block_size = 3", "cannot hold the `allocation`"),
        ("censoring = 0.2\ncensoring_time = 5", "not both"),
        ("effect = 'tretment'", "did you mean `treatment`?"),
        ("effect = '1000*treatment'", "is a logarithm"),
        ("accrual = 5", "needs a `study_end`"),
        ("study_end = 5\nhorizon = 6", "cannot be after"),
        ("study_end = 5\ncensoring = 0.1", "a share of 0.702"),
        ("allocation = 0.001", "leaves an arm empty"),
        ("allocation = 0", "needs two arms or a covariate"),
        ("[methods.kaplan-meier]", "needs a `horizon`"),
        ("[methods.aft]\nterms = ['age']", "`age` is not a column"),
    ] {
        let scratch = Scratch::new();
        scratch.write(
            "study.toml",
            format!("{DESIGN}n = 50\n{lines}\n[methods.cox]"),
        );
        let refusal = scratch.refusal(&["check", "study.toml"]);
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
#[ignore = "needs R"]
fn tests_contrasts_and_aft_fits_equal_rs_in_every_replication() {
    let scratch = Scratch::new();
    let functions = r#"
        library(survival)
        log_rank <- function(data, rho) {
          test <- survdiff(Surv(time, event) ~ treatment, data, rho = rho)
          c(no_effect = (test$obs[2] - test$exp[2]) / sqrt(test$var[2, 2]))
        }
        curves <- function(data, horizon) {
          curves <- survfit(Surv(time, event) ~ treatment, data, conf.type = "log-log")
          means <- summary(curves, rmean = horizon)$table
          at <- summary(curves, times = horizon)
          data.frame(
            name = c("rmst_difference", "survival_difference", "survival:control", "survival:treated"),
            estimate = c(diff(means[, "rmean"]), diff(at$surv), at$surv),
            se = c(sqrt(sum(means[, "se(rmean)"]^2)), sqrt(sum(at$std.err^2)), at$std.err),
            lower = c(NA, NA, at$lower), upper = c(NA, NA, at$upper)
          )
        }
        weibull <- function(data) {
          model <- survreg(Surv(time, event) ~ treatment, data)
          beta <- coef(model)[[2]]
          slopes <- cbind(c(0, 1, 0), c(0, -1, beta) / model$scale)
          list(
            estimate = c("log_time_ratio:treatment" = beta, "log_hr:treatment" = -beta / model$scale),
            se = sqrt(diag(t(slopes) %*% vcov(model) %*% slopes))
          )
        }"#;
    scratch.write("r.R", functions);
    let config = format!(
        "replications = 20\n{DESIGN}effect = '-0.5*treatment'\nn = 80\ncensoring = 0.3\n\
         horizon = 8\n[methods]\naft = {{}}\nkaplan-meier = {{}}\nlog-rank = {{ rho = [0, 1] }}\n\
         r-aft = {{ method = 'r', file = 'r.R', function = 'weibull' }}\n\
         r-kaplan-meier = {{ method = 'r', file = 'r.R', function = 'curves' }}\n\
         r-log-rank = {{ method = 'r', file = 'r.R', function = 'log_rank', arguments.rho = [0, 1] }}"
    );
    scratch.write("study.toml", config);
    scratch.run(&["run", "study.toml", "--threads", "1"]);
    let rows = scratch.rows("results/study/replications.parquet");
    let compared: usize = ["aft", "kaplan-meier", "log-rank[rho=0]", "log-rank[rho=1]"]
        .map(|ours| crate::outside::assert_agree(&rows, ours, &format!("r-{ours}")))
        .iter()
        .sum();
    assert_eq!(compared, 20 * 8);
}
