//! Right-censored data from a two-arm trial, or for a regression.

use super::Outcomes;
use crate::{Covariates, Frame};

/// Subjects with an outcome, covariates and, in a trial, an arm.
#[derive(Clone, Debug, PartialEq)]
pub struct TrialSample {
    /// The outcomes.
    pub outcomes: Outcomes,
    /// Whether each subject is in the treated arm; `None` if there are no arms.
    pub treatment: Option<Vec<bool>>,
    /// `treatment` as 0 and 1, if there are arms, and then the covariates.
    pub regressors: Covariates,
}

impl TrialSample {
    /// The outcomes of the control arm and of the treated arm, if there are arms.
    pub fn arms(&self) -> Option<[Outcomes; 2]> {
        let treatment = self.treatment.as_ref()?;
        Some([false, true].map(|arm| {
            let rows = (0..treatment.len()).filter(|&row| treatment[row] == arm);
            self.outcomes.select(&rows.collect::<Vec<_>>())
        }))
    }

    /// Columns `time`, `event` and the regressors.
    pub fn to_frame(&self) -> Frame {
        let mut frame = Frame::new(self.outcomes.rows());
        frame.set("time", self.outcomes.time.clone());
        frame.set("event", self.outcomes.event.as_slice());
        for (name, column) in self.regressors.iter() {
            frame.set(name, column.to_vec());
        }
        frame
    }
}
