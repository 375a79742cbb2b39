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
    confounders: Covariates,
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
            confounders: Covariates::new(treatment.len()),
            outcomes,
            treatment,
            covariates,
        })
    }

    /// The same rows with `confounders`, which are adjusted for but are no part of a rule.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn with_confounders(self, confounders: Covariates) -> Result<Self, SampleError> {
        check_covariates(&confounders, self.rows())?;
        Ok(Self {
            confounders,
            ..self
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

    /// The confounders, for all rows.
    pub fn confounders(&self) -> &Covariates {
        &self.confounders
    }

    /// The covariates and then the confounders, for all rows.
    pub fn covariates_and_confounders(&self) -> Covariates {
        let append =
            |all: Covariates, (name, values): (&str, &[f64])| all.with(name, values.to_vec());
        self.confounders
            .iter()
            .fold(self.covariates.clone(), append)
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
            confounders: self.confounders.select(rows),
        }
    }

    /// Columns `time`, `event` (both missing on unlabelled rows), `treatment`, the covariates and
    /// the confounders.
    pub fn to_frame(&self) -> Frame {
        let mut frame = self.outcomes.to_frame(self.rows());
        frame.set("treatment", self.treatment.as_slice());
        self.confounders
            .appended_to(self.covariates.appended_to(frame))
    }
}
