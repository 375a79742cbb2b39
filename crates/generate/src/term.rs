//! A formula of a design, and the errors that point back at it.

use std::ops::Range;

use survlab_core::formula::{Formula, FormulaError};
use survlab_core::sample::SampleError;
use survlab_core::{Failure, Frame, vector};

use crate::usage;

/// Why a design cannot give data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}`: {message}")]
pub struct DesignError {
    /// The setting at fault, as a config spells it: `contrast` or `covariates.x1`.
    pub key: String,
    /// What is wrong.
    pub message: String,
    /// The offending bytes, if the setting is a formula.
    pub span: Option<Range<usize>>,
}

impl DesignError {
    /// An error in the setting `key` as a whole.
    pub fn new(key: &str, message: impl Into<String>) -> Self {
        Self {
            key: key.to_owned(),
            message: message.into(),
            span: None,
        }
    }

    pub(crate) fn in_formula(key: &str, error: FormulaError) -> Self {
        Self {
            span: Some(error.span),
            ..Self::new(key, error.message)
        }
    }

    pub(crate) fn undefined(key: &str, problem: &str) -> Self {
        let hint = "look for a division by 0, or the log or root of a negative number";
        Self::new(key, format!("the formula {problem}; {hint}"))
    }
}

/// Times are checked as they are drawn, so what a sample refuses is a covariate.
impl From<SampleError> for DesignError {
    fn from(error: SampleError) -> Self {
        Self::new("covariates", error.to_string())
    }
}

impl From<DesignError> for Failure {
    fn from(error: DesignError) -> Self {
        Self(format!("no sample could be drawn: {error}"))
    }
}

/// A formula under the key that a config gives it. The key also names its random streams.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// The setting, as in [`DesignError::key`].
    pub key: String,
    /// The setting's formula.
    pub formula: Formula,
}

impl Term {
    /// Parses `text` as the setting `key`.
    ///
    /// # Errors
    /// If `text` is no formula.
    pub fn parse(key: &str, text: &str) -> Result<Self, DesignError> {
        Ok(Self {
            key: key.to_owned(),
            formula: Formula::parse(text).map_err(|error| DesignError::in_formula(key, error))?,
        })
    }

    /// The values of a term that may not be random; [`Source`](crate::Source) draws the others.
    ///
    /// # Errors
    /// On a mistake in the formula, or a value that is not finite.
    pub fn evaluate(&self, frame: &Frame) -> Result<Vec<f64>, DesignError> {
        self.finite(self.evaluate_any(frame)?)
    }

    /// As [`evaluate`](Self::evaluate), but the values may be missing or infinite.
    ///
    /// # Errors
    /// On a mistake in the formula.
    pub fn evaluate_any(&self, frame: &Frame) -> Result<Vec<f64>, DesignError> {
        self.evaluate_part(&self.formula, frame)
    }

    /// As [`evaluate_any`](Self::evaluate_any), for a `part` of the term's formula.
    pub(crate) fn evaluate_part(
        &self,
        part: &Formula,
        frame: &Frame,
    ) -> Result<Vec<f64>, DesignError> {
        part.evaluate(frame).map_err(|mut error| {
            let name = self.formula.text().get(error.span.clone()).unwrap_or_default();
            if usage::names().any(|it| it == name) && part.calls(&[name]).next().is_some() {
                error.message = format!(
                    "`{name}` draws at random, which this formula may not; draw it as a variable of \
                     its own, and write a step in time as ifelse(t < 6, a, b)"
                );
            }
            DesignError::in_formula(&self.key, error)
        })
    }

    /// The values of a `term` that gives times, or `otherwise` on every row if there is no term.
    pub(crate) fn times(
        term: Option<&Self>,
        frame: &Frame,
        otherwise: f64,
    ) -> Result<Vec<f64>, DesignError> {
        let Some(term) = term else {
            return Ok(vec![otherwise; frame.rows()]);
        };
        let times = term.evaluate_any(frame)?;
        let is_possible = |time: f64| time >= 0.0 || time.is_nan();
        term.require(&times, is_possible, "a time is negative")?;
        Ok(times)
    }

    pub(crate) fn finite(&self, values: Vec<f64>) -> Result<Vec<f64>, DesignError> {
        match vector::all(&values, f64::is_finite) {
            true => Ok(values),
            false => Err(DesignError::undefined(
                &self.key,
                "is undefined or infinite for some subjects",
            )),
        }
    }

    /// Returns an error at this term, with the message `otherwise`, unless `holds` is true of all its
    /// `values`.
    pub(crate) fn require(
        &self,
        values: &[f64],
        holds: impl Fn(f64) -> bool,
        otherwise: &str,
    ) -> Result<(), DesignError> {
        match vector::all(values, holds) {
            true => Ok(()),
            false => Err(DesignError::new(&self.key, otherwise)),
        }
    }
}
