//! What the stored fits of users' functions came from: `chunks/sources/<digest>.json`.
//!
//! An edition is a function with one state of all its sources, and is part of the key of every cell
//! that the function takes part in. A fit may turn up a source that none before it used, so an
//! edition has any number of lists of them. Each is named by its content, and never changes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::halt::Halt;
use crate::outside::{Function, Sources};
use crate::{Error, Study};

/// One file of `chunks/sources/`.
#[derive(Serialize, Deserialize)]
struct List {
    /// For people, and to say what has changed.
    function: String,
    identity: Digest,
    edition: Digest,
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
    pub fn record(&self, function: &Function, edition: Digest) -> Result<Digest, Error> {
        let list = List {
            function: function.to_string(),
            identity: function.identity(),
            edition,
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

impl Study {
    /// Loads the study's R and Python functions, and keys their cells by the present state of all
    /// that their fits in `folder` came from. It writes nothing. Call it before making a plan.
    ///
    /// # Errors
    /// [`Error::Input`] if a function cannot run.
    pub fn check_sources(
        &mut self,
        folder: &Path,
        if_unable: IfUnable,
        note: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let lists = Editions::of(folder).all();
        let mut editions: Vec<(&Function, Digest)> = Vec::new();
        for (function, scenario, method) in self.all_functions() {
            let identity = function.identity();
            // Equal files in two folders may read different ones beside them.
            let is_free = |edition: &Digest| editions.iter().all(|it| it.1 != *edition);
            let own = Vec::from_iter(lists.iter().filter(|it| it.identity == identity));
            let (edition, now) = match current_edition(function, &own, is_free) {
                Ok(found) => found,
                Err(_) if if_unable == IfUnable::TrustSoftware => {
                    note(&format!(
                        "{function} does not run here, so its software is taken to be unchanged"
                    ));
                    let edition = edition_by_files(function, &own, is_free);
                    editions.push((function, edition.unwrap_or(identity)));
                    continue;
                }
                Err(halt) => return Err(halt.into()),
            };
            if own.iter().all(|it| it.edition != edition) {
                let unkeyed = self.cells(scenario)[method].to_string();
                let is_from_format_1 = folder.join("chunks").join(unkeyed).exists();
                let why = why_new(function, &now, &lists, is_from_format_1);
                if let Some(why) = why {
                    note(&format!("the stored fits of {function} are stale: {why}"));
                }
            }
            editions.push((function, edition));
        }
        self.editions = editions;
        Ok(())
    }
}

/// The edition of `function` whose sources are all as they were, or else a new one; and the present
/// state of every source. Shards that start together come to the same one.
fn current_edition(
    function: &'static Function,
    lists: &[&List],
    is_free: impl Fn(&Digest) -> bool,
) -> Result<(Digest, Sources), Halt> {
    let mut earlier = Sources::default();
    lists.iter().for_each(|it| earlier.extend(&it.sources));
    let mut now = function.look_up(&earlier)?;
    let loaded = function.sources();
    now.extend(&loaded);
    let lists_of = |edition| lists.iter().filter(move |it| it.edition == edition);
    let is_current = |&it: &Digest| lists_of(it).all(|it| it.sources.changes(&now).is_empty());
    let mut editions = (0..).map(|count| Digest::of_json(&(function.identity(), &loaded, count)));
    let edition = editions.find(|it| is_free(it) && is_current(it));
    let edition = edition.expect("an edition with no lists is current");
    lists_of(edition).try_for_each(|it| function.keep_to(&it.sources))?;
    Ok((edition, now))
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
fn why_new(
    function: &Function,
    now: &Sources,
    lists: &[List],
    is_from_format_1: bool,
) -> Option<String> {
    const SHOWN: usize = 5;
    let (name, identity) = (function.to_string(), function.identity());
    let namesake = lists.iter().find(|it| it.function == name);
    let Some(latest) = namesake.or(lists.iter().find(|it| it.identity == identity)) else {
        return is_from_format_1
            .then(|| "an earlier survlab stored them without their sources".into());
    };
    if latest.identity != identity {
        return Some("its file, its `depends` or its `command` changed".into());
    }
    let mut then = Sources::default();
    let edition = lists.iter().filter(|it| it.edition == latest.edition);
    edition.for_each(|it| then.extend(&it.sources));
    let mut reasons = then.changes(now);
    reasons.extend(then.additions(&function.sources()));
    reasons.truncate(SHOWN);
    Some(match reasons.is_empty() {
        true => "it loads other files than it did".into(),
        false => reasons.join("; "),
    })
}
