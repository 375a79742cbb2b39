//! Right-censored data from a two-arm trial, or for a regression.

use super::Outcomes;
use super::check::{SampleError, check_covariates, check_lengths};
use crate::{Covariates, Frame, Groups};

/// Subjects with an outcome, covariates and, in a trial, an arm. They may enter late, have
/// weights, and come in strata or clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct TrialSample {
    outcomes: Outcomes,
    treatment: Option<Vec<bool>>,
    regressors: Covariates,
    entry: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
    strata: Option<Groups>,
    clusters: Option<Groups>,
}

impl TrialSample {
    /// The outcomes, the arms if there are any, and the regressors.
    ///
    /// # Errors
    /// If the lengths differ, or a regressor is not finite.
    pub fn new(
        outcomes: Outcomes,
        treatment: Option<Vec<bool>>,
        regressors: Covariates,
    ) -> Result<Self, SampleError> {
        check_lengths(treatment.iter().all(|arms| arms.len() == outcomes.rows()))?;
        check_covariates(&regressors, outcomes.rows())?;
        Ok(Self {
            outcomes,
            treatment,
            regressors,
            entry: None,
            weights: None,
            strata: None,
            clusters: None,
        })
    }

    /// Each subject is at risk only after their time of `entry`.
    ///
    /// # Errors
    /// If one does not enter before their follow-up ends.
    pub fn entering(mut self, entry: Vec<f64>) -> Result<Self, SampleError> {
        check_lengths(entry.len() == self.outcomes.rows())?;
        let mut pairs = entry.iter().zip(self.outcomes.time());
        if let Some(row) = pairs.position(|(entry, time)| entry.is_nan() || entry >= time) {
            return Err(SampleError::Entry(row));
        }
        self.entry = Some(entry);
        Ok(self)
    }

    /// Each subject stands for their weight in subjects.
    ///
    /// # Errors
    /// If a weight is not a finite number above 0.
    pub fn weighted(mut self, weights: Vec<f64>) -> Result<Self, SampleError> {
        check_lengths(weights.len() == self.outcomes.rows())?;
        let usable = weights.iter().all(|&it| it > 0.0 && it.is_finite());
        self.weights = Some(usable.then_some(weights).ok_or(SampleError::Weight)?);
        Ok(self)
    }

    /// Subjects who agree on these `columns` share a baseline hazard.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn stratified(mut self, columns: &[Vec<f64>]) -> Result<Self, SampleError> {
        self.strata = Some(self.groups(columns)?);
        Ok(self)
    }

    /// Subjects who agree on this `column` are not independent.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn clustered(mut self, column: Vec<f64>) -> Result<Self, SampleError> {
        self.clusters = Some(self.groups(&[column])?);
        Ok(self)
    }

    fn groups(&self, columns: &[Vec<f64>]) -> Result<Groups, SampleError> {
        let rows = self.outcomes.rows();
        check_lengths(columns.iter().all(|column| column.len() == rows))?;
        Ok(Groups::new(columns, (0..rows).collect()))
    }

    /// The times of delayed entry.
    pub fn entry(&self) -> Option<&[f64]> {
        self.entry.as_deref()
    }

    /// The weights.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The strata.
    pub fn strata(&self) -> Option<&Groups> {
        self.strata.as_ref()
    }

    /// The clusters.
    pub fn clusters(&self) -> Option<&Groups> {
        self.clusters.as_ref()
    }

    /// The outcomes.
    #[inline]
    pub fn outcomes(&self) -> &Outcomes {
        &self.outcomes
    }

    /// Whether each subject is in the treated arm; `None` if there are no arms.
    #[inline]
    pub fn treatment(&self) -> Option<&[bool]> {
        self.treatment.as_deref()
    }

    /// The columns of a regression, with the arm if it is in the model.
    #[inline]
    pub fn regressors(&self) -> &Covariates {
        &self.regressors
    }

    /// Columns `time`, `event` and the regressors.
    pub fn to_frame(&self) -> Frame {
        self.regressors
            .appended_to(self.outcomes.to_frame(self.outcomes.rows()))
    }
}
