//! The validated values of one scenario's design, or of one method's options.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use survlab_core::formula::Formula;
use survlab_core::options::{Given, Key, Kind, OptionError, OptionType, Options, Value};
use survlab_core::summary::Level;
use survlab_core::{Frame, joined, key};
use survlab_generate::{DesignError, Term};

use super::ConfigError;
use crate::cohort::AttachedCohort;

/// The key `parameters`, which every family's design has.
pub(crate) const PARAMETERS: Key = key! {
    /// Named numbers that the design's formulas use and the grid may vary. A parameter may be a
    /// formula, such as "log(hr)", in `n`, `horizon` and the other parameters that are not
    /// calibrated.
    Key::new("parameters", Kind::Table(&Kind::Either(&Kind::EXTENDED_REAL, &Kind::Formula))).optional()
};

/// The table whose entries are parameters that are solved for.
pub(crate) const CALIBRATE: &str = "calibrate";
/// The table of the truths that a study states.
pub(crate) const TRUTH: &str = "truth";
/// The time at which curves are read: a key of designs and of methods, and a name in formulas.
pub(crate) const HORIZON: &str = "horizon";
/// The function that gives a design's samples, which may use any parameter.
pub(crate) const GENERATOR: &str = "generator";
/// The tables whose entries are variables.
pub(super) const OF_VARIABLES: [&str; 3] = ["covariates", "variables", "per_cluster"];

/// One key with one value. An entry of a table has a key such as `covariates.x1`, and a field
/// of that one such as `covariates.x1.hazard`.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: String,
    /// The parts of the key, which may have dots of their own.
    pub path: Vec<String>,
    pub value: Value,
    /// The formula that gave the value, for `n` or a parameter that is written as one.
    pub derived_from: Option<Formula>,
    /// The value as tables show it.
    pub level: Level,
    pub span: Range<usize>,
    /// Where a formula's text starts in the file, unless escapes have changed it.
    pub text_start: Option<usize>,
    pub is_default: bool,
    /// Whether the setting is one value of a grid axis.
    pub on_axis: bool,
}

impl Setting {
    /// The first part of the setting's key: the table that holds it, or else the key itself.
    pub fn root(&self) -> &str {
        &self.path[0]
    }

    /// The last part of the setting's key: its name within its table, or else the key itself.
    pub fn leaf(&self) -> &str {
        self.path.get(1).unwrap_or(&self.key)
    }

    /// Whether the setting is `key`, or lies within the table `key`.
    fn is_under(&self, key: &str) -> bool {
        let mut ends = self.path.iter().scan(0, |end, part| {
            *end += part.len() + 1;
            Some(*end)
        });
        self.key.starts_with(key) && ends.any(|end| end == key.len() + 1)
    }

    /// The formulas that the setting holds.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let values = match &self.value {
            Value::List(items) => &items[..],
            value => std::slice::from_ref(value),
        };
        values.iter().filter_map(|value| match value {
            Value::Formula(formula) => Some(formula),
            _ => None,
        })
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
    /// The patients that a design's `cohort` names, once they are read.
    pub(crate) cohort: Option<Arc<AttachedCohort>>,
}

impl Settings {
    pub fn iter(&self) -> impl Iterator<Item = &Setting> {
        self.entries.iter().map(Arc::as_ref)
    }

    /// The setting `key`, or all that its table holds.
    pub fn table<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Setting> {
        self.iter().filter(move |setting| setting.is_under(key))
    }

    /// The names of the entries of the table `root`.
    pub fn names<'a>(&'a self, root: &'a str) -> Vec<&'a str> {
        survlab_core::distinct(self.table(root).map(Setting::leaf))
    }

    /// These settings with further parameters.
    pub fn with_parameters(&self, names: &[&str], values: &[f64]) -> Self {
        let mut settings = self.clone();
        for (&name, &value) in names.iter().zip(values) {
            let path = vec![PARAMETERS.name.to_owned(), name.to_owned()];
            settings.entries.push(self.number_at(path, value));
        }
        settings
    }

