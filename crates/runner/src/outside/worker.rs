//! One interpreter that has loaded a user's file.
//!
//! It reads requests from descriptor 3 and replies on 4. Its standard output and error go to a
//! file, so nothing that it prints can garble a reply.

use std::io::{self, BufReader, PipeReader, PipeWriter, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use super::console::Console;
use super::guard::Guard;
use super::launch::Launch;
use super::message::{self, Field};
use super::system;

const REDIRECT: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#;

/// There is a worker for each of survlab's threads, so libraries should start none of their own.
const ONE_THREAD: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];

/// Time limits are counted in these, so that time spent suspended does not count.
const TICK: Duration = Duration::from_millis(20);
/// SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM and SIGXCPU: sent by a person, a scheduler or the
/// kernel when it is short of memory. A crash ends in another.
const KILLS: [i32; 6] = [1, 2, 3, 9, 15, 24];

/// A console that stays past this size for so many ticks is emptied, so that a fit that prints for
/// ever cannot fill a disk. Emptying it at once could lose the end of a write under way.
const MOST_PRINTED: (u64, u32) = (16 << 20, 50);

/// Why a request got no reply. The worker is then of no more use.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) enum Silence {
    /// Something else than survlab or the function ended the interpreter.
    Killed(String),
    Broken(String),
}

/// The words that give the reason for a call that was cut short.
const TIMED_OUT: &str = "no answer within the `timeout`";
const ENDED: &str = "the interpreter ended";

impl Silence {
    /// Whether the stored `reason` for a failure is a time limit or a crash, at any look or in a generator.
    pub fn is_told_by(reason: &str) -> bool {
        reason.contains(TIMED_OUT) || reason.contains(ENDED)
    }
}

pub(super) struct Worker {
    process: Child,
    /// Neither pipe blocks.
    requests: ChildStdin,
    replies: ChildStdout,
    /// The number of the next request.
    number: u32,
    console: Console,
    guard: Guard,
}

/// A worker's pipes during one request. Their only errors are a [`Silence`].
struct Exchange<'a> {
    worker: &'a mut Worker,
    seconds: f64,
    waited: Duration,
    loud_ticks: u32,
}

impl Worker {
    /// The descriptors that each one keeps open.
    pub const DESCRIPTORS: u64 = 2;

    /// Starts the interpreter. Its first reply, to no request, says whether the file loaded.
    pub fn start(launch: &Launch) -> io::Result<Self> {
        // The input of every guard. Its lock also keeps the descriptors of one start open at most.
        static LIFELINE: Mutex<Option<(PipeReader, PipeWriter)>> = Mutex::new(None);
        let mut lifeline = crate::locked(&LIFELINE);
        let pipe = lifeline.take().map_or_else(io::pipe, Ok)?;
        let guard = Guard::start(lifeline.insert(pipe).0.try_clone()?)?;

        // The worker knows its own files by their folder, so that must have only one spelling.
        let folder = &guard.folder.path().canonicalize()?;
        let scripts = launch.language.scripts;
        for (name, text) in scripts {
            std::fs::write(folder.join(name), text)?;
        }
        let console = Console::new(folder.join("console"));
        let (start_folder, command) = launch.start();
        let unset = |name: &&str| std::env::var_os(name).is_none();
        let mut shell = system::shell(REDIRECT, guard.process.id())?;
        if let Some((name, _)) = scripts.iter().find(|it| it.0 == "profile.R") {
            let own = std::env::var_os("R_PROFILE_USER").unwrap_or_default();
            shell.env("SURVLAB_PROFILE", own);
            shell.env("R_PROFILE_USER", folder.join(name));
        }
        let mut process = shell
            .args(command)
            .args(launch.language.arguments)
            .arg(folder.join(scripts[0].0))
            .current_dir(start_folder)
            .env("SURVLAB_FILE", &launch.files[0].0)
            .env("SURVLAB_FUNCTION", &launch.function)
            .env("TMPDIR", folder)
            .env("PYTHONHASHSEED", "0")
            .envs(ONE_THREAD.into_iter().filter(unset).map(|name| (name, "1")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(console.writer()?)
            .spawn()?;

        let requests = process.stdin.take().expect("it is piped");
        let replies = process.stdout.take().expect("it is piped");
        system::stop_blocking(&requests).and(system::stop_blocking(&replies))?;
        Ok(Self {
            process,
            requests,
            replies,
            number: 0,
            console,
            guard,
        })
    }

    /// The reply to `request`, which is empty the first time.
    pub fn ask(&mut self, request: &[Field], seconds: f64) -> Result<Vec<Field>, Silence> {
        let number = self.number;
        // R's integers are signed.
        self.number = (number + 1) % (1 << 30);
        let mut exchange = Exchange {
            worker: self,
            seconds,
            waited: Duration::ZERO,
            loud_ticks: 0,
        };
        let sent = match request {
            [] => Ok(()),
            _ => exchange.write_all(&message::encode(number, request)),
        };
        let reply = sent.and_then(|()| message::decode(number, &mut BufReader::new(exchange)));
        let garbled = |_| Silence::Broken(message::refusal());
        reply.map_err(|error| error.downcast().unwrap_or_else(garbled))
    }

    pub fn is_alive(&mut self) -> bool {
        let mut processes = [&mut self.process, &mut self.guard.process].into_iter();
        processes.all(|process| matches!(process.try_wait(), Ok(None)))
    }

    /// The end of what was printed since the last call.
    pub fn take_printed(&mut self) -> Option<String> {
        self.console.take()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Exchange<'_> {
    /// Tries to `transfer` some bytes until it does, and looks after the worker meanwhile.
    fn persist(
        &mut self,
        mut transfer: impl FnMut(&mut Worker) -> io::Result<usize>,
        is_ready: impl Fn(&Worker) -> bool,
    ) -> io::Result<usize> {
        while self.waited.as_secs_f64() < self.seconds {
            match transfer(self.worker) {
                Ok(count @ 1..) => return Ok(count),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    if is_ready(self.worker) {
                        continue;
                    }
                }
                // A closed pipe is no proof of an end, nor is an open one proof of life: the
                // worker's own children may hold it.
                _ => std::thread::sleep(TICK),
            }
            if let Ok(Some(status)) = self.worker.process.try_wait() {
                return Err(io::Error::other(silence(status)));
            }
            self.loud_ticks += u32::from(self.worker.console.length() > MOST_PRINTED.0);
            if self.loud_ticks == MOST_PRINTED.1 {
                self.worker.console.drain().ok();
                self.loud_ticks = 0;
            }
            self.waited += TICK;
        }
        let reason = format!("{TIMED_OUT} of {} s", self.seconds);
        Err(io::Error::other(Silence::Broken(reason)))
    }
}

impl Write for Exchange<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_ready = |it: &Worker| system::is_ready_within(&it.requests, true, TICK);
        self.persist(|it| it.requests.write(bytes), is_ready)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Exchange<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let is_ready = |it: &Worker| system::is_ready_within(&it.replies, false, TICK);
        self.persist(|it| it.replies.read(bytes), is_ready)
    }
}

/// A wrapper script reports its child's signal as an exit code of 128 and more.
fn silence(status: ExitStatus) -> Silence {
    let reason = format!("{ENDED} ({status})");
    match system::signal(status).or(status.code().map(|code| code - 128)) {
        Some(signal) if KILLS.contains(&signal) => Silence::Killed(reason),
        _ => Silence::Broken(reason),
    }
}
