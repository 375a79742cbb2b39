//! What a run's numbers depend on, and what it does with hard scenarios and occupied folders.

use crate::harness::{Row, Scratch, select};

pub const STUDY: &str = r#"
title = "Small"
replications = 12

[design]
family = "itr"
covariates = { x1 = "choice(-1, 1)", x2 = "uniform(-1, 1)" }
contrast = "x1 + x2"
n = 100
unlabelled = [50, 200]
censoring = [0.1, 0.3]

[methods.published-sup]
resamples = 4

[methods.published-ss]
reference = "published-sup"

[methods.q-learning]
"#;

pub fn scratch_with(study: &str) -> Scratch {
    Scratch::with("study.toml", study)
}

/// Runs `study.toml` into `out`, and gives the last message and both Parquet files.
pub fn run(scratch: &Scratch, out: &str, more: &[&str]) -> (String, [Vec<Row>; 2]) {
    let ended = scratch.run(&[&["run", "study.toml", "--out", out], more].concat());
    (ended.stderr, results(scratch, out))
}

pub fn results(scratch: &Scratch, out: &str) -> [Vec<Row>; 2] {
    ["replications", "summary"].map(|name| scratch.rows(&format!("{out}/{name}.parquet")))
}

#[test]
fn threads_shards_and_the_cpu_change_no_value() {
    let scratch = scratch_with(STUDY);
    let expected = run(&scratch, "one", &["--threads", "1"]).1;
    assert_eq!(run(&scratch, "two", &["--threads", "2"]).1, expected);
    assert_eq!(run(&scratch, "seven", &["--threads", "7"]).1, expected);
    assert_ne!(run(&scratch, "seed", &["--seed", "1"]).1, expected);

    for shard in ["5/5", "2/5", "1/5", "2/5", "4/5", "3/5"] {
        scratch.run(&["run", "study.toml", "--out", "shards", "--shard", shard]);
    }
    scratch.run(&["tables", "shards"]);
    assert_eq!(results(&scratch, "shards"), expected);
}

#[test]
fn masking_the_vector_paths_changes_no_value_in_any_family() {
    let scratch = Scratch::new();
    for name in ["case1", "case5", "compare", "ushape", "cure", "cox-aft"] {
        let config = crate::harness::repository(&format!("configs/{name}.toml"));
        let outs = [format!("{name}-new"), format!("{name}-old")];
        let words = |out| ["run", config.to_str().unwrap(), "--reps", "2", "--out", out];
        scratch.run(&words(&outs[0]));
        let mut older_node = scratch.command(&words(&outs[1]));
        older_node.env("SURVLAB_VECTORS", "off");
        older_node.env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4");
        assert!(older_node.output().unwrap().status.success());
        assert!(
            results(&scratch, &outs[0]) == results(&scratch, &outs[1]),
            "{name}"
        );
    }
}

/// The C library's `exp` and `log` differ by CPU in about one result in a thousand.
#[test]
fn thousands_of_p_values_and_resampling_weights_keep_their_bits_on_an_older_cpu() {
    let scratch = scratch_with(
        r#"
replications = 4000
methods = { dr-logistic = {}, published-sup = { resamples = 4, max_steps = 1 } }
[design]
family = "itr"
covariates = { x1 = "normal(0, 1)", x2 = "uniform(-1, 1)" }
baseline = "0.25*x1"
contrast = "0"
n = 80
censoring = 0.2
"#,
    );
    let here = run(&scratch, "new", &[]).1;
    let mut older_node = scratch.command(&["run", "study.toml", "--out", "old"]);
    older_node.env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4");
    assert!(older_node.output().unwrap().status.success());
    assert!(
        here[0]
            .iter()
            .filter(|row| !row["p_value"].is_empty())
            .count()
            > 7900
    );
    assert!(results(&scratch, "old") == here);
}

#[test]
fn other_methods_and_scenarios_change_no_row() {
    let scratch = scratch_with(STUDY);
    let [all, _] = run(&scratch, "all", &[]).1;
    let fewer = STUDY
        .replace("[50, 200]", "200")
        .replace("[0.1, 0.3]", "[0.3]");
    scratch.write("study.toml", fewer);
    for method in ["published-sup", "published-ss"] {
        let [alone, _] = run(&scratch, method, &["--methods", method]).1;
        let cells = [
            ("method", method),
            ("unlabelled", "200"),
            ("censoring", "0.3"),
        ];
        assert!(!alone.is_empty());
        assert_eq!(alone, select(&all, &cells));
    }
}

#[test]
fn hard_scenarios_give_counted_failures_and_no_nan() {
    let hard = STUDY
        .replace("n = 100", "n = [8, 60]")
        .replace("[0.1, 0.3]", "[0.1, 0.95]");
    let scratch =
        scratch_with(&(hard + "[methods.sup]\n[methods.ss]\n[methods.bandwidth-control]"));
    let [replications, summary] = run(&scratch, "out", &[]).1;
    let failed = select(&replications, &[("status", "failed")]);
    assert!(failed.iter().any(|row| row["n"] == "8"));
    assert!(failed.iter().any(|row| row["n"] == "60"));
    for row in failed {
        assert!(row["estimate"].is_empty() && !row["message"].is_empty());
        assert!(!row["message"].contains("panic"), "{row:?}");
    }
    for row in summary {
        let counts = ["n_ok", "n_flagged", "n_failed"].map(|it| row[it].parse::<u32>().unwrap());
        assert_eq!(counts.iter().sum::<u32>(), 12);
    }
    let tables = scratch.read("out/summary.md");
    assert!(!tables.contains("NaN") && tables.to_lowercase().contains("failed"));
}

#[test]
fn another_studys_results_are_never_replaced() {
    let scratch = scratch_with(STUDY);
    let before = run(&scratch, "out", &[]).1;
    scratch.write(
        "other.toml",
        STUDY.replace("Small", "Other").replace("100", "90"),
    );
    let message = scratch.refusal(&["run", "other.toml", "--out", "out"]);
    assert!(
        message.contains("holds another study, \"Small\""),
        "{message}"
    );
    assert_eq!(results(&scratch, "out"), before);

    scratch.write("notes/summary.md", "mine");
    scratch.refusal(&["run", "study.toml", "--out", "notes"]);
    assert_eq!(scratch.read("notes/summary.md"), "mine");
}

#[test]
fn a_replay_repeats_the_stored_fit_and_exports_its_sample() {
    let scratch = scratch_with(STUDY);
    let [rows, _] = run(&scratch, "results/study", &[]).1;
    let which = ["--scenario", "censoring=0.30,unlabelled=50", "--rep", "7"];
    let words = [
        &["replay", "study.toml", "--method", "q-learning"],
        &which[..],
    ]
    .concat();
    let replay = scratch.run(&[&words[..], &["--data", "sample.csv"]].concat());
    assert!(
        replay.stderr.contains("this is the stored result"),
        "{}",
        replay.stderr
    );

    let cells = [
        ("censoring", "0.3"),
        ("rep", "7"),
        ("method", "q-learning"),
        ("estimand", "x1"),
    ];
    let stored: f64 = select(&rows, &cells)[0]["estimate"].parse().unwrap();
    assert!(
        replay.stdout.contains(&format!("{stored:.6}")),
        "{}",
        replay.stdout
    );
    let sample = scratch.rows("sample.csv");
    assert_eq!(
        (sample.len(), select(&sample, &[("time", "")]).len()),
        (150, 50)
    );

    let message = scratch.refusal(&["replay", "study.toml", "--rep", "1", "--scenario", "n=100"]);
    assert!(message.contains("4 scenarios match"), "{message}");
}
