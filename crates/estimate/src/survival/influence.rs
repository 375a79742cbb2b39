//! How an estimate depends on each row: the infinitesimal jackknife.

use nalgebra::DMatrix;
use survlab_core::sample::TrialSample;

use crate::linalg::weighted_gram;
use crate::vector::dot;

/// Each row's influence on one estimate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Influence {
    /// The derivative of the estimate in the logarithm of each row's weight. For a likelihood it is
    /// the row's weighted score times the inverse of the information.
    pub rows: Vec<f64>,
    /// Each row's further influence through a model of censoring, which takes no weights; empty if
    /// there is none.
    pub censoring: Vec<f64>,
}

impl From<Vec<f64>> for Influence {
    fn from(rows: Vec<f64>) -> Self {
        Self {
            rows,
            censoring: Vec::new(),
        }
    }
}

impl Influence {
    /// The influence of each of the sample's independent [units](TrialSample::units).
    pub fn of_units(&self, sample: &TrialSample) -> Vec<f64> {
        let mut rows = self.rows.clone();
        (rows.iter_mut().zip(&self.censoring)).for_each(|(own, further)| *own += further);
        let totals = sample.units().map(|units| units.totals(&rows));
        totals.unwrap_or(rows)
    }

    /// The influence on this estimate plus `factor` times the one that has the `other` influence.
    #[must_use]
    pub fn plus(mut self, factor: f64, other: &Self) -> Self {
        for (own, other) in [
            (&mut self.rows, &other.rows),
            (&mut self.censoring, &other.censoring),
        ] {
            own.resize(own.len().max(other.len()), 0.0);
            (own.iter_mut().zip(other)).for_each(|(own, other)| *own += factor * other);
        }
        self
    }

    /// The influence on `factor` times the estimate.
    #[must_use]
    pub fn times(&self, factor: f64) -> Self {
        Self::default().plus(factor, self)
    }

    /// The sandwich covariance of estimates that have these `influences`.
    pub fn covariance(influences: &[Self], sample: &TrialSample) -> DMatrix<f64> {
        let units = Vec::from_iter(influences.iter().map(|own| own.of_units(sample)));
        weighted_gram(&units, &vec![1.0; units.first().map_or(0, Vec::len)])
    }

    /// The sandwich standard error.
    pub fn se(&self, sample: &TrialSample) -> f64 {
        let units = self.of_units(sample);
        dot(&units, &units).sqrt()
    }
}
