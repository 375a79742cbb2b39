//! The process that ends a worker and removes its files, however survlab itself ends.

use std::io::{self, PipeReader};
use std::process::{Child, Stdio};

use tempfile::TempDir;

use super::system;

/// Leads the worker's process group, and ends all of it when its input closes, as it does however
/// survlab ends. It needs nothing of the worker, which may be hung.
const GUARD: &str = r#"trap '' HUP INT TERM; read line; rm -rf -- "$1"; kill -s KILL 0"#;

/// The leader of a worker's process group. Dropping it ends the whole group.
pub(super) struct Guard {
    pub process: Child,
    /// The worker's `TMPDIR`, with its scripts and its console.
    pub folder: TempDir,
}

impl Guard {
    /// Starts a guard that waits until every writer of `lifeline` has closed it.
    pub fn start(lifeline: PipeReader) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("survlab-").tempdir()?;
        let process = system::shell(GUARD, 0)?
            .arg(folder.path())
            .stdin(lifeline)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { process, folder })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let group = system::shell("kill -s KILL 0", self.process.id());
        group.and_then(|mut it| it.status()).ok();
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
