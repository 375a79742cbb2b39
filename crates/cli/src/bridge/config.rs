//! A study given as lists or dicts, written as TOML so that the one reader checks it.

use serde_json::{Map, Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Key, Table};

use crate::error::Error;
use crate::events;

/// A package sends a function as `{ "$function": NAME }`, where its loader defines that name.
const FUNCTION: &str = "$function";

/// Where the functions of the user's session are found.
pub struct Loader<'a> {
    pub language: &'a str,
    pub file: &'a str,
}

/// How a section writes its nested tables. Under headings they would move to the section's end, and
/// the order of keys counts.
#[derive(Clone, Copy, PartialEq)]
enum Inner {
    /// As dotted keys, with a line for each entry, which a message can quote.
    Dotted,
    /// As inline tables. In a scenario, dotted keys would amend a table that the user means to
    /// replace.
    Braces,
}

/// What the argument `methods` asks for.
#[derive(Default)]
pub struct Methods {
    /// Bare names, which choose among the study's methods as `--methods` does.
    pub chosen: Vec<String>,
    /// The methods to add, by label.
    pub added: Map<String, Value>,
}

/// The name of each function in `value`, in order.
pub fn functions(value: &Value) -> Vec<&str> {
    match value {
        _ if is_function(value) => Vec::from_iter(value[FUNCTION].as_str()),
        Value::Array(items) => items.iter().flat_map(functions).collect(),
        Value::Object(entries) => entries.values().flat_map(functions).collect(),
        _ => Vec::new(),
    }
}

fn has_function(value: &Value) -> bool {
    !functions(value).is_empty()
}

fn is_function(value: &Value) -> bool {
    value.get(FUNCTION).is_some()
}

/// `given` as a list, since R does not distinguish a value from a list of one.
fn listed(given: &Value) -> &[Value] {
    given
        .as_array()
        .map_or(std::slice::from_ref(given), Vec::as_slice)
}

fn refuse<T>(message: String) -> Result<T, Error> {
    Err(Error::Input(message))
}

impl Methods {
    pub fn read(given: &Value) -> Result<Self, Error> {
        let mut methods = Self::default();
        for item in listed(given) {
            match item {
                Value::Null => {}
                Value::String(name) => methods.chosen.push(name.clone()),
                Value::Object(entries) if !is_function(item) => merge(&mut methods.added, entries)?,
                _ => {
                    let forms = "a name, or a label with a function or with options";
                    return refuse(format!("each of `methods` must be {forms}"));
                }
            }
        }
        Ok(methods)
    }
}

fn merge(into: &mut Map<String, Value>, entries: &Map<String, Value>) -> Result<(), Error> {
    for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
        if into.insert(key.clone(), value.clone()).is_some() {
            return refuse(format!("`{key}` is given twice"));
        }
    }
    Ok(())
}

