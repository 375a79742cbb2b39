//! Methods in R and Python that misbehave, cannot start, or are stopped.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::harness::{Scratch, signal};
use crate::outside::{results, study};

/// Runs a function that does `act` in the second of three fits, which must not touch the others.
/// Gives that fit's status and message.
fn second_fit(file: &str, act: &str, options: &str) -> (String, String) {
    let code = match file {
        "mine.R" => format!(
            "fit <- function(data) {{\n cat('.', file = 'calls', append = TRUE)\n\
             if (file.size('calls') == 2) {{ {act} }}\n c(a = 1) }}"
        ),
        _ => format!(
            "import os, sys, warnings\ndef fit(data):\n with open('calls', 'a') as f: f.write('.')\n \
             while os.path.getsize('calls') == 2:\n  {act}\n  break\n return dict(a=1)"
        ),
    };
    let rows = results(&study(file, &code, options), "1");
    for other in [&rows[0], &rows[2]] {
        assert_eq!((&*other["status"], &*other["message"]), ("ok", ""), "{act}");
    }
    (rows[1]["status"].clone(), rows[1]["message"].clone())
}

#[test]
#[ignore = "needs R and Python"]
fn an_error_a_warning_a_hang_a_crash_and_printing_each_touch_one_fit_and_keep_their_text() {
    #[rustfmt::skip]
    let cases = [
        ("mine.R", "cat('so far'); stop('singular')", "", "failed", "singular\nprinted: so far"),
        ("mine.R", "warning('slow'); warning('slow')", "", "ok", "warning: slow"),
        ("mine.R", "warning('slow')", "warnings = 'flag'", "flagged", "warning: slow"),
        ("mine.R", "print(1); message(2); system('echo 3')", "", "ok", "printed: [1] 1\n2\n3"),
        ("mine.R", "cat('stuck'); Sys.sleep(600)", "timeout = 2", "failed",
            "no answer within the `timeout` of 2 s\nprinted: stuck"),
        ("mine.R", "system('sleep 600 &'); quit(status = 3)", "", "failed",
            "the interpreter ended (exit status: 3)"),
        ("mine.R", "return(NULL)", "", "failed", "the method gave no estimate"),
        ("mine.py", "1 / 0", "", "failed", "ZeroDivisionError: division by zero (line 5)"),
        ("mine.py", "sys.exit(4)", "", "failed", "SystemExit: 4 (line 5)"),
        ("mine.py", "warnings.warn('slow'); print(1)", "", "ok", "warning: slow\nprinted: 1"),
        ("mine.py", "os.write(1, b'\\xff raw')", "", "ok", "printed: \u{fffd} raw"),
        ("mine.py", "os.abort()", "", "failed", "the interpreter ended (signal: 6 (SIGABRT))"),
        // A kill is no failure, and the fit is made again.
        ("mine.py", "os.kill(os.getpid(), 9)", "", "ok", ""),
        ("mine.py", "os.kill(os.getpid(), 2)", "", "ok", ""),
        ("mine.R", "tools::pskill(Sys.getpid(), 2); Sys.sleep(9)", "", "ok", ""),
    ];
    for (file, act, options, status, message) in cases {
        assert_eq!(
            second_fit(file, act, options),
            (status.into(), message.into())
        );
    }
    let (_, message) = second_fit("mine.py", "print('x' * 10**6, 'end')", "");
    assert!(message.len() < 2100 && message.ends_with("x end"));
}

fn assert_stops_and_stores_nothing(scratch: &Scratch, message: &str) {
    for _ in 0..2 {
        let refusal = scratch.refusal(&["run", "study.toml"]);
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn a_missing_interpreter_stops_the_run() {
    let scratch = study("mine.R", "", "command = 'no-such-interpreter'");
    assert_stops_and_stores_nothing(&scratch, "set `command`");
    scratch.refusal(&["replay", "study.toml", "--method", "mine", "--rep", "1"]);
}

#[test]
#[ignore = "needs R and Python"]
fn a_file_that_does_not_load_or_lacks_its_function_or_a_package_stops_the_run() {
    for (file, code, message) in [
        ("mine.R", "\nfit <- function(data) }", "mine.R:2:23"),
        ("mine.R", "Fit <- function(data) 1", "it defines `Fit`"),
        (
            "mine.R",
            "fit <- function(data) absent::f()",
            "no package called",
        ),
        (
            "mine.R",
            "system('echo 1 > mine.R'); fit <- function(data) 1",
            "changed during the run",
        ),
        ("mine.py", "\ndef fit(:", "line 2"),
        ("mine.py", "def other(data): pass", "it defines `other`"),
        (
            "mine.py",
            "def fit(data): import absent",
            "No module named 'absent'",
        ),
    ] {
        let scratch = study(file, code, "");
        if message.starts_with("changed") {
            let refusal = scratch.refusal(&["run", "study.toml", "--threads", "1"]);
            assert!(refusal.contains(message), "{refusal}");
        } else {
            assert_stops_and_stores_nothing(&scratch, message);
        }
    }
}

pub fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn has_ended(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output();
    matches!(state.unwrap().stdout.trim_ascii(), [] | [b'Z', ..])
}

/// A run whose first fit hangs, and the ids of its worker and of that worker's own child.
fn hung_run() -> (Scratch, Child, [String; 2]) {
    let code = "import os, subprocess, time\ndef fit(data):\n if not os.path.exists('pids'):\n  \
        child = subprocess.Popen(['sleep', '600'])\n  \
        with open('new', 'w') as f: print(os.getpid(), child.pid, file=f)\n  \
        os.rename('new', 'pids')\n  time.sleep(600)\n return dict(a=1)";
    let scratch = study("mine.py", code, "");
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let mut command = scratch.command(&["run", "study.toml", "--threads", "1"]);
    command
        .env("TMPDIR", scratch.path("tmp"))
        .stderr(Stdio::null());
    let run = command.spawn().unwrap();
    wait_until(|| scratch.path("pids").exists());
    let pids: Vec<String> = scratch
        .read("pids")
        .split_whitespace()
        .map(String::from)
        .collect();
    (scratch, run, pids.try_into().unwrap())
}

#[test]
#[ignore = "needs Python"]
fn a_hung_worker_leaves_nothing_behind_however_survlab_ends() {
    for name in ["INT", "KILL"] {
        let (scratch, mut run, pids) = hung_run();
        assert!(!pids.iter().any(|pid| has_ended(pid)));
        signal(name, &run.id().to_string());
        run.wait().unwrap();
        wait_until(|| pids.iter().all(|pid| has_ended(pid)));
        assert_eq!(std::fs::read_dir(scratch.path("tmp")).unwrap().count(), 0);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_worker_ended_by_the_signal_that_stops_the_run_is_no_failed_fit() {
    let (scratch, mut run, [worker, _]) = hung_run();
    signal("TERM", &run.id().to_string());
    // It may have gone with the run already.
    Command::new("kill").arg(worker).output().unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(143));
    assert!(
        results(&scratch, "1")
            .iter()
            .all(|row| row["status"] == "ok")
    );
}
