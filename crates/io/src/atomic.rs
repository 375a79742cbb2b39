//! Files that appear whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// How the name of a file starts while it is being written.
pub const UNFINISHED_PREFIX: &str = ".unfinished-";

/// A file in the folder of `path` that can be renamed to it, and is removed if it is not.
pub(crate) fn unfinished(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)?;
    tempfile::Builder::new()
        .prefix(UNFINISHED_PREFIX)
        // Unlike a private temporary file, this has the permissions that the umask gives.
        .make_in(folder, |name| std::fs::File::create_new(name))
}

/// Writes `content` to `path` in one step, making its folder if need be.
///
/// # Errors
/// Those of the file system; whatever `path` held is then untouched.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = unfinished(path)?;
    file.as_file_mut().write_all(content)?;
    file.persist(path)?;
    Ok(())
}
