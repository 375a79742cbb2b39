//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

/// How the name of a file or a folder starts while it is being written.
pub const UNFINISHED_PREFIX: &str = ".unfinished-";

/// What nothing has written to for this long has lost its writer. A lock cannot tell: on Lustre it
/// may hold only within a node.
const ABANDONED: Duration = Duration::from_secs(3600);

/// A file that is removed unless it is finished.
#[derive(Debug)]
pub struct UnfinishedFile(NamedTempFile);

impl UnfinishedFile {
    /// Starts a file in `folder`, which is made if need be.
    ///
    /// # Errors
    /// Those of the file system.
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

    /// Gives it the name `path`, in its folder, once its content is on the disk. NFS reports a
    /// full disk or an exceeded quota only then.
    ///
    /// # Errors
    /// Those of the file system; whatever `path` held is then untouched.
    pub fn finish(self, path: &Path) -> io::Result<()> {
        let cannot_sync = [ErrorKind::Unsupported, ErrorKind::InvalidInput];
        match self.file().sync_all() {
            Err(error) if !cannot_sync.contains(&error.kind()) => Err(error),
            _ => Ok(self.0.persist(path).map(drop)?),
        }
    }
}

/// Writes `content` to `path` in one step, making its folder if need be.
///
/// # Errors
/// Those of the file system; whatever `path` held is then untouched.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let file = UnfinishedFile::create_in(path.parent().unwrap_or(Path::new("")))?;
    file.file().write_all(content)?;
    file.finish(path)
}

/// Removes what killed writers left unfinished in `folder`, as far as it can.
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
