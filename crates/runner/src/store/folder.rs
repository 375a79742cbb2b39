//! A results folder: whose study it holds, and who may write to it.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::Chunks;
use super::lock::{LOCK, lock};
use super::manifest::{Found, MANIFEST, Manifest};
use super::tables::Tables;
use crate::digest::Digest;
use crate::{Error, Observer, Plan, Shard, Study};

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
    /// [`Error::Input`] for a mistake in the study, or if the folder holds another study, or has
    /// someone else's file under a name that survlab writes.
    pub fn claim(path: &Path, study: &Study, observer: &dyn Observer) -> Result<Self, Error> {
        let plan = plan_for(&inspect(path)?, study, observer)?;
        let lock = lock(path, observer)?;
        record(path, study, &plan, observer)?;
        Ok(Self::new(path, plan, Some(lock)))
    }

    /// Like [`Folder::claim`], but for a shard, which writes only chunks and so keeps no lock. Only
    /// the first shard calibrates the whole study. A shard that is run again after `--reps` was
    /// raised leaves the record of the larger study alone.
    ///
    /// # Errors
    /// As [`Folder::claim`].
    pub fn join(path: &Path, study: &Study, observer: &dyn Observer) -> Result<Self, Error> {
        let is_recorded = |found: &Found, plan: &Plan| matches!(found, Found::Sound(stored) if stored.plan.is_at_least(plan));
        let found = inspect(path)?;
        if let Some(plan) = stored_plan_for(&found, study).filter(|it| is_recorded(&found, it)) {
            return Ok(Self::new(path, plan, None));
        }
        let _lock = lock(path, observer)?;
        let found = inspect(path)?;
        let plan = plan_for(&found, study, observer)?;
        let is_larger = matches!(&found, Found::Sound(it) if it.plan.target != plan.target);
        if !(is_recorded(&found, &plan) && is_larger) {
            record(path, study, &plan, observer)?;
        }
        Ok(Self::new(path, plan, None))
    }

    /// Takes `path` for the searches of `study`, which write chunks only: the study is recorded once
    /// its values are found. Unless it is for one `shard` of several, this waits for any other run.
    ///
    /// # Errors
    /// As [`Folder::claim`].
    pub fn for_search(
        path: &Path,
        study: &Study,
        shard: Shard,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let found = inspect(path)?;
        let plan = study.plan_while(&|| observer.go_on())?;
        if let Found::Sound(old) = &found {
            refuse_another_study(path, &Manifest::new(study, plan.clone()), old)?;
        }
        let lock = (shard == Shard::WHOLE).then(|| lock(path, observer));
        Ok(Self::new(path, plan, lock.transpose()?))
    }

    /// Opens the study stored at `path`, waiting for any run that is using it.
    ///
    /// # Errors
    /// As [`Folder::stored_plan`].
    pub fn open(path: &Path, observer: &dyn Observer) -> Result<Self, Error> {
        sound_manifest(path)?;
        let lock = lock(path, observer)?;
        let mut manifest = sound_manifest(path)?;
        manifest.upgrade(path)?;
        Ok(Self::new(path, manifest.plan, Some(lock)))
    }

    /// The plan of the last run at `path`. Reading it needs no lock.
    ///
    /// # Errors
    /// [`Error::Input`] if no study is stored there, or a later release stored it.
    pub fn stored_plan(path: &Path) -> Result<Plan, Error> {
        Ok(sound_manifest(path)?.plan)
    }

    /// Whether a run has begun at `path` but recorded no study, as until the searches of a
    /// `[solve]` have ended.
    pub fn is_unrecorded(path: &Path) -> bool {
        let has_begun = Chunks::of(path).exist() || path.join(LOCK).exists();
        has_begun
            && !Tables::of(path).have_a_receipt()
            && matches!(Manifest::read(path), Ok(Found::Nothing))
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The plan of the folder's study.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether the folder's tables are complete, made by this release from this plan and these
    /// chunks, and unchanged since.
    pub fn has_current_tables(&self) -> bool {
        self.state().is_ok_and(|it| self.tables().are_made_from(it))
    }

    /// Leaves one chunk file for each method in each scenario.
    ///
    /// # Errors
    /// [`Error::Stopped`] at the observer's request, and those of the file system.
    pub fn merge_chunks(&self, observer: &dyn Observer) -> Result<(), Error> {
        self.chunks().merge_all(false, observer)
    }

    /// A digest of all that tables are made from.
    pub(crate) fn state(&self) -> Result<Digest, Error> {
        let chunks = self.chunks();
        let names = self.plan.cells.iter().flatten().map(|&it| chunks.names(it));
        let names: Vec<_> = names.collect::<Result<_, _>>()?;
        Ok(Digest::of_json(&(self.plan.fingerprint(), names)))
    }

    /// This folder as a place for the fits of another plan, for as long as it is held.
    pub(crate) fn with_plan(&self, plan: Plan) -> Self {
        Self::new(&self.path, plan, None)
    }

    pub(crate) fn chunks(&self) -> Chunks {
        Chunks::of(&self.path)
    }

    pub(crate) fn tables(&self) -> Tables<'_> {
        Tables::of(&self.path)
    }

    fn new(path: &Path, plan: Plan, lock: Option<File>) -> Self {
        Self {
            path: path.to_owned(),
            plan,
            _lock: lock,
        }
    }
}

