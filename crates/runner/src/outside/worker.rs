//! One interpreter that has loaded a user's file.
//!
//! Requests and replies cross its [`Link`]. Its standard output and error go to a file, so nothing
//! that it prints can garble a reply.

use std::io::{self, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::console::Console;
use super::launch::Launch;
use super::link::{Link, Transfer};
use super::message::{self, Field};
use super::process::{self, Process};
use super::system;

/// There is a worker for each of survlab's threads, so libraries should start none of their own.
const ONE_THREAD: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];

/// The variables by which programs on Unix and on Windows find their temporary folder.
const TEMPORARY_FOLDER: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];

/// The longest single wait. No wait counts for more towards a time limit, so that time spent
/// suspended does not count.
const TICK: Duration = Duration::from_millis(20);

/// A console that stays past this size for so many ticks is emptied, so that a fit that prints for
/// ever cannot fill a disk. Emptying it at once could lose the end of a write under way.
const MOST_PRINTED: (u64, u32) = (16 << 20, 50);

/// Why a request got no reply. The worker is then of no more use.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) enum Silence {
    /// Something other than survlab or the function ended the interpreter.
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

    fn after(status: ExitStatus) -> Self {
        let reason = format!("{ENDED} ({status})");
        match system::was_killed(status) {
            true => Self::Killed(reason),
            false => Self::Broken(reason),
        }
    }
}

/// Why a worker could not be started.
#[derive(Debug, thiserror::Error)]
pub(super) enum StartError {
    #[error("cannot start the interpreter: {0}")]
    Interpreter(io::Error),
    #[error("cannot listen for the interpreter on the loopback address: {0}")]
    Link(io::Error),
    #[error("cannot prepare a temporary folder for the interpreter: {0}")]
    Folder(#[from] io::Error),
}

/// The fields are dropped in this order, so the process has ended when its folder is removed.
pub(super) struct Worker {
    process: Process,
    link: Link,
    /// The number of the next request.
    number: u32,
    console: Console,
    _folder: TempDir,
}

/// A worker's link during one request. Its only errors are a [`Silence`].
struct Exchange<'a> {
    worker: &'a mut Worker,
    seconds: f64,
    waited: Duration,
    /// The value of `waited` at which the process and its console are next looked at.
    next_look: Duration,
    loud_ticks: u32,
}

impl Worker {
    /// The descriptors that each worker keeps open in survlab.
    pub const DESCRIPTORS: u64 = 2;

    /// Starts the interpreter. Its first reply, to no request, says whether the file loaded.
    pub fn start(launch: &Launch) -> Result<Self, StartError> {
        let own_folder = process::new_folder()?;
        // The worker knows its own files by their folder, so that must have only one spelling.
        let folder = &dunce::canonicalize(own_folder.path())?;
        for (name, text) in launch.language.scripts {
            std::fs::write(folder.join(name), text)?;
        }
        let console = Console::new(folder.join("console"));
        let link = Link::open().map_err(StartError::Link)?;
        let mut command = command(launch, folder);
        command
            .env("SURVLAB_LINK", link.invitation().map_err(StartError::Link)?)
            .stdin(Stdio::null())
            .stdout(console.writer()?)
            .stderr(console.writer()?);
        Ok(Self {
            process: Process::start(command).map_err(StartError::Interpreter)?,
            link,
            number: 0,
            console,
            _folder: own_folder,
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
            next_look: TICK,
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

    pub fn is_alive(&self) -> bool {
        self.process.status().is_none()
    }

    /// The end of what was printed since the last call.
    pub fn take_printed(&mut self) -> Option<String> {
        self.console.take()
    }
}

/// The command that runs the worker's script, which lies in `folder`.
fn command(launch: &Launch, folder: &Path) -> Command {
    let scripts = launch.language.scripts;
    let (start_folder, words) = launch.start();
    let is_unset = |name: &&str| std::env::var_os(name).is_none();
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .args(launch.language.arguments)
        .arg(folder.join(scripts[0].0))
        .current_dir(start_folder)
        .env("SURVLAB_FILE", &launch.files[0].0)
        .env("SURVLAB_FUNCTION", &launch.function)
        .env("PYTHONHASHSEED", "0")
        .envs(TEMPORARY_FOLDER.map(|name| (name, folder)))
        .envs(
            ONE_THREAD
                .into_iter()
                .filter(is_unset)
                .map(|name| (name, "1")),
        );
    if let Some((name, _)) = scripts.iter().find(|(name, _)| *name == "profile.R") {
        let own = std::env::var_os("R_PROFILE_USER").unwrap_or_default();
        command.env("SURVLAB_PROFILE", own);
        command.env("R_PROFILE_USER", folder.join(name));
    }
    command
}

impl Exchange<'_> {
    /// Tries to `move_bytes` until some are moved, and looks after the worker meanwhile.
    fn persist(
        &mut self,
        transfer: Transfer,
        mut move_bytes: impl FnMut(&mut TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            if let Some(count) = self.worker.link.attempt(&mut move_bytes) {
                return Ok(count);
            }
            if self.waited >= self.next_look {
                self.next_look = self.waited + TICK;
                self.look_after().map_err(io::Error::other)?;
            }
            let began = Instant::now();
            let was_woken = self.worker.link.wait(transfer, TICK);
            self.waited += if was_woken {
                began.elapsed().min(TICK)
            } else {
                TICK
            };
        }
    }

    /// Checks that the worker lives and has time left, and keeps its console from growing for ever.
    /// A closed connection is no proof of an end, nor is an open one proof of life: the worker's own
    /// children may hold it.
    fn look_after(&mut self) -> Result<(), Silence> {
        if let Some(status) = self.worker.process.status() {
            return Err(Silence::after(status));
        }
        if self.waited.as_secs_f64() >= self.seconds {
            let reason = format!("{TIMED_OUT} of {} s", self.seconds);
            return Err(Silence::Broken(reason));
        }
        self.loud_ticks += u32::from(self.worker.console.length() > MOST_PRINTED.0);
        if self.loud_ticks == MOST_PRINTED.1 {
            self.worker.console.drain().ok();
            self.loud_ticks = 0;
        }
        Ok(())
    }
}

impl Write for Exchange<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.persist(Transfer::Write, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Exchange<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.persist(Transfer::Read, |stream| stream.read(bytes))
    }
}
