//! What a user's function came from, besides the files that the study names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(super) type Versions = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sources {
    /// The digest of each local file that the function read, by its path from the function's folder.
    pub files: Versions,
    /// The version of the interpreter, and of each package that the function loaded.
    pub software: Versions,
    /// The digest of each variable of an R session that the function read, by the phrase that names it.
    #[serde(default, skip_serializing_if = "Versions::is_empty")]
    pub variables: Versions,
}

impl Sources {
    /// What stands for the digest or the version of something that is not there.
    pub const ABSENT: &str = "absent";

    pub fn extend(&mut self, other: &Self) {
        self.files.extend(other.files.clone());
        self.software.extend(other.software.clone());
        self.variables.extend(other.variables.clone());
    }

    /// A phrase for each source that `self` and `now` both have, and that differs in `now`.
    pub fn changes(&self, now: &Self) -> Vec<String> {
        let contents = differing(&self.files, &now.files)
            .chain(differing(&self.variables, &now.variables))
            .map(|(name, ..)| format!("{name} changed"));
        let software = differing(&self.software, &now.software)
            .map(|(name, then, now)| format!("{name} was {then} and is now {now}"));
        contents.chain(software).collect()
    }

    /// A phrase for each file that only `now` has.
    pub fn additions(&self, now: &Self) -> Vec<String> {
        let added = now
            .files
            .keys()
            .filter(|name| !self.files.contains_key(*name));
        added.map(|name| format!("it now uses {name}")).collect()
    }
}

fn differing<'a>(
    then: &'a Versions,
    now: &'a Versions,
) -> impl Iterator<Item = (&'a String, &'a String, &'a String)> {
    let both = then
        .iter()
        .filter_map(|(name, then)| Some((name, then, now.get(name)?)));
    both.filter(|(_, then, now)| then != now)
}
