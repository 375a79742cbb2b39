//! Rules among three or more arms, in `fit itr`, `predict` and studies.

use serde_json::Value;

use crate::harness::{Scratch, external, select};

/// Arm `b` is best where x > 1, `c` where x < −1, and `a` between. No one is censored. The site
/// `far` has only arm `c`.
fn patients() -> String {
    let row = |row: u32| {
        let x = f64::from(row / 3) / 25.0 - 3.0;
        let (arm, gain) = [("a", 0.0), ("b", x - 1.0), ("c", -x - 1.0)][row as usize % 3];
        let time = 8.0 + gain + f64::from(row * 5 % 7) / 7.0;
        let site = if row % 30 == 2 { "far" } else { "near" };
        format!("{time},1,{arm},{x},{site}\n")
    };
    format!("t,d,rx,x,site\n{}", String::from_iter((0..450).map(row)))
}

fn command<'a>(covariates: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    let start =
        "fit itr p.csv --time t --event d --treatment rx --resamples 0 --splits 1 --horizon 10";
    start
        .split(' ')
        .chain(["--covariates", covariates])
        .chain(more.iter().copied())
        .collect()
}

fn estimate(fit: &Value, name: &str) -> f64 {
    let mut rows = fit["estimates"].as_array().unwrap().iter();
    rows.find(|row| row["name"] == name).unwrap()["estimate"]
        .as_f64()
        .unwrap()
}

fn column(scratch: &Scratch, file: &str, name: &str) -> Vec<String> {
    scratch
        .rows(file)
        .iter()
        .map(|row| row[name].clone())
        .collect()
}

#[test]
fn a_column_of_three_arms_gives_one_rule_that_predict_repeats() {
    let scratch = Scratch::with("p.csv", patients());
    let fit = scratch.json(&command("x", &["--out", "out"]));
    assert_eq!(fit["arms"], serde_json::json!(["a", "b", "c"]));
    assert_eq!(fit["verdict"], "heterogeneous");
    assert_eq!(fit["better_arm"], "a");
    // The noise has a mean of 3/7. Without the horizon, the best rule would add 2/3.
    assert!((estimate(&fit, "value_arm_a") - (8.0 + 3.0 / 7.0)).abs() < 0.02);
    assert!((estimate(&fit, "gain_over_arm_a") - 0.63).abs() < 0.05);

    scratch.write("new.csv", "x,y\n-2,1\n0,1\n2,1\n,1\n");
    scratch.run(&["predict", "out", "new.csv", "--out", "new-advice.csv"]);
    assert_eq!(
        column(&scratch, "new-advice.csv", "recommended"),
        ["c", "a", "b", ""]
    );
    let gain: f64 = column(&scratch, "new-advice.csv", "expected_gain")[0]
        .parse()
        .unwrap();
    assert!((gain - 1.0).abs() < 0.2, "{gain}");
    scratch.run(&["predict", "out", "p.csv", "--out", "again.csv"]);
    for name in ["recommended", "runner_up"] {
        assert_eq!(
            column(&scratch, "again.csv", name),
            column(&scratch, "out/recommendations.csv", name)
        );
    }

    let mut rule: Value = serde_json::from_str(&scratch.read("out/rule.json")).unwrap();
    assert_eq!(rule["format"], 4);
    rule["pairs"].as_array_mut().unwrap().pop();
    scratch.write("cut.json", rule.to_string());
    assert!(
        scratch
            .refusal(&["predict", "cut.json", "new.csv"])
            .contains("damaged")
    );
}

#[test]
fn the_names_of_the_arms_change_no_value_and_no_test() {
    let [first, second] = [patients(), patients().replace(",a,", ",z,")]
        .map(|table| Scratch::with("p.csv", table).json(&command("x", &[])));
    assert!((estimate(&first, "value") - estimate(&second, "value")).abs() < 1e-6);
    assert!((estimate(&first, "value_arm_a") - estimate(&second, "value_arm_z")).abs() < 1e-6);
    assert_eq!(first["recommended"][0], second["recommended"][2]);
}

#[test]
fn a_level_that_two_arms_lack_is_left_out_of_their_index_with_a_warning() {
    let scratch = Scratch::with("p.csv", patients());
    for (method, out) in [("dr-logistic", "line"), ("dr-additive", "curve")] {
        let fit = scratch.json(&command("site,x", &["--method", method, "--out", out]));
        assert!(
            fit["warnings"]
                .to_string()
                .contains("`site=far` (rows: 15) has rx = c")
        );
        scratch.run(&["predict", out, "p.csv"]);
    }
}

#[test]
fn an_unequal_propensity_and_a_rare_arm_are_refused() {
    let scratch = Scratch::with("p.csv", patients());
    assert!(
        scratch
            .refusal(&command("x", &["--propensity", "0.5"]))
            .contains("0.333")
    );
    scratch.write("p.csv", patients().replacen(",b,", ",bb,", 1));
    let refusal = scratch.refusal(&command("x", &[]));
    assert!(
        refusal.contains("line 3") && refusal.contains("`bb` has only 1"),
        "{refusal}"
    );
}

