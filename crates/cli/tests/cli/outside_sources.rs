//! Stored fits of R and Python functions are reused only while all that they came from is unchanged.

use std::process::Command;

use crate::harness::{Ended, Scratch, select};
use crate::outside::study;

const RUN: [&str; 3] = ["run", "study.toml", "--threads=1"];

/// Runs the study, and gives its messages and the one value that `method` gave in every fit.
#[track_caller]
fn run(scratch: &Scratch, method: &str) -> (String, String) {
    let messages = scratch.run(&RUN).stderr;
    let rows = scratch.rows("results/study/replications.parquet");
    let rows = select(&rows, &[("method", method)]);
    let value = &rows[0]["estimate"];
    assert!(rows.iter().all(|it| it["estimate"] == *value), "{rows:?}");
    (messages, value.clone())
}

#[test]
#[ignore = "needs R and Python"]
fn editing_a_file_that_a_function_reads_computes_its_fits_again_and_says_why() {
    #[rustfmt::skip]
    let cases = [
        ("m.R", "source('h.R'); fit <- function(d) c(x = k)", "h.R", "k <- #"),
        ("m.R", "fit <- function(d) { sys.source('R/h.R', environment()); c(x = k) }", "R/h.R", "k <- #"),
        ("m.R", "fit <- function(d) c(x = read.csv('k.csv')$k)", "k.csv", "k\n#\n"),
        ("m.R", ".libPaths('.'); source('h.R'); fit <- function(d) c(x = k)", "h.R", "k <- #"),
        ("m.R", "fit <- function(d) { file.copy('k.txt', to <- tempfile()); c(x = scan(to)) }", "k.txt", "#\n"),
        ("a/m.R", "source('../h.R', chdir = TRUE); fit <- function(d) c(x = k)", "h.R", "k <- #"),
        ("a/m.R", "fit <- function(d) c(x = getOption('k'))", "a/.Rprofile", "options(k = #)"),
        ("a/m.R", "fit <- function(d) c(x = as.numeric(Sys.getenv('K')))", "a/.Renviron", "K=#\n"),
        ("m.py", "from lib.h import K\ndef fit(d): return dict(x=K)", "lib/h.py", "K = #"),
        ("m.py", "def fit(d):\n import h\n return dict(x=h.K)", "h.py", "K = #"),
        ("m.py", "def fit(d): return dict(x=int(open('k.txt').read()))", "k.txt", "#"),
    ];
    for (file, code, helper, text) in cases {
        let scratch = study(file, code, "");
        scratch.write(helper, text.replace('#', "1"));
        assert_eq!(run(&scratch, "mine").1, "1", "{code}");
        scratch.write(helper, text.replace('#', "2"));
        let (messages, value) = run(&scratch, "mine");
        let name = helper.rsplit('/').next().unwrap();
        assert!(messages.contains(&format!("{name} changed")), "{messages}");
        assert!(messages.contains("computed 3 fits and reused 3"), "{code}");
        assert_eq!(value, "2");

        // Changed back and moved elsewhere, it has nothing to compute.
        scratch.write(helper, text.replace('#', "1"));
        let moved = Scratch::new();
        std::fs::rename(scratch.path(""), moved.path("")).unwrap();
        let (messages, value) = run(&moved, "mine");
        assert!(messages.contains("computed 0 fits"), "{code}: {messages}");
        assert_eq!(value, "1");
    }
}

#[test]
#[ignore = "needs R"]
fn fits_that_failed_for_want_of_a_file_are_made_again_once_it_is_there() {
    let scratch = study("m.R", "fit <- function(d) c(x = read.csv('k.csv')$k)", "");
    assert_eq!(run(&scratch, "mine").1, "");
    assert!(run(&scratch, "mine").0.contains("computed 0 fits"));
    scratch.write("k.csv", "k\n1\n");
    assert_eq!(run(&scratch, "mine").1, "1");
}

#[test]
#[ignore = "needs R"]
fn equal_files_beside_different_helpers_are_different_methods() {
    for code in [
        "source('h.R'); fit <- function(d) c(x = k)",
        "fit <- function(d) { source('h.R'); c(x = k) }",
    ] {
        let scratch = study("a/m.R", code, "[methods.b]\nmethod = 'r'\nfile = 'b/m.R'");
        scratch.write("b/m.R", code);
        scratch.write("a/h.R", "k <- 1");
        scratch.write("b/h.R", "k <- 2");
        assert_eq!(run(&scratch, "mine").1, "1");
        let (messages, value) = run(&scratch, "b");
        assert!(value == "2" && messages.contains("computed 0 fits"));
        scratch.write("a/h.R", "k <- 3");
        let (messages, value) = run(&scratch, "mine");
        assert!(value == "3" && messages.contains("computed 3 fits"));
        assert_eq!(run(&scratch, "b").1, "2");
    }
}

