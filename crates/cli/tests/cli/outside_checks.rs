//! A few stored fits of a user's function are made again before the others are reused.

use crate::harness::{Ended, Scratch, select};
use crate::outside::{results, study};

/// Python without its site packages starts quickly.
const QUICK: &str = "command = 'python3 -S'";
/// A function that logs its loading as `L` and each call as a dot, and returns `RESULT`.
const LOGGED: &str = "import os, time\nopen('log', 'a').write('L')\n\
                      def fit(d):\n open('log', 'a').write('.')\n return RESULT";
const FROM_K: &str = "dict(x=int(os.environ['K']))";

fn logged(result: &str) -> Scratch {
    study("m.py", &LOGGED.replace("RESULT", result), QUICK)
}

fn replace_in_study(scratch: &Scratch, old: &str, new: &str) {
    scratch.write("study.toml", scratch.read("study.toml").replace(old, new));
}

/// Runs the study with a variable of the environment, and gives its messages.
#[track_caller]
fn run_with(scratch: &Scratch, [name, value]: [&str; 2], more: &[&str]) -> String {
    let mut command = scratch.command(&[&["run", "study.toml", "--threads=1"], more].concat());
    let ended = Ended::from(command.env(name, value).output().unwrap());
    assert_eq!(ended.code, Some(0), "{ended:?}");
    ended.stderr
}

/// The distinct estimates of the estimand `x`.
fn values(scratch: &Scratch) -> Vec<String> {
    let rows = scratch.rows("results/study/replications.parquet");
    let rows = select(&rows, &[("estimand", "x")]);
    survlab_core::distinct(rows.iter().map(|row| row["estimate"].clone()))
}

#[test]
#[ignore = "needs Python"]
fn a_change_that_no_source_shows_makes_all_fits_stale_and_changing_it_back_restores_them() {
    let scratch = logged(FROM_K);
    run_with(&scratch, ["K", "1"], &[]);
    let messages = run_with(&scratch, ["K", "2"], &[]);
    assert!(messages.contains("are stale: replication"), "{messages}");
    assert!(messages.contains("gave 1 in `x`, and now gives 2 in `x`"));
    assert_eq!(values(&scratch), ["2"]);
    assert!(run_with(&scratch, ["K", "1"], &[]).contains("computed 0 fits"));
    assert_eq!(values(&scratch), ["1"]);

    for shard in ["--shard=1/2", "--shard=2/2"] {
        run_with(&scratch, ["K", "3"], &[shard]);
    }
    assert!(run_with(&scratch, ["K", "3"], &[]).contains("computed 0 fits"));
    assert_eq!(values(&scratch), ["3"]);
}

