//! A formula of a design, and the errors that point back at it.

use std::ops::Range;

use survlab_core::formula::{Formula, FormulaError};
use survlab_core::sample::SampleError;
use survlab_core::{Covariates, Failure, Frame};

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
    /// Its formula.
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
            formula: Formula::parse(text).map_err(|error| located(key, error))?,
        })
    }

    /// The values of a term that may not be random; [`Source`](crate::Source) draws the others.
    ///
    /// # Errors
    /// On a mistake in the formula, or a value that is not finite.
    pub fn evaluate(&self, frame: &Frame) -> Result<Vec<f64>, DesignError> {
        self.checked(self.formula.evaluate(frame))
    }

    /// β, intercept first, if the term is β'(1, X) on every row of `population`.
    pub(crate) fn linear_coefficients(&self, population: &Frame) -> Option<Vec<f64>> {
        // Row 0 of the probe is the origin, and row j the unit vector of covariate j.
        let mut probe = Frame::new(population.names().count() + 1);
        for (index, name) in population.names().enumerate() {
            let mut unit = vec![0.0; probe.rows()];
            unit[index + 1] = 1.0;
            probe.set(name, unit);
        }
        let mut beta = self.evaluate(&probe).ok()?;
        let intercept = beta[0];
        beta[1..].iter_mut().for_each(|slope| *slope -= intercept);

        let size: f64 = beta.iter().map(|b| b.abs()).sum();
        let linear = Covariates::from(population).linear_predictor(&beta[1..]);
        let actual = self.evaluate(population).ok()?;
        let agree = |(linear, actual): (&f64, &f64)| {
            (intercept + linear - actual).abs() <= 1e-9 * (size + actual.abs())
        };
        linear.iter().zip(&actual).all(agree).then_some(beta)
    }

    pub(crate) fn checked(
        &self,
        values: Result<Vec<f64>, FormulaError>,
    ) -> Result<Vec<f64>, DesignError> {
        let values = values.map_err(|error| located(&self.key, error))?;

        let message = "the formula is undefined or infinite for some subjects; \
                       look for a division by 0, or the log or root of a negative number";
        self.require(&values, f64::is_finite, message)?;
        Ok(values)
    }

    /// Blames this term, with `otherwise`, unless `holds` is true of all its `values`.
    pub(crate) fn require(
        &self,
        values: &[f64],
        holds: impl Fn(f64) -> bool,
        otherwise: &str,
    ) -> Result<(), DesignError> {
        match values.iter().all(|&value| holds(value)) {
            true => Ok(()),
            false => Err(DesignError::new(&self.key, otherwise)),
        }
    }
}

fn located(key: &str, error: FormulaError) -> DesignError {
    DesignError {
        span: Some(error.span),
        ..DesignError::new(key, error.message)
    }
}
