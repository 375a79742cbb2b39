//! One file for each page of the reference, which reads the declarations and gives a document.

mod arguments;
mod commands;
mod designs;
mod formulas;
mod measures;
mod methods;
mod study;

pub use arguments::arguments;
pub use commands::commands;
pub use designs::designs;
pub use formulas::formulas;
pub use measures::measures;
pub use methods::methods;
pub use study::study;

use survlab_core::Choice;
use survlab_core::options::Key;
use survlab_estimate::catalogue;
use survlab_runner::catalogue::{FamilyEntry, families};

use super::document::{Block, code};
use super::{Entry, Notation};

fn entries<'a>(keys: impl IntoIterator<Item = &'a Key>, notation: Notation) -> Vec<Entry> {
    let entry = |key| Entry::of_key(key, notation);
    keys.into_iter().map(entry).collect()
}

/// A table of the words of `C`, with their meanings.
fn choices<C: Choice>(headings: &'static [&'static str]) -> Block {
    let row = |value: &C| vec![code(value.name()), value.meaning().to_owned()];
    Block::Table(headings, C::ALL.iter().map(row).collect())
}

/// Every family. The ones that run the standard methods come first, since most readers want them.
fn families_in_order() -> Vec<&'static FamilyEntry> {
    let mut all = Vec::from_iter(families());
    all.sort_by_key(|family| catalogue::method(family.methods[0].name).is_none());
    all
}
