//! What the stored fits of users' functions came from: `chunks/sources/<digest>.json`.
//!
//! An edition is a function with one state of all its sources, and is part of the key of every cell
//! that the function takes part in. A fit may turn up a source that none before it used, so an
//! edition has any number of lists of them. Each is named by its content, and never changes.
//! A change that no list shows is found by the spot check, and also makes a new edition.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use survlab_core::joined;

use super::Chunks;
use super::spot_check::{SpotCheck, Verdict};
use crate::digest::Digest;
use crate::outside::{Function, Sources};
use crate::{Error, Study};

/// The most changes, or estimands, that a note names.
const SHOWN: usize = 5;

/// One file of `chunks/sources/`.
#[derive(Serialize, Deserialize)]
struct List {
    /// The function's name, for people and for saying what has changed.
    function: String,
    identity: Digest,
    edition: Digest,
    /// A digest of the cells of the study whose run wrote it. Lists lack it if they are from before
    /// the seeds of functions ceased to depend on their code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    form: Option<Digest>,
    #[serde(flatten)]
    sources: Sources,
}

/// The lists of a results folder.
#[derive(Clone, Debug)]
pub(crate) struct Editions(PathBuf);

/// What to do about a function whose interpreter does not run here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfUnable {
    /// Give the error.
    Refuse,
    /// Judge its stored fits by their files alone, as on a cluster's login node.
    TrustSoftware,
}

impl Editions {
    pub fn of(folder: &Path) -> Self {
        Self(folder.join("chunks/sources"))
    }

    /// Stores all that `function` has used so far, and gives the list's name.
    ///
    /// # Errors
    /// If another process has stored fits of this edition from other sources.
    pub fn record(
        &self,
        function: &Function,
        edition: Digest,
        form: Digest,
    ) -> Result<Digest, Error> {
        let list = List {
            function: function.to_string(),
            identity: function.identity(),
            edition,
            form: Some(form),
            sources: function.sources(),
        };
        let name = Digest::of_json(&list);
        if !self.has(name) {
            for other in self.all().iter().filter(|it| it.edition == edition) {
                function.keep_to(&other.sources)?;
            }
            super::json::write(&self.path(name), &list)?;
        }
        Ok(name)
    }

    /// Whether the list `name` is there, and sound.
    pub fn has(&self, name: Digest) -> bool {
        self.read(name).is_some()
    }

    fn path(&self, name: Digest) -> PathBuf {
        self.0.join(format!("{name}.json"))
    }

    fn read(&self, name: Digest) -> Option<List> {
        let list = serde_json::from_slice(&fs::read(self.path(name)).ok()?).ok();
        list.filter(|list| Digest::of_json(list) == name)
    }

    /// The sound lists, the newest first.
    fn all(&self) -> Vec<List> {
        let dated = |entry: fs::DirEntry| {
            let name = entry.path().file_stem()?.to_str()?.to_owned();
            let time = entry.metadata().ok()?.modified().ok()?;
            Some((time, self.read(name.try_into().ok()?)?))
        };
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut lists = Vec::from_iter(entries.filter_map(dated));
        lists.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        lists.into_iter().map(|(_, list)| list).collect()
    }
}

/// The edition that a function is found to have.
struct Found {
    edition: Digest,
    /// The present state of every source that its lists name.
    now: Sources,
    /// What the spot check said of this edition, or else of the last one that it ruled out.
    verdict: Verdict,
}

impl Study {
    /// Loads the study's R and Python functions, makes a few of their fits in `folder` again, and keys
    /// their cells by the present state of all that those came from. It writes nothing. Call it before
    /// making a plan. It says through `note` why fits are stale, and through `warn` what it cannot check.
    ///
    /// # Errors
    /// [`Error::Input`] if a function cannot run.
    pub fn check_sources(
        &mut self,
        folder: &Path,
        if_unable: IfUnable,
        [note, warn]: [&dyn Fn(&str); 2],
    ) -> Result<(), Error> {
        let (lists, chunks) = (Editions::of(folder).all(), Chunks::of(folder));
        let forms = HashMap::from_iter(lists.iter().map(|list| (Digest::of_json(list), list.form)));
        self.editions.clear();
        for function in self.all_functions() {
            let identity = function.identity();
            let own = Vec::from_iter(lists.iter().filter(|list| list.identity == identity));
            let check = SpotCheck::new(function, &chunks, &forms);
            let found = match self.current_edition(function, &own, check) {
                Ok(found) => found,
                Err(_) if if_unable == IfUnable::TrustSoftware => {
                    note(&format!(
                        "{function} does not run here, so its software is taken to be unchanged"
                    ));
                    let edition = edition_by_files(function, &own, |edition| self.is_free(edition));
                    self.editions.push((function, edition.unwrap_or(identity)));
                    continue;
                }
                Err(error) => return Err(error),
            };
            let why_stale = match found.verdict {
                Verdict::Different(how) => Some(how),
                Verdict::Unrepeated(mut names) => {
                    names.remove("");
                    let names = joined(
                        names.iter().take(SHOWN).map(|name| format!("`{name}`")),
                        ", ",
                    );
                    warn(&format!(
                        "{function} gives other numbers each time for the same sample and seed, in \
                         {names}; those are reused unchecked. Take random numbers from its `seed`"
                    ));
                    None
                }
                _ if own.iter().any(|list| list.edition == found.edition) => None,
                _ => why_new(function, &found.now, &lists),
            };
            if let Some(why) = why_stale {
                note(&format!("the stored fits of {function} are stale: {why}"));
            }
            self.editions.push((function, found.edition));
        }
        Ok(())
    }

