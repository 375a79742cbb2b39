//! A results folder: whose study it holds, and who may write to it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use survlab_io::UNFINISHED_PREFIX;

use super::Chunks;
use super::layout::{MANIFEST, TABLES, set_tables_aside};
use crate::{Error, Observer, Overrides, Plan, Study, outside};

/// The version of the folder's format. Every release opens all earlier ones.
pub const FORMAT_VERSION: u32 = 1;

/// The contents of `study.json`.
#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    program_version: String,
    config_path: String,
    config: String,
    overrides: Overrides,
    plan: Plan,
}

/// A results folder, locked against other runs for as long as this value lives.
pub struct Folder {
    path: PathBuf,
    plan: Plan,
    _lock: Option<File>,
}

impl Folder {
    /// Makes `path` the folder of `study`, waiting for any run that is using it.
    ///
    /// If it holds an earlier form of the study, its chunks stay, and tables that the new
    /// ones would not contain move to `previous/`.
    ///
    /// # Errors
    /// [`Error::Input`] if it holds another study, or results that survlab did not store.
    pub fn claim(
        path: &Path,
        study: &Study,
        plan: Plan,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let refuse = |what: &str| {
            let path = path.display();
            Error::Input(format!("{path} {what}; choose another folder with --out"))
        };
        if path.is_file() {
            return Err(refuse("is a file"));
        }
        let in_the_way = TABLES.iter().find(|name| path.join(name).exists());
        if let Some(name) = in_the_way.filter(|_| !path.join(MANIFEST).exists()) {
            return Err(refuse(&format!("holds `{name}`, but no stored study")));
        }
        fs::create_dir_all(path).map_err(Error::io("create", path))?;
        let lock = lock(path, observer)?;
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            config_path: study.path.display().to_string(),
            config: study.text.clone(),
            overrides: study.overrides.clone(),
            plan,
        };
        if path.join(MANIFEST).exists() {
            match read_manifest(path)? {
                Some(old) if manifest.plan.extends(&old.plan) => {}
                Some(old) if !manifest.continues(&old) => {
                    let title = old.plan.outline.title;
                    return Err(refuse(&format!("holds another study, \"{title}\"")));
                }
                _ => set_tables_aside(path, observer)?,
            }
        }
        let folder = Self {
            path: path.to_owned(),
            plan: manifest.plan.clone(),
            _lock: Some(lock),
        };
        folder.write_json(MANIFEST, &manifest)?;
        Ok(folder)
    }

    /// As [`Folder::claim`], for a shard: it writes chunks only, so it keeps no lock. A shard
    /// that is run again after `--reps` was raised leaves the record of the larger study alone.
    ///
    /// # Errors
    /// As [`Folder::claim`].
    pub fn join(
        path: &Path,
        study: &Study,
        plan: Plan,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        if !Self::stored_plan(path).is_ok_and(|stored| stored.is_at_least(&plan)) {
            Self::claim(path, study, plan.clone(), observer)?;
        }
        Ok(Self {
            path: path.to_owned(),
            plan,
            _lock: None,
        })
    }

    /// Opens the study stored at `path`, waiting for any run that is using it.
    ///
    /// # Errors
    /// As [`Folder::stored_plan`].
    pub fn open(path: &Path, observer: &dyn Observer) -> Result<Self, Error> {
        Self::stored_plan(path)?;
        let lock = Some(lock(path, observer)?);
        Ok(Self {
            path: path.to_owned(),
            plan: Self::stored_plan(path)?,
            _lock: lock,
        })
    }

    /// The plan of the last run at `path`. Reading it needs no lock.
    ///
    /// # Errors
    /// [`Error::Input`] if no study is stored there, or a later release stored it.
    pub fn stored_plan(path: &Path) -> Result<Plan, Error> {
        let file = path.join(MANIFEST);
        let refuse = |why| Error::Input(format!("{} {why}; run the study", file.display()));
        if !file.exists() {
            return Err(refuse("does not exist"));
        }
        let manifest = read_manifest(path)?.ok_or_else(|| refuse("is damaged"))?;
        Ok(manifest.plan)
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The plan of its study.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub(crate) fn chunks(&self) -> Chunks {
        Chunks::of(&self.path)
    }

    pub(crate) fn write_json(&self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let json = serde_json::to_string_pretty(value).expect("plain data can be encoded");
        self.write(name, (json + "\n").as_bytes())
    }

    pub(super) fn write(&self, name: &str, content: &[u8]) -> Result<(), Error> {
        let path = self.path.join(name);
        survlab_io::write_atomically(&path, content).map_err(Error::io("write", &path))
    }
}

impl Manifest {
    /// Whether this is `older` after an edit, and not some other study.
    fn continues(&self, older: &Self) -> bool {
        self.config_path == older.config_path
            || self.plan.outline.title == older.plan.outline.title
            || self.plan.shares_a_cell_with(&older.plan)
    }
}

/// `None` if the file is damaged.
fn read_manifest(folder: &Path) -> Result<Option<Manifest>, Error> {
    #[derive(Deserialize)]
    struct Version {
        format_version: u32,
    }
    let path = folder.join(MANIFEST);
    let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
    match serde_json::from_slice(&bytes) {
        Ok(Version { format_version }) if format_version > FORMAT_VERSION => {
            Err(Error::Input(format!(
                "{} has results format {format_version}, and this survlab reads up to \
                 {FORMAT_VERSION}; upgrade survlab",
                folder.display()
            )))
        }
        _ => Ok(serde_json::from_slice(&bytes).ok().map(|mut it: Manifest| {
            outside::restore_warning_choices(&mut it.plan.outline.methods, &it.config);
            it
        })),
    }
}

/// Takes the folder's lock, which the system frees however the process ends.
fn lock(folder: &Path, observer: &dyn Observer) -> Result<File, Error> {
    let path = folder.join(".lock");
    let file = File::create(&path).map_err(Error::io("create", &path))?;
    let mut announced = false;
    loop {
        match file.try_lock() {
            Ok(()) => break,
            // Some cluster file systems have no locks. Every file still appears whole there.
            Err(TryLockError::Error(_)) => return Ok(file),
            Err(TryLockError::WouldBlock) if observer.should_stop() => return Err(Error::Stopped),
            Err(TryLockError::WouldBlock) => {}
        }
        if !std::mem::replace(&mut announced, true) {
            observer.notice(&format!("waiting for another run in {}", folder.display()));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    // Only the lock's holder writes here, so these were left by a run that was killed.
    let entries = fs::read_dir(folder).map_err(Error::io("read", folder))?;
    for entry in entries.flatten() {
        let name = entry.file_name();
        if name.to_string_lossy().starts_with(UNFINISHED_PREFIX) {
            fs::remove_file(entry.path()).map_err(Error::io("remove", &entry.path()))?;
        }
    }
    Ok(file)
}
