//! One estimand of one method in one replication: a row of `replications.parquet`.

use serde::{Deserialize, Serialize};

/// Whether a record counts towards the performance measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// The record counts towards the performance measures.
    Ok,
    /// A number came out, but the method does not stand by it. It is counted apart.
    Flagged,
    /// No number came out.
    Failed,
}

impl Status {
    /// The word in results files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Flagged => "flagged",
            Self::Failed => "failed",
        }
    }
}

/// An estimate beside its truth. No number in it is NaN.
///
/// Chunks store these fields in this order: changing them changes the results format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The true value, where there is one.
    pub truth: Option<f64>,
    /// The estimate; `None` exactly when the status is failed.
    pub estimate: Option<f64>,
    /// The estimate's standard error.
    pub se: Option<f64>,
    /// The lower limit of the 95% confidence interval.
    pub lower: Option<f64>,
    /// The upper limit of the 95% confidence interval.
    pub upper: Option<f64>,
    /// The method's own p-value.
    pub p_value: Option<f64>,
    /// Whether the record counts towards the performance measures.
    pub status: Status,
    /// The reason for a flag or a failure, or a note that the method left.
    pub message: Option<String>,
}

impl Record {
    /// What a line of a message starts with, if it is a warning from a user's function.
    pub const WARNING: &str = "warning: ";

    /// The first line of the record's message. The rest is what the fit printed, which varies.
    pub fn headline(&self) -> Option<&str> {
        self.message.as_deref()?.lines().next()
    }

    /// A record with no estimate.
    pub fn failed(truth: Option<f64>, reason: &str) -> Self {
        Self {
            truth,
            estimate: None,
            se: None,
            lower: None,
            upper: None,
            p_value: None,
            status: Status::Failed,
            message: Some(reason.to_owned()),
        }
    }
}
