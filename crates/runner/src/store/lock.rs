//! One run at a time changes a folder's record and its tables.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::{Error, Observer};

/// The file that a run locks.
pub(super) const LOCK: &str = ".lock";

/// Takes the folder's lock, which the system frees however the process ends.
///
/// Some cluster file systems have no locks. The user is then told so and the run goes on, since
/// every file still appears whole there. Any other failure to lock is an error.
pub(super) fn lock(folder: &Path, observer: &dyn Observer) -> Result<File, Error> {
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let path = folder.join(LOCK);
    // Windows locks only a file that is open for reading or writing, and not one opened to append.
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    let file = options.open(&path).map_err(Error::io("create", &path))?;
    let (folder_name, mut has_announced) = (folder.display(), false);
    loop {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::WouldBlock) => observer.go_on()?,
            Err(TryLockError::Error(error)) if means_no_locks(&error) => {
                observer.notice(&format!(
                    "the file system of {folder_name} cannot lock files ({error}); shards may \
                     run together there, but do not start any other command on it meanwhile"
                ));
                break;
            }
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", &path)(error)),
        }
        if !std::mem::replace(&mut has_announced, true) {
            observer.notice(&format!("waiting for another run in {folder_name}"));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    survlab_io::remove_abandoned(folder);
    Ok(file)
}

/// Whether `error` says that the file system has no locks: Lustre mounted without `flock`, or NFS
/// without its lock service.
fn means_no_locks(error: &io::Error) -> bool {
    #[cfg(unix)]
    if rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::NOLCK) {
        return true;
    }
    error.kind() == io::ErrorKind::Unsupported
}
