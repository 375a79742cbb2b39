//! What a user's function came from, besides the files that the study names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

type Versions = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sources {
    /// The digest of each local file that it read or looked for, by its path from the function's folder.
    pub files: Versions,
    /// The version of the interpreter, and of each package that it loaded.
    pub software: Versions,
}

impl Sources {
    /// What stands for the digest or the version of something that is not there.
    pub const ABSENT: &str = "absent";

    pub fn extend(&mut self, other: &Self) {
        self.files.extend(other.files.clone());
        self.software.extend(other.software.clone());
    }

    /// A phrase for each source that both have, and that differs in `now`.
    pub fn changes(&self, now: &Self) -> Vec<String> {
        let files = differing(&self.files, &now.files).map(|(name, ..)| format!("{name} changed"));
        let software = differing(&self.software, &now.software)
            .map(|(name, then, now)| format!("{name} was {then} and is now {now}"));
        files.chain(software).collect()
    }

    /// A phrase for each source that only `now` has.
    pub fn additions(&self, now: &Self) -> Vec<String> {
        let pairs = [(&self.files, &now.files), (&self.software, &now.software)];
        let added = pairs
            .into_iter()
            .flat_map(|(then, now)| now.keys().filter(|name| !then.contains_key(*name)));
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
