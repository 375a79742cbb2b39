//! The process that ends the workers and removes their files if survlab is killed.
//!
//! The guard is a second copy of the program. It reads a line `+ID` for each worker that starts and
//! `-ID` for each that has ended. Its input closes however survlab ends, so it needs nothing of a
//! worker, which may be hung.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::system;

/// Windows cannot remove a file until the worker that holds it has ended, so removal is tried this
/// many times, with this pause between them.
const REMOVALS: (u32, Duration) = (100, Duration::from_millis(20));

/// The variable that makes the program a guard, and names the folder that it is to remove. A
/// subcommand would not do, since a user could type it and lose a folder.
const FOLDER: &str = "SURVLAB_GUARDED_FOLDER";

/// survlab's handle on its guard. Dropping it waits for the guard to end.
pub(super) struct Guard(Child);

impl Guard {
    /// Starts this program as the guard of `folder`.
    pub fn start(folder: &Path) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .env(FOLDER, folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        system::set_apart_as_guard(&mut command).spawn().map(Self)
    }

    /// Has the guard end the process group `id`, should survlab be killed.
    pub fn watch(&mut self, id: u32) {
        self.tell(&format!("+{id}\n"));
    }

    /// Tells the guard that the process group `id` has ended, since its id may be used again.
    pub fn release(&mut self, id: u32) {
        self.tell(&format!("-{id}\n"));
    }

    /// If someone has killed the guard the run goes on, since survlab still ends its own workers.
    fn tell(&mut self, line: &str) {
        let input = self.0.stdin.as_mut().expect("the input is piped");
        input.write_all(line.as_bytes()).ok();
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Waiting first closes the guard's input.
        self.0.wait().ok();
    }
}

/// The folder to guard, if this process was started as a guard.
pub fn guarded_folder() -> Option<PathBuf> {
    std::env::var_os(FOLDER).map(PathBuf::from)
}

/// Does the guard's work: when standard input closes, ends the workers that are left and removes `folder`.
pub fn guard(folder: &Path) {
    system::take_guards_name();
    let mut groups = HashSet::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        match line.parse::<i64>() {
            Ok(id @ 1..) => groups.insert(id),
            Ok(negative) => groups.remove(&-negative),
            Err(_) => false,
        };
    }
    groups.into_iter().for_each(system::kill_orphaned_group);
    for _ in 0..REMOVALS.0 {
        match std::fs::remove_dir_all(folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => std::thread::sleep(REMOVALS.1),
            _ => return,
        }
    }
}
