//! What a table holds, and how its numbers are written.

/// Stands for a number that could not be computed.
pub(crate) const MISSING: &str = "–";

/// How a number is written for people. CSV files hold all its digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// With this many decimal places.
    Decimals(usize),
    /// A fraction as a percentage with this many decimal places.
    Percent(usize),
    /// With this many significant digits, and all of the whole part.
    Significant(usize),
    /// With three decimal places, or as `<0.001`.
    PValue,
}

impl Format {
    /// Writes `value`. NaN becomes a dash, and what would be very long gets an exponent.
    ///
    /// ```
    /// use survlab_report::Format;
    /// assert_eq!(Format::Percent(1).show(0.9454), "94.5%");
    /// assert_eq!(Format::Significant(3).show(0.012345), "0.0123");
    /// assert_eq!(Format::Decimals(3).show(-0.0001), "0.000");
    /// ```
    pub fn show(self, value: f64) -> String {
        match self {
            _ if value.is_nan() => MISSING.into(),
            _ if value == f64::INFINITY => "Inf".into(),
            _ if value == f64::NEG_INFINITY => "-Inf".into(),
            Self::Decimals(_) if value.abs() >= 1e9 => format!("{value:.2e}"),
            Self::Decimals(places) => {
                let text = format!("{value:.places$}");
                let is_zero = text.bytes().all(|byte| b"-0.".contains(&byte));
                if is_zero { text.replace('-', "") } else { text }
            }
            Self::Percent(places) => Self::Decimals(places).show(100.0 * value) + "%",
            Self::Significant(digits) if value != 0.0 && value.abs() < 1e-5 => {
                format!("{value:.*e}", digits.saturating_sub(1))
            }
            Self::Significant(digits) => Self::Decimals(places_for(value, digits)).show(value),
            Self::PValue if value < 0.001 => "<0.001".into(),
            Self::PValue => Self::Decimals(3).show(value),
        }
    }

    /// Writes the Monte Carlo SE of `value` without a percent sign: to the same decimal place, or
    /// to up to two more if it would otherwise read as 0.
    fn show_error(self, value: f64, error: f64) -> String {
        let (places, error) = match self {
            Self::Decimals(places) => (places, error),
            Self::Percent(places) => (places, 100.0 * error),
            Self::Significant(digits) if value.abs() >= 1e-5 => (places_for(value, digits), error),
            _ => return self.show(error),
        };
        let needed = places_for(2.0 * error, 1);
        let more = if needed <= places + 2 { needed } else { 0 };
        Self::Decimals(places.max(more)).show(error)
    }
}

/// The decimal places that show `digits` significant digits of `value`.
pub(crate) fn places_for(value: f64, digits: usize) -> usize {
    if value == 0.0 {
        return 0;
    }
    (digits as f64 - 1.0 - libm::log10(value.abs()).floor()).max(0.0) as usize
}

/// One cell of a [`Table`](crate::Table).
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    /// Nothing belongs here.
    #[default]
    Empty,
    /// Plain text.
    Text(String),
    /// A number.
    Number {
        /// The number; NaN if it could not be computed.
        value: f64,
        /// The Monte Carlo standard error of the number, which is shown in brackets.
        mcse: Option<f64>,
        /// How the number is written.
        format: Format,
    },
}

impl Cell {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// A number. `None` and NaN are shown as a dash.
    pub fn number(value: impl Into<Option<f64>>, format: Format) -> Self {
        Self::figure(value, None, format)
    }

    /// A number with its Monte Carlo standard error.
    pub fn figure(value: impl Into<Option<f64>>, mcse: Option<f64>, format: Format) -> Self {
        let value = value.into().unwrap_or(f64::NAN);
        let mcse = mcse.filter(|mcse| mcse.is_finite() && value.is_finite());
        Self::Number {
            value,
            mcse,
            format,
        }
    }

    /// A whole number.
    pub fn count(count: u64) -> Self {
        Self::number(count as f64, Format::Decimals(0))
    }

    /// The text or number, not yet escaped.
    pub(crate) fn shown(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => text.clone(),
            Self::Number { value, format, .. } => format.show(*value),
        }
    }

    /// The Monte Carlo SE in its brackets.
    pub(crate) fn shown_error(&self) -> Option<String> {
        match *self {
            Self::Number {
                value,
                mcse: Some(mcse),
                format,
            } => Some(format!("({})", format.show_error(value, mcse))),
            _ => None,
        }
    }

    /// The text, or the number and its Monte Carlo SE.
    pub(crate) fn shown_with_error(&self) -> String {
        match self.shown_error() {
            Some(error) => format!("{} {error}", self.shown()),
            None => self.shown(),
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}
