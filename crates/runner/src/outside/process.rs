//! Starts and stops workers' processes, so that none outlives survlab.
//!
//! Each interpreter runs in a process group of its own on Unix, or a job object on Windows, with
//! all that it starts. A [`WorkerScope`] ends them when survlab returns, and the
//! [guard](super::guard) ends them if survlab is killed.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Mutex;

use process_wrap::std::{ChildWrapper, CommandWrap, KillOnDrop};
use tempfile::TempDir;

use super::guard::Guard;
use super::system;
use crate::locked;

/// The workers' processes, and what they share.
struct Running {
    /// The processes by their ids.
    processes: BTreeMap<u32, Box<dyn ChildWrapper>>,
    /// The folder that holds each worker's own, once there has been a worker.
    folder: Option<TempDir>,
    /// Whether this program can run as a guard.
    can_guard: bool,
    guard: Option<Guard>,
}

static RUNNING: Mutex<Running> = Mutex::new(Running {
    processes: BTreeMap::new(),
    folder: None,
    can_guard: false,
    guard: None,
});

/// The time in which a program may have workers. Drop it last: that ends every worker and removes
/// its files, and a thread that still waits for a worker then waits for ever.
pub struct WorkerScope(());

impl WorkerScope {
    /// This program must call [`guard`](super::guard()) whenever it starts with a
    /// [`guarded_folder`](super::guarded_folder).
    pub fn guarded() -> Self {
        locked(&RUNNING).can_guard = true;
        Self(())
    }
}

impl Drop for WorkerScope {
    fn drop(&mut self) {
        let mut running = locked(&RUNNING);
        while let Some((id, process)) = running.processes.pop_first() {
            running.end(id, process);
        }
        running.folder = None;
        running.guard = None;
        // The lock stays taken, so that no call under way takes its worker's end for a crash.
        std::mem::forget(running);
    }
}

impl Running {
    fn folder(&mut self) -> io::Result<PathBuf> {
        if let Some(folder) = &self.folder {
            return Ok(folder.path().to_owned());
        }
        let folder = tempfile::Builder::new().prefix("survlab-").tempdir()?;
        if self.can_guard {
            self.guard = Some(Guard::start(folder.path())?);
        }
        Ok(self.folder.insert(folder).path().to_owned())
    }

    fn end(&mut self, id: u32, mut process: Box<dyn ChildWrapper>) {
        // Killing fails only if the whole group has ended already.
        process.kill().ok();
        if let Some(guard) = &mut self.guard {
            guard.release(id);
        }
    }
}

/// A new folder for one worker's scripts, console and temporary files.
pub(super) fn new_folder() -> io::Result<TempDir> {
    let parent = locked(&RUNNING).folder()?;
    tempfile::Builder::new().prefix("").tempdir_in(parent)
}

/// An interpreter. Dropping it ends the interpreter and every process that it started.
pub(super) struct Process {
    id: u32,
}

impl Process {
    /// Starts `command` where the terminal's Ctrl-C does not reach it.
    pub fn start(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        system::in_own_group(command.wrap(KillOnDrop));
        let mut running = locked(&RUNNING);
        let process = command.spawn()?;
        let id = process.id();
        if let Some(guard) = &mut running.guard {
            guard.watch(id);
        }
        running.processes.insert(id, process);
        Ok(Self { id })
    }

    /// How the interpreter itself ended, if it has. Processes that it started may still run.
    pub fn status(&self) -> Option<ExitStatus> {
        let mut running = locked(&RUNNING);
        let group = running.processes.get_mut(&self.id)?;
        group.inner_mut().try_wait().ok()?
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let mut running = locked(&RUNNING);
        if let Some(process) = running.processes.remove(&self.id) {
            running.end(self.id, process);
        }
    }
}
