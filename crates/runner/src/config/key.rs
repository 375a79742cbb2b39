//! The description of a setting. Validation, `survlab methods` and the schema all read it.

use std::fmt;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

/// What a key takes. A list of such values makes a grid axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A whole number from the first bound to the second.
    Count(u64, u64),
    /// A finite number between the bounds.
    Number(Bound<f64>, Bound<f64>),
    /// `true` or `false`.
    Flag,
    /// One of these words, in any letter case.
    Choice(&'static [&'static str]),
    /// Any text.
    Text,
    /// A formula in quotes, or a number.
    Formula,
    /// A path from the config's folder. Results are keyed by the file's content.
    File,
    /// A number, text, or `true` or `false`.
    Scalar,
    /// A list of these.
    List(&'static Kind),
    /// A table of these, under names that the user chooses.
    Table(&'static Kind),
}

impl Kind {
    /// Any finite number.
    pub(crate) const REAL: Self = Self::Number(Unbounded, Unbounded);
    /// A number above 0.
    pub(crate) const POSITIVE: Self = Self::Number(Excluded(0.0), Unbounded);
    /// A number strictly between 0 and 1.
    pub(crate) const PROBABILITY: Self = Self::Number(Excluded(0.0), Excluded(1.0));
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Count(least, most) => write!(out, "a whole number from {least} to {most}"),
            Self::Number(low, high) => {
                let limit = |bound, closed, open| match bound {
                    Included(value) => Some(format!(" {closed} {value}")),
                    Excluded(value) => Some(format!(" {open} {value}")),
                    Unbounded => None,
                };
                let limits = [
                    limit(low, "at least", "above"),
                    limit(high, "at most", "below"),
                ];
                let limits: Vec<String> = limits.into_iter().flatten().collect();
                write!(out, "a number{}", limits.join(" and"))
            }
            Self::Flag => write!(out, "true or false"),
            Self::Choice(words) => write!(out, "one of \"{}\"", words.join("\", \"")),
            Self::Text => write!(out, "text in quotes"),
            Self::Formula => write!(out, "a formula in quotes"),
            Self::File => write!(out, "a file's path in quotes"),
            Self::Scalar => write!(out, "a number, text in quotes, true or false"),
            Self::List(item) => write!(out, "a list, each item {item}"),
            Self::Table(item) => write!(out, "a table, each entry {item}"),
        }
    }
}

/// What it means to leave a key out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// That is a mistake.
    Required,
    /// The key has no value; its help says what follows.
    Optional,
    /// The key has this value, written in TOML.
    ///
    /// Stored results are keyed by the settings that differ from their defaults. So adding a
    /// key leaves them valid, but changing a default needs a new numerics version.
    Default(&'static str),
}

/// A key of a design, of a method or of the study itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key {
    /// Its name in a config.
    pub name: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// What it means, in one sentence.
    pub help: &'static str,
    /// What it means to leave it out.
    pub presence: Presence,
    /// Whether results files have a column for it even when it does not vary.
    pub is_factor: bool,
    /// Whether scenarios that differ in it get different random streams.
    pub seeds_streams: bool,
}

impl Key {
    /// A required key.
    pub const fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self {
            name,
            kind,
            help,
            presence: Presence::Required,
            is_factor: false,
            seeds_streams: true,
        }
    }

    /// Gives it a default, written in TOML.
    #[must_use]
    pub const fn default(mut self, toml: &'static str) -> Self {
        self.presence = Presence::Default(toml);
        self
    }

    /// Lets it have no value.
    #[must_use]
    pub const fn optional(mut self) -> Self {
        self.presence = Presence::Optional;
        self
    }

    /// Sets [`is_factor`](Self::is_factor).
    #[must_use]
    pub const fn factor(mut self) -> Self {
        self.is_factor = true;
        self
    }

    /// Clears [`seeds_streams`](Self::seeds_streams).
    #[must_use]
    pub(crate) const fn sharing_streams(mut self) -> Self {
        self.seeds_streams = false;
        self
    }
}
