//! What a method returns: estimates and predictions, or the reason that it has none.

use serde::{Deserialize, Serialize};

use crate::formula::FormulaError;
use crate::normal;

/// Why a method gave no answer for a sample. In a study it is stored and counted.
///
/// Tables group failures by their text, so leave out figures that vary between samples.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

impl Failure {
    /// A failure with a lowercase `reason`.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

impl From<FormulaError> for Failure {
    fn from(error: FormulaError) -> Self {
        Self(error.message)
    }
}

/// For `serialize_with`: a result as its value, or as null.
///
/// # Errors
/// If the serialiser fails.
pub fn or_null<S: serde::Serializer, E>(
    result: &Result<impl Serialize, E>,
    out: S,
) -> Result<S::Ok, S::Error> {
    result.as_ref().ok().serialize(out)
}

/// Wald's statistic for an estimate that is `distance` from its null value. It is NaN unless the
/// standard error is above 0: an estimate with no measured spread rejects nothing.
#[inline(always)]
pub fn wald_z(distance: f64, se: f64) -> f64 {
    if se > 0.0 { distance / se } else { f64::NAN }
}

/// One named estimate, with whatever inference the method offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The estimand.
    pub name: String,
    /// The point estimate, or a test's statistic. NaN when there is none.
    pub estimate: f64,
    /// The standard error.
    pub se: Option<f64>,
    /// The lower end of the 95% interval.
    pub lower: Option<f64>,
    /// The upper end of the 95% interval.
    pub upper: Option<f64>,
    /// The method's own p-value for the estimand's null hypothesis.
    pub p_value: Option<f64>,
    /// Why the method does not stand by this number, or why there is none.
    pub flag: Option<String>,
    /// For a test, the statistical information behind each statistic that it combines. Its growth
    /// from one look to the next gives their correlation. It is empty if that is not known.
    #[serde(skip)]
    pub information: Vec<f64>,
}

impl Estimate {
    /// A point estimate alone.
    pub fn new(name: impl Into<String>, estimate: f64) -> Self {
        Self {
            name: name.into(),
            estimate,
            ..Self::default()
        }
    }

    /// An estimand that this sample cannot estimate, though the rest of the fit stands.
    pub fn unavailable(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            flag: Some(reason.into()),
            ..Self::new(name, f64::NAN)
        }
    }

    /// Adds a standard error and its 95% Wald interval, unless `se` is not finite.
    #[must_use]
    pub fn with_se(mut self, se: f64) -> Self {
        if se.is_finite() {
            self.se = Some(se);
            self.lower = Some(self.estimate - normal::Z_95 * se);
            self.upper = Some(self.estimate + normal::Z_95 * se);
        }
        self
    }

    /// Sets the 95% interval.
    #[must_use]
    pub fn with_interval(mut self, lower: f64, upper: f64) -> Self {
        (self.lower, self.upper) = (Some(lower), Some(upper));
        self
    }

    /// The statistic of the Wald test that the estimand is `null`, if that test has an answer.
    pub fn z(&self, null: f64) -> Option<f64> {
        Some(wald_z(self.estimate - null, self.se?)).filter(|z| !z.is_nan())
    }

    /// Adds the p-value of the Wald test that the estimand is 0, if it has a standard error.
    #[must_use]
    pub fn with_wald_test(mut self) -> Self {
        self.p_value = self.z(0.0).map(normal::two_sided_p);
        self
    }

    /// Sets the p-value.
    #[must_use]
    pub fn with_p_value(mut self, p_value: f64) -> Self {
        self.p_value = Some(p_value);
        self
    }
}

/// The result of one method on one sample.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fit {
    /// The estimates, each under its estimand's name.
    pub estimates: Vec<Estimate>,
    /// A decision or a risk score for each row that the method was asked about.
    pub predictions: Option<Vec<f64>>,
    /// Why the method does not stand by any of these numbers.
    pub flag: Option<String>,
    /// Text to keep with the fit that does not put it in doubt.
    pub note: Option<String>,
}

impl From<Vec<Estimate>> for Fit {
    fn from(estimates: Vec<Estimate>) -> Self {
        Self {
            estimates,
            ..Self::default()
        }
    }
}
