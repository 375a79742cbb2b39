//! The error that the outcome model passes on where some kinds of patient seldom get an arm.
//!
//! With good overlap, the inverse weights make the rows that followed a policy look like all rows,
//! so an error in the outcome model cancels. Otherwise the model makes up the imbalance g in its
//! terms φ, and each row's residual gains the weight g'(Σφφ')⁻¹φ.
//!
//! # Numerics
//! The model is taken as least squares on the arms' indicators and the standardised covariates.

use nalgebra::DMatrix;
use survlab_core::sample::ItrSample;

use crate::linalg::{Cholesky, weighted_gram};
use crate::standardised::Standardised;
use crate::vector::{add_multiple, dot};

/// Keeps Σφφ' regular if a confounder repeats a covariate.
const RIDGE: f64 = 1e-6;

/// The terms φ of one sample.
pub(super) struct Imbalance {
    /// The standardised covariates and confounders, on all rows.
    covariates: Vec<Vec<f64>>,
    /// The indicator of each arm and then those columns, on the labelled rows.
    terms: Vec<Vec<f64>>,
    gram: Cholesky,
}

impl Imbalance {
    pub fn new(sample: &ItrSample) -> Option<Self> {
        let labelled = sample.labelled();
        let design = Standardised::by_first(&sample.covariates_and_confounders(), labelled);
        let covariates = design.columns()[1..].to_vec();
        let arms = &sample.arms()[..labelled];
        let indicator = |arm: u8| arms.iter().map(|&own| f64::from(own == arm)).collect();
        let mut terms: Vec<Vec<f64>> = (0..sample.arm_count()).map(indicator).collect();
        terms.extend(covariates.iter().map(|column| column[..labelled].to_vec()));
        let ridge = DMatrix::identity(terms.len(), terms.len()) * RIDGE;
        let gram = Cholesky::new(weighted_gram(&terms, &vec![1.0; labelled]) + ridge).ok()?;
        Some(Self {
            covariates,
            terms,
            gram,
        })
    }

    /// What the outcome model adds to the `weights` of the labelled rows' residuals, in the mean
    /// over this many `rows` of a policy that gives each row each arm with this `share`.
    pub fn further_weights(
        &self,
        rows: usize,
        share: impl Fn(usize, u8) -> f64,
        weights: &[f64],
    ) -> Vec<f64> {
        let (mut gaps, mut in_any_arm) = (Vec::new(), vec![0.0; rows]);
        for arm in (0..).take(self.terms.len() - self.covariates.len()) {
            let shares = Vec::from_iter((0..rows).map(|row| share(row, arm) / rows as f64));
            add_multiple(&mut in_any_arm, 1.0, &shares);
            gaps.push(shares.iter().sum());
        }
        gaps.extend(self.covariates.iter().map(|x| dot(&x[..rows], &in_any_arm)));
        for (gap, term) in gaps.iter_mut().zip(&self.terms) {
            *gap -= dot(term, weights);
        }
        self.gram.solve(&mut gaps);
        let mut further = vec![0.0; weights.len()];
        for (&slope, term) in gaps.iter().zip(&self.terms) {
            add_multiple(&mut further, slope, term);
        }
        further
    }
}
