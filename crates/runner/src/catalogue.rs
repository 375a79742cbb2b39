//! Every family of designs, with its keys and its methods.

use std::sync::LazyLock;

use crate::config::{Key, PARAMETERS, Settings};
use crate::families;
use crate::family::{Family, Method};
use crate::simulator::{self, Prepare};

/// The families, in the order that `survlab methods` lists them.
pub fn families() -> &'static [FamilyEntry] {
    static FAMILIES: LazyLock<Vec<FamilyEntry>> = LazyLock::new(|| {
        vec![
            FamilyEntry::of::<families::itr::Itr>(),
            FamilyEntry::of::<families::cure::Cure>(),
            FamilyEntry::of::<families::ushape::UShape>(),
            FamilyEntry::of::<families::trial::Trial>(),
            #[cfg(test)]
            FamilyEntry::of::<families::example::Example>(),
        ]
    });
    &FAMILIES
}

/// Every method that the family `F` can run.
pub(crate) fn methods_of<F: Family>() -> Vec<Method<F>> {
    let outside = crate::outside::methods();
    F::methods().into_iter().chain(outside).collect()
}

/// A method's description.
#[derive(Clone, Debug)]
pub struct MethodEntry {
    /// Its name in a config.
    pub name: &'static str,
    /// What it is, in one sentence.
    pub about: &'static str,
    /// Its options.
    pub options: Vec<Key>,
    /// Its numerics version. Raise it when the same sample and options give other bits, so
    /// that stored results are computed again.
    pub version: u32,
    /// Design keys that cannot change its results. Scenarios that differ only in these share
    /// its fits, so the keys must be [`Key::sharing_streams`].
    pub ignores: &'static [&'static str],
    /// The command that it starts, if it is another program. `survlab check` shows the
    /// command, and does not run it.
    pub(crate) command: Option<fn(&Settings) -> String>,
}

impl MethodEntry {
    /// A method at numerics version 1 that depends on the whole design.
    pub(crate) fn new(name: &'static str, about: &'static str, options: &[Key]) -> Self {
        Self {
            name,
            about,
            options: options.to_vec(),
            version: 1,
            ignores: &[],
            command: None,
        }
    }
}

/// A family's description.
#[derive(Debug)]
pub struct FamilyEntry {
    /// The value of `family` in a config.
    pub name: &'static str,
    /// The model, in one sentence.
    pub about: &'static str,
    /// The keys of `[design]` and of each listed scenario.
    pub keys: Vec<Key>,
    /// Its methods.
    pub methods: Vec<MethodEntry>,
    /// The numerics version of its samples, truths and scores.
    pub version: u32,
    pub(crate) prepare: Prepare,
}

impl FamilyEntry {
    pub(crate) fn of<F: Family>() -> Self {
        Self {
            name: F::NAME,
            about: F::ABOUT,
            keys: [F::KEYS, &[PARAMETERS]].concat(),
            methods: methods_of::<F>().into_iter().map(|it| it.entry).collect(),
            version: F::VERSION,
            prepare: simulator::prepare::<F>,
        }
    }

    pub(crate) fn method(&self, name: &str) -> Option<&MethodEntry> {
        self.methods
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(name))
    }

    pub(crate) fn method_names(&self) -> impl Iterator<Item = &str> {
        self.methods.iter().map(|method| method.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_ignores_only_keys_that_leave_the_streams_alone() {
        for family in families() {
            for name in family.methods.iter().flat_map(|method| method.ignores) {
                let key = family.keys.iter().find(|key| key.name == *name);
                assert!(key.is_some_and(|key| !key.seeds_streams), "{name}");
            }
        }
    }
}
