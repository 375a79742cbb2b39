//! Describes once the keys that several families, methods or commands share, and the nested tables.

use survlab_core::distinct;
use survlab_core::options::Key;

use super::document::{Block, Section, Text, anchor, listed};
use super::entry::nested_table;
use super::{Entry, Notation};

/// An entry of this many owners is described once. With fewer, a repeat is easier to read.
const LEAST_OWNERS: usize = 3;

/// The entries of some families, methods or commands, which are their owners.
pub struct Sharing {
    /// The title of the section that has the shared entries.
    title: String,
    /// What an entry is called in a table's heading, such as "Option".
    noun: &'static str,
    owners: Vec<(String, Vec<Entry>)>,
}

impl Sharing {
    pub fn new<Name: Into<String>>(
        title: impl Into<String>,
        noun: &'static str,
        owners: impl IntoIterator<Item = (Name, Vec<Entry>)>,
    ) -> Self {
        let owners = owners.into_iter().map(|(name, own)| (name.into(), own));
        Self {
            title: title.into(),
            noun,
            owners: owners.collect(),
        }
    }

    fn owners_of(&self, entry: &Entry) -> Vec<&str> {
        let owners = self.owners.iter().filter(|(_, own)| own.contains(entry));
        owners.map(|(name, _)| name.as_str()).collect()
    }

    fn is_shared(&self, entry: &Entry) -> bool {
        self.owners_of(entry).len() >= self.owners.len().clamp(2, LEAST_OWNERS)
    }

    /// The table of `owner`'s own entries, and a sentence that names its shared ones.
    pub fn blocks_of(&self, owner: &str) -> Vec<Block> {
        let (_, entries) = self.owners.iter().find(|(name, _)| name == owner).unwrap();
        let (shared, own): (Vec<Entry>, Vec<Entry>) =
            (entries.iter().cloned()).partition(|entry| self.is_shared(entry));
        let mut blocks = Vec::new();
        if !own.is_empty() {
            blocks.push(Block::Entries(self.noun, own));
        }
        if !shared.is_empty() {
            let words = format!("Shared {}s", self.noun.to_lowercase());
            let names = listed(shared.iter().map(|entry| &entry.name));
            let text = Text::default().link(words, anchor(&self.title));
            blocks.push(Block::Paragraph(text.then(format!(": {names}."))));
        }
        blocks
    }

    /// The section of the shared entries, if there are any. Where two have one name, each says
    /// whose it is.
    pub fn section(&self) -> Option<Section> {
        let all = self.owners.iter().flat_map(|(_, entries)| entries);
        let shared = distinct(all.filter(|entry| self.is_shared(entry)));
        let mut entries = Vec::new();
        for name in distinct(shared.iter().map(|entry| &entry.name)) {
            let senses = Vec::from_iter(shared.iter().filter(|entry| entry.name == *name));
            for &entry in &senses {
                let mut own = (*entry).clone();
                if senses.len() > 1 {
                    own.help = format!("For {}: {}", listed(self.owners_of(entry)), own.help);
                }
                entries.push(own);
            }
        }
        let section = Section::new(&self.title);
        (!entries.is_empty()).then(|| section.with([Block::Entries(self.noun, entries)]))
    }
}

/// The distinct tables that some keys hold, each with the paths at which it may stand.
pub struct NestedTables(Vec<(Vec<String>, Vec<Key>)>);

impl NestedTables {
    pub fn of<'a>(keys: impl IntoIterator<Item = &'a Key>) -> Self {
        let mut tables: Vec<(Vec<String>, Vec<Key>)> = Vec::new();
        for (path, fields) in distinct(keys.into_iter().filter_map(nested_table)) {
            match tables.iter_mut().find(|(_, known)| *known == fields) {
                Some((paths, _)) => paths.push(path),
                None => tables.push((vec![path], fields)),
            }
        }
        Self(tables)
    }

    /// A sentence that leads to the tables that `keys` hold, if they hold any.
    pub fn pointer(&self, keys: &[Key]) -> Option<Block> {
        let mut text = Text::default();
        for key in keys {
            let Some((_, fields)) = nested_table(key) else {
                continue;
            };
            let (paths, _) = self.0.iter().find(|(_, known)| *known == fields).unwrap();
            let opening = if text.0.is_empty() {
                "Nested keys: "
            } else {
                ", "
            };
            text = (text.then(opening)).link(listed([key.name]), anchor(&title(paths)));
        }
        (!text.0.is_empty()).then(|| Block::Paragraph(text.then(".")))
    }

    /// A section with a subsection for each table.
    pub fn section(&self, notation: Notation) -> Section {
        let subsection = |(paths, fields): &(Vec<String>, Vec<Key>)| {
            let entries = Entry::with_nested("", fields, notation);
            Section::new(title(paths))
                .paragraph(format!("The keys inside {}.", listed(paths)))
                .with([Block::Entries("Key", entries)])
        };
        Section::new("Nested keys").containing(self.0.iter().map(subsection))
    }
}

/// The names of the keys that hold a table.
fn title(paths: &[String]) -> String {
    let names = paths.iter().map(|path| path.split('.').next().unwrap());
    distinct(names).join(", ")
}
