//! `survlab predict`.

use survlab_core::StreamKey;

use crate::fit_itr::{example, with_patients};
use crate::harness::{Scratch, repository};

fn fitted(more: &[&str]) -> Scratch {
    let scratch = with_patients();
    let flags = [&["--resamples", "0", "--out", "fit"], more].concat();
    scratch.run(&example("patients.csv", &flags));
    scratch
}

#[test]
fn a_saved_rule_repeats_the_fits_own_recommendations() {
    for method in ["dr-logistic", "dr-additive"] {
        repeats_itself(&fitted(&["--method", method]));
    }
}

fn repeats_itself(scratch: &Scratch) {
    scratch.run(&[
        "predict",
        "fit/rule.json",
        "patients.csv",
        "--out",
        "new.csv",
    ]);
    let (mut again, first) = (
        scratch.rows("new.csv"),
        scratch.rows("fit/recommendations.csv"),
    );
    assert_eq!(again.len(), 1000);
    again.retain(|row| !row["note"].starts_with("no advice"));
    assert_eq!(again.len(), first.len());
    for (again, first) in again.iter().zip(&first) {
        assert!(
            ["id", "recommended", "index"]
                .iter()
                .all(|name| again[*name] == first[*name])
        );
    }
}

#[test]
fn one_patient_is_coded_as_the_fit_was_whatever_the_order_of_columns() {
    let scratch = fitted(&[]);
    scratch.write("one.csv", "Stage;MARKER;age\niii;2,5;40\n");
    scratch.write(
        "new.csv",
        scratch.run(&["predict", "fit", "one.csv"]).stdout,
    );
    let rule: serde_json::Value = serde_json::from_str(&scratch.read("fit/rule.json")).unwrap();
    let slope = |term: usize| rule["coefficients"][term]["value"].as_f64().unwrap();
    let by_hand = rule["intercept"].as_f64().unwrap() + 40.0 * slope(0) + 2.5 * slope(1) + slope(3);
    let index: f64 = scratch.rows("new.csv")[0]["index"].parse().unwrap();
    assert!((index - by_hand).abs() < 1e-12);
}

#[test]
fn a_lone_column_may_have_decimal_commas() {
    let scratch = with_patients();
    let fit = "fit itr patients.csv --time months --event status=relapsed --treatment arm=drug \
               --covariates marker --resamples 0 --out fit";
    scratch.run(&Vec::from_iter(fit.split(' ')));
    let [points, commas] = ["marker\n2.5\n3\n", "marker\r\n2,5\r\n3\r\n"].map(|csv| {
        scratch.write("new.csv", csv);
        scratch.run(&["predict", "fit", "new.csv"]).stdout
    });
    assert_eq!(points, commas);
}

#[test]
fn patients_unlike_the_fitted_ones_are_marked_or_refused() {
    let scratch = fitted(&[]);
    scratch.write("new.csv", "age,marker,stage\n600,2,I\n50,,I\n50,2,I\n");
    let ended = scratch.run(&["predict", "fit", "new.csv", "--out", "advice.csv"]);
    assert!(
        ended
            .stderr
            .contains("`age` is outside its fitted range of 35 to 80")
    );
    let rows = scratch.rows("advice.csv");
    assert_eq!(
        [0, 1, 2].map(|row| rows[row]["note"].is_empty()),
        [false, false, true]
    );
    assert_eq!(rows[1]["recommended"], "");

    scratch.write("new.csv", "age,marker,stage\n50,2,I\n50,2,IV\n");
    let message = scratch.refusal(&["predict", "fit", "new.csv"]);
    assert!(
        message.contains("line 3, column `stage`: `IV` did not occur"),
        "{message}"
    );
    scratch.write("new.csv", "age,stage\n50,I\n");
    assert!(
        scratch
            .refusal(&["predict", "fit", "new.csv"])
            .contains("no column `marker`")
    );
}

#[test]
fn doubts_about_a_rule_travel_with_it() {
    let scratch = fitted(&["--method", "published-sup"]);
    let ended = scratch.run(&["predict", "fit", "patients.csv"]);
    assert!(ended.stderr.contains("protocol stops before it converges"));
}

#[test]
fn poor_overlap_in_the_fit_is_repeated_with_the_advice() {
    let advice = |is_confounded: bool| {
        let mut table = String::from("time,event,arm,x\n");
        for (row, draws) in StreamKey::new(1).uniforms(1200).chunks(3).enumerate() {
            let (time, x) = (1.0 + draws[0], draws[1]);
            let is_treated = draws[2] < 0.5 && !(is_confounded && x < 0.6);
            table += &format!(
                "{time},{},{},{x}\n",
                u8::from(row % 5 > 0),
                u8::from(is_treated)
            );
        }
        let scratch = Scratch::with("patients.csv", table);
        let fit = "fit itr patients.csv --time time --event event --treatment arm --covariates x \
                   --resamples 0 --out fit";
        scratch.run(&Vec::from_iter(fit.split(' ')));
        scratch.run(&["predict", "fit", "patients.csv"]).stderr
    };
    assert!(advice(true).contains("almost always got the same arm"));
    assert!(!advice(false).contains("almost always"));
}

