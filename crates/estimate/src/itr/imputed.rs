//! The parts of `ss` beyond the published one: a parametric imputation, labels missing at
//! random, and the unsmoothed value.

use survlab_core::{Failure, StreamKey};

use super::chain::Chain;
use super::labelling::Population;
use super::options::{ImputationModel, Labelling, Search};
use super::{ConvergedOptions, Imputation, KernelImputation, Rule, RuleFit, Scores};
use super::{global, semi_supervised_with};
use crate::standardised::Standardised;

/// The most times that the unsmoothed fit imputes. Its rounds can cycle.
const MOST_ROUNDS: usize = 10;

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

/// Fits `ss` with the chain's imputation and labelling.
pub(super) fn fit(
    chain: &Chain,
    scores: Vec<f64>,
    search: Search,
    options: &ConvergedOptions,
    key: StreamKey,
) -> Result<RuleFit, Failure> {
    let sample = chain.sample;
    let mut scores = Scores::new(scores);
    if chain.options.labelling == Some(Labelling::Logistic) {
        let Population { rows, weights, .. } =
            Population::new(sample, Labelling::Logistic, chain.options.propensity)?;
        let probabilities: Vec<f64> = weights.iter().map(|w| 1.0 / (w * rows as f64)).collect();
        scores = scores.with_labelling(&probabilities, rows);
    }
    let design = Standardised::new(&sample.covariates);
    let linear = LinearImputation(&design);
    let kernel = KernelImputation::new(options.kernel_bandwidth, options.ascent.numerics);
    match (search, chain.options.imputation) {
        (Search::Global, ImputationModel::Kernel) => {
            unsmoothed(kernel, MOST_ROUNDS, &design, &scores, key)
        }
        (Search::Global, ImputationModel::Linear) => unsmoothed(linear, 1, &design, &scores, key),
        (_, ImputationModel::Kernel) => {
            semi_supervised_with(&kernel, sample, &scores, options, key)
        }
        (_, ImputationModel::Linear) => {
            semi_supervised_with(&linear, sample, &scores, options, key)
        }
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
) -> Result<RuleFit, Failure> {
    let stream = &mut key.child("search").stream();
    let ones = &design.columns()[0];
    let start = design.least_squares(scores.values(), &ones[..scores.values().len()])?;
    let mut theta = global::maximise(design, &scores.supervised_weights(ones), &start, stream);
    let mut weights = vec![0.0; ones.len()];
    let mut steps = 0;
    while steps < rounds {
        let index = design.index(&theta);
        imputation.impute(&index, scores.values(), ones, &mut weights);
        scores.semi_supervised_weights(ones, &mut weights);
        theta = global::improve(design, &weights, &theta, stream);
        steps += 1;
        let mut pairs = index.iter().zip(design.index(&theta));
        if pairs.all(|(&before, after)| (before > 0.0) == (after > 0.0)) {
            break;
        }
    }
    Ok(RuleFit {
        rule: Rule::new(design.in_own_units(&theta))?,
        se: None,
        steps,
        flag: None,
    })
}
