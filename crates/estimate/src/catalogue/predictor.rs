//! Predictions of a fitted regression for new subjects.

use std::collections::HashMap;
use std::sync::Arc;

use survlab_core::Failure;

use crate::frame::{Coding, ModelFrame, Source};
use crate::survival::FittedModel;

/// A fitted regression, with the way in which it codes a subject.
#[derive(Clone, Debug)]
pub struct Predictor {
    /// Survival at any regressors and time.
    pub model: Arc<dyn FittedModel>,
    /// The coding that turns terms into the model's regressors.
    pub coding: Coding,
    /// The number of each stratum, by the bits of the values that name it.
    strata: HashMap<Vec<u64>, usize>,
}

impl Predictor {
    pub(super) fn new(frame: &ModelFrame, model: Arc<dyn FittedModel>) -> Self {
        let firsts = match frame.sample.strata() {
            Some(strata) => strata.iter().map(|rows| rows[0]).collect(),
            None => vec![0],
        };
        let keys = firsts.into_iter().map(|row| key(&frame.strata, row));
        Self {
            strata: keys.zip(0..).collect(),
            coding: frame.coding.clone(),
            model,
        }
    }

    /// Each row's risk of the event by `horizon` or, with none, its linear predictor, which is larger
    /// for an earlier event. `strata` has the rows' values of the columns that name the strata.
    /// A row with a missing value gets NaN.
    ///
    /// # Errors
    /// If a row has a level or a stratum that the fitted sample lacked.
    pub fn predict(
        &self,
        rows: &impl Source,
        strata: &[Vec<f64>],
        horizon: Option<f64>,
    ) -> Result<Vec<f64>, Failure> {
        let mut is_missing = vec![false; rows.rows()];
        let mut note_gaps = |values: &[f64]| {
            (is_missing.iter_mut().zip(values)).for_each(|(row, value)| *row |= value.is_nan())
        };
        strata.iter().for_each(|column| note_gaps(column));
        let regressors = (self.coding).apply(rows.rows(), |part| {
            rows.values(part).inspect(|values| note_gaps(values))
        })?;
        let in_stratum = |stratum: usize| {
            let height = horizon.map(|time| self.model.baseline(stratum, &[time])[0]);
            (self.model.slopes(stratum), height)
        };
        let (link, models) = (
            self.model.link(),
            Vec::from_iter((0..self.strata.len()).map(in_stratum)),
        );
        let prediction = |row: usize| {
            if is_missing[row] {
                return Ok(f64::NAN);
            }
            let stratum = self.strata.get(&key(strata, row));
            let (slopes, height) = &models
                [*stratum.ok_or_else(|| Failure::new("a stratum does not occur in the sample"))?];
            let terms = slopes.iter().zip(regressors.columns());
            let score: f64 = terms.map(|(slope, column)| slope * column[row]).sum();
            Ok(height.map_or(score, |height| 1.0 - link.survival(height + score).0))
        };
        (0..rows.rows()).map(prediction).collect()
    }
}

fn key(strata: &[Vec<f64>], row: usize) -> Vec<u64> {
    // Adding zero turns −0 into 0.
    strata
        .iter()
        .map(|column| (column[row] + 0.0).to_bits())
        .collect()
}