#[test]
#[ignore = "needs R and Python"]
fn another_version_of_a_package_computes_the_fits_again() {
    let r = "\n.libPaths('lib'); fit <- function(d) c(x = tiny::k)";
    let python = "import os, sys\nsys.path.append(os.path.abspath('site-packages'))\n\
                  def fit(d):\n import tiny\n return dict(x=tiny.k)";
    let late_r = "fit <- function(d) { .libPaths('lib'); c(x = tiny::k) }";
    let late_python = "import os, sys\ndef fit(d):\n \
                       sys.path.append(os.path.abspath('site-packages'))\n \
                       import tiny\n return dict(x=tiny.k)";
    for (file, code, why) in [
        ("m.R", r, "tiny was 1.0 and is now 2.0"),
        ("m.py", python, "tiny was 1.0 and is now 2.0"),
        ("m.R", late_r, "lib/tiny/Meta/package.rds changed"),
        ("m.py", late_python, "site-packages/tiny.py changed"),
    ] {
        let scratch = study(file, code, "");
        let install = |k: &str| {
            let about = format!("Name: x\nPackage: tiny\nVersion: {k}.0\nRepository: CRAN\n");
            scratch.write("site-packages/tiny.py", format!("k = {k}"));
            scratch.write("site-packages/x.dist-info/RECORD", "tiny.py,,\n");
            scratch.write("site-packages/x.dist-info/METADATA", &about);
            scratch.write("tiny/DESCRIPTION", about);
            scratch.write("tiny/NAMESPACE", "export(k)\n");
            scratch.write("tiny/R/k.R", format!("k <- {k}\n"));
            scratch.write("lib/.keep", "");
            let mut r = Command::new("R");
            r.args(["CMD", "INSTALL", "--no-test-load", "--library=lib", "tiny"]);
            let r = r.current_dir(scratch.path(""));
            assert!(file == "m.py" || r.output().unwrap().status.success());
        };
        install("1");
        assert_eq!(run(&scratch, "mine").1, "1");
        let (messages, _) = run(&scratch, "mine");
        assert!(messages.contains("computed 0 fits"), "{messages}");
        install("2");
        let status = scratch.run(&["status", "study.toml"]).stdout;
        assert!(status.contains("3 missing"), "{status}");
        let (messages, value) = run(&scratch, "mine");
        assert!(messages.contains(why), "{messages}");
        assert_eq!(value, "2");
    }
}

#[test]
#[ignore = "needs R"]
fn a_file_that_changes_during_a_run_leaves_no_fit_of_its_other_content() {
    // The second fit does to the file what an editor might.
    let code = |edit: &str| {
        format!(
            "fit <- function(d) {{ cat('.', file = 'calls', append = TRUE)\n\
             is_edited <- file.size('calls') == 2\n\
             if (is_edited) system('echo 100 > k.txt')\n\
             k <- scan('k.txt', quiet = TRUE)\n {edit}\n c(x = k) }}"
        )
    };
    for options in ["", "depends = ['k.txt']"] {
        let scratch = study("m.R", &code(""), options);
        scratch.write("k.txt", "1\n");
        let refusal = scratch.refusal(&RUN);
        assert!(refusal.contains("k.txt changed during the run"));
        scratch.write("k.txt", "1\n");
        assert_eq!(run(&scratch, "mine").1, "1");

        let undone = code("if (is_edited) system('echo 1 > k.txt')");
        let scratch = study("m.R", &undone, options);
        scratch.write("k.txt", "1\n");
        assert_eq!(run(&scratch, "mine").1, "1");
    }
}

#[test]
#[ignore = "needs R"]
fn files_that_a_function_or_its_programs_write_are_no_sources() {
    let code = "fit <- function(d, seed) {
        system(paste('echo', seed, '> theirs.txt')); saveRDS(seed, 'own.rds')
        c(x = scan('theirs.txt', quiet = TRUE) - readRDS('own.rds')) }";
    let scratch = study("m.R", code, "");
    assert_eq!(run(&scratch, "mine").1, "0");
    scratch.write("theirs.txt", "other");
    scratch.write("own.rds", "other");
    assert!(run(&scratch, "mine").0.contains("computed 0 fits"));
}

#[test]
#[ignore = "needs R"]
fn a_new_file_from_every_fit_on_several_threads_repeats_few_fits() {
    let code = "fit <- function(d) { cat('.', file = 'calls', append = TRUE)
        out <- file(tempfile(tmpdir = '.')); writeLines('x', out); close(out); c(x = 1) }";
    let scratch = study("m.R", code, "");
    let words = ["run", "study.toml", "--threads=3", "--reps=60"];
    scratch.run(&words);
    assert!((60..=63).contains(&scratch.read("calls").len()));
    assert!(scratch.run(&words).stderr.contains("computed 0 fits"));
}

