//! A parsed formula: a postfix program, so that evaluating it needs no recursion.

use std::ops::Range;
use std::sync::Arc;

/// A mistake in a formula.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormulaError {
    /// What is wrong and, where possible, the remedy.
    pub message: String,
    /// The offending bytes of the formula's text.
    pub span: Range<usize>,
}

impl FormulaError {
    pub(super) fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            message: message.into(),
            span,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Number(f64),
    Text(String),
    Name(String),
    /// A function or an operator, applied to this many values from the top of the stack.
    Apply(String, usize),
}

/// An expression in the columns of a [`Frame`](crate::Frame). True is 1 and false is 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub(super) text: Arc<str>,
    pub(super) steps: Vec<(Step, Range<usize>)>,
}

impl Formula {
    /// The formula that is `value` on every row.
    pub fn constant(value: f64) -> Self {
        let text = value.to_string();
        Self {
            steps: vec![(Step::Number(value), 0..text.len())],
            text: text.into(),
        }
    }

    /// The text as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The column names used, with repeats.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|(step, _)| match step {
            Step::Name(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The quoted texts used, with repeats.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|(step, _)| match step {
            Step::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Puts `value` wherever the formula says `name`.
    pub fn substitute(&mut self, name: &str, value: f64) {
        for (step, _) in &mut self.steps {
            if matches!(step, Step::Name(used) if used == name) {
                *step = Step::Number(value);
            }
        }
    }

    /// Text that identifies the computation, whatever the spacing, brackets and spelling of
    /// numbers. Random streams are derived from it, so its form must never change.
    pub fn canonical(&self) -> String {
        let words = self.steps.iter().map(|(step, _)| match step {
            Step::Number(value) => value.to_string(),
            Step::Text(text) => format!("'{}:{text}", text.len()),
            Step::Name(name) => format!("${}:{name}", name.len()),
            Step::Apply(name, count) => format!("{name}/{count}"),
        });
        crate::joined(words, " ")
    }
}