impl Loader<'_> {
    /// The study file that has this structure.
    pub fn document(&self, config: &Map<String, Value>) -> Result<DocumentMut, Error> {
        let mut document = DocumentMut::new();
        for (key, value) in config {
            match (key.as_str(), value) {
                (_, Value::Null) | ("methods", _) => {}
                ("scenarios", Value::Array(items)) if items.iter().all(Value::is_object) => {
                    let tables = items.iter().flat_map(Value::as_object);
                    let tables = tables.map(|it| self.section(it, Inner::Braces));
                    document[key] = tables.collect::<Result<ArrayOfTables, _>>()?.into();
                }
                ("scenarios", _) => {
                    let forms = "a data frame, or a list with the keys of each scenario";
                    return refuse(format!("`scenarios` must be {forms}"));
                }
                (_, Value::Object(entries)) => {
                    document[key] = self.section(entries, Inner::Dotted)?.into();
                }
                _ => document[key] = self.value(key, value)?.into(),
            }
        }
        // Here a bare name adds a method, in its place among the others.
        let labelled = |item: &Value| item.as_str().map_or(item.clone(), |it| json!({ it: {} }));
        let given = config.get("methods").unwrap_or_default();
        let methods = Methods::read(&listed(given).iter().map(labelled).collect())?;
        self.add_methods(&mut document, &methods.added)?;
        Ok(document)
    }

    /// Adds each method at the end, or sets these keys of the one that has its label.
    pub fn add_methods(
        &self,
        document: &mut DocumentMut,
        methods: &Map<String, Value>,
    ) -> Result<(), Error> {
        let mut heading = Table::new();
        heading.set_implicit(true);
        let all = document.entry("methods").or_insert(heading.into());
        let Some(all) = all.as_table_like_mut() else {
            return Ok(());
        };
        for (label, given) in methods {
            let options = self.section(&self.options(label, "method", given)?, Inner::Dotted)?;
            if let Some(known) = all.get_mut(label).and_then(Item::as_table_like_mut) {
                for (key, item) in options {
                    known.insert(&key, item);
                }
            } else {
                let mut options = options;
                // The lines of the user's own file keep their numbers.
                options.set_position(Some(isize::MAX));
                all.insert(label, options.into());
            }
        }
        Ok(())
    }

    /// The keys of a method or a generator, which may be given as a name, a function, a table, or a
    /// list of those. `kind` is the key that takes the name, or the function's language.
    fn options(&self, label: &str, kind: &str, given: &Value) -> Result<Map<String, Value>, Error> {
        let mut options = Map::new();
        let parts = match given {
            Value::Array(items) => items.clone(),
            Value::Object(entries) if is_function(given) => {
                let (language, file, name) = (self.language, self.file, &entries[FUNCTION]);
                let ours = format!("`{}` in {file}", name.as_str().unwrap_or_default());
                events::alias(ours, format!("the function of `{label}`"));
                let keys = [
                    (kind, json!(language)),
                    ("file", json!(file)),
                    ("function", name.clone()),
                ];
                return Ok(keys
                    .map(|(key, value)| (key.to_owned(), value))
                    .into_iter()
                    .collect());
            }
            Value::Object(entries) => {
                merge(&mut options, entries)?;
                let has_own = is_function(&given["function"]);
                Vec::from_iter(has_own.then(|| options.shift_remove("function")).flatten())
            }
            Value::String(name) => vec![json!({ kind: name })],
            _ => return refuse(format!("`{label}` must be a function, a name, or options")),
        };
        for part in &parts {
            merge(&mut options, &self.options(label, kind, part)?)?;
        }
        Ok(options)
    }

    /// The TOML table for `entries`. A name such as `variables.death.until` is a dotted key, as in
    /// a file.
    fn section(&self, entries: &Map<String, Value>, inner: Inner) -> Result<Table, Error> {
        let mut table = Table::new();
        for (name, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
            let path = Key::parse(name).unwrap_or_else(|_| vec![Key::new(name)]);
            let has_dotted = entries.keys().any(|it| it.starts_with(&format!("{name}.")));
            match self.value(name, value)? {
                toml_edit::Value::InlineTable(own) if inner == Inner::Dotted || has_dotted => {
                    for (key, value) in own {
                        set(&mut table, &[&path[..], &[Key::new(key)]].concat(), value)?;
                    }
                }
                value => set(&mut table, &path, value)?,
            }
        }
        Ok(table)
    }

    fn value(&self, key: &str, value: &Value) -> Result<toml_edit::Value, Error> {
        Ok(match value {
            _ if key == "generator" && has_function(value) => {
                self.value(key, &self.options(key, "language", value).and_then(plain)?)?
            }
            _ if is_function(value) => {
                return refuse(format!(
                    "`{key}` cannot be a function; a method or a generator can"
                ));
            }
            Value::Null => return refuse(format!("`{key}` has a missing value")),
            Value::Bool(flag) => (*flag).into(),
            Value::String(text) => text.into(),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => whole.into(),
                None => number.as_f64().unwrap_or(f64::NAN).into(),
            },
            Value::Array(items) => {
                let items = items.iter().map(|item| self.value(key, item));
                items.collect::<Result<_, _>>()?
            }
            Value::Object(entries) => {
                let given = entries.iter().filter(|(_, value)| !value.is_null());
                let entries = given.map(|(key, value)| Ok((key, self.value(key, value)?)));
                entries.collect::<Result<InlineTable, Error>>()?.into()
            }
        })
    }
}

/// Adds the line `path = value`.
fn set(mut table: &mut Table, path: &[Key], value: toml_edit::Value) -> Result<(), Error> {
    let twice = |key: &Key| Error::Input(format!("`{}` is given twice", key.get()));
    let Some((last, heads)) = path.split_last() else {
        return Ok(());
    };
    for key in heads {
        let item = table.entry(key.get()).or_insert(Table::new().into());
        table = item.as_table_mut().ok_or_else(|| twice(key))?;
        table.set_dotted(true);
    }
    match table.insert(last.get(), value.into()) {
        Some(_) => Err(twice(last)),
        None => Ok(()),
    }
}

fn plain(options: Map<String, Value>) -> Result<Value, Error> {
    match options.iter().find(|(_, value)| has_function(value)) {
        Some((key, _)) => refuse(format!("`{key}` cannot hold a function")),
        None => Ok(options.into()),
    }
}
