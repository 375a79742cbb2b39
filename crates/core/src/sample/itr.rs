//! Data for an individualised treatment rule.

use super::Outcomes;
use crate::{Covariates, Frame};

/// n labelled rows followed by N unlabelled ones, which have covariates and treatment only.
#[derive(Clone, Debug, PartialEq)]
pub struct ItrSample {
    /// The outcomes of the first n rows.
    pub outcomes: Outcomes,
    /// A, for all n + N rows.
    pub treatment: Vec<bool>,
    /// X without its intercept, for all n + N rows.
    pub covariates: Covariates,
}

impl ItrSample {
    /// n, the number of labelled rows.
    pub fn labelled(&self) -> usize {
        self.outcomes.rows()
    }

    /// n + N.
    pub fn rows(&self) -> usize {
        self.treatment.len()
    }

    /// Columns `time`, `event` (both missing on unlabelled rows), `treatment` and the covariates.
    pub fn to_frame(&self) -> Frame {
        let padded = |mut labelled: Vec<f64>| {
            labelled.resize(self.rows(), f64::NAN);
            labelled
        };
        let events = self.outcomes.event.iter().map(|&event| f64::from(event));
        let mut frame = Frame::new(self.rows());
        frame.set("time", padded(self.outcomes.time.clone()));
        frame.set("event", padded(events.collect()));
        frame.set("treatment", self.treatment.as_slice());
        for (name, column) in self.covariates.iter() {
            frame.set(name, column.to_vec());
        }
        frame
    }
}