fn refusal(path: &Path, what: &str) -> Error {
    let path = path.display();
    Error::Input(format!("{path} {what}; choose another folder with --out"))
}

/// The folder's manifest, if survlab may write there.
fn inspect(path: &Path) -> Result<Found, Error> {
    if path.is_file() {
        return Err(refusal(path, "is a file"));
    }
    let found = Manifest::read(path)?;
    let is_ours = || Chunks::of(path).has_cells() || Tables::of(path).have_a_receipt();
    let in_the_way = match found {
        Found::Sound(_) => None,
        Found::Nothing | Found::Damaged if is_ours() => None,
        Found::Nothing => Tables::of(path).first_name_taken(),
        Found::Damaged | Found::Foreign => Some(MANIFEST),
    };
    match in_the_way {
        Some(name) => Err(refusal(
            path,
            &format!("holds `{name}`, but no stored study"),
        )),
        None => Ok(found),
    }
}

fn stored_plan_for(found: &Found, study: &Study) -> Option<Plan> {
    match found {
        Found::Sound(stored) => stored.plan_of(study),
        _ => None,
    }
}

fn plan_for(found: &Found, study: &Study, observer: &dyn Observer) -> Result<Plan, Error> {
    stored_plan_for(found, study).map_or_else(|| study.plan_while(&|| observer.go_on()), Ok)
}

/// Writes the manifest of `plan`, first keeping what that would orphan.
fn record(path: &Path, study: &Study, plan: &Plan, observer: &dyn Observer) -> Result<(), Error> {
    let (manifest, tables) = (Manifest::new(study, plan.clone()), Tables::of(path));
    let found = inspect(path)?;
    tables.refuse_foreign_files()?;
    match found {
        Found::Sound(old) if plan.extends(&old.plan) => {}
        Found::Sound(old) => {
            refuse_another_study(path, &manifest, &old)?;
            tables.set_all_aside(observer)?;
        }
        found => {
            if matches!(found, Found::Damaged) {
                tables.set_aside(&[MANIFEST], "was damaged", observer)?;
            }
            if tables.are_of_another_plan(plan) {
                tables.set_all_aside(observer)?;
            }
        }
    }
    manifest.write(path)?;
    Tables::of(path).start_receipt()
}

fn refuse_another_study(path: &Path, new: &Manifest, old: &Manifest) -> Result<(), Error> {
    let title = &old.plan.outline.title;
    match new.continues(old) {
        true => Ok(()),
        false => Err(refusal(path, &format!("holds another study, \"{title}\""))),
    }
}

fn sound_manifest(path: &Path) -> Result<Manifest, Error> {
    let why = match Manifest::read(path)? {
        Found::Sound(manifest) => return Ok(*manifest),
        Found::Nothing => "does not exist; `survlab run` writes it, and reuses any stored fits",
        Found::Damaged => "is damaged; `survlab run` writes it again, and reuses any stored fits",
        Found::Foreign => "is not a survlab study's record",
    };
    Err(Error::Input(format!(
        "{} {why}",
        path.join(MANIFEST).display()
    )))
}