#[test]
fn a_code_for_an_unknown_treatment_is_no_arm_unless_the_user_says_so() {
    for code in ["9", "Unknown"] {
        let scratch = Scratch::with("p.csv", patients().replace(",c,", &format!(",{code},")));
        let refusal = scratch.refusal(&command("x", &[]));
        assert!(
            refusal.contains(&format!("--missing rx={code}")),
            "{refusal}"
        );
        let fit = scratch.json(&command("x", &["--as-is"]));
        assert_eq!(fit["arms"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn no_arm_is_named_as_best_where_a_group_never_gets_it() {
    // Arm `c` is far ahead in both groups of rows, but no patient of the site `far` can have another.
    let row = |row: u32| {
        let (arm, gain) = [("a", 0.0), ("b", 0.0), ("c", 2.0)][row as usize % 3];
        let site = if row % 9 == 2 { "far" } else { "near" };
        let time = 5.0 + gain + f64::from(row * 5 % 7) / 7.0;
        format!("{time},1,{arm},{},{site}\n", row % 11)
    };
    let rows = String::from_iter((0..450).map(row));
    let scratch = Scratch::with("p.csv", format!("t,d,rx,x,site\n{rows}"));
    let best = |covariates: &str| {
        let mut arguments = command(covariates, &[]);
        arguments.retain(|word| !["--horizon", "10"].contains(word));
        scratch.json(&arguments)["better_arm"].clone()
    };
    assert_eq!(best("x"), "c");
    assert_eq!(best("x,site"), Value::Null);
}

const DESIGN: &str = r#"
replications = 60
[design]
family = "itr"
covariates = { x = "bernoulli(0.5)", z = "normal(0, 1)" }
n = 600
censoring = 0.2
horizon = 1
"#;

#[test]
fn truths_and_scores_of_three_arms_match_algebra() {
    // The hazards of arms 0, 1 and 2 are 1, 1/2 and 2 where x = 1, and 1, 2 and 1/2 where x = 0.
    let by_effects = r#"
arms = ["log(2)*(2*x - 1)", "log(2)*(1 - 2*x)"]
error = "log(exponential(1))"
"#;
    let by_recipe = r#"
arms = 3
event_time = "exponential(ifelse(treatment == 0, 1, ifelse(treatment == 2 - x, 0.5, 2)))"
"#;
    let rest = r#"
arm_log_odds = ["x", "0.5*z - x"]
[methods]
ones = { method = "fixed-rule", rule = "1" }
best = { method = "fixed-rule", rule = "2 - x" }
"#;
    let mean = |hazard: f64| -libm::expm1(-hazard) / hazard;
    for time in [by_effects, by_recipe] {
        let scratch = Scratch::with("study.toml", [DESIGN, time, rest].concat());
        scratch.run(&["run", "study.toml", "--out", "out"]);
        let rows = scratch.rows("out/summary.parquet");
        let figure = |method: &str, estimand: &str, measure: &str| -> f64 {
            let cells = [
                ("method", method),
                ("estimand", estimand),
                ("measure", measure),
            ];
            select(&rows, &cells)[0]["value"].parse().unwrap()
        };
        assert_eq!(figure("best", "rule", "pcd_fresh"), 1.0);
        assert_eq!(figure("best", "rule", "regret"), 0.0);
        assert!((figure("ones", "rule", "pcd_fresh") - 0.5).abs() < 0.01);
        let regret = (mean(0.5) - mean(2.0)) / 2.0;
        assert!((figure("ones", "rule", "regret") - regret).abs() < 0.005);
        // The Monte Carlo error of these means is about 0.003.
        assert!((figure("best", "value", "mean") - mean(0.5)).abs() < 0.012);
        for estimand in ["value", "value_arm_0", "value_arm_2", "gain_over_arm_1"] {
            assert!(figure("best", estimand, "bias").abs() < 0.012, "{estimand}");
            assert!(figure("best", estimand, "coverage") > 0.85, "{estimand}");
        }
    }
}

#[test]
fn a_design_whose_arms_do_not_add_up_is_refused() {
    for (keys, expected) in [
        ("arms = ['x']", "for two arms in all, set `contrast`"),
        ("arms = 3", "lists the effects"),
        ("arms = ['x', 'z']\ncontrast = 'x'", "not both"),
        (
            "arms = ['x', 'z']\narm_log_odds = ['x']",
            "lists 2 formulas",
        ),
        ("contrast = 'x'\narm_log_odds = ['x']", "needs `arms`"),
    ] {
        let scratch = Scratch::with(
            "study.toml",
            format!("{DESIGN}{keys}\n[methods.dr-logistic]"),
        );
        let refusal = scratch.refusal(&["check", "study.toml"]);
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn all_four_arms_of_actg_175_are_fitted_in_one_command() {
    let (scratch, path) = (Scratch::new(), external("SURVLAB_DATA", "actg175.csv"));
    let flags = "--time days --event cens=1 --treatment arms --horizon 1000 --resamples 0 \
                 --covariates age,wtkg,karnof,cd40,cd80,homo";
    let fit = scratch.json(&Vec::from_iter(
        ["fit", "itr", &path].into_iter().chain(flags.split(' ')),
    ));
    assert_eq!(fit["rows"]["used"], 2139);
    assert!(fit["p_no_effect"].as_f64().unwrap() < 0.001);
    // Restricted means of each arm's Kaplan–Meier curve, from R. Their standard errors are about 10.
    for (arm, unadjusted) in [827.9, 921.0, 918.4, 902.6].into_iter().enumerate() {
        assert!((estimate(&fit, &format!("value_arm_{arm}")) - unadjusted).abs() < 10.0);
    }
}
