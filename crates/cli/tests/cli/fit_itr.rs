//! `survlab fit itr`: its numbers and its files.

use serde_json::Value;

use crate::harness::{Scratch, repository};

/// The README's analysis of `data`, followed by `more`.
pub fn example<'a>(data: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    let roles = "--time months --event status=relapsed --treatment arm=drug \
                 --covariates age,marker,stage --id id";
    let start = ["fit", "itr", data].into_iter().chain(roles.split(' '));
    start.chain(more.iter().copied()).collect()
}

/// A folder with the example's patients in `patients.csv`.
pub fn with_patients() -> Scratch {
    let patients = std::fs::read(repository("examples/patients.csv")).unwrap();
    Scratch::with("patients.csv", patients)
}

/// `csv`, which has no quotes, with each cell of one column changed.
pub fn with_column(csv: &str, name: &str, change: impl Fn(&str) -> String) -> String {
    let (header, rows) = csv.split_once('\n').unwrap();
    let mut names = header.split(',').map(|name| name.trim_matches('"'));
    let column = names.position(|known| known == name).unwrap();
    let changed = rows.lines().map(|row| {
        let mut cells: Vec<String> = row.split(',').map(String::from).collect();
        if !cells[column].is_empty() {
            cells[column] = change(&cells[column]);
        }
        cells.join(",") + "\n"
    });
    format!("{header}\n{}", changed.collect::<String>())
}

/// The `treat` column of a file of recommendations.
pub fn advice(scratch: &Scratch, file: &str) -> Vec<String> {
    let rows = scratch.rows(file).into_iter();
    rows.map(|row| row["treat"].clone()).collect()
}

fn figures(rows: &Value, field: &str) -> Vec<f64> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row[field].as_f64().unwrap_or(f64::NAN))
        .collect()
}

const REPLAYED: &str = "--time time --event event --treatment treatment --resamples 0";

