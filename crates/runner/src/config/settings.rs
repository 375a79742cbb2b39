//! The validated values of one scenario's design, or of one method's options.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use survlab_core::formula::Formula;
use survlab_core::options::{Given, Key, Kind, OptionError, OptionType, Options, Value};
use survlab_core::summary::Level;
use survlab_core::{joined, keys};
use survlab_generate::{DesignError, Term};

use super::ConfigError;

/// The key that every family's design has.
pub(crate) const PARAMETERS: Key = keys![
    /// Named numbers that the design's formulas use and the grid may vary.
    Key::new("parameters", Kind::Table(&Kind::REAL)).optional(),
][0];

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
/// those have [`optional`](Self::optional).
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) entries: Vec<Arc<Setting>>,
    /// The table's heading, where errors about unset keys point.
    pub(crate) span: Range<usize>,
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

    pub fn value<T: OptionType>(&self, key: &str) -> T {
        self.typed(key, T::from_value)
    }

    pub fn optional<T: OptionType>(&self, key: &str) -> Option<T> {
        self.get(key).map(|_| self.value(key))
    }

    /// The values that the file sets, and that differ from their defaults.
    pub fn given(&self) -> Given {
        let set = self.iter().filter(|setting| !setting.is_default);
        set.map(|setting| (setting.key.clone(), setting.value.clone()))
            .collect()
    }

    /// Those of them that are fields of `O`.
    pub fn read<O: Options>(&self) -> Result<O, ConfigError> {
        O::read(&self.given()).map_err(self.refuse())
    }

    /// Text, or a choice in the spelling of its key.
    pub fn text(&self, key: &str) -> &str {
        self.typed(key, Value::text)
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

    /// Refuses one of two keys without the other.
    pub fn both_or_neither(&self, first: &str, second: &str) -> Result<(), ConfigError> {
        let set = if self.has(first) { first } else { second };
        let message = format!("set both `{first}` and `{second}`, or neither");
        match self.has(first) == self.has(second) {
            true => Ok(()),
            false => Err(self.error(set, message)),
        }
    }

    /// For `map_err`: places an error of an option in the file.
    pub fn refuse(&self) -> impl Fn(OptionError) -> ConfigError {
        |error| self.error(&error.key, error.to_string())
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
            !setting.is_default && root != PARAMETERS.name && !left_out.contains(&root)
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
                let items = items.iter().map(|item| self.canonical_value(item));
                format!("[{}]", joined(items, ","))
            }
        }
    }

    fn substituted(&self, formula: &Formula) -> Formula {
        let mut formula = formula.clone();
        for parameter in self.table(PARAMETERS.name) {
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
