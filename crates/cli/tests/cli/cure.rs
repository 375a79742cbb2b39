//! The cure family's studies, and `survlab fit cure`.

use serde_json::Value;

use crate::harness::{Scratch, repository, select};

const TIMES: [&str; 4] = [
    "--origin",
    "origin_left,origin_right",
    "--event",
    "event_left,event_right",
];
const BOTH: [&str; 2] = ["--covariates", "z1,z2"];

fn sample() -> String {
    std::fs::read_to_string(repository("testdata/cure_sample.csv")).unwrap()
}

fn scratch_with(data: &str) -> Scratch {
    Scratch::with("data.csv", data)
}

fn command<'a>(further: &[&'a str]) -> Vec<&'a str> {
    [&["fit", "cure", "data.csv"], &TIMES[..], further].concat()
}

fn json(scratch: &Scratch, further: &[&str]) -> Value {
    scratch.json(&command(further))
}

fn names(estimates: &Value) -> Vec<&str> {
    let estimates = estimates.as_array().unwrap().iter();
    estimates.map(|it| it["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_figures(estimates: &Value, field: &str, expected: &[f64]) {
    assert_eq!(estimates.as_array().unwrap().len(), expected.len());
    for (index, expected) in expected.iter().enumerate() {
        let found = estimates[index][field].as_f64().unwrap();
        assert!(
            (found - expected).abs() < 0.002,
            "{found} against {expected}"
        );
    }
}

#[test]
fn the_sample_gives_its_reference_fit_with_ratios_cure_fractions_and_curves() {
    let scratch = scratch_with(&sample());
    let text = scratch
        .run(&command(&[
            "--covariates",
            "z1,z2",
            "--tail",
            "zero",
            "--out",
            "out",
        ]))
        .stdout;
    // exp(0.4513) and exp(0.5181).
    for expected in ["Cure fractions", "1.570", "1.679", "38.68"] {
        assert!(text.contains(expected), "{text}");
    }
    let fit: Value = serde_json::from_str(&scratch.read("out/fit.json")).unwrap();
    assert_figures(
        &fit["estimates"],
        "estimate",
        &[0.5791, 0.4513, -0.5239, 0.5181, -0.6497],
    );
    assert_figures(
        &fit["estimates"],
        "se",
        &[0.1679, 0.2481, 0.2360, 0.1563, 0.1602],
    );
    let (patterns, curves) = (
        names(&fit["cure_fractions"]),
        scratch.rows("out/survival.csv"),
    );
    assert_eq!(patterns.len(), 4);
    for (index, pattern) in patterns.into_iter().enumerate() {
        assert!(scratch.read("out/survival.svg").contains(pattern));
        let last = select(&curves, &[("pattern", pattern)]).pop().unwrap();
        assert_eq!(
            last["survival"].parse().ok(),
            fit["cure_fractions"][index]["estimate"].as_f64()
        );
    }
}

#[test]
fn listed_patterns_get_their_cure_fractions() {
    let scratch = scratch_with(&sample());
    scratch.write("at.csv", "z2,z1\n0,0\n0.5,1\n");
    let fit = json(&scratch, &["--covariates", "z1,z2", "--patterns", "at.csv"]);
    assert_eq!(
        names(&fit["cure_fractions"]),
        ["z1=0, z2=0", "z1=1, z2=0.5"]
    );
    // 1/(1 + exp(0.5811)) and 1/(1 + exp(0.5811 + 0.4493 − 0.5211/2)).
    assert_figures(&fit["cure_fractions"], "estimate", &[0.3587, 0.3165]);
}

#[test]
fn each_part_takes_its_own_covariates_or_the_cure_part_is_left_out() {
    let scratch = scratch_with(&sample());
    let apart = json(&scratch, &["--incidence", "factor(z1)", "--latency", "z2"]);
    assert_eq!(
        names(&apart["estimates"]),
        ["incidence:intercept", "incidence:z1=1", "latency:z2"]
    );
    assert_eq!(names(&apart["cure_fractions"]), ["z1=0", "z1=1"]);
    assert_eq!(names(&json(&scratch, &[])["cure_fractions"]), ["everyone"]);
    let cox = json(&scratch, &["--covariates", "z1", "--no-cure"]);
    assert_eq!(names(&cox["estimates"]), ["latency:z1"]);
    assert!(cox["cure_fractions"].is_null());
}

#[track_caller]
fn assert_unidentified(scratch: &Scratch, further: &[&str]) -> Value {
    let text = scratch.run(&command(further)).stdout;
    let headline = text.split("\n\n").nth(1).unwrap();
    assert!(
        headline.starts_with("These data do not identify a cure fraction"),
        "{text}"
    );
    assert!(
        !text.contains("Cure fractions") && text.contains("no cure part"),
        "{text}"
    );
    let fit = json(scratch, further);
    assert!(fit["cure_identified"] == false && fit["cure_fractions"].is_null());
    assert!(
        fit["warnings"][0]
            .as_str()
            .unwrap()
            .contains("not identified")
    );
    fit
}

#[test]
fn short_follow_up_is_the_headline_and_no_cure_fraction_is_given() {
    let further = ["--covariates", "z1,z2", "--where", "event_left < 5"];
    assert_unidentified(&scratch_with(&sample()), &further);
}

#[test]
fn a_brief_lull_in_rare_events_is_not_reported_as_cure() {
    let mut data = "origin_left,origin_right,event_left,event_right,z\n".to_owned();
    for row in 0..500 {
        data += &match row {
            0..28 => format!("0,1,{},{},{}\n", 2 * row + 1, 2 * row + 2, row % 2),
            _ => format!("0,1,58,,{}\n", row % 2),
        };
    }
    let fit = assert_unidentified(&scratch_with(&data), &["--covariates", "z"]);
    assert_eq!(fit["follow_up"]["on_plateau"], 472);
    let test = &fit["against_no_cure"]["with_covariates"];
    assert!(test["freedom"] == 2 && test["p_value"].as_f64().unwrap() > 0.05);
}

#[test]
fn origins_that_depend_on_a_covariate_are_reported_and_can_be_pooled() {
    let scratch = scratch_with(&sample());
    let further = ["--latency", "z1,late=1"];
    let mut lines = sample().lines().map(str::to_owned).collect::<Vec<_>>();
    lines[0] += ",late";
    for line in &mut lines[1..] {
        *line += if line.starts_with('0') { ",0" } else { ",1" };
    }
    scratch.write("data.csv", lines.join("\n"));
    assert_eq!(
        json(&scratch, &further)["origins_depend_on_covariates"],
        true
    );
    let page = scratch.run(&command(&further)).stdout.replace('\n', " ");
    assert!(page.contains("location and spread"), "{page}");
    let pooled = json(&scratch, &[&further[..], &["--pool-origins"]].concat());
    assert_eq!(pooled["origins_depend_on_covariates"], false);
}

#[test]
fn one_subject_who_missed_visits_does_not_hide_the_plateau() {
    let scratch = scratch_with(&format!("{}0,1,1,14,0,0\n", sample()));
    assert_eq!(json(&scratch, &BOTH)["cure_identified"], true);
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn both_cohorts_give_their_reference_fits_and_no_cure_fraction() {
    let folder = std::path::PathBuf::from(std::env::var("SURVLAB_DATA").unwrap());
    for (file, covariates, expected) in [
        ("haemophilia.csv", "heavy", &[-1.437, 0.656, 0.505][..]),
        (
            "tandmobiel_tooth46.csv",
            "girl,dmf85",
            &[-0.798, 0.173, 0.824, 0.151, 1.051],
        ),
    ] {
        let scratch = scratch_with(&std::fs::read_to_string(folder.join(file)).unwrap());
        assert_unidentified(&scratch, &["--covariates", covariates]);
        let further = [
            "--covariates",
            covariates,
            "--tail",
            "zero",
            "--pool-origins",
        ];
        let fit = assert_unidentified(&scratch, &further);
        assert_figures(&fit["estimates"], "estimate", expected);
    }
}

#[test]
fn impossible_times_are_refused_at_their_line() {
    for (row, expected) in [
        ("2,1,3,4", "origin interval is reversed"),
        ("1,2,4,3", "event interval is reversed"),
        ("3,4,1,2", "event is not after its origin"),
        ("1,,3,", "origin was never seen"),
        ("1,Inf,3,Inf", "origin was never seen"),
        (",2,3,4", "origin interval has no left end"),
        ("1,2,1,1", "event is not after its origin"),
    ] {
        let message = scratch_with(&format!("{}{row},0,0\n", sample())).refusal(&command(&BOTH));
        assert!(
            message.contains("line 402") && message.contains(expected),
            "{message}"
        );
    }
    let message = scratch_with(&sample()).refusal(&command(&["--where", "is.na(event_right)"]));
    assert!(
        message.contains("no events") && message.contains("line 2"),
        "{message}"
    );
}

#[test]
fn equal_ends_are_exact_times_and_are_counted() {
    let written = |rows: &str| json(&scratch_with(&format!("{}{rows}", sample())), &BOTH);
    let exact = written("1,2,3,3,0,0\n0,2,1.5,1.5,1,0\n");
    let narrow = written("1,2,2.9999,3,0,0\n0,2,1.4999,1.5,1,0\n");
    assert!(exact["exact_events"] == 2 && narrow["exact_events"] == 0);
    let expected = narrow["estimates"].as_array().unwrap().iter();
    let expected = Vec::from_iter(expected.map(|it| it["estimate"].as_f64().unwrap()));
    assert_figures(&exact["estimates"], "estimate", &expected);
}

#[test]
fn the_advice_for_an_unseen_origin_works() {
    let scratch = scratch_with(&format!("{}1,,3,,0,0\n1,Inf,3,,0,0\n", sample()));
    let message = scratch.refusal(&command(&[]));
    let filter = message.split(['\'', '"']).nth(1).unwrap();
    assert_eq!(json(&scratch, &["--where", filter])["rows"]["used"], 400);
}

#[test]
fn known_origins_overlapping_intervals_and_open_ends_are_read() {
    let written = |rows: &str| json(&scratch_with(&format!("{}{rows}", sample())), &BOTH);
    let open = written("1,1,2,3,0,0\n0,5,1,2,1,0\n0,1,,2,0,0\n0,1,4,Inf,1,0\n");
    let plain = written("1,1,2,3,0,0\n0,2,1,2,1,0\n0,1,0,2,0,0\n0,1,4,,1,0\n");
    assert_eq!(open["rows"]["used"], 404);
    let expected = plain["estimates"].as_array().unwrap().iter();
    let expected: Vec<f64> = expected
        .map(|it| it["estimate"].as_f64().unwrap())
        .collect();
    assert_figures(&open["estimates"], "estimate", &expected);

    let known = [
        "fit",
        "cure",
        "data.csv",
        "--origin",
        "origin_left",
        TIMES[2],
        TIMES[3],
    ];
    assert!(
        scratch_with(&sample())
            .run(&known)
            .stdout
            .contains("400 used")
    );
}

#[test]
fn a_study_counts_short_follow_up_apart_and_its_replayed_sample_gives_the_same_fit() {
    let scratch = Scratch::new();
    let config = repository("configs/cure.toml");
    scratch.run(&[
        "run",
        config.to_str().unwrap(),
        "--reps",
        "5",
        "--out",
        "out",
    ]);
    let rows = select(&scratch.rows("out/replications.parquet"), &[("n", "400")]);
    let short = select(&rows, &[("follow_up", "uniform(3, 4)")]);
    assert!(short.len() == 50 && short.iter().all(|row| row["status"] == "flagged"));

    for method in ["sieve", "midpoint"] {
        let stored = select(
            &rows,
            &[("gap", "uniform(1, 3)"), ("rep", "2"), ("method", method)],
        );
        let scratch = Scratch::new();
        let (config, scenario) = (config.to_str().unwrap(), &stored[0]["scenario"]);
        scratch.run(&[
            "replay",
            config,
            "--scenario",
            scenario,
            "--rep",
            "2",
            "--method",
            method,
            "--data",
            "data.csv",
        ]);
        let fit = json(&scratch, &["--covariates", "z1,z2", "--method", method]);
        for estimate in fit["estimates"].as_array().unwrap() {
            let row = &select(&stored, &[("estimand", estimate["name"].as_str().unwrap())])[0];
            assert_eq!(row["estimate"].parse().ok(), estimate["estimate"].as_f64());
        }
    }
}

#[test]
fn a_method_with_an_unknown_covariate_is_refused_before_any_work() {
    let config = std::fs::read_to_string(repository("configs/cure.toml")).unwrap();
    let scratch = Scratch::new();
    let changed = config.replace("[methods.sieve]", "[methods.sieve]\nlatency = [\"Z2\"]");
    scratch.write("study.toml", changed);
    assert!(
        scratch
            .refusal(&["check", "study.toml"])
            .contains("did you mean `z2`?")
    );
}