#[test]
fn the_linear_parts_and_the_protocol_give_the_rules_that_r_computed() {
    let expected = std::fs::read(repository("testdata/itr_sample.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    let (protocol, default) = (&expected["protocol"], &expected["section3"]);
    let data = repository("testdata/itr_sample.csv");
    for (method, field, reference) in [
        ("dr-logistic", "estimate", &default["beta"]),
        ("dr-logistic", "se", &default["sandwich_se"]),
        ("published-sup", "estimate", &protocol["supervised"]["beta"]),
        (
            "published-ss",
            "estimate",
            &protocol["semi_supervised"]["beta"],
        ),
        (
            "bandwidth-control",
            "estimate",
            &protocol["control"]["beta"],
        ),
    ] {
        let mut arguments = vec!["fit", "itr", data.to_str().unwrap(), "--method", method];
        arguments.extend(REPLAYED.split(' '));
        arguments.extend(["--covariates", "x1,x2,x3,x4", "--propensity", "0.5"]);
        if method == "dr-logistic" {
            arguments
                .extend("--search logistic --outcome-model aft --censoring-model km".split(' '));
        }
        let fit = Scratch::new().json(&arguments);
        assert_eq!(fit["rows"]["unlabelled"], 2000);
        let ours = figures(&fit["estimates"], field);
        for (term, theirs) in reference.as_array().unwrap().iter().enumerate() {
            let gap = (ours[term] - theirs.as_f64().unwrap()).abs();
            assert!(gap < 1e-6, "{method} {field} {term}: {gap}");
        }
    }
}

#[test]
fn the_example_recovers_the_rule_that_generated_it() {
    let scratch = with_patients();
    let fit = scratch.json(&example("patients.csv", &["--out", "out"]));
    assert!(fit["p_no_heterogeneity"].as_f64().unwrap() < 0.001);
    assert!(
        fit["labelled_against_unlabelled"]["hotelling"]["p_value"]
            .as_f64()
            .unwrap()
            < 0.001
    );
    let (patients, advised) = (
        scratch.rows("patients.csv"),
        scratch.rows("out/recommendations.csv"),
    );
    let correct = advised.iter().filter(|row| {
        let patient = &patients[row["row"].parse::<usize>().unwrap() - 1];
        assert_eq!(
            (&patient["id"], &patient["arm"]),
            (&row["id"], &row["received"])
        );
        assert_eq!(patient["months"].is_empty(), row["labelled"] == "0");
        let [age, marker] = ["age", "marker"].map(|name| patient[name].parse::<f64>().unwrap());
        (0.35 * (marker - 3.0) > 0.03 * (age - 58.0)) == (row["recommended"] == "drug")
    });
    assert!(correct.count() as f64 > 0.85 * advised.len() as f64);
    assert_eq!(advised[0]["id"], "0001");
    assert_eq!(
        advised.len() + scratch.rows("out/dropped.csv").len(),
        patients.len()
    );
    for plot in [
        "kaplan_meier.svg",
        "kaplan_meier_by_rule.svg",
        "overlap.svg",
    ] {
        assert!(
            scratch
                .read(&format!("out/{plot}"))
                .contains("arm = standard")
        );
    }
}

#[test]
fn no_recommendation_depends_on_the_unit_of_time_or_of_a_covariate() {
    let scratch = with_patients();
    let rescale = |factor: f64, shift: f64| {
        move |cell: &str| (cell.parse::<f64>().unwrap() * factor + shift).to_string()
    };
    let csv = with_column(
        &scratch.read("patients.csv"),
        "months",
        rescale(30.4375, 0.0),
    );
    let csv = with_column(&csv, "marker", rescale(1e-6, 0.0));
    scratch.write("other.csv", with_column(&csv, "age", rescale(-1.0, 2026.0)));
    for (data, out) in [("patients.csv", "a"), ("other.csv", "b")] {
        scratch.run(&example(data, &["--resamples", "0", "--out", out]));
    }
    assert_eq!(
        advice(&scratch, "a/recommendations.csv"),
        advice(&scratch, "b/recommendations.csv")
    );
}

#[test]
fn the_seed_moves_the_intervals_and_the_threads_move_nothing() {
    let scratch = with_patients();
    let [one, two, reseeded] =
        [["--threads", "1"], ["--threads", "2"], ["--seed", "7"]].map(|[flag, value]| {
            scratch.json(&example(
                "patients.csv",
                &["--resamples", "20", flag, value],
            ))
        });
    assert_eq!(one, two);
    let both = |field| [&one, &reseeded].map(|fit| figures(&fit["coefficients"], field));
    assert_eq!(both("estimate")[0], both("estimate")[1]);
    assert_ne!(both("se")[0], both("se")[1]);
}

#[test]
fn a_propensity_that_the_data_contradict_gets_a_warning() {
    let scratch = with_patients();
    let warnings = |more: &[&str]| scratch.run(&example("patients.csv", more)).stderr;
    assert!(warnings(&["--resamples", "0", "--propensity", "0.2"]).contains("contradict"));
    let trial = [
        "--resamples",
        "0",
        "--propensity",
        "0.43",
        "--where",
        "stage != 'III'",
    ];
    assert!(!warnings(&trial).contains("contradict"));
}

#[test]
fn another_analysis_is_replaced_only_on_request_and_leaves_no_files_behind() {
    let scratch = with_patients();
    let first = example("patients.csv", &["--resamples", "0", "--out", "out"]);
    scratch.run(&first);
    scratch.run(&first);
    let rule = scratch.read("out/rule.json");
    let second = [&first[..], &["--horizon", "30"]].concat();
    assert!(scratch.refusal(&second).contains("holds another analysis"));

    let csv = scratch.read("patients.csv");
    let complete: Vec<&str> = csv.lines().filter(|row| !row.contains(",,I")).collect();
    scratch.write("patients.csv", complete[..900].join("\n"));
    assert!(scratch.refusal(&first).contains("nothing was written"));
    assert_eq!(scratch.read("out/rule.json"), rule);

    scratch.write("out/notes.txt", "mine");
    scratch.run(&[&second[..], &["--replace"]].concat());
    assert_ne!(scratch.read("out/rule.json"), rule);
    assert!(!scratch.path("out/dropped.csv").exists());
    assert_eq!(scratch.read("out/notes.txt"), "mine");
}

#[test]
fn the_input_is_never_replaced() {
    let scratch = with_patients();
    let csv = scratch.read("patients.csv");
    scratch.write("estimates.csv", &csv);
    let arguments = example(
        "estimates.csv",
        &["--resamples", "0", "--out", ".", "--replace"],
    );
    assert!(scratch.refusal(&arguments).contains("is an input"));
    assert_eq!(scratch.read("estimates.csv"), csv);
}

#[test]
fn users_text_stays_text_in_every_file() {
    let scratch = with_patients();
    let csv = with_column(&scratch.read("patients.csv"), "id", |id| format!("=A{id}"));
    scratch.write("patients.csv", csv.replace("standard", "@<script>"));
    scratch.run(&example(
        "patients.csv",
        &["--resamples", "0", "--out", "out"],
    ));
    assert!(
        scratch
            .read("out/recommendations.csv")
            .contains(",'=A0002,'@<script>,")
    );
    for file in ["fit.html", "overlap.svg"] {
        let page = scratch.read(&format!("out/{file}"));
        assert!(page.contains("&lt;script") && !page.contains("<script"));
    }
}

#[test]
fn new_patients_need_no_confounder_and_get_the_gains_of_the_fit() {
    let scratch = with_patients();
    let command = "fit itr patients.csv --time months --event status=relapsed --treatment arm=drug \
                   --covariates age,marker --confounders stage --resamples 10 --out out";
    let fit = scratch.json(&Vec::from_iter(command.split(' ')));
    assert_eq!(fit["coefficients"].as_array().unwrap().len(), 3);
    assert_eq!(fit["balance"][3]["name"], "stage=III");

    scratch.write(
        "new.csv",
        scratch.read("patients.csv").replacen("stage", "other", 1),
    );
    scratch.run(&["predict", "out", "new.csv", "--out", "advice.csv"]);
    let predicted = scratch.rows("advice.csv");
    for row in scratch.rows("out/recommendations.csv") {
        let same = &predicted[row["row"].parse::<usize>().unwrap() - 1];
        let [fitted, new] = [&row, same].map(|row| row["expected_gain"].parse::<f64>().unwrap());
        assert!((fitted - new).abs() < 1e-9);
    }
    let twice = example("patients.csv", &["--confounders", "age"]);
    assert!(
        scratch
            .refusal(&twice)
            .contains("--covariates and --confounders")
    );
}

#[test]
fn the_better_arm_is_named_whichever_is_called_treated_and_labels_go_unmentioned() {
    let scratch = with_patients();
    let fit = |arm: &str| {
        let command = format!(
            "fit itr patients.csv --time months --event status=relapsed --treatment arm={arm} \
             --covariates age,marker,stage --where marker>4&!is.na(months) --resamples 0 --out {arm}"
        );
        let fit = scratch.json(&Vec::from_iter(command.split(' ')));
        assert_eq!(fit["better_arm"], "drug");
        let page = scratch.read(&format!("{arm}/fit.html")).to_lowercase();
        assert!(page.contains("arm = drug is the better arm") && page.contains("number at risk"));
        assert!(!page.contains("labelled"));
        let estimates = figures(&fit["estimates"], "estimate");
        let [.., all, none, _, _, effect] = estimates[..] else {
            panic!("there are five values and the average effect");
        };
        assert!((all - none - effect).abs() < 1e-9);
        effect
    };
    assert!((fit("drug") + fit("standard")).abs() < 1e-4);
}
