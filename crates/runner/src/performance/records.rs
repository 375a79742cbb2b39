//! The records of one method for one estimand, by replication, as columns.

use std::sync::Arc;

use survlab_core::summary::{Record, Status};

/// A column for each field of [`Record`], with NaN for `None`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Records {
    pub truth: Vec<f64>,
    pub estimate: Vec<f64>,
    pub se: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub p_value: Vec<f64>,
    pub status: Vec<Status>,
    /// Each row's message, up to the last row that has one.
    messages: Vec<Option<Arc<str>>>,
}

impl Records {
    /// Records of `rows` failures, with no truth and no message.
    pub fn blank(rows: usize) -> Self {
        let none = || vec![f64::NAN; rows];
        Self {
            truth: none(),
            estimate: none(),
            se: none(),
            lower: none(),
            upper: none(),
            p_value: none(),
            status: vec![Status::Failed; rows],
            messages: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.status.len()
    }

    /// Fills in a blank row.
    #[inline]
    pub fn set(&mut self, row: usize, record: Record) {
        let number = |value: Option<f64>| value.unwrap_or(f64::NAN);
        self.truth[row] = number(record.truth);
        self.estimate[row] = number(record.estimate);
        self.se[row] = number(record.se);
        self.lower[row] = number(record.lower);
        self.upper[row] = number(record.upper);
        self.p_value[row] = number(record.p_value);
        self.status[row] = record.status;
        if let Some(message) = record.message {
            self.set_message(row, message.into());
        }
    }

    /// Makes a blank row a failure. Many may share one `reason`.
    pub fn fail(&mut self, row: usize, truth: Option<f64>, reason: &Arc<str>) {
        self.truth[row] = truth.unwrap_or(f64::NAN);
        self.set_message(row, reason.clone());
    }

    fn set_message(&mut self, row: usize, message: Arc<str>) {
        self.messages.resize(self.messages.len().max(row + 1), None);
        self.messages[row] = Some(message);
    }

    /// Whether a row is still blank, since [`Record::failed`] always gives a reason.
    pub fn is_blank(&self, row: usize) -> bool {
        self.status[row] == Status::Failed && self.message(row).is_none()
    }

    pub fn message(&self, row: usize) -> Option<&str> {
        self.messages.get(row)?.as_deref()
    }

    /// The [`Record::headline`] of each row that is ok, or of each row that is not.
    pub fn headlines(&self, are_ok: bool) -> impl Iterator<Item = Option<&str>> {
        let rows = (0..self.len()).filter(move |&row| (self.status[row] == Status::Ok) == are_ok);
        rows.map(|row| self.message(row)?.lines().next())
    }

    /// The first `rows` rows.
    pub fn head(&self, rows: usize) -> Self {
        let part = |column: &[f64]| column[..rows].to_vec();
        Self {
            truth: part(&self.truth),
            estimate: part(&self.estimate),
            se: part(&self.se),
            lower: part(&self.lower),
            upper: part(&self.upper),
            p_value: part(&self.p_value),
            status: self.status[..rows].to_vec(),
            messages: self.messages.iter().take(rows).cloned().collect(),
        }
    }

    pub fn has_truth(&self) -> bool {
        self.truth.iter().any(|truth| !truth.is_nan())
    }

    /// `column`, with NaN on the rows that are not ok.
    pub fn where_ok(&self, column: &[f64]) -> Vec<f64> {
        let kept = |(&value, &status)| {
            if status == Status::Ok {
                value
            } else {
                f64::NAN
            }
        };
        column.iter().zip(&self.status).map(kept).collect()
    }
}

impl From<&[Record]> for Records {
    fn from(rows: &[Record]) -> Self {
        let mut records = Self::blank(rows.len());
        (rows.iter().enumerate()).for_each(|(row, it)| records.set(row, it.clone()));
        records
    }
}