    /// Whether no other function has taken `edition`. Equal files in two folders may read different
    /// files beside them, so they share no edition.
    fn is_free(&self, edition: &Digest) -> bool {
        self.editions.iter().all(|(_, taken)| taken != edition)
    }

    /// The latest edition of `function` whose sources are as they were and whose fits it still gives;
    /// or else one with no fits to contradict. Shards that start together come to the same one.
    fn current_edition(
        &mut self,
        function: &'static Function,
        lists: &[&List],
        mut check: SpotCheck<'_>,
    ) -> Result<Found, Error> {
        let mut earlier = Sources::default();
        lists.iter().for_each(|list| earlier.extend(&list.sources));
        let mut now = function.look_up(&earlier)?;
        let loaded = function.sources_of_loading();
        now.extend(&loaded);

        let lists_of = |edition| lists.iter().filter(move |list| list.edition == edition);
        // A package that is newly loaded is no change: a session attaches many that its functions never use.
        let editions = (0..=lists.len() + self.editions.len())
            .map(|count| Digest::of_json(&(function.identity(), &loaded.files, count)));
        let (stored, unused): (Vec<_>, Vec<_>) = editions
            .filter(|edition| self.is_free(edition))
            .partition(|&edition| lists_of(edition).next().is_some());
        let is_current =
            |&edition: &Digest| lists_of(edition).all(|list| list.sources.changes(&now).is_empty());

        let (mut chosen, mut verdict) = (None, Verdict::NothingStored);
        for edition in stored.into_iter().rev().filter(is_current) {
            self.editions.push((function, edition));
            let judged = check.judge(self);
            self.editions.pop();
            match judged? {
                Verdict::NothingStored => chosen = chosen.or(Some(edition)),
                different @ Verdict::Different(_) => verdict = different,
                standing => {
                    (chosen, verdict) = (Some(edition), standing);
                    break;
                }
            }
        }
        let edition = chosen.unwrap_or(unused[0]);
        lists_of(edition).try_for_each(|list| function.keep_to(&list.sources))?;
        Ok(Found {
            edition,
            now,
            verdict,
        })
    }
}

fn edition_by_files(
    function: &Function,
    lists: &[&List],
    is_free: impl Fn(&Digest) -> bool,
) -> Option<Digest> {
    let is_current = |it: &&List| {
        let now = function.look_up_files(&it.sources);
        it.sources.changes(&now).is_empty()
    };
    let editions = lists.iter().map(|it| it.edition);
    editions.filter(is_free).find(|&edition| {
        let mut own = lists.iter().filter(|it| it.edition == edition);
        own.all(is_current)
    })
}

/// How `now` differs from what the latest stored fits of `function` came from, if there are any.
fn why_new(function: &Function, now: &Sources, lists: &[List]) -> Option<String> {
    let (name, identity) = (function.to_string(), function.identity());
    let namesake = lists.iter().find(|it| it.function == name);
    let latest = namesake.or(lists.iter().find(|it| it.identity == identity));
    let Some(latest) = latest.filter(|list| list.form.is_some()) else {
        return latest.map(|_| "an earlier survlab stored them, with other seeds".into());
    };
    if latest.identity != identity {
        return Some("its file, its `depends` or its `command` changed".into());
    }
    let mut then = Sources::default();
    let edition = lists.iter().filter(|it| it.edition == latest.edition);
    edition.for_each(|it| then.extend(&it.sources));
    let mut reasons = then.changes(now);
    reasons.extend(then.additions(&function.sources_of_loading()));
    reasons.truncate(SHOWN);
    Some(match reasons.is_empty() {
        true => "it loads other files than it did".into(),
        false => reasons.join("; "),
    })
}
