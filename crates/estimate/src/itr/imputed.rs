//! The parts of `ss` beyond the published one: a parametric imputation, labels missing at
//! random, and the unsmoothed value.

use survlab_core::{Failure, StreamKey, choice, options};

use super::converged::SmoothedSearch;
use super::global;
use super::kernel::{Imputation, KernelImputation, KernelOptions};
use super::labelling::Population;
use super::learner::{Learned, Resampling};
use super::options::Labelling;
use super::scores::Scores;
use crate::standardised::Standardised;

/// The limit on rounds of imputation in the unsmoothed fit, whose rounds can cycle.
const MOST_ROUNDS: usize = 10;

choice! {
    /// How `ss` predicts the score of an unlabelled row.
    ImputationModel {
        /// Kernel regression on the rule's index.
        Kernel = "kernel",
        /// Least squares on the covariates.
        Linear = "linear",
    }
}

options! {
    /// The options of `ss` alone.
    ImputationOptions {
        /// How ss imputes the scores of unlabelled rows: by kernel regression on the rule's index,
        /// or by linear regression on the covariates.
        imputation: ImputationModel = ImputationModel::Kernel,
    }
}

/// The least squares of the scores on X, which does not depend on the rule.
#[derive(Clone)]
struct LinearImputation<'a>(&'a Standardised);

impl Imputation for LinearImputation<'_> {
    fn impute(&mut self, _: &[f64], scores: &[f64], weights: &[f64], imputed: &mut [f64]) {
        match self.0.least_squares(scores, &weights[..scores.len()]) {
            Ok(theta) => imputed.copy_from_slice(&self.0.index(&theta)),
            // Any imputation leaves the value unbiased.
            Err(_) => imputed.fill(0.0),
        }
    }
}

/// Fits `ss` by the smoothed `search` or, if `is_global`, by the unsmoothed value.
pub(super) fn fit(
    search: &SmoothedSearch,
    is_global: bool,
    scores: Vec<f64>,
    (kernel, options): &(KernelOptions, ImputationOptions),
) -> Result<Learned, Failure> {
    let (chain, sample, key) = (search.chain, search.chain.sample, search.key);
    let mut scores = Scores::new(scores);
    if chain.options.labelling == Some(Labelling::Logistic) {
        let Population { rows, weights, .. } =
            Population::new(sample, Labelling::Logistic, chain.options.propensity)?;
        let probabilities: Vec<f64> = weights.iter().map(|w| 1.0 / (w * rows as f64)).collect();
        scores = scores.with_labelling(&probabilities, rows);
    }
    let design = Standardised::new(sample.covariates());
    let linear = LinearImputation(&design);
    let kernel = KernelImputation::new(kernel.kernel_bandwidth, search.smoothing.numerics);
    match (is_global, options.imputation) {
        (true, ImputationModel::Kernel) => unsmoothed(kernel, MOST_ROUNDS, &design, &scores, key),
        (true, ImputationModel::Linear) => unsmoothed(linear, 1, &design, &scores, key),
        (false, ImputationModel::Kernel) => search.semi_supervised(&scores, &kernel),
        (false, ImputationModel::Linear) => search.semi_supervised(&scores, &linear),
    }
}

/// From the supervised global fit, alternates imputation and a climb of the unsmoothed value
/// until no decision changes.
fn unsmoothed(
    mut imputation: impl Imputation,
    rounds: usize,
    design: &Standardised,
    scores: &Scores,
    key: StreamKey,
) -> Result<Learned, Failure> {
    let stream = &mut key.child("search").stream();
    let ones = &design.columns()[0];
    let start = design.least_squares(scores.values(), &ones[..scores.values().len()])?;
    let mut theta = global::maximise(design, &scores.supervised_weights(ones), &start, stream);
    let mut weights = vec![0.0; ones.len()];
    for _ in 0..rounds {
        let index = design.index(&theta);
        imputation.impute(&index, scores.values(), ones, &mut weights);
        scores.semi_supervised_weights(ones, &mut weights);
        theta = global::improve(design, &weights, &theta, stream);
        let mut pairs = index.iter().zip(design.index(&theta));
        if pairs.all(|(&before, after)| (before > 0.0) == (after > 0.0)) {
            break;
        }
    }
    Ok(Learned {
        resampling: Resampling::Invalid,
        ..design.in_own_units(&theta).into()
    })
}
