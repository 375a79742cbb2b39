//! How an estimate depends on each row: the infinitesimal jackknife.

use survlab_core::sample::TrialSample;

use crate::vector::dot;

/// Each row's influence on one estimate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Influence {
    /// The derivative of the estimate in the logarithm of each row's weight. For a likelihood it is
    /// the row's weighted score times the inverse of the information.
    pub rows: Vec<f64>,
}

impl From<Vec<f64>> for Influence {
    fn from(rows: Vec<f64>) -> Self {
        Self { rows }
    }
}

impl Influence {
    /// The influence of each of the sample's independent [units](TrialSample::units).
    pub fn of_units(&self, sample: &TrialSample) -> Vec<f64> {
        match sample.units() {
            Some(units) => units.totals(&self.rows),
            None => self.rows.clone(),
        }
    }

    /// The sandwich standard error.
    pub fn se(&self, sample: &TrialSample) -> f64 {
        let units = self.of_units(sample);
        dot(&units, &units).sqrt()
    }
}