    /// This design with another `horizon` for its truths. Its other formulas keep the present one,
    /// so its population stays the same.
    pub fn with_truths_at(&self, horizon: f64) -> Self {
        let mut settings = self.clone();
        settings.entries.retain(|setting| setting.key != HORIZON);
        for setting in settings
            .entries
            .iter_mut()
            .filter(|setting| setting.root() != TRUTH)
        {
            let values = match &mut Arc::make_mut(setting).value {
                Value::List(items) => &mut items[..],
                value => std::slice::from_mut(value),
            };
            for value in values {
                if let Value::Formula(formula) = value {
                    *formula = self.substituted(formula);
                }
            }
        }
        settings
            .entries
            .push(self.number_at(vec![HORIZON.to_owned()], horizon));
        settings
    }

    /// A number that the file does not set, under the key with this `path`.
    fn number_at(&self, path: Vec<String>, value: f64) -> Arc<Setting> {
        Arc::new(Setting {
            key: path.join("."),
            path,
            value: Value::Number(value),
            derived_from: None,
            level: Level::Number(value),
            span: self.span.clone(),
            text_start: None,
            is_default: false,
            on_axis: false,
        })
    }

    /// Whether a variable of the design has this `name`.
    pub fn has_variable(&self, name: &str) -> bool {
        let mut variables = OF_VARIABLES.iter().flat_map(|root| self.table(root));
        variables.any(|variable| variable.leaf() == name)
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

    /// The options `O`, from the values that the file sets.
    pub fn read<O: Options>(&self) -> Result<O, ConfigError> {
        O::read(&self.given()).map_err(self.refuse())
    }

    /// The text of `key`. A choice is spelled as its key declares it.
    pub fn text(&self, key: &str) -> &str {
        self.typed(key, Value::text)
    }

    pub fn path(&self, key: &str) -> &Path {
        self.typed(key, |value| match value {
            Value::File { path, .. } => Some(path.as_path()),
            _ => None,
        })
    }

    /// The formula of `key`, with the scenario's parameters substituted.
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

    /// The formula of `key` with the scenario's parameters substituted, if the key is set.
    pub fn optional_term(&self, key: &str) -> Option<Term> {
        self.get(key).map(|_| self.term(key))
    }

    /// Each formula of the list `key`; none if it is not set.
    pub fn terms(&self, key: &str) -> Vec<Term> {
        let formulas = self.get(key).into_iter().flat_map(Setting::formulas);
        formulas
            .map(|it| Term {
                key: key.to_owned(),
                formula: self.substituted(it),
            })
            .collect()
    }

    /// The value of each formula of the list `key`. The formulas may use only parameters.
    pub fn numbers(&self, key: &str) -> Result<Vec<f64>, ConfigError> {
        let number = |term: &Term| Ok(term.evaluate_any(&Frame::new(1))?[0]);
        self.terms(key)
            .iter()
            .map(number)
            .collect::<Result<_, _>>()
            .map_err(self.locate())
    }

    /// The key of `field` in `table`, or an error if the file does not set it.
    pub fn require(&self, table: &str, field: &str) -> Result<String, ConfigError> {
        let key = format!("{table}.{field}");
        match self.has(&key) {
            true => Ok(key),
            false => Err(self.error(table, format!("`{table}` needs `{field}`"))),
        }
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
    /// through the formulas that use them, unless a generator may, and the order of keys only within a table.
    /// Random streams and chunk keys are derived from it, so its form must never change.
    pub fn canonical(&self, left_out: &[&str]) -> String {
        let has_generator = self.has(GENERATOR);
        let counts = |setting: &&Setting| {
            let root = setting.root();
            !setting.is_default
                && (root != PARAMETERS.name || has_generator)
                && !left_out.contains(&root)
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

    pub fn substituted(&self, formula: &Formula) -> Formula {
        let mut formula = formula.clone();
        for parameter in self.table(PARAMETERS.name) {
            if let Value::Number(value) = parameter.value {
                formula.substitute(parameter.leaf(), value);
            }
        }
        // These two are like parameters, unless a variable has the name.
        for name in ["n", HORIZON] {
            if let Some(value) = self.get(name).and_then(|it| it.level.number())
                && formula.uses(name)
                && !self.has_variable(name)
            {
                formula.substitute(name, value);
            }
        }
        formula
    }

    fn typed<'a, T>(&'a self, key: &str, read: impl Fn(&'a Value) -> Option<T>) -> T {
        let value = self.get(key).and_then(|setting| read(&setting.value));
        value.unwrap_or_else(|| panic!("`{key}` is unset, or declared with another kind"))
    }
}
