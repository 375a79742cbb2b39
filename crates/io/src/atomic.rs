//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

/// The prefix of the name of a file or a folder that is still being written.
pub const UNFINISHED_PREFIX: &str = ".unfinished-";

/// An unfinished file counts as abandoned after this long without a write. A lock cannot show
/// whether its writer is alive, since on Lustre a lock may hold only within one node.
const ABANDONED: Duration = Duration::from_secs(3600);

/// A temporary file, which is removed unless [`finish`](Self::finish) is called.
#[derive(Debug)]
pub struct UnfinishedFile(NamedTempFile);

impl UnfinishedFile {
    /// Starts a file in `folder`, which is made if need be.
    ///
    /// # Errors
    /// If the folder or the file cannot be created.
    pub fn create_in(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        tempfile::Builder::new()
            .prefix(UNFINISHED_PREFIX)
            // Unlike a private temporary file, this has the permissions that the umask gives.
            .make_in(folder, |name| File::create_new(name))
            .map(Self)
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        self.0.as_file()
    }

    /// Syncs the file to the disk, and then renames it to `path`, which must be in the same folder.
    /// NFS reports a full disk or an exceeded quota only at the sync.
    ///
    /// # Errors
    /// If the file cannot be synced or renamed. Any earlier file at `path` is then untouched.
    pub fn finish(self, path: &Path) -> io::Result<()> {
        let cannot_sync = [ErrorKind::Unsupported, ErrorKind::InvalidInput];
        match self.file().sync_all() {
            Err(error) if !cannot_sync.contains(&error.kind()) => Err(error),
            _ => {
                // On Windows, only the standard library's rename replaces a file that a reader has open.
                let mut name = self.0.into_temp_path();
                fs::rename(&name, path)?;
                name.disable_cleanup(true);
                Ok(())
            }
        }
    }
}

/// Writes `content` to `path` in one step, making its folder if need be.
///
/// # Errors
/// If the file cannot be written. Any earlier file at `path` is then untouched.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let file = UnfinishedFile::create_in(path.parent().unwrap_or(Path::new("")))?;
    file.file().write_all(content)?;
    file.finish(path)
}

/// Removes the unfinished files that killed processes left in `folder`, ignoring any failure.
pub fn remove_abandoned(folder: &Path) {
    let inside = |path: &Path| fs::read_dir(path).into_iter().flatten().flatten();
    let is_old = |entry: &fs::DirEntry| {
        let modified = entry.metadata().and_then(|it| it.modified());
        modified.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > ABANDONED))
    };
    for entry in inside(folder) {
        let (name, path) = (entry.file_name(), entry.path());
        let is_unfinished = name.to_string_lossy().starts_with(UNFINISHED_PREFIX);
        if is_unfinished && is_old(&entry) && inside(&path).all(|it| is_old(&it)) {
            fs::remove_file(&path)
                .or_else(|_| fs::remove_dir_all(&path))
                .ok();
        }
    }
}
