//! One interpreter that has loaded a user's file.
//!
//! It reads requests from descriptor 3 and replies on 4. Its standard output and error go to a
//! file, so nothing that it prints can garble a reply.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use tempfile::TempDir;

use super::message::{self, Field};

/// Leads the worker's process group, and ends all of it when its input closes: when the worker
/// is dropped, and however survlab ends. It needs nothing of the worker, which may be hung.
const GUARD: &str = r#"trap '' HUP INT TERM; read line; rm -rf -- "$1"; kill -s KILL 0"#;
const REDIRECT: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#;

/// There is a worker for each of survlab's threads, so libraries should start none of their own.
const ONE_THREAD: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];

/// Time limits are counted in these, so that time spent suspended does not count.
const TICK: Duration = Duration::from_millis(20);
/// A scheduler signals a job's processes in no fixed order. A worker's death at such a signal
/// is reported this much later, by when a run that got the signal too has stopped listening.
const GRACE: Duration = Duration::from_secs(3);
/// SIGHUP, SIGINT and SIGTERM.
const STOP_SIGNALS: [i32; 3] = [1, 2, 15];

/// How much of the end of a fit's printing is kept, in bytes.
const KEPT: u64 = 2000;
/// Past this the console file is emptied, so that a fit that prints for ever cannot fill a disk.
const MOST_PRINTED: u64 = 16 << 20;

/// An interpreter, and our script for it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Language {
    pub script_name: &'static str,
    pub script: &'static str,
    /// What comes between the user's command and the script's path.
    pub arguments: &'static [&'static str],
}

/// What a worker is started with. Workers of equal launches can stand in for each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Launch {
    pub language: &'static Language,
    pub command: Vec<String>,
    pub function: String,
    /// The function's file and then those that it depends on, each with its content's digest.
    pub files: Vec<(PathBuf, u128)>,
}

pub(super) struct Worker {
    process: Child,
    requests: Sender<Vec<u8>>,
    replies: Receiver<io::Result<Vec<Field>>>,
    console: File,
    guard: Guard,
}

struct Guard {
    process: Child,
    /// The worker's `TMPDIR`, with its script and its console.
    folder: TempDir,
}

impl Worker {
    /// Starts the interpreter. Its first reply, to an empty request, says whether the file loaded.
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let guard = Guard::start()?;
        let folder = guard.folder.path();
        let script = folder.join(launch.language.script_name);
        std::fs::write(&script, launch.language.script)?;
        let console =
            (File::options().read(true).append(true).create(true)).open(folder.join("console"))?;
        let unset = |name: &&str| std::env::var_os(name).is_none();
        let mut process = system::shell(REDIRECT, guard.process.id())?
            .args(&launch.command)
            .args(launch.language.arguments)
            .arg(script)
            .env("SURVLAB_FILE", std::path::absolute(&launch.files[0].0)?)
            .env("SURVLAB_FUNCTION", &launch.function)
            .env("TMPDIR", folder)
            .env("PYTHONHASHSEED", "0")
            .envs(ONE_THREAD.into_iter().filter(unset).map(|name| (name, "1")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(console.try_clone()?)
            .spawn()?;

        // Pipes have no time limit, so a thread waits on them in our place.
        let mut input = process.stdin.take().expect("it is piped");
        let mut output = BufReader::new(process.stdout.take().expect("it is piped"));
        let ((requests, queue), (answers, replies)) = (channel::<Vec<u8>>(), channel());
        std::thread::Builder::new().spawn(move || {
            queue.iter().try_for_each(|request| {
                let sent = input.write_all(&request);
                answers.send(sent.and_then(|()| message::decode(&mut output)))
            })
        })?;
        Ok(Self {
            process,
            requests,
            replies,
            console,
            guard,
        })
    }

    /// The reply to `request`, or why there is none; the worker is then of no more use.
    pub fn ask(&mut self, request: Vec<u8>, seconds: f64) -> Result<Vec<Field>, String> {
        self.requests.send(request).ok();
        let mut waited = Duration::ZERO;
        while waited.as_secs_f64() < seconds {
            match self.replies.recv_timeout(TICK) {
                Ok(Ok(fields)) => return Ok(fields),
                Ok(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    return Err("the result is garbled, or far too large".into());
                }
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(TICK),
                // A closed pipe is no proof of an end, nor is an open one proof of life: the
                // worker's own children may hold it.
                Ok(Err(_)) | Err(RecvTimeoutError::Timeout) => {}
            }
            if let Ok(Some(status)) = self.process.try_wait() {
                if is_a_stop(status) {
                    std::thread::sleep(GRACE);
                }
                return Err(format!("the interpreter ended ({status})"));
            }
            if self.printed_bytes() > MOST_PRINTED {
                self.console.set_len(0).ok();
            }
            waited += TICK;
        }
        Err(format!("no answer within the `timeout` of {seconds} s"))
    }

    pub fn is_alive(&mut self) -> bool {
        let mut processes = [&mut self.process, &mut self.guard.process].into_iter();
        processes.all(|process| matches!(process.try_wait(), Ok(None)))
    }

    /// The end of what was printed since the last call.
    pub fn take_printed(&mut self) -> Option<String> {
        let length = Some(self.printed_bytes()).filter(|&length| length > 0)?;
        let (start, mut bytes) = (length.saturating_sub(KEPT), Vec::new());
        self.console.seek(SeekFrom::Start(start)).ok()?;
        (&self.console).take(KEPT).read_to_end(&mut bytes).ok()?;
        self.console.set_len(0).ok();
        let text = String::from_utf8_lossy(&bytes);
        let cut = if start > 0 { "…" } else { "" };
        Some(format!("{cut}{}", text.trim())).filter(|text| !text.is_empty())
    }

    fn printed_bytes(&self) -> u64 {
        self.console.metadata().map_or(0, |file| file.len())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Guard {
    fn start() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("survlab-").tempdir()?;
        let process = system::shell(GUARD, 0)?
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { process, folder })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.process.wait().ok();
    }
}

/// A wrapper script reports its child's signal as an exit code of 128 and more.
fn is_a_stop(status: ExitStatus) -> bool {
    let signal = system::signal(status).or(status.code().map(|code| code - 128));
    signal.is_some_and(|signal| STOP_SIGNALS.contains(&signal))
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use super::{Command, ExitStatus, io};

    /// Runs `script` in the process group `group`, or in a new one if that is 0, where a
    /// terminal's Ctrl-C does not reach it. Further arguments reach it as data, never as code.
    pub fn shell(script: &str, group: u32) -> io::Result<Command> {
        let group = group.try_into().map_err(io::Error::other)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script, "sh"]).process_group(group);
        Ok(command)
    }

    pub fn signal(status: ExitStatus) -> Option<i32> {
        status.signal()
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Command, ExitStatus, io};

    pub fn shell(_: &str, _: u32) -> io::Result<Command> {
        Err(io::Error::other("it needs Linux, macOS or WSL"))
    }

    pub fn signal(_: ExitStatus) -> Option<i32> {
        None
    }
}
