//! One run at a time changes a folder's record and its tables.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::{Error, Observer};

/// The file that a run locks.
pub(super) const LOCK: &str = ".lock";

/// Takes the folder's lock, which the system frees however the process ends. Some cluster file
/// systems have none, or only within a node; every file still appears whole there.
pub(super) fn lock(folder: &Path, observer: &dyn Observer) -> Result<File, Error> {
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let path = folder.join(LOCK);
    let file = File::options().append(true).create(true).open(&path);
    let file = file.map_err(Error::io("create", &path))?;
    let mut announced = false;
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        observer.go_on()?;
        if !std::mem::replace(&mut announced, true) {
            observer.notice(&format!("waiting for another run in {}", folder.display()));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    survlab_io::remove_abandoned(folder);
    Ok(file)
}
