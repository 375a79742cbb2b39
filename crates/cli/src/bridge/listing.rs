//! `list_methods`: the declared keys of studies, designs and methods, in the caller's language.

use serde::Deserialize;
use serde_json::{Value, json};
use survlab_core::options::{Key, Kind, Presence};
use survlab_core::{Column, Frame, joined, suggest};
use survlab_io::packed::Packed;
use survlab_runner::catalogue::families;

use super::Exchange;
use super::language::Language;
use crate::error::Error;

/// The name under which the keys outside `design` and `methods` are listed.
const STUDY: &str = "study";
/// What stands for the default of a key that must be given.
pub const REQUIRED: &str = "required";

#[derive(Deserialize)]
pub struct ListCall {
    name: Option<String>,
}

/// A key, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its name after those of the tables that hold it, as in `truth.NAME.mean`.
    pub key: String,
    /// What it takes; empty if that is not declared.
    pub takes: String,
    /// Its default, `required`, or empty if it may be left out.
    pub default: String,
    pub help: String,
}

impl Entry {
    /// An entry for each of `keys`, followed by those of the keys inside it.
    pub fn of_keys(keys: &[Key], language: Language) -> Vec<Self> {
        let mut entries = Vec::new();
        for key in keys {
            entries.push(Self {
                key: key.name.to_owned(),
                takes: takes(key.kind, language),
                default: match key.presence {
                    Presence::Required => REQUIRED.to_owned(),
                    Presence::Optional => String::new(),
                    Presence::Default(text) => default(text, language),
                },
                help: language.message(key.help),
            });
            if let Some((between, fields)) = fields(key.kind) {
                let inner = Self::of_keys(fields, language).into_iter();
                // A record's keys are all optional, whatever each declares.
                let optional = |entry: Self| Self {
                    default: entry.default.replace(REQUIRED, ""),
                    ..entry.inside(key.name, &between)
                };
                entries.extend(inner.map(optional));
            }
        }
        entries
    }

    /// The entries of a study itself, from the schema of its file.
    pub fn of_study(language: Language) -> Vec<Self> {
        Self::of_schema(&survlab_runner::schema(), language)
    }

    fn of_schema(schema: &Value, language: Language) -> Vec<Self> {
        let mut entries = Vec::new();
        for (name, own) in schema["properties"].as_object().into_iter().flatten() {
            let choices = own["enum"].as_array();
            let usual = own.get("default").map(Value::to_string);
            entries.extend(own["description"].as_str().map(|help| Self {
                key: name.clone(),
                takes: choices.map_or(String::new(), |all| format!("one of {}", joined(all, ", "))),
                default: usual.map_or(String::new(), |text| default(&text, language)),
                help: language.message(help),
            }));
            for (table, between) in [(own, "."), (&own["additionalProperties"], ".NAME.")] {
                let inner = Self::of_schema(table, language).into_iter();
                entries.extend(inner.map(|entry| entry.inside(name, between)));
            }
        }
        entries
    }

    fn inside(self, table: &str, between: &str) -> Self {
        Self {
            key: format!("{table}{between}{}", self.key),
            ..self
        }
    }
}

fn default(toml: &str, language: Language) -> String {
    let value = toml.parse();
    value.map_or(toml.to_owned(), |value| language.value(&value))
}

/// The declared keys within a value of this kind, and what stands between its name and theirs.
fn fields(kind: Kind) -> Option<(String, &'static [Key])> {
    match kind {
        Kind::Record(fields) => Some((".".into(), fields)),
        Kind::Either(first, second) => fields(*first).or_else(|| fields(*second)),
        Kind::List(item) => fields(*item),
        Kind::Table(item) => fields(*item).map(|(rest, keys)| (format!(".NAME{rest}"), keys)),
        _ => None,
    }
}

fn takes(kind: Kind, language: Language) -> String {
    let (list, table, flag) = match language {
        Language::R => ("a vector", "a named list", "TRUE or FALSE"),
        Language::Python => ("a list", "a dict", "True or False"),
    };
    let inner = |kind: &Kind| takes(*kind, language);
    match kind {
        Kind::Flag => flag.into(),
        Kind::Either(first, second) => format!("{}, or {}", inner(first), inner(second)),
        Kind::List(item) => format!("{list}, each item {}", inner(item)),
        Kind::Table(item) => format!("{table}, each entry {}", inner(item)),
        Kind::Record(_) => table.into(),
        _ => kind.to_string().replace(" in quotes", ""),
    }
}

pub fn list(call: ListCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let table = match call.name {
        None => overview(exchange.language),
        Some(name) => keys_of(&name, exchange.language)?,
    };
    exchange.give("listing", &Packed::of_frame(&table, &[]))?;
    Ok(json!({}))
}

/// A row for each family, and one for each of its methods.
fn overview(language: Language) -> Frame {
    let mut rows = Vec::new();
    for family in families() {
        let methods = family.methods.iter().map(|own| (own.name, own.about));
        for (method, about) in [("", family.about)].into_iter().chain(methods) {
            rows.push([family.name.into(), method.into(), language.message(about)]);
        }
    }
    frame(["family", "method", "help"], &rows)
}

/// A row for each key of the study, the family's design or the method that is called `name`.
fn keys_of(name: &str, language: Language) -> Result<Frame, Error> {
    let mut groups = vec![(STUDY, "", "", Entry::of_study(language))];
    for family in families() {
        let keys = Entry::of_keys(&family.keys, language);
        groups.push((family.name, family.name, "", keys));
        for method in &family.methods {
            let options = Entry::of_keys(&method.options, language);
            groups.push((method.name, family.name, method.name, options));
        }
    }
    let hint = suggest(name, survlab_core::distinct(groups.iter().map(|g| g.0)));
    groups.retain(|group| group.0.eq_ignore_ascii_case(name));
    if groups.is_empty() {
        let message = format!("no family or method is called `{name}`; {hint}");
        return Err(Error::Input(message));
    }
    let mut rows = Vec::new();
    for alike in groups.chunk_by(|a, b| a.3 == b.3) {
        let (family, (_, _, method, entries)) =
            (joined(alike.iter().map(|g| g.1), ", "), &alike[0]);
        rows.extend(entries.iter().cloned().map(|entry| {
            let (family, method) = (family.clone(), method.to_string());
            [
                family,
                method,
                entry.key,
                entry.takes,
                entry.default,
                entry.help,
            ]
        }));
    }
    let headings = ["family", "method", "key", "takes", "default", "help"];
    Ok(frame(headings, &rows))
}

/// Empty text is a missing value.
fn frame<const WIDTH: usize>(headings: [&str; WIDTH], rows: &[[String; WIDTH]]) -> Frame {
    let mut frame = Frame::new(rows.len());
    for (at, heading) in headings.into_iter().enumerate() {
        let cell = |row: &[String; WIDTH]| (!row[at].is_empty()).then(|| row[at].clone());
        frame.set(heading, Column::Text(rows.iter().map(cell).collect()));
    }
    frame
}
