//! A study runs what `fit` runs, and asking for intervals changes no estimate.

use survlab_estimate::itr::learners;

use crate::harness::{Row, Scratch, select};

const ITR: &str = r#"
family = "itr"
covariates = { x1 = "bernoulli(0.5)", x2 = "uniform(-1, 1)" }
contrast = "x1 + 2*x2"
propensity = "plogis(0.5*x2)"
n = 200
unlabelled = 100
censoring = 0.3
"#;
const ITR_ROLES: &str = "itr --time time --event event --treatment treatment --covariates x1,x2";

const USHAPE: &str = r#"
family = "ushape"
covariates = { x = "uniform(-5, 10)", z = "bernoulli(0.5)" }
index = "max(-x + z, 2*x)"
left = ["z"]
n = 300
censoring = 0.2
at = { x = 1, z = 1 }
survival_time = 0.5
test_size = 0
"#;

const CURE: &str = r#"
family = "cure"
covariates = { z = "bernoulli(0.5)" }
incidence = "0.5 + 0.5*z"
latency = "0.5*z"
origin = "uniform(0, 3)"
gap = "uniform(0.5, 1.5)"
follow_up = "uniform(8, 12)"
exact = 0.3
n = 200
"#;

/// A design, a method with its options, and the arguments that ask `fit` for the same.
fn pairs() -> Vec<(String, String, String)> {
    let mut pairs = Vec::new();
    // A curved rule has no coefficients, so its values are compared below.
    for learner in learners().iter().filter(|it| it.name != "dr-additive") {
        let assumed = if learner.is_published {
            "0.5"
        } else {
            "logistic"
        };
        let flags = format!(
            "{ITR_ROLES} --method {} --propensity {assumed} --folds 0",
            learner.name
        );
        pairs.push((ITR.into(), format!("method = '{}'", learner.name), flags));
    }
    pairs.push((
        format!("{ITR}horizon = 3"),
        "method = 'fitted-rule'\nlearner = 'ss'\nimputation = 'linear'".into(),
        format!("{ITR_ROLES} --horizon 3 --method ss --imputation linear --splits 1"),
    ));
    pairs.push((
        format!("{ITR}horizon = 3"),
        "method = 'fitted-rule'\nlearner = 'dr-additive'\nsplits = 2".into(),
        format!("{ITR_ROLES} --horizon 3 --method dr-additive --splits 2"),
    ));
    let asked = "--time time --event event --biomarker x --left z --at x=1,z=1 --horizon 0.5";
    for (method, flag) in [("averaged", ""), ("mce", " --method mce")] {
        pairs.push((
            format!("{USHAPE}region_time = 0.5\nregion_risk = 0.5"),
            format!("method = '{method}'"),
            format!("ushape {asked} --risk-limit 0.5{flag}"),
        ));
    }
    for method in ["sieve", "midpoint"] {
        let roles =
            "--origin origin_left,origin_right --event event_left,event_right --covariates z";
        pairs.push((
            CURE.into(),
            format!("method = '{method}'"),
            format!("cure {roles} --method {method}"),
        ));
    }
    pairs
}

/// Runs two replications with no resamples and with six, and gives the estimates of the second.
fn study(design: &str, method: &str) -> (Scratch, [Vec<Row>; 2]) {
    let study =
        format!("replications = 2\n[design]{design}\n[methods.m]\n{method}\nresamples = [0, 6]");
    let scratch = Scratch::with("s.toml", study);
    scratch.run(&["run", "s.toml"]);
    let rows = scratch.rows("results/s/replications.parquet");
    let of = |label| select(&rows, &[("method", label), ("rep", "2")]);
    (scratch, ["m[resamples=0]", "m[resamples=6]"].map(of))
}

#[test]
fn fit_gives_a_studys_estimates_and_errors_on_its_sample_whatever_the_resamples() {
    for (design, method, flags) in pairs() {
        let (scratch, stored) = study(&design, &method);
        let points = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row["estimate"].clone()));
        assert_eq!(points(&stored[0]), points(&stored[1]), "{method}");

        for (resamples, stored) in [0, 6].into_iter().zip(&stored) {
            let label = format!("m[resamples={resamples}]");
            let replay = scratch.run(&[
                "replay", "s.toml", "--rep", "2", "--method", &label, "--data", "d.csv",
            ]);
            let seed = replay.stderr.rsplit("--seed ").next().unwrap().trim();
            let command = format!("fit {flags} d.csv --resamples {resamples} --seed {seed}");
            let fit = scratch.json(&command.split(' ').collect::<Vec<_>>());
            let estimates = fit["estimates"].as_array().unwrap();
            assert!(
                estimates.len() >= 3 && estimates[0]["estimate"].is_number(),
                "{command}"
            );
            // A study has the two values of which the average effect is the difference.
            for estimate in estimates
                .iter()
                .filter(|row| row["name"] != "average_effect")
            {
                let row = &select(stored, &[("estimand", estimate["name"].as_str().unwrap())])[0];
                for (field, column) in [
                    ("estimate", "estimate"),
                    ("se", "se"),
                    ("lower", "ci_lower"),
                ] {
                    assert_eq!(
                        estimate[field].as_f64(),
                        row[column].parse().ok(),
                        "{command}: {estimate}"
                    );
                }
            }
            let resamples_it = resamples > 0 && !method.contains("quantile");
            assert!(!resamples_it || estimates[0]["se"].is_number(), "{command}");
        }
    }
}

#[test]
fn a_study_refuses_and_doubts_what_fit_does() {
    let separated = ITR.replace("plogis(0.5*x2)", "plogis(1e5*x2)");
    let (_, [rows, _]) = study(&separated, "method = 'dr-logistic'");
    assert!(
        rows[0]["message"].contains("determine the treatment"),
        "{rows:?}"
    );

    let (_, [rows, _]) = study(ITR, "method = 'dr-logistic'\npropensity = 0.2");
    assert!(rows[0]["status"] == "ok" && rows[0]["message"].contains("contradict a propensity"));

    let monotone = USHAPE.replace("max(-x + z, 2*x)", "x");
    for method in ["method = 'averaged'", "method = 'mce'"] {
        let (_, [rows, _]) = study(&monotone, method);
        assert_eq!(
            select(&rows, &[("estimand", "u_shape_supported")])[0]["estimate"],
            "0"
        );
    }
}