#[test]
fn only_a_whole_rule_of_this_format_is_applied() {
    let scratch = fitted(&[]);
    let rule = scratch.read("fit/rule.json");
    for (content, words) in [
        (
            rule.replace("\"format\": 1", "\"format\": 5"),
            "has format 5",
        ),
        (rule.replace("\"format\": 1", "\"format\": 2"), "damaged"),
        (rule.replace("stage=II\"", "stage=V\""), "damaged"),
        (
            rule.replace("\"intercept\"", "\"constant\""),
            "missing field `intercept`",
        ),
        (rule[..rule.len() / 2].to_owned(), "not a saved rule"),
        (scratch.read("fit/fit.json"), "not a saved rule"),
    ] {
        scratch.write("rule.json", content);
        let message = scratch.refusal(&["predict", "rule.json", "patients.csv"]);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_rule_saved_by_the_first_release_gives_the_advice_that_it_gave() {
    let files = ["testdata/format-1-rule.json", "examples/new_patients.csv"].map(repository);
    let [rule, patients] = files.each_ref().map(|path| path.to_str().unwrap());
    let scratch = Scratch::new();
    scratch.run(&["predict", rule, patients, "--out", "new.csv"]);
    let given = [
        -0.909_255_822,
        0.468_106_881,
        -0.548_799_871,
        0.037_814_420,
        0.283_308_350,
    ];
    let rows = scratch.rows("new.csv");
    assert_eq!(rows.len(), given.len());
    for (row, index) in rows.iter().zip(given) {
        assert!((row["index"].parse::<f64>().unwrap() - index).abs() < 1e-9);
    }
}

#[test]
fn a_curved_rule_is_the_documented_formula_and_is_refused_if_damaged() {
    let scratch = fitted(&["--method", "dr-additive"]);
    assert!(scratch.read("fit/parts.svg").contains(">marker<"));
    let mut rule: serde_json::Value = serde_json::from_str(&scratch.read("fit/rule.json")).unwrap();
    assert_eq!(rule["format"], 2);
    let curve = |log: Option<[f64; 2]>, slope: f64, weight: f64| {
        serde_json::json!({
            "scale": { "log": log, "centre": 1.0, "spread": 2.0 },
            "slope": slope, "knots": [-1.0, 0.0, 1.0], "weights": [weight, -2.0 * weight, weight],
        })
    };
    let flat = curve(None, 0.0, 0.0);
    rule["curves"] = vec![
        curve(None, 0.0, 0.1),
        curve(Some([0.5, 2.0]), 3.0, 0.0),
        flat.clone(),
        flat,
    ]
    .into();
    rule["products"] = serde_json::json!([{ "of": [0, 1], "coefficient": -0.5 }]);
    rule["intercept"] = 1.into();
    (0..4).for_each(|term| rule["coefficients"][term]["value"] = 0.25.into());
    scratch.write("rule.json", rule.to_string());
    scratch.write("one.csv", "stage,marker,age\nIII,2.5,41\n");
    scratch.run(&["predict", "rule.json", "one.csv", "--out", "new.csv"]);
    let (age, marker) = (20.0, (std::f64::consts::LN_2 - 1.0) / 2.0);
    let cubes = 0.1 * (9261.0 - 2.0 * 8000.0 + 6859.0);
    let by_hand = 1.0 + 0.25 * 44.5 + cubes + 3.0 * marker - 0.5 * age * marker;
    let index: f64 = scratch.rows("new.csv")[0]["index"].parse().unwrap();
    assert!((index - by_hand).abs() < 1e-9, "{index} against {by_hand}");

    rule["products"][0]["of"][1] = 4.into();
    scratch.write("rule.json", rule.to_string());
    assert!(
        scratch
            .refusal(&["predict", "rule.json", "one.csv"])
            .contains("damaged")
    );
}

#[test]
fn its_output_replaces_no_input() {
    let scratch = fitted(&[]);
    let to = |out| ["predict", "fit", "patients.csv", "--out", out, "--replace"];
    assert!(
        scratch
            .refusal(&to("./patients.csv"))
            .contains("is an input")
    );
    assert!(
        scratch
            .refusal(&to("fit/rule.json"))
            .contains("is an input")
    );
    assert!(
        scratch
            .refusal(&to("fit/estimates.csv")[..5])
            .contains("--replace")
    );
}
