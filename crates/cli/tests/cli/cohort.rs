//! `cohort`: covariates that are resampled from a user's table.

use std::path::Path;

use crate::harness::{Scratch, repository, select};

/// Five patients whose ages appear in no other number.
const PATIENTS: &str = "name,age,marker,stage\nAda Quill,41.80731,10,I\nBo Yarrow,52.91642,20,II
Cy Thorne,63.72953,25,II\nDi Sorrel,74.63864,30,III\nEd Larkin,85.54775,30,III\n";
const COHORT: &str = "cohort = { file = 'patients.csv', columns = ['age', 'marker', 'stage'] }";
const MEAN_AGE: f64 = 63.727_93;

const TRIAL: &str = "family = 'trial'\nbaseline = 'exponential(0.1)'
    effect = \"-0.5*treatment + 0.7*(stage == 'III')\"
    [methods.cox]\nterms = ['treatment', 'stage']";

/// The design and the methods of a study in each family.
const FAMILIES: [&str; 5] = [
    TRIAL,
    "family = 'custom'\nkeep = 'age < 100'\n[design.variables]
    time = { hazard = \"0.1*t*exp(stage %in% c('II', 'III'))\" }\nevent = 1\n[methods.cox]\nterms = ['age']",
    "family = 'itr'\nhorizon = 2\ncontrast = \"(stage == 'III') - 0.5\"
    [methods.fixed-rule]\nrule = \"stage != 'I'\"",
    "family = 'ushape'\nbiomarker = 'x'\ncovariates.x = 'normal(age/60, 1)'\nshared = ['stage']
    index = \"max(1 - x, x - 1) + (stage == 'III')\"\n[methods.mce]",
    "family = 'cure'\nincidence = \"1 + (stage == 'III')\"\nlatency = 'age/100'\norigin = 'uniform(0, 1)'
    gap = 0.3\nfollow_up = 8\n[methods.midpoint]\nincidence = ['stage']\nlatency = ['age']",
];

fn study(cohort: &str, rest: &str) -> Scratch {
    let scratch = Scratch::with("patients.csv", PATIENTS);
    let truth = "truth.mean_age = { mean = 'age' }";
    let config = format!("replications = 2\n[design]\nn = 200\n{cohort}\n{truth}\n{rest}");
    scratch.write("study.toml", config);
    scratch
}

fn files(folder: &Path) -> Vec<Vec<u8>> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => files(&path),
        path => vec![std::fs::read(path).unwrap()],
    };
    std::fs::read_dir(folder).unwrap().flat_map(read).collect()
}

#[test]
fn every_family_resamples_whole_rows_and_shows_none() {
    for rest in FAMILIES {
        let scratch = study(COHORT, rest);
        let [checked, run] = ["check", "run"].map(|command| scratch.run(&[command, "study.toml"]));
        assert!(
            checked.stdout.contains(&format!("{MEAN_AGE:.2}")[..4]),
            "{}",
            checked.stdout
        );
        assert!(!checked.stdout.contains("row 1"), "{}", checked.stdout);
        let replications = scratch.rows("results/study/replications.parquet");
        assert!(
            replications.iter().any(|row| !row["estimate"].is_empty()),
            "{}",
            run.stdout
        );

        let mut written = files(&scratch.path("results"));
        written.extend([checked.stdout, run.stdout, run.stderr].map(String::into_bytes));
        for secret in [&b"Quill"[..], b"52.91642", &52.91642_f64.to_le_bytes()] {
            let holds = |file: &Vec<u8>| file.windows(secret.len()).any(|part| part == secret);
            assert!(!written.iter().any(holds), "{rest}");
        }

        scratch.run(&["replay", "study.toml", "--rep=1", "--data=sample.csv"]);
        for row in scratch.rows("sample.csv") {
            // A U shape's sample has only the covariates that its methods fit.
            let Some(age) = row.get("age") else { continue };
            let stage = row.get("stage").map_or("", String::as_str);
            assert!(
                PATIENTS.contains(&format!("{age},{},{stage}", row["marker"])),
                "{row:?}"
            );
        }
    }
}

#[test]
fn a_factor_has_its_levels_in_estimands_and_truths() {
    let others =
        "[methods.within]\nmethod = 'cox'\nterms = ['treatment']\nwhere = \"stage == 'III'\"
        [methods.marginal]\nmethod = 'cox'\nterms = ['treatment*stage', 'treatment', 'stage']
        standardise = true\nhorizon = 3
        [methods.stratified]\nmethod = 'cox'\nterms = ['treatment']\nstrata = ['stage']";
    let scratch = study(COHORT, &format!("{TRIAL}\n{others}"));
    scratch.run(&["run", "study.toml"]);
    let rows = scratch.rows("results/study/replications.parquet");
    assert!(rows.iter().all(|row| row["status"] == "ok"), "{rows:?}");
    for (method, estimand, truth) in [
        ("cox", "log_hr:stage=II", "0"),
        ("cox", "log_hr:stage=III", "0.7"),
        ("within", "log_hr:treatment", "-0.5"),
        ("stratified", "log_hr:treatment", "-0.5"),
    ] {
        let own = select(&rows, &[("method", method), ("estimand", estimand)]);
        assert_eq!(own[0]["truth"], truth, "{method}, {estimand}");
    }
}

