//! Workers behave as plain R and Python do, and what befalls them is not held against a method.

use std::process::Stdio;

use crate::harness::{Ended, Row, select};
use crate::outside::{results, study};
use crate::outside_failures::wait_until;

fn column(rows: &[Row], name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
#[cfg(unix)]
#[ignore = "needs R and Python"]
fn a_forked_child_answers_no_request() {
    let python = |child: &str| {
        format!(
            "import os, sys\ndef fit(d):\n pid = os.fork()\n if pid == 0: {child}\n \
             os.waitpid(pid, 0)\n return dict(a=d['time'][0])"
        )
    };
    let r = "fit <- function(d) { child <- parallel:::mcfork(TRUE)
        if (inherits(child, 'masterProcess')) return(c(a = -1))
        Sys.sleep(0.1); c(a = d$time[1]) }";
    let plain = study("m.R", "fit <- function(d) c(a = d$time[1])", "");
    let expected = column(&results(&plain, "1"), "estimate");
    for (file, code) in [
        ("m.py", python("sys.exit(0)")),
        ("m.py", python("1 / 0")),
        ("m.py", python("return dict(a=-1)")),
        ("m.R", r.to_owned()),
    ] {
        let rows = results(&study(file, &code, ""), "1");
        assert_eq!(column(&rows, "estimate"), expected, "{code}");
    }
}

#[test]
#[ignore = "needs R and Python"]
fn the_files_own_settings_for_warnings_hold() {
    let r = "fit <- function(d) c(a = inherits(try(warning('w'), TRUE), 'try-error') + 0)";
    let python = "def fit(d):\n try: warnings.warn('w')\n except UserWarning: return dict(a=1)\n \
                  return dict(a=0)";
    let filtered = |action| format!("import warnings\nwarnings.simplefilter('{action}')\n{python}");
    for (file, code, estimate, message) in [
        ("m.R", format!("options(warn = 2)\n{r}"), "1", ""),
        ("m.R", format!("options(warn = -1)\n{r}"), "0", ""),
        ("m.R", r.to_owned(), "0", "warning: w"),
        ("m.py", filtered("error"), "1", ""),
        ("m.py", filtered("ignore"), "0", ""),
        ("m.py", filtered("default"), "0", "warning: w"),
    ] {
        let rows = results(&study(file, &code, ""), "1");
        assert_eq!(column(&rows, "estimate"), [estimate; 3], "{code}");
        assert_eq!(column(&rows, "message"), [message; 3], "{code}");
    }
}

