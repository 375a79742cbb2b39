//! What an analysis finds in one sample.

use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::{Estimate, Failure, tails};

use super::{Estimand, Predictor};
use crate::frame::Source;
use crate::impute::Pooled;
use crate::linalg::Cholesky;
use crate::vector::add_multiple;

/// What an [`Analysis`](super::Analysis) finds in one sample.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What was estimated.
    pub estimands: Vec<Estimand>,
    /// The estimate of each estimand. If the estimand has a null value, it has a p-value for the analysis's
    /// alternative.
    pub estimates: Vec<Estimate>,
    /// The covariance of a regression's first quantity, over its columns.
    pub covariance: Option<DMatrix<f64>>,
    /// The time at which any curves were read.
    pub horizon: Option<f64>,
    /// A lowercase reason to trust the standard errors less.
    pub warning: Option<String>,
    /// The maximum of a regression's log-likelihood, if it has one.
    pub log_likelihood: Option<f64>,
    /// A regression's fit, or its fit to each imputation, if the layout asked to predict.
    pub predictors: Vec<Predictor>,
    /// The imputations' estimates, if there were any.
    pub pooled: Option<Pooled>,
}

/// A test that several coefficients are all 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointTest {
    /// The chi-squared statistic. After imputation it is the F statistic times `freedom`.
    pub statistic: f64,
    /// The degrees of freedom: the number of tested coefficients that have an estimate.
    pub freedom: usize,
    /// The p-value of the test.
    pub p_value: f64,
}

impl Answer {
    /// Each row's [prediction](Predictor::predict), averaged over the [`predictors`](Self::predictors).
    ///
    /// # Errors
    /// If it has none, or one cannot predict.
    pub fn predict(
        &self,
        rows: &impl Source,
        strata: &[Vec<f64>],
        horizon: Option<f64>,
    ) -> Result<Vec<f64>, Failure> {
        if self.predictors.is_empty() {
            return Err(Failure::new("the method gives no predictions"));
        }
        let (mut mean, share) = (vec![0.0; rows.rows()], 1.0 / self.predictors.len() as f64);
        for predictor in &self.predictors {
            add_multiple(&mut mean, share, &predictor.predict(rows, strata, horizon)?);
        }
        Ok(mean)
    }

    /// Wald's test of those of a regression's `columns` that have an estimate, if it has an answer.
    pub fn joint_test(&self, columns: Range<usize>) -> Option<JointTest> {
        let covariance = self.covariance.as_ref()?;
        let kept = Vec::from_iter(columns.filter(|&column| self.estimates[column].se.is_some()));
        if let Some(pooled) = &self.pooled {
            let test = pooled.joint_test(&kept).ok()?;
            return Some(JointTest {
                statistic: test.statistic * kept.len() as f64,
                freedom: kept.len(),
                p_value: test.p_value,
            });
        }
        let among = covariance.select_rows(&kept).select_columns(&kept);
        let mut whitened = Vec::from_iter(kept.iter().map(|&at| self.estimates[at].estimate));
        Cholesky::new(among).ok()?.whiten(&mut whitened);
        let statistic = whitened.iter().map(|z| z * z).sum();
        (!kept.is_empty()).then(|| JointTest {
            p_value: tails::chi_squared(statistic, kept.len()),
            freedom: kept.len(),
            statistic,
        })
    }
}
