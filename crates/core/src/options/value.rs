//! The value of a key, whatever its kind.

use std::fmt;
use std::path::PathBuf;

use crate::formula::Formula;

/// A value of some [`Kind`](super::Kind), after which each variant is named.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Value {
    Count(u64),
    Number(f64),
    Flag(bool),
    Text(String),
    List(Vec<Value>),
    #[serde(skip)]
    Formula(Formula),
    #[serde(skip)]
    File {
        path: PathBuf,
        digest: u128,
    },
}

impl Value {
    /// The text, or the word of a choice.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// Writes the value in TOML, as in a study file.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(out, "{count}"),
            Self::Number(number) => write!(out, "{number}"),
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Text(text) => write!(out, "{text:?}"),
            Self::List(items) => {
                let items: Vec<String> = items.iter().map(Self::to_string).collect();
                write!(out, "[{}]", items.join(", "))
            }
            Self::Formula(formula) => write!(out, "{:?}", formula.text()),
            Self::File { path, .. } => write!(out, "{path:?}"),
        }
    }
}
