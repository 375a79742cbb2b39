//! The JSON Schema of study files, made from the keys that the reader checks.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use serde_json::{Map, Value, json};
use survlab_core::options::{Key, Kind, Presence};
use survlab_core::summary::MethodInfo;

use crate::catalogue::{FamilyEntry, families};
use crate::family::MethodEntry;
use crate::outline::{self, METHOD_KEYS, SCENARIO_KEYS, StudyTable};
use crate::solve::SOLVE;

/// Whether a list of values makes a grid axis.
#[derive(Clone, Copy, PartialEq)]
enum Lists {
    Vary,
    Refused,
}

/// A draft 7 schema, for completion and hints in editors. It knows each key's kind and range,
/// but not formulas, files or what keys need of each other.
pub fn schema() -> Value {
    let mut properties = properties(&outline::top_level_keys(), Lists::Refused);
    let tables = outline::tables();
    properties.extend(
        tables
            .iter()
            .map(|own| (own.name.to_owned(), study_table(own))),
    );
    let mut definitions = Map::new();
    for family in families() {
        definitions.insert(family.name.to_owned(), labelled(family));
        for method in &family.methods {
            definitions.insert(definition(family, method), options(method));
        }
    }
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A survlab study",
        "type": "object",
        "properties": properties,
        "required": ["design"],
        "additionalProperties": false,
        "allOf": families().iter().map(family).collect::<Vec<_>>(),
        "definitions": definitions,
    })
}

/// The schema of a table, whatever the family. [`family`] adds the keys of the design, the
/// scenarios and the methods.
fn study_table(own: &StudyTable) -> Value {
    let with_keys = |lists| closed(properties(&own.keys, lists), json!({}));
    let mut schema = match own.name {
        "design" => json!({
            "type": "object",
            "properties": properties(&own.keys, Lists::Refused),
            "required": required(&own.keys),
        }),
        "scenarios" => json!({ "type": "array", "minItems": 1 }),
        "methods" => json!({ "type": "object" }),
        MethodInfo::HYPOTHESES => table(with_keys(Lists::Vary)),
        SOLVE => json!({
            "type": "object",
            "maxProperties": 1,
            "additionalProperties": with_keys(Lists::Refused),
        }),
        _ => with_keys(Lists::Refused),
    };
    schema["description"] = json!(own.about);
    schema
}

/// What holds when `design.family` names `family`.
fn family(family: &FamilyEntry) -> Value {
    let table = |more| closed(properties(&family.keys, Lists::Vary), more);
    json!({
        "if": {
            "properties": { "design": names("family", family.name) },
            "required": ["design"],
        },
        "then": {
            "properties": {
                "design": table(json!({ "family": { "description": family.about } })),
                "scenarios": { "items": table(properties(SCENARIO_KEYS, Lists::Refused).into()) },
                "methods": methods(family),
            },
            // Listed scenarios, and `[solve]`, may give what the design leaves out.
            "if": { "anyOf": [{ "required": ["scenarios"] }, { "required": ["solve"] }] },
            "else": { "properties": { "design": { "required": required(&family.keys) } } },
        },
    })
}

/// The schema of `[methods]`. A table's method is its `method` key or, without one, its label.
fn methods(family: &FamilyEntry) -> Value {
    let by_label = family.methods.iter().map(|method| {
        let schema = json!({
            "description": method.about,
            "if": { "required": ["method"] },
            "then": link(family.name),
            "else": link(&definition(family, method)),
        });
        (method.name.to_owned(), schema)
    });
    json!({
        "properties": by_label.collect::<Map<_, _>>(),
        "additionalProperties": link(family.name),
    })
}

/// A method under a label of the user's own.
fn labelled(family: &FamilyEntry) -> Value {
    let choices = family.methods.iter().map(|method| {
        json!({ "if": names("method", method.name), "then": link(&definition(family, method)) })
    });
    json!({
        "type": "object",
        "properties": { "method": { "enum": family.method_names().collect::<Vec<_>>() } },
        "required": ["method"],
        "allOf": choices.collect::<Vec<_>>(),
    })
}

fn options(method: &MethodEntry) -> Value {
    let mut shared = Value::from(properties(METHOD_KEYS, Lists::Refused));
    shared["method"] = json!({ "description": method.about });
    let mut schema = closed(properties(&method.options, Lists::Vary), shared);
    schema["required"] = json!(required(&method.options));
    schema
}

fn definition(family: &FamilyEntry, method: &MethodEntry) -> String {
    format!("{}.{}", family.name, method.name)
}

fn link(definition: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{definition}") })
}

/// A table whose `key` is `value`.
fn names(key: &str, value: &str) -> Value {
    json!({ "properties": { key: { "const": value } }, "required": [key] })
}

/// A table with no keys but `properties` and those of `more`.
fn closed(mut properties: Map<String, Value>, more: Value) -> Value {
    properties.extend(entries(more));
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn entries(object: Value) -> Map<String, Value> {
    serde_json::from_value(object).expect("it is written as an object")
}

fn required(keys: &[Key]) -> Vec<&'static str> {
    let keys = keys.iter().filter(|key| key.presence == Presence::Required);
    keys.map(|key| key.name).collect()
}

fn properties(keys: &[Key], lists: Lists) -> Map<String, Value> {
    let property = |key: &Key| {
        let mut schema = setting(key.kind, lists);
        schema["description"] = json!(key.help);
        if let Presence::Default(text) = key.presence {
            schema["default"] = json!(text.parse::<toml::Value>().expect("a default is TOML"));
        }
        (key.name.to_owned(), schema)
    };
    keys.iter().map(property).collect()
}

fn setting(kind: Kind, lists: Lists) -> Value {
    match (lists, kind) {
        (Lists::Refused, _) => value(kind),
        // Each entry of a single table is an axis of its own.
        (Lists::Vary, Kind::Table(item)) => {
            json!({ "anyOf": [table(setting(*item, lists)), list(value(kind), 1)] })
        }
        (Lists::Vary, _) => json!({ "anyOf": [value(kind), list(value(kind), 1)] }),
    }
}

fn value(kind: Kind) -> Value {
    match kind {
        Kind::Count(least, most) => json!({ "type": "integer", "minimum": least, "maximum": most }),
        Kind::Number(low, high) => {
            let mut schema = json!({ "type": "number" });
            limit(&mut schema, low, "minimum", "exclusiveMinimum");
            limit(&mut schema, high, "maximum", "exclusiveMaximum");
            schema
        }
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Choice(words) => json!({ "enum": words }),
        Kind::Either(first, second) => json!({ "anyOf": [value(*first), value(*second)] }),
        Kind::Text | Kind::Form(_) | Kind::File => json!({ "type": "string" }),
        Kind::Formula => json!({ "type": ["string", "number"] }),
        Kind::Scalar => json!({ "type": ["string", "number", "boolean"] }),
        Kind::List(item) => json!({ "anyOf": [list(value(*item), 0), value(*item)] }),
        Kind::Table(item) => table(value(*item)),
        Kind::Record(fields) => closed(properties(fields, Lists::Vary), json!({})),
    }
}

fn limit(schema: &mut Value, bound: Bound<f64>, closed: &str, open: &str) {
    match bound {
        Included(limit) if limit.is_infinite() => {}
        Included(limit) => schema[closed] = json!(limit),
        Excluded(limit) => schema[open] = json!(limit),
        Unbounded => {}
    }
}

fn list(item: Value, least: usize) -> Value {
    json!({ "type": "array", "items": item, "minItems": least })
}

fn table(entry: Value) -> Value {
    json!({ "type": "object", "additionalProperties": entry })
}
