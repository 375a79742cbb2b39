//! `list_methods`: the declared keys of studies, designs and methods, in the caller's language.

use serde::Deserialize;
use serde_json::{Value, json};
use survlab_core::{Column, Frame, joined, suggest};
use survlab_io::packed::Packed;
use survlab_runner::catalogue::families;
use survlab_runner::outline::{self, Shape};

use super::Exchange;
use super::language::Language;
use crate::error::Error;
use crate::reference::{Entry, Notation};

/// The name under which the keys outside `design` and `methods` are listed.
const STUDY: &str = "study";
/// What stands for the default of a key that must be given.
const REQUIRED: &str = "required";

#[derive(Deserialize)]
pub struct ListCall {
    name: Option<String>,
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
    let notation = Notation::Package(language);
    let mut groups = vec![(STUDY, "", "", study_entries(notation))];
    for family in families() {
        let keys = Entry::with_nested("", &family.keys, notation);
        groups.push((family.name, family.name, "", keys));
        for method in &family.methods {
            let options = Entry::with_nested("", &method.options, notation);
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
            let default = entry.default.or(entry.is_required.then(|| REQUIRED.into()));
            [
                family,
                method,
                entry.name,
                entry.takes,
                default.unwrap_or_default(),
                language.message(&entry.help),
            ]
        }));
    }
    let headings = ["family", "method", "key", "takes", "default", "help"];
    Ok(frame(headings, &rows))
}

/// The top-level keys of a study, and each of its tables with the keys inside it.
fn study_entries(notation: Notation) -> Vec<Entry> {
    let mut entries = Entry::with_nested("", &outline::top_level_keys(), notation);
    for table in outline::tables() {
        entries.push(Entry {
            name: table.name.to_owned(),
            help: table.about.to_owned(),
            ..Entry::default()
        });
        let between = if table.shape == Shape::Named {
            ".NAME."
        } else {
            "."
        };
        let prefix = format!("{}{between}", table.name);
        entries.extend(Entry::with_nested(&prefix, &table.keys, notation));
    }
    entries
}

/// A table of text, in which empty text is a missing value.
fn frame<const WIDTH: usize>(headings: [&str; WIDTH], rows: &[[String; WIDTH]]) -> Frame {
    let mut frame = Frame::new(rows.len());
    for (at, heading) in headings.into_iter().enumerate() {
        let cell = |row: &[String; WIDTH]| (!row[at].is_empty()).then(|| row[at].clone());
        frame.set(heading, Column::Text(rows.iter().map(cell).collect()));
    }
    frame
}
