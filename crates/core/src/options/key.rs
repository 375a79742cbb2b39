//! The description of a setting. Validation, help and the schema all read it.

use std::fmt;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use super::Value;

/// What a key takes. A list of such values makes a grid axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A whole number from the first bound to the second.
    Count(u64, u64),
    /// A number between the bounds. It is finite, unless an infinite bound is included.
    Number(Bound<f64>, Bound<f64>),
    /// `true` or `false`.
    Flag,
    /// One of these words, in any letter case.
    Choice(&'static [&'static str]),
    /// Any text.
    Text,
    /// Text of this form, such as `COL[=VALUE]`.
    Form(&'static str),
    /// A formula in quotes, or a number.
    Formula,
    /// A path from the config's folder. Results are keyed by the file's content.
    File,
    /// A number, text, or `true` or `false`.
    Scalar,
    /// The first kind, or else the second.
    Either(&'static Kind, &'static Kind),
    /// A list of these.
    List(&'static Kind),
    /// A table of these, under names that the user chooses.
    Table(&'static Kind),
    /// A table with these keys, all optional.
    Record(&'static [Key]),
}

impl Kind {
    /// Any finite number.
    pub const REAL: Self = Self::Number(Unbounded, Unbounded);
    /// A number above 0.
    pub const POSITIVE: Self = Self::Number(Excluded(0.0), Unbounded);
    /// A number above 0, or `inf`.
    pub const POSITIVE_OR_INFINITE: Self = Self::Number(Excluded(0.0), Included(f64::INFINITY));
    /// Any number, `inf` or `-inf`.
    pub const EXTENDED_REAL: Self =
        Self::Number(Included(f64::NEG_INFINITY), Included(f64::INFINITY));
    /// A number strictly between 0 and 1.
    pub const PROBABILITY: Self = Self::Number(Excluded(0.0), Excluded(1.0));
    /// A number of at least 0.
    pub const NOT_NEGATIVE: Self = Self::Number(Included(0.0), Unbounded);
    /// A count of resamples. One alone has no spread.
    pub const RESAMPLES: Self = Self::Either(&Self::Count(0, 0), &Self::Count(2, 100_000));

    /// `value` as this kind, if it is one. Text is parsed, as on a command line.
    pub fn admit(self, value: &Value) -> Option<Value> {
        let admitted = match (self, value) {
            (Self::Either(first, second), _) => return first.admit(value).or(second.admit(value)),
            (Self::Count(..), Value::Text(text)) => {
                return self.admit(&Value::Count(text.parse().ok()?));
            }
            (Self::Number(..), Value::Text(text)) => {
                return self.admit(&Value::Number(text.parse().ok()?));
            }
            (Self::Choice(words), Value::Text(text)) => {
                let word = words.iter().find(|word| word.eq_ignore_ascii_case(text))?;
                return Some(Value::Text((*word).to_owned()));
            }
            (Self::List(item), Value::List(items)) => {
                let items: Option<Vec<Value>> = items.iter().map(|it| item.admit(it)).collect();
                return items.map(Value::List);
            }
            (Self::Count(least, most), Value::Count(count)) => (least..=most).contains(count),
            (Self::Number(low, high), Value::Number(x)) => {
                (x.is_finite() || [low, high].contains(&Included(*x))) && (low, high).contains(x)
            }
            (Self::Flag, Value::Flag(_)) | (Self::Text | Self::Form(_), Value::Text(_)) => true,
            _ => matches!(self, Self::Scalar) && !matches!(value, Value::List(_)),
        };
        admitted.then(|| value.clone())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Count(least, most) if least == most => write!(out, "{least}"),
            Self::Count(least, most) => write!(out, "a whole number from {least} to {most}"),
            Self::Number(low, high) => {
                let limit = |bound, closed, open| match bound {
                    Included(f64::INFINITY | f64::NEG_INFINITY) => None,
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
            Self::Choice([word]) => write!(out, "\"{word}\""),
            Self::Choice(words) => write!(out, "one of \"{}\"", words.join("\", \"")),
            Self::Text => write!(out, "text in quotes"),
            Self::Form(form) => write!(out, "{form}"),
            Self::Either(first, second) => write!(out, "{first}, or {second}"),
            Self::Formula => write!(out, "a formula in quotes"),
            Self::File => write!(out, "a file's path in quotes"),
            Self::Scalar => write!(out, "a number, text in quotes, true or false"),
            Self::List(item) => write!(out, "a list, each item {item}"),
            Self::Table(item) => write!(out, "a table, each entry {item}"),
            Self::Record(fields) => {
                let names = fields.iter().map(|field| format!("`{}`", field.name));
                write!(
                    out,
                    "a table with keys among {}",
                    crate::joined(names, ", ")
                )
            }
        }
    }
}

/// Whether a key is required, optional or has a default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The key must be given.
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
    /// The key's name in a study file.
    pub name: &'static str,
    /// The kind of value that the key takes.
    pub kind: Kind,
    /// What the key means. The reference, the schema and `--help` all show this text.
    pub help: &'static str,
    /// Whether the key is required, optional or has a default.
    pub presence: Presence,
    /// Whether results files have a column for it even when it does not vary.
    pub is_factor: bool,
    /// Whether scenarios that differ in this key get different random streams.
    pub seeds_streams: bool,
}

impl Key {
    /// A required key. [`key!`](crate::key!) gives it its help.
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self {
            name,
            kind,
            help: "",
            presence: Presence::Required,
            is_factor: false,
            seeds_streams: true,
        }
    }

    /// Gives the key a default, written in TOML.
    #[must_use]
    pub const fn default(mut self, toml: &'static str) -> Self {
        self.presence = Presence::Default(toml);
        self
    }

    /// The key of a field with this default: none or an empty list makes it optional, and empty text required.
    /// Its text is kept for ever, so call this once.
    #[must_use]
    pub fn defaulting_to(self, default: Option<Value>) -> Self {
        match default {
            None => self.optional(),
            Some(Value::List(items)) if items.is_empty() => self.optional(),
            Some(value) if value.text() == Some("") => self,
            Some(value) => self.default(value.to_string().leak()),
        }
    }

    /// Whether `value` is the key's default.
    pub fn is_default(&self, value: &Value) -> bool {
        let text = self.kind.admit(value).map(|value| value.to_string());
        matches!(self.presence, Presence::Default(default) if text.as_deref() == Some(default))
    }

    /// The error for a value that is not of its kind.
    pub fn refusal(&self) -> OptionError {
        OptionError::new(self.name, format!("must be {}", self.kind))
    }

    /// Makes the key optional, with no default.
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
    pub const fn sharing_streams(mut self) -> Self {
        self.seeds_streams = false;
        self
    }
}

/// A [`Key`] whose doc comment is its help.
#[macro_export]
macro_rules! key {
    ($(#[doc = $help:literal])* $from:ident::$item:ident $(($($arguments:tt)*))? $(.$with:ident($($value:tt)*))*) => {{
        let key = $from::$item $(($($arguments)*))? $(.$with($($value)*))*;
        let help = concat!($($help),*).trim_ascii();
        if help.is_empty() { key } else { $crate::options::Key { help, ..key } }
    }};
}

/// A list of [`Key`]s, each written as for [`key!`](crate::key!).
#[macro_export]
macro_rules! keys {
    ($($(#[doc = $help:literal])* $from:ident::$item:ident $(($($arguments:tt)*))? $(.$with:ident($($value:tt)*))*,)+) => {
        &[$($crate::key! {
            $(#[doc = $help])* $from::$item $(($($arguments)*))? $(.$with($($value)*))*
        }),+]
    };
}

/// An option that cannot be used as it was given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
pub struct OptionError {
    /// The option's name.
    pub key: String,
    /// The rest of a sentence that starts with the option's name.
    pub problem: String,
}

impl From<OptionError> for crate::Failure {
    fn from(error: OptionError) -> Self {
        Self(error.to_string())
    }
}

impl OptionError {
    /// The option `key`, with its `problem`.
    pub fn new(key: &str, problem: impl Into<String>) -> Self {
        let (key, problem) = (key.to_owned(), problem.into());
        Self { key, problem }
    }
}