#[test]
#[ignore = "needs R"]
fn the_files_generator_and_the_profile_beside_it_hold() {
    let code = "RNGkind(\"L'Ecuyer-CMRG\")
        fit <- function(d, seed) {
          drawn <- runif(1); set.seed(seed, \"L'Ecuyer-CMRG\"); same <- drawn == runif(1)
          RNGkind('Wichmann-Hill'); c(a = same + getOption('k', 0)) }";
    for (options, expected) in [("", "11"), ("command = 'Rscript --vanilla'", "1")] {
        let scratch = study("R/m.R", code, options);
        scratch.write("R/.Rprofile", "source('renv/activate.R')");
        scratch.write("R/renv/activate.R", "options(k = 10)");
        assert_eq!(column(&results(&scratch, "1"), "estimate"), [expected; 3]);
    }
}

#[test]
#[ignore = "needs R"]
fn a_function_may_close_every_connection_and_open_others() {
    let code = "closeAllConnections()
        fit <- function(d) { closeAllConnections(); kept <<- file(tempfile(), 'w'); c(a = nrow(d)) }";
    let rows = results(&study("m.R", code, ""), "1");
    assert_eq!(column(&rows, "estimate"), ["20"; 3]);
}

#[test]
#[ignore = "needs Python"]
fn a_wrapper_may_start_the_interpreter_with_no_open_files_and_the_function_has_no_secret() {
    let wrapper = "import subprocess as s, sys\n\
        sys.exit(s.run([sys.executable, *sys.argv[1:]], stdin=s.DEVNULL, capture_output=True).returncode)";
    let code =
        "import os\ndef fit(d):\n print('β')\n return dict(a=int('SURVLAB_LINK' in os.environ))";
    let scratch = study("m.py", code, "command = 'python3 wrapper.py -S'");
    scratch.write("wrapper.py", wrapper);
    assert_eq!(column(&results(&scratch, "1"), "estimate"), ["0"; 3]);
}

#[test]
#[ignore = "needs Python"]
fn no_file_of_python_or_its_packages_passes_for_the_users_own() {
    let code = "import decimal, sqlite3, pandas, helper\ndef fit(d): return dict(a=1)";
    let scratch = study("m.py", code, "");
    scratch.write("helper.py", "");
    results(&scratch, "1");
    let mut editions = std::fs::read_dir(scratch.path("results/study/chunks/sources")).unwrap();
    let edition = std::fs::read(editions.next().unwrap().unwrap().path()).unwrap();
    let edition: serde_json::Value = serde_json::from_slice(&edition).unwrap();
    assert!(edition["software"]["pandas"].is_string(), "{edition}");
    let files = edition["files"].as_object().unwrap();
    assert_eq!(Vec::from_iter(files.keys()), ["helper.py"]);
}

#[test]
#[ignore = "needs Python"]
fn the_end_of_fifty_megabytes_of_printing_is_kept() {
    let code = "def fit(d):\n print('x' * 50_000_000 + 'THE END', end='')\n return dict(a=1)";
    let expected = format!("printed: …{}THE END", "x".repeat(1993));
    let rows = results(&study("m.py", code, ""), "1");
    assert_eq!(column(&rows, "message"), [expected.as_str(); 3]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs Python"]
fn many_workers_fit_into_few_descriptors() {
    // Python without its site packages starts quickly.
    let code = "import time\ndef fit(d):\n time.sleep(0.02)\n return dict(a=1)\nb = c = d = fit";
    let options = "command = 'python3 -S'\nfunction = ['fit', 'b', 'c', 'd']";
    for (limit, threads) in [(256, 16), (64, 6)] {
        let scratch = study("m.py", code, options);
        let script =
            format!("ulimit -n {limit}; \"$0\" run study.toml --reps 16 --threads {threads}");
        let ended = scratch.in_shell(&["sh"], &script);
        assert_eq!(ended.code, Some(0), "{ended:?}");
        let rows = scratch.rows("results/study/replications.parquet");
        assert_eq!(
            select(&rows, &[("estimand", "a"), ("status", "ok")]).len(),
            64
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn a_fit_that_is_always_killed_stays_missing_and_a_later_run_makes_it() {
    let code = "import os\ndef fit(d):\n \
        if os.access('short', 0) and d['time'][0] == float(open('first').read()):\n  \
        os.kill(os.getpid(), -1 if os.name == 'nt' else 9)\n return dict(a=d['time'][0])";
    let scratch = study("m.py", code, "command = 'python3 -S'");
    scratch.run(&["run", "study.toml", "--out=fresh"]);
    let expected = select(
        &scratch.rows("fresh/replications.parquet"),
        &[("method", "mine")],
    );
    scratch.write("first", &expected[0]["estimate"]);
    scratch.write("short", "");
    let ended = Ended::from(scratch.command(&["run", "study.toml"]).output().unwrap());
    assert!(
        ended.code == Some(1) && ended.stderr.contains("the interpreter ended"),
        "{ended:?}"
    );
    let status = scratch.run(&["status", "study.toml"]).stdout;
    assert!(
        status.contains("5 fits done, of which 0 failed; 1 missing"),
        "{status}"
    );
    std::fs::remove_file(scratch.path("short")).unwrap();
    assert_eq!(results(&scratch, "1"), expected);
}

#[test]
#[ignore = "needs Python"]
fn fits_that_timed_out_are_made_again_only_on_request() {
    let code = "import os, time\ndef fit(d):\n if os.access('busy', 0): time.sleep(600)\n return dict(a=1)";
    let scratch = study("m.py", code, "command = 'python3 -S'\ntimeout = 1");
    scratch.run(&["run", "study.toml", "--reps=1"]);
    scratch.write("busy", "");
    results(&scratch, "1");
    std::fs::remove_file(scratch.path("busy")).unwrap();
    let statuses = || column(&results(&scratch, "1"), "status");
    assert_eq!(statuses(), ["ok", "failed", "failed"]);
    let retry = scratch.run(&["run", "study.toml", "--retry-failed", "--shard=1/1"]);
    assert!(retry.stderr.contains("computed 2 fits and reused 4"));
    assert_eq!(statuses(), ["ok"; 3]);
}

#[test]
#[ignore = "needs Python"]
fn one_slow_fit_holds_back_no_others_saving() {
    let code = "import os, time\ndef fit(d):\n try: os.mkdir('slow')\n \
                except OSError: return dict(a=1)\n time.sleep(600)";
    let scratch = study("m.py", code, "command = 'python3 -S'");
    let mut command = scratch.command(&["run", "study.toml", "--reps=50", "--threads=2"]);
    let mut run = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| {
        let status = scratch.command(&["status", "results/study"]).output();
        Ended::from(status.unwrap()).stdout.contains("99 fits done")
    });
    run.kill().and_then(|()| run.wait()).unwrap();
}

#[test]
#[ignore = "needs Python"]
fn names_that_vary_by_sample_are_refused_early() {
    let code = "def fit(d): return {'at %f' % d['time'][0]: 0.5}";
    let scratch = study("m.py", code, "command = 'python3 -S'");
    let refusal = scratch.refusal(&["run", "study.toml", "--reps=1000000"]);
    assert!(refusal.contains("`mine` gives over 1000 different estimands"));
}