#[test]
fn the_cohort_is_the_population_for_calibration() {
    // Two of the five patients are in stage III.
    let aim = "calibrate.b = { mean = \"b*(stage == 'III')\", target = 1 }";
    let scratch = study(&format!("{COHORT}\n{aim}"), TRIAL);
    scratch.run(&["run", "study.toml"]);
    let facts = scratch.rows("results/study/scenarios.parquet");
    let fact = |name| {
        select(&facts, &[("measure", name)])[0]["value"]
            .parse::<f64>()
            .unwrap()
    };
    assert!((fact("b") - 2.5).abs() < 1e-3 && fact("cohort size") == 5.0);
}

#[test]
fn fits_are_keyed_by_the_patients_and_not_by_the_file() {
    let scratch = study(COHORT, TRIAL);
    let counts = || scratch.run(&["run", "study.toml"]).stderr;
    assert!(counts().contains("computed 2 fits"));
    let mut lines = Vec::from_iter(PATIENTS.lines());
    lines[1..].reverse();
    scratch.write(
        "patients.csv",
        lines.join("\r\n").replace(',', "\t").replace("Ada", "Ida"),
    );
    assert!(counts().contains("computed 0 fits"));
    scratch.write("patients.csv", PATIENTS.replace("41.8", "41.9"));
    assert!(counts().contains("computed 2 fits"));
}

#[test]
fn a_cohort_of_a_million_rows_is_read_whole() {
    let scratch = study("cohort = 'large.csv'", TRIAL);
    let stages = ["I", "II", "III"];
    let rows = (0..1_000_000).map(|row| format!("{row},{}\n", stages[row % 3]));
    scratch.write(
        "large.csv",
        "age,stage\n".to_owned() + &String::from_iter(rows),
    );
    let checked = scratch.run(&["check", "study.toml"]).stdout;
    let words = checked
        .split_whitespace()
        .filter_map(|word| word.parse().ok());
    let numbers: Vec<f64> = words.collect();
    assert!(numbers.contains(&1e6), "{checked}");
    assert!(
        numbers.iter().any(|mean| (mean - 499_999.5).abs() < 100.0),
        "{checked}"
    );
}

#[test]
fn mistakes_are_refused_without_showing_a_patient() {
    for (file, old, new, message) in [
        (
            "study.toml",
            "'age',",
            "'name', 'age',",
            "so it is no factor",
        ),
        ("study.toml", "'marker'", "'markr'", "did you mean `marker`"),
        ("study.toml", "'III'", "'IV'", "has no level \"IV\""),
        (
            "study.toml",
            "(stage == 'III')",
            "stage",
            "`stage` is a factor",
        ),
        (
            "study.toml",
            "n = 200",
            "n = 200\ncovariates.z = 'age'\nparameters.age = 1",
            "something else",
        ),
        (
            "study.toml",
            "] }",
            "], where = 'age > 99' }",
            "no row of the cohort",
        ),
        ("study.toml", "patients.csv", "absent.csv", "cannot read"),
        (
            "patients.csv",
            "20,II\nCy",
            ",II\nCy",
            "line 3, column `marker`: the value is missing",
        ),
        (
            "patients.csv",
            "20,II\nCy",
            "high,II\nCy",
            "line 3, column `marker`: this cell is not a number",
        ),
    ] {
        let scratch = study(COHORT, TRIAL);
        scratch.write(file, scratch.read(file).replacen(old, new, 1));
        let refusal = scratch.refusal(&["check", "study.toml"]);
        assert!(refusal.contains(message), "{new}: {refusal}");
        assert!(
            !refusal.contains("Yarrow") && !refusal.contains("52.9"),
            "{refusal}"
        );
    }
}

#[test]
fn the_examples_recover_their_truths() {
    for (name, estimand, measure, [least, most]) in [
        ("cohort-rule", "rule", "pcd", [0.75, 1.0]),
        ("cohort-ushape", "critical_point", "mean", [22.0, 26.0]),
    ] {
        let (scratch, config) = (Scratch::new(), repository(&format!("examples/{name}.toml")));
        scratch.run(&["run", config.to_str().unwrap(), "--reps=8"]);
        let summary = scratch.rows(&format!("results/{name}/summary.parquet"));
        let row = select(&summary, &[("estimand", estimand), ("measure", measure)]).pop();
        let value: f64 = row.unwrap()["value"].parse().unwrap();
        assert!((least..=most).contains(&value), "{name}: {value}");
    }
}
