//! The validated values of one scenario's design, or of one method's options.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use survlab_core::Choice;
use survlab_core::formula::Formula;
use survlab_core::summary::Level;
use survlab_generate::{DesignError, Term};

use super::ConfigError;

/// A value that has passed its key's [`Kind`](super::Kind).
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Count(u64),
    Number(f64),
    Flag(bool),
    Text(String),
    Formula(Formula),
    File { path: PathBuf, digest: u128 },
    List(Vec<Value>),
}

/// One key with one value. An entry of a table has a key such as `covariates.x1`.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: String,
    pub value: Value,
    /// The value as tables show it.
    pub level: Level,
    pub span: Range<usize>,
    /// Where a formula's text starts in the file, unless escapes have changed it.
    pub text_start: Option<usize>,
    pub is_default: bool,
    /// Whether it is one value of a grid axis.
    pub on_axis: bool,
}

impl Setting {
    /// The key of the table that holds it, or its own key.
    pub fn root(&self) -> &str {
        self.key.split_once('.').map_or(&self.key, |(root, _)| root)
    }

    /// Its name within its table, or its own key.
    pub fn leaf(&self) -> &str {
        self.key.split_once('.').map_or(&self.key, |(_, leaf)| leaf)
    }
}

/// Settings in the file's order, followed by the defaults.
///
/// An accessor panics if the key was not declared with that kind, or is optional and unset;
/// ask [`has`](Self::has) first for those.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(super) entries: Vec<Arc<Setting>>,
    /// The table's heading, where errors about unset keys point.
    pub(super) span: Range<usize>,
}

impl Settings {
    pub fn iter(&self) -> impl Iterator<Item = &Setting> {
        self.entries.iter().map(Arc::as_ref)
    }

    /// The entries of the table `root`.
    pub fn table<'a>(&'a self, root: &'a str) -> impl Iterator<Item = &'a Setting> {
        self.iter().filter(move |setting| setting.root() == root)
    }

    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.iter().find(|setting| setting.key == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.table(key).next().is_some()
    }

    pub fn count(&self, key: &str) -> usize {
        self.typed(key, |value| match value {
            Value::Count(count) => Some(*count as usize),
            _ => None,
        })
    }

    pub fn number(&self, key: &str) -> f64 {
        self.typed(key, Value::number)
    }

    pub fn flag(&self, key: &str) -> bool {
        self.typed(key, |value| match value {
            Value::Flag(flag) => Some(*flag),
            _ => None,
        })
    }

    /// Text, or a choice in the spelling of its key.
    pub fn text(&self, key: &str) -> &str {
        self.typed(key, Value::text)
    }

    /// The value of a key whose kind is `Kind::Choice(C::NAMES)`.
    pub fn choice<C: Choice>(&self, key: &str) -> C {
        self.typed(key, |value| value.text().and_then(C::from_name))
    }

    pub fn texts(&self, key: &str) -> Vec<&str> {
        self.typed(key, |value| match value {
            Value::List(items) => items.iter().map(Value::text).collect(),
            _ => None,
        })
    }

    pub fn path(&self, key: &str) -> &Path {
        self.typed(key, |value| match value {
            Value::File { path, .. } => Some(path.as_path()),
            _ => None,
        })
    }

    /// A formula, with the scenario's parameters put in.
    pub fn term(&self, key: &str) -> Term {
        let formula = self.typed(key, |value| match value {
            Value::Formula(formula) => Some(self.substituted(formula)),
            _ => None,
        });
        Term {
            key: key.to_owned(),
            formula,
        }
    }

    /// Every formula of the table `root`.
    pub fn terms(&self, root: &str) -> Vec<Term> {
        self.table(root)
            .map(|entry| self.term(&entry.key))
            .collect()
    }

    /// An error at the value of `key`, or at the table's heading if the file does not set it.
    pub fn error(&self, key: &str, message: impl Into<String>) -> ConfigError {
        let setting = self.get(key).or_else(|| self.table(key).next());
        ConfigError::new(message, setting.map_or(&self.span, |set| &set.span).clone())
    }

    /// For `map_err`: places an error of the design in the file.
    pub fn locate(&self) -> impl Fn(DesignError) -> ConfigError {
        |error| {
            let start = self.get(&error.key).and_then(|setting| setting.text_start);
            match start.zip(error.span.clone()) {
                Some((start, inner)) => {
                    ConfigError::new(error.to_string(), start + inner.start..start + inner.end)
                }
                None => self.error(&error.key, error.to_string()),
            }
        }
    }

    /// Text that identifies these settings, but for the keys `left_out`. Parameters count
    /// through the formulas that use them, and the order of keys only within a table.
    /// Random streams and chunk keys are derived from it, so its form must never change.
    pub fn canonical(&self, left_out: &[&str]) -> String {
        let counts = |setting: &&Setting| {
            let root = setting.root();
            !setting.is_default && root != super::PARAMETERS.name && !left_out.contains(&root)
        };
        let mut settings: Vec<&Setting> = self.iter().filter(counts).collect();
        settings.sort_by_key(|setting| setting.root());
        let line = |setting: &Setting| {
            let (key, value) = (&setting.key, self.canonical_value(&setting.value));
            format!("{}:{key}={}:{value}\n", key.len(), value.len())
        };
        settings.into_iter().map(line).collect()
    }

    fn canonical_value(&self, value: &Value) -> String {
        match value {
            Value::Count(count) => count.to_string(),
            Value::Number(number) => number.to_string(),
            Value::Flag(flag) => flag.to_string(),
            Value::Text(text) => format!("'{}:{text}", text.len()),
            Value::Formula(formula) => self.substituted(formula).canonical(),
            Value::File { digest, .. } => format!("{digest:032x}"),
            Value::List(items) => {
                let items: Vec<_> = items
                    .iter()
                    .map(|item| self.canonical_value(item))
                    .collect();
                format!("[{}]", items.join(","))
            }
        }
    }

    fn substituted(&self, formula: &Formula) -> Formula {
        let mut formula = formula.clone();
        for parameter in self.table(super::PARAMETERS.name) {
            if let Value::Number(value) = parameter.value {
                formula.substitute(parameter.leaf(), value);
            }
        }
        formula
    }

    fn typed<'a, T>(&'a self, key: &str, read: impl Fn(&'a Value) -> Option<T>) -> T {
        let value = self.get(key).and_then(|setting| read(&setting.value));
        value.unwrap_or_else(|| panic!("`{key}` is unset, or declared with another kind"))
    }
}

impl Value {
    fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether the two compute the same, however they are written.
    pub(super) fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Formula(a), Self::Formula(b)) => a.canonical() == b.canonical(),
            _ => self == other,
        }
    }
}
