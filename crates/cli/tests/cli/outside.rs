//! Methods in R and Python: what they are given, and what they may return.

use crate::harness::{Row, Scratch, repository, select};

/// A scratch folder with `code` in `file`, and a study in which it is the method `mine`.
pub fn study(file: &str, code: &str, options: &str) -> Scratch {
    let scratch = Scratch::new();
    let method = if file.ends_with(".R") { "r" } else { "python" };
    scratch.write(file, code);
    let config = format!(
        "replications = 3\n\
         [design]\nfamily = 'trial'\nbaseline = 'exponential(1)'\nn = 20\nhorizon = 0.5\n\
         [methods.log-rank]\n[methods.mine]\nmethod = '{method}'\nfile = '{file}'\n{options}"
    );
    scratch.write("study.toml", config);
    scratch
}

/// Runs the study, and gives the rows of `mine`.
pub fn results(scratch: &Scratch, threads: &str) -> Vec<Row> {
    scratch.run(&["run", "study.toml", "--threads", threads]);
    let rows = scratch.rows("results/study/replications.parquet");
    select(&rows, &[("method", "mine")])
}

/// Checks each row of `theirs` against that of `ours` to 1e-6, and gives their count.
pub fn assert_agree(rows: &[Row], ours: &str, theirs: &str) -> usize {
    let (ours, theirs) = (
        select(rows, &[("method", ours)]),
        select(rows, &[("method", theirs)]),
    );
    for row in &theirs {
        let own = &select(
            &ours,
            &[("rep", &row["rep"]), ("estimand", &row["estimand"])],
        )[0];
        assert_eq!(
            (&*row["status"], &row["truth"]),
            ("ok", &own["truth"]),
            "{row:?}"
        );
        for name in ["estimate", "se", "ci_lower", "ci_upper"] {
            let gap = || row[name].parse::<f64>().unwrap() - own[name].parse::<f64>().unwrap();
            assert!(
                row[name] == own[name] || gap().abs() < 1e-6,
                "{row:?} {own:?}"
            );
        }
    }
    theirs.len()
}

fn example(name: &str, reps: &str) -> Vec<Row> {
    let scratch = Scratch::new();
    let config = repository(&format!("examples/{name}.toml"));
    scratch.run(&["run", config.to_str().unwrap(), "--reps", reps]);
    scratch.rows(&format!("results/{name}/replications.parquet"))
}

fn estimates(rows: &[Row], estimand: &str) -> Vec<f64> {
    let rows = select(rows, &[("estimand", estimand), ("status", "ok")]);
    rows.iter()
        .map(|row| row["estimate"].parse().unwrap())
        .collect()
}

#[test]
fn check_names_the_command_and_runs_nothing() {
    let scratch = study("mine.R", "", "command = 'touch ran'");
    let printed = scratch.run(&["check", "study.toml"]).stdout;
    assert!(printed.contains("mine will run: `touch ran`, to call `fit` in mine.R"));
    assert!(!scratch.path("ran").exists());
}

#[test]
#[ignore = "needs R"]
fn coxph_equals_the_built_in_cox_in_every_replication() {
    assert_eq!(assert_agree(&example("coxph", "100"), "cox", "coxph"), 200);
}

#[test]
#[ignore = "needs Python"]
fn the_python_example_is_unbiased_where_its_model_is_right() {
    let rows = select(
        &example("exponential", "200"),
        &[("method", "exponential"), ("shape", "1")],
    );
    let estimates = estimates(&rows, "log_hr:treatment");
    // Four standard errors.
    assert!((estimates.iter().sum::<f64>() / 200.0 + 0.5).abs() < 0.05);
}

#[test]
#[ignore = "needs R and Python"]
fn numbers_and_arguments_cross_exactly_and_seeds_do_not_depend_on_threads() {
    let r = "\u{feff}rm(list = ls())\r\nlength <- NULL\r\n\
        fit <- function(data, seed, horizon, k, word, on) {\r\n\
          stopifnot(is.data.frame(data), word == 'é', isTRUE(on), seed >= 0)\r\n\
          closeAllConnections()\r\n\
          c(first = data$time[1], given = k * horizon, random = runif(1))\r\n}";
    let python = "\u{feff}import random\r\n\
        def fit(data, seed, horizon, k, word, on):\r\n \
          assert word == '\\u00e9' and on is True and type(seed) is type(k) is int\r\n \
          return dict(first=data['time'][0], given=k * horizon, random=random.random())";
    for (file, code) in [("my method.R", r), ("my method.py", python)] {
        let study = || study(file, code, "arguments = { k = 3, word = 'é', on = true }");
        let scratch = study();
        let rows = results(&scratch, "1");
        assert_eq!(estimates(&rows, "given"), [1.5; 3], "{rows:?}");
        let random = estimates(&rows, "random");
        assert!(random[0] != random[1] && random[1] != random[2]);
        assert_eq!(rows, results(&study(), "3"));

        let replay = [
            "replay",
            "study.toml",
            "--method",
            "mine",
            "--rep",
            "2",
            "--data",
            "d.csv",
        ];
        assert!(scratch.run(&replay).stderr.contains("to the last bit"));
        let first: f64 = scratch.rows("d.csv")[0]["time"].parse().unwrap();
        assert_eq!(estimates(&rows, "first")[1], first);
    }
}

