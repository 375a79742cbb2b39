//! Every family of designs, with its keys and its methods.

use std::sync::LazyLock;

use survlab_core::formula::Usage;
use survlab_core::options::Key;

use crate::config::grid::Replacement;
use crate::config::{ConfigError, PARAMETERS, Settings};
use crate::families::general::{Custom, Trial};
use crate::family::{Family, Method, MethodEntry};
use crate::performance::Role;
use crate::simulator::{self, Chosen, Simulator};
use crate::{cohort, families, outside, stated};

/// Sets up a scenario, from a seed, a design, and each method's name and options.
type Prepare =
    dyn Fn(u64, &Settings, &[Chosen<'_>]) -> Result<Box<dyn Simulator>, ConfigError> + Send + Sync;

/// The families, in the order that `survlab methods` lists them.
pub fn families() -> &'static [FamilyEntry] {
    static FAMILIES: LazyLock<Vec<FamilyEntry>> = LazyLock::new(|| {
        vec![
            FamilyEntry::of(families::itr::methods()),
            FamilyEntry::of(families::cure::methods()),
            FamilyEntry::of(families::ushape::methods()),
            FamilyEntry::of(families::general::methods::<Trial>()),
            FamilyEntry::of(families::general::methods::<Custom>()),
            #[cfg(test)]
            FamilyEntry::of(families::example::methods()),
        ]
    });
    &FAMILIES
}

/// The distributions that the formulas of every family may draw from.
pub fn distributions() -> Vec<Usage> {
    survlab_generate::Source::distributions()
}

/// A family's description.
pub struct FamilyEntry {
    /// The value of `family` in a config.
    pub name: &'static str,
    /// The model, in one sentence.
    pub about: &'static str,
    /// The keys of `[design]` and of each listed scenario.
    pub keys: Vec<Key>,
    /// The methods that run in the family.
    pub methods: Vec<MethodEntry>,
    /// The numerics version of the family's samples, truths and scores.
    pub version: u32,
    pub(crate) takes_factors: bool,
    pub(crate) replacements: &'static [Replacement],
    pub(crate) role: fn(&str, &[String]) -> Role,
    pub(crate) prepare: Box<Prepare>,
}

impl FamilyEntry {
    fn of<F: Family>(mut methods: Vec<Method<F>>) -> Self {
        methods.extend(outside::methods());
        for method in &mut methods {
            method.entry.options.extend(F::METHOD_KEYS);
        }
        Self {
            name: F::NAME,
            about: F::ABOUT,
            keys: [F::KEYS, &[cohort::KEY, PARAMETERS], stated::KEYS].concat(),
            takes_factors: F::TAKES_FACTORS,
            replacements: F::REPLACEMENTS,
            methods: methods.iter().map(|it| it.entry.clone()).collect(),
            version: F::VERSION,
            role: F::role,
            prepare: Box::new(move |seed, design, chosen| {
                simulator::prepare(&methods, seed, design, chosen)
            }),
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
