//! A folder's tables and their receipt, `tables.json`, which has the digest of each.
//!
//! A file is replaced or removed only if the receipt has its content. Any other is moved to
//! `previous/` if it may once have been a table, and is otherwise left alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Component, Path};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use survlab_core::summary::StudySummary;
use survlab_io::UNFINISHED_PREFIX;
use tempfile::TempDir;

use super::json;
use super::manifest::MANIFEST;
use crate::digest::Digest;
use crate::{Error, Observer, Plan};

pub(crate) const REPLICATIONS: &str = crate::columns::REPLICATIONS.name;
pub(crate) const SUMMARY: &str = crate::columns::SUMMARY.name;
pub(crate) const SCENARIOS: &str = crate::columns::SCENARIOS.name;
pub(crate) const SOLVED: &str = crate::columns::SOLVED.name;
pub(crate) const TIMINGS: &str = "timings.json";
const RECEIPT: &str = "tables.json";
/// The tables that every study has. The others are in [`FOLDERS`], under names that vary.
const FILES: [&str; 7] = [
    REPLICATIONS,
    SUMMARY,
    SCENARIOS,
    TIMINGS,
    "summary.md",
    "summary.txt",
    "report.html",
];
const FOLDERS: [&str; 2] = ["tables", "plots"];

#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    /// The fingerprint of the plan that the tables were made from.
    plan: Option<String>,
    /// The state of the folder that the tables were made from, if they hold all of the plan.
    made_from: Option<Digest>,
    /// The number of replications that the tables hold of each scenario.
    replications: BTreeMap<String, u64>,
    /// Each table's name and content. While tables are being replaced, a name is here with both its
    /// contents.
    files: Vec<(String, Content)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Digest(Digest),
    /// The file's size, which is all that format 1 recorded.
    Size(u64),
}

pub(crate) struct Tables<'a> {
    folder: &'a Path,
    receipt: Receipt,
    /// Whether the receipt is sound and of format 2, so that survlab wrote no table that it lacks.
    is_exhaustive: bool,
}

impl<'a> Tables<'a> {
    pub(super) fn of(folder: &'a Path) -> Self {
        let bytes = fs::read(folder.join(RECEIPT)).unwrap_or_default();
        let mut value = serde_json::from_slice(&bytes).unwrap_or_default();
        let is_exhaustive = json::unseal(&mut value);
        let is_sound = is_exhaustive || value.get("complete_for").is_some();
        let receipt = serde_json::from_value(value).ok().filter(|_| is_sound);
        let mut receipt: Receipt = receipt.unwrap_or_default();
        let is_inside = |it: Component<'_>| matches!(it, Component::Normal(_));
        (receipt.files).retain(|(name, _)| Path::new(name).components().all(is_inside));
        Self {
            folder,
            receipt,
            is_exhaustive,
        }
    }

    pub(super) fn have_a_receipt(&self) -> bool {
        self.is_exhaustive || !self.receipt.files.is_empty()
    }