#[test]
#[ignore = "needs Python"]
fn another_module_on_the_path_makes_the_fits_stale() {
    let scratch = logged("dict(x=__import__('helper').K)");
    for k in ["1", "2"] {
        scratch.write(&format!("{k}/helper.py"), format!("K = {k}"));
        run_with(
            &scratch,
            ["PYTHONPATH", scratch.path(k).to_str().unwrap()],
            &[],
        );
        assert_eq!(values(&scratch), [k]);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_rerun_costs_one_loading_and_five_fits_or_one_slow_fit() {
    let scratch = logged("dict(x=d['time'][0])");
    let sizes = format!("n = {:?}", Vec::from_iter(20..60));
    replace_in_study(&scratch, "n = 20", &sizes);
    scratch.run(&["run", "study.toml"]);
    scratch.write("log", "");
    scratch.run(&["run", "study.toml", "--threads=4"]);
    assert_eq!(scratch.read("log"), "L.....");

    let scratch = logged("dict(x=time.sleep(1.1) or 1)");
    scratch.run(&["run", "study.toml", "--threads=3"]);
    scratch.write("log", "");
    scratch.run(&["run", "study.toml"]);
    assert_eq!(scratch.read("log"), "L.");
}

#[test]
#[ignore = "needs Python"]
fn a_number_that_is_never_repeated_is_named_and_the_others_are_still_checked() {
    let scratch = logged("dict(x=int(os.environ['K']), clock=time.time() % 10)");
    run_with(&scratch, ["K", "1"], &[]);
    let messages = run_with(&scratch, ["K", "1"], &[]).replace('\n', " ");
    assert!(messages.contains("seed, in `clock`;") && messages.contains("computed 0 fits"));
    run_with(&scratch, ["K", "2"], &[]);
    assert_eq!(values(&scratch), ["2"]);
}

#[test]
#[ignore = "needs Python"]
fn fits_from_a_run_that_could_check_nothing_are_checked_later() {
    let scratch = logged(FROM_K);
    let others = format!("n = {:?}", Vec::from_iter(22..40));
    replace_in_study(&scratch, "n = 20", &others);
    run_with(&scratch, ["K", "1"], &[]);
    replace_in_study(&scratch, &others, "n = [21]");
    run_with(&scratch, ["K", "2"], &[]);
    replace_in_study(&scratch, "n = [21]", &others.replace("22, ", "22, 21, "));
    run_with(&scratch, ["K", "1"], &[]);
    assert_eq!(values(&scratch), ["1"]);
}

#[test]
#[ignore = "needs Python"]
fn one_failure_among_many_fits_is_checked_and_stays_in_its_replication_after_an_edit() {
    let code = "import os, random\ndef fit(d):\n \
                assert random.random() > 0.05 or os.environ['K'] == 'mended'\n return dict(x=1)";
    let scratch = study("m.py", code, QUICK);
    let failures = |k| {
        run_with(&scratch, ["K", k], &["--reps=100"]);
        let rows = scratch.rows("results/study/replications.parquet");
        let failed = select(&rows, &[("method", "mine"), ("status", "failed")]);
        Vec::from_iter(failed.iter().map(|row| row["rep"].clone()))
    };
    let first = failures("");
    assert!(!first.is_empty());
    scratch.write("m.py", code.replace(" assert", " print(1)\n assert"));
    assert_eq!(failures(""), first);
    assert!(failures("mended").is_empty());
}

#[test]
#[ignore = "needs Python"]
fn a_generator_is_checked_and_keeps_its_random_numbers_after_an_edit() {
    let code = "import os, random\ndef generate(n):\n \
                k = int(os.environ['K'])\n \
                return dict(time=[k * random.random() for _ in range(n)], event=[1] * n, \
                treatment=[0, 1] * 10)\n\
                def fit(d): return dict(x=d['time'][0])";
    for method in ["kaplan-meier]", &format!("python]\nfile = 'g.py'\n{QUICK}")] {
        let scratch = Scratch::with("g.py", code);
        let config = format!(
            "replications = 3\n[design]\nfamily = 'custom'\nn = 20\nhorizon = 0.5\n\
             generator = {{ language = 'python', file = 'g.py', {QUICK} }}\n[methods.{method}"
        );
        scratch.write("study.toml", config);
        let estimates = |k| {
            run_with(&scratch, ["K", k], &[]);
            let rows = scratch.rows("results/study/replications.parquet");
            Vec::from_iter(rows.iter().map(|row| row["estimate"].clone()))
        };
        let first = estimates("1");
        assert_ne!(estimates("2"), first);
        scratch.write("g.py", format!("# Edited.\n{code}"));
        assert_eq!(estimates("1"), first);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs Python"]
fn shards_of_a_function_that_raises_make_one_study_when_the_temporary_folder_is_a_link() {
    let code = "import traceback\ndef fit(d):\n traceback.print_stack()\n raise ValueError";
    let scratch = study("m.py", code, QUICK);
    std::fs::create_dir(scratch.path("real")).unwrap();
    let link = scratch.path("link");
    std::os::unix::fs::symlink("real", &link).unwrap();
    let variable = ["TMPDIR", link.to_str().unwrap()];
    for shard in ["--shard=1/2", "--shard=2/2"] {
        run_with(&scratch, variable, &[shard]);
    }
    assert!(run_with(&scratch, variable, &[]).contains("computed 0 fits and reused 6"));
}

#[test]
#[ignore = "needs Python"]
fn a_generator_may_have_ten_thousand_columns_and_the_limit_is_named() {
    let code = "def generate(p): return {f'x{at}': [1, 2] for at in range(p)}\n\
                def fit(d): return dict(x=len(d))";
    let config = format!(
        "replications = 1\n[design]\nfamily = 'custom'\nn = 2\nparameters.p = 10002\n\
         generator = {{ language = 'python', file = 'm.py', {QUICK} }}\n\
         [methods.mine]\nmethod = 'python'\nfile = 'm.py'\n{QUICK}"
    );
    let scratch = Scratch::with("m.py", code);
    scratch.write("study.toml", config);
    assert_eq!(results(&scratch, "1")[0]["estimate"], "10002");
    replace_in_study(&scratch, "10002", "100001");
    assert!(results(&scratch, "1")[0]["message"].contains("limit of 100000 columns"));
}
