//! Reads a file, with a limit on its size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The bytes of `path`, which may be a pipe.
///
/// # Errors
/// If the file cannot be read, or has more than `limit` bytes.
pub fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize);
        // A pipe has no size to check beforehand.
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        let message = format!("the file is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}