    pub(super) fn first_name_taken(&self) -> Option<&'static str> {
        let mut names = FILES.into_iter().chain(FOLDERS).chain([RECEIPT]);
        names.find(|name| self.has(name))
    }

    /// Gives a folder with no tables a receipt, so that any that appear are known not to be ours.
    pub(super) fn start_receipt(&self) -> Result<(), Error> {
        match self.first_name_taken() {
            Some(_) => Ok(()),
            None => self.write_receipt(&Receipt::default()),
        }
    }

    pub(super) fn are_made_from(&self, state: Digest) -> bool {
        self.receipt.made_from == Some(state) && self.listed().all(|name| self.is_intact(name))
    }

    pub(super) fn are_of_another_plan(&self, plan: &Plan) -> bool {
        self.have_a_receipt() && self.receipt.plan != Some(plan.fingerprint())
    }

    pub(super) fn refuse_foreign_files(&self) -> Result<(), Error> {
        self.refuse_foreign(FILES.into_iter())
    }

    /// A folder to write new tables in, which is removed unless they are published.
    pub fn draft(&self) -> Result<TempDir, Error> {
        let mut builder = tempfile::Builder::new();
        let draft = builder.prefix(UNFINISHED_PREFIX).tempdir_in(self.folder);
        draft.map_err(Error::io("write in", self.folder))
    }

    /// Puts the files `names` of `draft` in the place of the present tables. They show `summary`,
    /// and were made from `plan` and `state`.
    pub fn publish(
        mut self,
        draft: &Path,
        names: &[&str],
        (plan, state): (&Plan, Digest),
        summary: &StudySummary,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        self.refuse_foreign(names.iter().copied())?;
        let content = |name: &&str| {
            let path = draft.join(name);
            let digest = digest(&path).map_err(Error::io("read", &path))?;
            Ok(((*name).to_owned(), Content::Digest(digest)))
        };
        let scenarios = || summary.scenarios.iter();
        let is_complete = scenarios().all(|it| it.replications == it.planned);
        let next = Receipt {
            plan: Some(plan.fingerprint()),
            made_from: is_complete.then_some(state),
            replications: scenarios()
                .map(|it| (it.id.clone(), it.replications))
                .collect(),
            files: names
                .par_iter()
                .map(content)
                .collect::<Result<_, Error>>()?,
        };
        observer.go_on()?;
        let held = &self.receipt.replications;
        if scenarios().any(|it| held.get(&it.id) > Some(&it.replications)) {
            self.set_all_aside(observer)?;
            self = Self::of(self.folder);
        }
        self.keep_unknown_content(&next, observer)?;

        let leftovers = self.listed().filter(|name| !names.contains(name));
        let leftovers = Vec::from_iter(leftovers.map(|name| self.folder.join(name)));
        self.receipt.made_from = None;
        self.receipt.files.extend(next.files.iter().cloned());
        self.receipt.replications.extend(next.replications.clone());
        self.write_receipt(&self.receipt)?;
        for name in names {
            move_file(&draft.join(name), &self.folder.join(name))?;
        }
        for path in leftovers.iter().filter(|it| it.exists()) {
            fs::remove_file(path).map_err(Error::io("remove", path))?;
        }
        self.write_receipt(&next)
    }

    /// Moves the tables to `previous/`, since new ones would not contain them.
    pub(super) fn set_all_aside(&self, observer: &dyn Observer) -> Result<(), Error> {
        let presumed = FILES.into_iter().filter(|_| !self.is_exhaustive);
        let names = BTreeSet::from_iter(self.listed().chain(presumed));
        let why = "had replications, scenarios or methods that this run does not have";
        self.set_aside(&Vec::from_iter(names), why, observer)?;
        match self.is_exhaustive {
            true => self.write_receipt(&Receipt::default()),
            false if self.have_a_receipt() => {
                let path = self.folder.join(RECEIPT);
                fs::remove_file(&path).map_err(Error::io("remove", &path))
            }
            false => Ok(()),
        }
    }

    /// Moves the files among `names` that exist to `previous/<number>/`, with a copy of the
    /// manifest.
    pub(super) fn set_aside(
        &self,
        names: &[&str],
        why: &str,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let names = Vec::from_iter(names.iter().filter(|name| self.has(name)));
        let what = match names[..] {
            [] => return Ok(()),
            [name] => format!("`{name}`"),
            _ => "the tables".to_owned(),
        };
        let mut places = (1..).map(|number| self.folder.join(format!("previous/{number}")));
        let place = places.find(|it| !it.exists()).expect("some number is free");
        if let Ok(manifest) = fs::read(self.folder.join(MANIFEST)) {
            let path = place.join(MANIFEST);
            survlab_io::write_atomically(&path, &manifest).map_err(Error::io("write", &path))?;
        }
        for name in names {
            move_file(&self.folder.join(name), &place.join(name))?;
        }
        let (folder, place) = (self.folder.display(), place.display());
        observer.notice(&format!("{what} in {folder} {why}; see {place}"));
        Ok(())
    }

    /// Sets aside what `next` would destroy, and the receipt does not vouch for.
    fn keep_unknown_content(&self, next: &Receipt, observer: &dyn Observer) -> Result<(), Error> {
        let names = next
            .files
            .iter()
            .map(|it| it.0.as_str())
            .chain(self.listed());
        let mut unknown = BTreeSet::from_iter(names);
        unknown.retain(|name| self.has(name) && !self.is_intact(name));
        if unknown.iter().all(|name| self.is_as_in(next, name)) {
            unknown.clear();
        }
        unknown.extend((!self.have_a_receipt()).then_some(RECEIPT));
        let why = "had content that survlab has no record of";
        self.set_aside(&Vec::from_iter(unknown), why, observer)
    }

    fn refuse_foreign<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> Result<(), Error> {
        let is_foreign = |name: &&str| self.has(name) && self.listed().all(|it| it != *name);
        let is_no_folder = |name: &&str| self.has(name) && !self.folder.join(name).is_dir();
        let file = names.find(is_foreign).filter(|_| self.is_exhaustive);
        match file.or(FOLDERS.into_iter().find(is_no_folder)) {
            Some(name) => Err(Error::Input(format!(
                "survlab did not write {}, and a table needs that name; move the file",
                self.folder.join(name).display()
            ))),
            None => Ok(()),
        }
    }

    fn listed(&self) -> impl Iterator<Item = &str> {
        self.receipt.files.iter().map(|(name, _)| name.as_str())
    }

    fn has(&self, name: &str) -> bool {
        self.folder.join(name).symlink_metadata().is_ok()
    }

    fn is_intact(&self, name: &str) -> bool {
        self.is_as_in(&self.receipt, name)
    }

    fn is_as_in(&self, receipt: &Receipt, name: &str) -> bool {
        let path = self.folder.join(name);
        let mut recorded = receipt.files.iter().filter(|it| it.0 == name);
        recorded.any(|(_, content)| match *content {
            Content::Digest(recorded) => digest(&path).is_ok_and(|it| it == recorded),
            Content::Size(size) => fs::metadata(&path).is_ok_and(|it| it.len() == size),
        })
    }

    fn write_receipt(&self, receipt: &Receipt) -> Result<(), Error> {
        json::write_sealed(&self.folder.join(RECEIPT), receipt)
    }
}

fn digest(path: &Path) -> std::io::Result<Digest> {
    File::open(path).and_then(survlab_io::digest_of).map(Digest)
}

fn move_file(from: &Path, to: &Path) -> Result<(), Error> {
    let moved = fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to));
    moved.map_err(Error::io("write", to))
}