#[test]
#[ignore = "needs R"]
fn every_family_gives_its_sample_and_scores_predictions() {
    let code = "fit <- function(data, newdata) {
        stopifnot(names(newdata) %in% names(data), !is.nan(unlist(data)))
        scores <- if (nrow(newdata) > 0) rowSums(newdata)
        list(estimate = c(rows = nrow(data)), predictions = scores)
    }";
    for (from, score) in [
        ("case1", "rule:pcd"),
        ("ushape", "test_set:concordance"),
        ("cure", "rows"),
    ] {
        let scratch = Scratch::new();
        scratch.write("mine.R", code);
        scratch.run(&["new", "all", "--from", from]);
        let method = "\n[methods.mine]\nmethod = 'r'\nfile = 'mine.R'\n";
        scratch.write("study.toml", scratch.read("all.toml") + method);
        scratch.run(&["run", "study.toml", "--methods", "mine", "--reps", "1"]);
        let rows = scratch.rows("results/study/replications.parquet");
        assert!(rows.iter().all(|row| row["status"] == "ok"), "{rows:?}");
        assert!(!estimates(&rows, score).is_empty(), "{rows:?}");
        if from == "case1" {
            // x1 + x2 is the true contrast.
            assert_eq!(estimates(&rows, score), [1.0; 12]);
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn workers_are_kept_and_editing_a_file_makes_only_its_fits_stale() {
    let code = "import os, helper\ndef fit(data): return dict(pid=os.getpid(), k=helper.K)\n";
    let scratch = study("mine.py", code, "depends = ['helper.py']");
    scratch.write(
        "study.toml",
        scratch.read("study.toml").replace("n = 20", "n = [20, 30]"),
    );
    scratch.write("helper.py", "K = 1");
    let pids = estimates(&results(&scratch, "1"), "pid");
    assert_eq!(pids, [pids[0]; 6]);

    let run = || scratch.run(&["run", "study.toml"]).stderr;
    assert!(run().contains("computed 0 fits and reused 12"));
    scratch.write("helper.py", "K = 2");
    assert!(run().contains("computed 6 fits and reused 6"));
    scratch.write("mine.py", code.replace("helper.K", "3 * helper.K"));
    assert_eq!(estimates(&results(&scratch, "1"), "k"), [6.0; 6]);
}

/// Each row of the first replication, as `estimand estimate se p_value message`.
fn returned(file: &str, code: &str) -> Vec<String> {
    let rows = select(&results(&study(file, code, ""), "1"), &[("rep", "1")]);
    let line = |row: &Row| {
        let cells = ["estimand", "estimate", "se", "p_value", "message"];
        cells.map(|name| &*row[name]).join(" ").trim().to_owned()
    };
    rows.iter().map(line).collect()
}

#[test]
#[ignore = "needs R"]
fn the_forms_that_r_code_usually_returns_are_read_or_explained() {
    for (result, expected) in [
        (
            "data.frame(term = 'a', estimate = 1, std.error = 2, statistic = 9, p.value = 0.5)",
            "a 1 2 0.5",
        ),
        (
            "list(p_value = c(no_effect = 0.25))",
            "no_effect 0.25  0.25",
        ),
        ("rbind(estimate = c(a = 1, b = 3), se = 2)", "b 3 2"),
        ("rbind(a = 1, b = 2) %*% 3", "b 6"),
        ("cbind(a = 1, b = 2)", "b 2"),
        ("try(stop('singular'), silent = TRUE)", "  singular"),
        ("NA", "the method gave no estimate"),
        ("c('log_hr:treatment' = c(x = 1))", "a name with no dot"),
    ] {
        let rows = returned("mine.R", &format!("fit <- function(data) {result}"));
        assert!(
            rows.last().unwrap().ends_with(expected),
            "{result}: {rows:?}"
        );
    }
}

#[test]
#[ignore = "needs Python with pandas"]
fn python_gets_a_data_frame_and_may_return_a_column_vector() {
    let code = "def fit(data):\n \
        treated = data['treatment'][data['treatment'] == 1]\n \
        return dict(name='treated', estimate=data[['treatment']].to_numpy().sum(0, keepdims=True), \
        se=treated.mean())";
    assert_eq!(returned("mine.py", code), ["treated 10 1"]);
}
