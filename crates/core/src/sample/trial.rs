//! Right-censored data from a two-arm trial, or for a regression.

use super::Outcomes;
use super::check::{SampleError, check_covariates, check_lengths};
use crate::{Covariates, Frame};

/// Subjects with an outcome, covariates and, in a trial, an arm.
#[derive(Clone, Debug, PartialEq)]
pub struct TrialSample {
    outcomes: Outcomes,
    treatment: Option<Vec<bool>>,
    regressors: Covariates,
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
        })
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

    /// `treatment` as 0 and 1, if there are arms, and then the covariates.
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
