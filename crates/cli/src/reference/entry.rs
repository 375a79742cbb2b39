//! One key or flag in words: what it takes, its default and its help.

use std::ops::Bound::Unbounded;

use survlab_core::options::{Key, Kind, Presence};

use crate::bridge::Language;

/// How the reader writes a study's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// In a study file.
    #[cfg(test)]
    Toml,
    /// In a call to the R or Python package.
    Package(Language),
}

/// A key or a flag, in words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// The values that it takes; empty if that goes without saying.
    pub takes: String,
    /// The value that it has if it is left out, as code.
    pub default: Option<String>,
    pub is_required: bool,
    /// The help as it is declared, which speaks of study files and flags.
    pub help: String,
}

impl Entry {
    pub fn of_key(key: &Key, notation: Notation) -> Self {
        Self {
            name: key.name.to_owned(),
            takes: notation.takes(key.kind),
            default: match key.presence {
                Presence::Default(toml) => Some(notation.value(toml)),
                Presence::Required | Presence::Optional => None,
            },
            is_required: key.presence == Presence::Required,
            help: key.help.to_owned(),
        }
    }

    /// An entry for each of `keys` and for each key nested in them, named as in `truth.NAME.mean`.
    pub fn with_nested(prefix: &str, keys: &[Key], notation: Notation) -> Vec<Self> {
        let entries = keys.iter().flat_map(|key| {
            let own = Self {
                name: format!("{prefix}{}", key.name),
                ..Self::of_key(key, notation)
            };
            let nested = nested_table(key).map(|(path, fields)| {
                Self::with_nested(&format!("{prefix}{path}."), &fields, notation)
            });
            [own].into_iter().chain(nested.into_iter().flatten())
        });
        entries.collect()
    }
}

/// The table of declared keys that `key` may hold: its path, such as `truth.NAME`, and its keys.
pub fn nested_table(key: &Key) -> Option<(String, Vec<Key>)> {
    fn within(path: String, kind: Kind) -> Option<(String, &'static [Key])> {
        match kind {
            Kind::Record(fields) => Some((path, fields)),
            Kind::Either(first, second) => {
                within(path.clone(), *first).or_else(|| within(path, *second))
            }
            Kind::List(item) => within(path, *item),
            Kind::Table(item) => within(path + ".NAME", *item),
            _ => None,
        }
    }
    // A record's keys are all optional, whatever each declares.
    let optional = |field: &Key| match field.presence {
        Presence::Required => field.optional(),
        _ => *field,
    };
    let (path, fields) = within(key.name.to_owned(), key.kind)?;
    Some((path, fields.iter().map(optional).collect()))
}

impl Notation {
    fn value(self, toml: &str) -> String {
        match (self, toml.parse()) {
            (Self::Package(language), Ok(value)) => language.value(&value),
            _ => toml.to_owned(),
        }
    }

    fn takes(self, kind: Kind) -> String {
        let (list, table, flag) = match self {
            #[cfg(test)]
            Self::Toml => ("a list", "a table", "true or false"),
            Self::Package(Language::R) => ("a vector", "a named list", "TRUE or FALSE"),
            Self::Package(Language::Python) => ("a list", "a dict", "True or False"),
        };
        let holding = |whole: &str, item: &Kind| match item {
            Kind::Text => format!("{whole} of strings"),
            Kind::Formula => format!("{whole} of formulas"),
            Kind::File => format!("{whole} of paths"),
            Kind::Number(Unbounded, Unbounded) => format!("{whole} of numbers"),
            _ => format!("{whole}, each entry {}", self.takes(*item)),
        };
        match kind {
            Kind::Flag => flag.into(),
            Kind::Text => "a string".into(),
            Kind::Scalar => format!("a number, a string, {flag}"),
            Kind::Either(first, second) => {
                format!("{}, or {}", self.takes(*first), self.takes(*second))
            }
            Kind::List(item) => holding(list, item),
            Kind::Table(item) => holding(table, item),
            Kind::Record(_) => table.into(),
            _ => kind.to_string().replace(" in quotes", ""),
        }
    }
}
