//! Data for an individualised treatment rule.

use super::Outcomes;
use super::check::{SampleError, check_covariates, check_lengths};
use crate::{Covariates, Frame};

/// n labelled rows followed by N unlabelled ones, which have covariates and treatment only.
#[derive(Clone, Debug, PartialEq)]
pub struct ItrSample {
    outcomes: Outcomes,
    treatment: Vec<bool>,
    covariates: Covariates,
}

impl ItrSample {
    /// The `outcomes` of the first n rows, with the arm and the covariates of all n + N.
    ///
    /// # Errors
    /// If the lengths do not fit, or a covariate is not finite.
    pub fn new(
        outcomes: Outcomes,
        treatment: Vec<bool>,
        covariates: Covariates,
    ) -> Result<Self, SampleError> {
        check_lengths(outcomes.rows() <= treatment.len())?;
        check_covariates(&covariates, treatment.len())?;
        Ok(Self {
            outcomes,
            treatment,
            covariates,
        })
    }

    /// The outcomes of the labelled rows.
    #[inline]
    pub fn outcomes(&self) -> &Outcomes {
        &self.outcomes
    }

    /// A, for all rows.
    #[inline]
    pub fn treatment(&self) -> &[bool] {
        &self.treatment
    }

    /// X without its intercept, for all rows.
    #[inline]
    pub fn covariates(&self) -> &Covariates {
        &self.covariates
    }

    /// n, the number of labelled rows.
    pub fn labelled(&self) -> usize {
        self.outcomes.rows()
    }

    /// n + N.
    pub fn rows(&self) -> usize {
        self.treatment.len()
    }

    /// The given rows, of which the labelled ones come first; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let labelled = rows.partition_point(|&row| row < self.labelled());
        Self {
            outcomes: self.outcomes.select(&rows[..labelled]),
            treatment: rows.iter().map(|&row| self.treatment[row]).collect(),
            covariates: self.covariates.select(rows),
        }
    }

    /// Columns `time`, `event` (both missing on unlabelled rows), `treatment` and the covariates.
    pub fn to_frame(&self) -> Frame {
        let mut frame = self.outcomes.to_frame(self.rows());
        frame.set("treatment", self.treatment.as_slice());
        self.covariates.appended_to(frame)
    }
}
