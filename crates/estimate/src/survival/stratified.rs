//! The product of the partial likelihoods of strata.

use std::ops::Range;

use nalgebra::DMatrix;

use super::PartialLikelihood;

/// Linear predictors and design columns must be in the order of [`rows`](Self::rows).
pub(super) struct Stratified(Vec<(PartialLikelihood, Range<usize>)>);

impl Stratified {
    /// Strata with no events say nothing, and are left out.
    pub fn new(strata: impl IntoIterator<Item = PartialLikelihood>) -> Self {
        let (strata, mut end) = (strata.into_iter().filter(|it| it.event_weight() > 0.0), 0);
        Self(Vec::from_iter(strata.map(|stratum| {
            end += stratum.rows().len();
            let place = end - stratum.rows().len()..end;
            (stratum, place)
        })))
    }

    pub fn strata(&self) -> impl Iterator<Item = &PartialLikelihood> {
        self.0.iter().map(|(stratum, _)| stratum)
    }

    /// The subjects' rows in the outcomes, stratum after stratum.
    pub fn rows(&self) -> Vec<usize> {
        Vec::from_iter(self.strata().map(PartialLikelihood::rows)).concat()
    }

    pub fn event_weight(&self) -> f64 {
        self.strata().map(PartialLikelihood::event_weight).sum()
    }

    /// As [`PartialLikelihood::value`].
    pub fn value(&mut self, eta: &[f64]) -> f64 {
        let strata = self.0.iter_mut();
        strata
            .map(|(stratum, place)| stratum.value(&eta[place.clone()]))
            .sum()
    }

    /// As [`PartialLikelihood::derivatives`].
    pub fn derivatives(
        &mut self,
        design: &[Vec<f64>],
        score: &mut [f64],
        information: &mut DMatrix<f64>,
    ) {
        let (mut own_score, mut own_information) = (score.to_vec(), information.clone());
        score.fill(0.0);
        information.fill(0.0);
        for (stratum, place) in &mut self.0 {
            let columns = Vec::from_iter(design.iter().map(|column| &column[place.clone()]));
            stratum.derivatives(&columns, &mut own_score, &mut own_information);
            score
                .iter_mut()
                .zip(&own_score)
                .for_each(|(sum, own)| *sum += own);
            *information += &own_information;
        }
    }

    /// As [`PartialLikelihood::score_residuals`].
    pub fn score_residuals(&mut self, j: usize, column: &[f64]) -> Vec<f64> {
        let strata = self.0.iter_mut();
        strata
            .flat_map(|(it, place)| it.score_residuals(j, &column[place.clone()]))
            .collect()
    }
}