#[test]
#[ignore = "needs R"]
fn status_goes_by_the_files_where_the_interpreter_is_missing() {
    let code = "fit <- function(d) { source('h.R'); c(x = k) }";
    let scratch = study("m.R", code, "");
    scratch.write("h.R", "k <- 1");
    run(&scratch, "mine");
    let status = || {
        let mut command = scratch.command(&["status", "study.toml"]);
        Ended::from(command.env("PATH", "/nowhere").output().unwrap()).stdout
    };
    assert!(status().contains("; 0 missing"));
    scratch.write("h.R", "k <- 2");
    assert!(status().contains("; 3 missing"));
}

#[test]
#[ignore = "needs R and Python"]
fn a_file_that_appears_or_vanishes_computes_the_fits_that_would_find_it_again() {
    #[rustfmt::skip]
    let cases = [
        ("m.R", "fit <- function(d) c(x = 1 + file.exists('k/b.txt'))"),
        ("m.R", "fit <- function(d) c(x = tryCatch(scan('k/b.txt'), error = function(e) 1))"),
        ("m.R", "fit <- function(d) c(x = max(sapply(Sys.glob('k/*.txt'), scan)))"),
        ("m.R", "all <- list.files('k', 'txt', full.names = TRUE)\nfit <- function(d) c(x = scan(max(all)))"),
        ("m.py", "import os\ndef fit(d): return dict(x=1 + os.path.exists('k/b.txt'))"),
        ("m.py", "from pathlib import Path\ndef fit(d): return dict(x=1 + Path('k/b.txt').is_file())"),
        ("m.py", "def fit(d):\n try: return dict(x=int(open('k/b.txt').read()))\n except OSError: return dict(x=1)"),
        ("m.py", "import glob\ndef fit(d): return dict(x=int(open(max(glob.glob('k/*.txt'))).read()))"),
    ];
    for (file, code) in cases {
        let scratch = study(file, code, "");
        scratch.write("k/a.txt", "1\n");
        scratch.write("k/b.txt", "2\n");
        assert_eq!(run(&scratch, "mine").1, "2", "{code}");
        std::fs::remove_file(scratch.path("k/b.txt")).unwrap();
        assert_eq!(run(&scratch, "mine").1, "1", "{code}");
        std::fs::remove_dir_all(scratch.path("results")).unwrap();
        assert_eq!(run(&scratch, "mine").1, "1", "{code}");
        scratch.write("k/notes.md", "");
        assert!(run(&scratch, "mine").0.contains("computed 0"), "{code}");
        scratch.write("k/b.txt", "2\n");
        assert_eq!(run(&scratch, "mine").1, "2", "{code}");
    }
}

#[test]
#[ignore = "needs R and Python"]
fn shards_of_a_function_with_a_cache_a_log_and_temporary_files_make_one_study() {
    let r = "if (!file.exists('cache')) saveRDS(scan('raw'), 'cache')
        k <- readRDS('cache')
        if (!file.exists('log')) cat('start', file = 'log')
        fit <- function(d) { cat(file.exists('log'), file = 'log', append = TRUE)
            system('echo 1 > left'); on.exit(unlink('left')); c(x = k * scan('left')) }";
    let python = "import os\n\
        if not os.path.exists('cache'): open('cache', 'w').write(open('raw').read())\n\
        k = int(open('cache').read())\n\
        if not os.path.exists('log'): open('log', 'w').write('start')\n\
        def fit(d):\n open('log', 'a').write(str(os.path.exists('log')))\n \
        os.system('echo 1 > left'); x = k * int(open('left').read()); os.remove('left')\n \
        return dict(x=x)";
    for (file, code) in [("m.R", r), ("m.py", python)] {
        let scratch = study(file, code, "");
        scratch.write("raw", "1\n");
        for shard in ["--shard=1/2", "--shard=2/2"] {
            scratch.run(&[&RUN[..], &[shard]].concat());
        }
        // As a kill would leave it.
        scratch.write("left", "1\n");
        let (messages, value) = run(&scratch, "mine");
        assert!(messages.contains("computed 0 fits"), "{messages}");
        assert_eq!(value, "1");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_helper_is_never_run_from_the_bytecode_of_its_last_version() {
    let scratch = study("m.py", "import h\ndef fit(d): return dict(x=h.K)", "");
    let edit = "import os, py_compile\nopen('h.py', 'w').write('K = 1')\nos.utime('h.py', (9, 9))\n\
        py_compile.compile('h.py')\nopen('h.py', 'w').write('K = 2')\nos.utime('h.py', (9, 9))";
    let status = Command::new(if cfg!(windows) { "python" } else { "python3" })
        .args(["-c", edit])
        .current_dir(scratch.path(""))
        .status();
    assert!(status.unwrap().success());
    assert_eq!(run(&scratch, "mine").1, "2");
}
