//! Methods in R and Python that misbehave, cannot start, or are stopped.

use std::io::{ErrorKind, Read};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::harness::Scratch;
use crate::outside::{results, study};
use crate::signals::{interrupt, start_interruptible};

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

/// The message for an interpreter that exits with 3.
fn ended_with_3() -> String {
    let noun = if cfg!(windows) { "code" } else { "status" };
    format!("the interpreter ended (exit {noun}: 3)")
}

fn assert_second_fits(file: &str, cases: &[(&str, &str, &str, &str)]) {
    for &(act, options, status, message) in cases {
        assert_eq!(
            second_fit(file, act, options),
            (status.into(), message.into())
        );
    }
}

#[test]
#[ignore = "needs R"]
fn in_r_an_error_a_warning_a_hang_a_crash_and_printing_each_touch_one_fit_and_keep_their_text() {
    #[rustfmt::skip]
    assert_second_fits("mine.R", &[
        ("cat('so far'); stop('singular')", "", "failed", "singular\nprinted: so far"),
        ("warning('slow'); warning('slow')", "", "ok", "warning: slow"),
        ("warning('slow')", "warnings = 'flag'", "flagged", "warning: slow"),
        ("print(1); message(2); system2('Rscript', c('-e', shQuote('cat(3)')))", "", "ok", "printed: [1] 1\n2\n3"),
        ("cat('stuck'); Sys.sleep(600)", "timeout = 2", "failed",
            "no answer within the `timeout` of 2 s\nprinted: stuck"),
        ("system2('Rscript', c('-e', shQuote('Sys.sleep(600)')), wait = FALSE); quit(status = 3)",
            "", "failed", &ended_with_3()),
        ("return(NULL)", "", "failed", "the method gave no estimate"),
        // A kill is no failure, and the fit is made again.
        ("tools::pskill(Sys.getpid(), 2); Sys.sleep(9)", "", "ok", ""),
    ]);
}

#[test]
#[ignore = "needs Python"]
fn in_python_an_error_a_warning_a_hang_a_crash_and_printing_each_touch_one_fit_and_keep_their_text()
{
    #[rustfmt::skip]
    assert_second_fits("mine.py", &[
        ("1 / 0", "", "failed", "ZeroDivisionError: division by zero (line 5)"),
        ("sys.exit(4)", "", "failed", "SystemExit: 4 (line 5)"),
        ("warnings.warn('slow'); print(1); print('β')", "", "ok", "warning: slow\nprinted: 1\nβ"),
        (r"os.write(1, b'\xff raw')", "", "ok", "printed: \u{fffd} raw"),
        ("import time; time.sleep(600)", "timeout = 2", "failed", "no answer within the `timeout` of 2 s"),
        ("import subprocess as s; s.Popen([sys.executable, '-c', 'import time; time.sleep(600)']); os._exit(3)",
            "", "failed", &ended_with_3()),
        #[cfg(unix)]
        ("os.abort()", "", "failed", "the interpreter ended (signal: 6 (SIGABRT))"),
        // A kill is no failure, and the fit is made again. On Windows the number is the exit code.
        ("os.kill(os.getpid(), -1 if os.name == 'nt' else 9)", "", "ok", ""),
        ("raise KeyboardInterrupt", "", "ok", ""),
    ]);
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

/// A run whose first fit hangs, as does a child of its worker. Each of the two holds a connection to
/// the test for as long as it lives.
struct HungRun {
    scratch: Scratch,
    run: Child,
    lifelines: [TcpStream; 2],
}

impl HungRun {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let hang = format!(
            "import socket, time; link = socket.create_connection(('127.0.0.1', {port})); time.sleep(600)"
        );
        let code = format!(
            "import os, subprocess, sys\ndef fit(data):\n if not os.path.exists('pid'):\n  \
             with open('pid', 'w') as f: f.write(str(os.getpid()))\n  \
             subprocess.Popen([sys.executable, '-c', {hang:?}])\n  {hang}\n return dict(a=1)"
        );
        let scratch = study("mine.py", &code, "");
        std::fs::create_dir(scratch.path("tmp")).unwrap();
        let mut command = scratch.command(&["run", "study.toml", "--threads", "1"]);
        command.envs(["TMPDIR", "TMP"].map(|name| (name, scratch.path("tmp"))));
        let run = start_interruptible(command.stderr(Stdio::null()));
        let lifelines = [(); 2].map(|()| listener.accept().unwrap().0);
        Self {
            scratch,
            run,
            lifelines,
        }
    }

    /// How many of the worker and its child still live.
    fn survivors(&self) -> usize {
        let is_open = |mut lifeline: &TcpStream| {
            lifeline.set_nonblocking(true).unwrap();
            lifeline
                .read(&mut [0])
                .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
        };
        self.lifelines
            .iter()
            .filter(|lifeline| is_open(lifeline))
            .count()
    }

    fn temporary_files(&self) -> usize {
        std::fs::read_dir(self.scratch.path("tmp")).unwrap().count()
    }

    fn assert_resumes_with_no_failure(&self) {
        let rows = results(&self.scratch, "1");
        assert!(rows.len() == 3 && rows.iter().all(|row| row["status"] == "ok"));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_hung_worker_leaves_nothing_behind_however_survlab_ends() {
    for is_killed in [false, true] {
        let mut hung = HungRun::start();
        assert_eq!((hung.survivors(), hung.temporary_files()), (2, 1));
        if is_killed {
            hung.run.kill().and_then(|()| hung.run.wait()).unwrap();
        } else {
            interrupt(&hung.run);
            assert_eq!(hung.run.wait().unwrap().code(), Some(130));
        }
        wait_until(|| (hung.survivors(), hung.temporary_files()) == (0, 0));
        hung.assert_resumes_with_no_failure();
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python"]
fn killing_all_processes_named_survlab_leaves_nothing_behind() {
    let mut hung = HungRun::start();
    let children = ["-KILL", "-P", &hung.run.id().to_string(), "survlab"];
    let killed = std::process::Command::new("pkill").args(children).status();
    assert_eq!(
        killed.unwrap().code(),
        Some(1),
        "the guard has survlab's name"
    );
    hung.run.kill().and_then(|()| hung.run.wait()).unwrap();
    wait_until(|| (hung.survivors(), hung.temporary_files()) == (0, 0));
}

#[test]
#[ignore = "needs Python"]
fn an_interpreter_that_fails_at_its_start_stops_the_run_with_its_own_message() {
    let scratch = study("mine.py", "", "command = 'python3 -m absent'");
    assert_stops_and_stores_nothing(&scratch, "No module named absent");
}

#[test]
#[cfg(unix)]
#[ignore = "needs Python"]
fn a_worker_ended_by_the_signal_that_stops_the_run_is_no_failed_fit() {
    use crate::signals::signal;

    let mut hung = HungRun::start();
    assert!(signal("TERM", &hung.run.id().to_string()));
    // The worker may have gone with the run already.
    signal("TERM", &hung.scratch.read("pid"));
    assert_eq!(hung.run.wait().unwrap().code(), Some(143));
    hung.assert_resumes_with_no_failure();
}
