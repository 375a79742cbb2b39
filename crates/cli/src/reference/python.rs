//! Python's public functions, with a typed and documented parameter for each flag.

use std::any::TypeId;
use std::path::PathBuf;

use clap::ArgAction;
use survlab_core::options::Kind;
use survlab_core::{distinct, joined};

use super::document::{Block, Section, wrapped};
use super::functions::{Argument, FUNCTIONS, Function};
use super::pages;
use crate::bridge::Language;
use crate::flags::is_numeric;

const INDENTS: [&str; 2] = ["        ", "            "];
const KEYWORDS: [&str; 9] = [
    "as", "class", "for", "from", "global", "if", "in", "lambda", "with",
];

const OPENING: &str = r#""""The functions that take the program's options. `just docs` writes this file."""

# fmt: off
from __future__ import annotations

from typing import Any, Literal

from . import _fit, _study
from ._fit import Fit
from ._result import Report
from ._study import Study, Summary
from ._types import Columns, Config, FilePath, Methods, Numbers, Scenario
"#;

pub fn module() -> String {
    OPENING.to_owned() + &String::from_iter(FUNCTIONS.iter().map(definition))
}

fn definition(function: &Function) -> String {
    let arguments = function.arguments();
    let is_own = |name: &&str| (function.own.iter()).any(|own| own.split(':').next() == Some(name));
    let names = distinct(arguments.iter().map(|argument| argument.name.as_str()));
    let further = names.into_iter().filter(|name| !is_own(name));
    let mut parameters = String::new();
    for name in function.own.iter().copied().chain(further) {
        let senses = Vec::from_iter(arguments.iter().filter(|own| own.name == name));
        let Some(first) = senses.first() else {
            parameters += &format!("    {name},\n");
            continue;
        };
        let types = distinct(senses.iter().flat_map(|own| types(own))).join(" | ");
        let default = match first.flag.is_required_set() {
            true => "",
            false => " | None = None",
        };
        let aliases = first.flag.get_all_aliases().unwrap_or_default();
        for name in [name].into_iter().chain(aliases) {
            parameters += &format!("    {}: {types}{default},\n", parameter(name));
        }
    }

    let (summary, about) = function.about.split_once('\n').unwrap();
    let mut docstring = format!("{summary}\n\n{}", wrapped(about, ["    "; 2]));
    docstring += "\n    Args:\n";
    for argument in &arguments {
        let entry = argument.entry();
        docstring += &item([parameter(&entry.name), entry.sentences()]);
    }
    if function.name == "run_study" {
        docstring.extend(pages::formulas().subsections.iter().map(section));
    }
    let (name, [call, result]) = (function.name, function.calls);
    format!(
        "\n\ndef {name}(\n{parameters}) -> {result}:\n    \"\"\"{}    \"\"\"\n    \
         return {call}**locals())\n",
        docstring.replace('\\', "\\\\")
    )
}

/// A section of the reference, as part of a docstring.
fn section(section: &Section) -> String {
    let mut text = format!("\n    {}:\n", section.title);
    for block in &section.blocks {
        if let Block::Paragraph(words) = block {
            text += &wrapped(&Language::Python.message(&words.plain()), [INDENTS[0]; 2]);
        }
        text.extend(block.items().into_iter().map(item));
    }
    text
}

fn item([name, help]: [String; 2]) -> String {
    let help = Language::Python.message(&help);
    wrapped(&format!("{name}: {help}"), INDENTS)
}

fn parameter(name: &str) -> String {
    match KEYWORDS.contains(&name) {
        true => format!("{name}_"),
        false => name.to_owned(),
    }
}

/// The members of the union that `argument` takes.
fn types(argument: &Argument) -> Vec<String> {
    let flag = &argument.flag;
    let parsed = flag.get_value_parser().type_id();
    let name = match argument.kind {
        Some(kind) => return types_of_kind(kind),
        None if argument.is_switch() => "bool",
        None if parsed == TypeId::of::<PathBuf>() => "FilePath",
        None if parsed == TypeId::of::<f64>() => "float",
        None if parsed == TypeId::of::<crate::flags::Numeral>() => "int | str",
        None if is_numeric(flag) => "int",
        None if matches!(flag.get_action(), ArgAction::Append) => "Columns",
        None => "str",
    };
    vec![name.into()]
}

fn types_of_kind(kind: Kind) -> Vec<String> {
    let names: &[&str] = match kind {
        Kind::Either(first, second) => {
            return [types_of_kind(*first), types_of_kind(*second)].concat();
        }
        Kind::Choice(words) => {
            let words = words.iter().map(|word| format!("\"{word}\""));
            return vec![format!("Literal[{}]", joined(words, ", "))];
        }
        Kind::Count(..) => &["int"],
        Kind::Number(..) => &["float"],
        Kind::Flag => &["bool"],
        Kind::Text => &["str"],
        Kind::File => &["FilePath"],
        Kind::Formula | Kind::Scalar => &["str", "float"],
        Kind::Form(form) if form.contains(['=', ',']) => &["Columns", "float"],
        Kind::Form(form) if form.contains('|') => &["str", "float"],
        Kind::Form(_) => &["str"],
        Kind::List(Kind::Number(..) | Kind::Count(..)) => &["Numbers"],
        _ => &["Columns"],
    };
    names.iter().map(|&name| name.into()).collect()
}
