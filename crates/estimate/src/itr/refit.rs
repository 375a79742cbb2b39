//! The working models and the rule, fitted again to bootstrap samples. The horizon stays that of the full sample.

use survlab_core::StreamKey;

use super::chain::Chain;
use super::learner::Learner;
use super::rule::Rule;
use crate::resample::Refits;

/// The coefficients of bootstrap samples of the first `used` rows. Labelled and unlabelled rows
/// are drawn separately.
pub(super) fn bootstrap(
    chain: &Chain,
    learner: &Learner,
    used: usize,
    key: StreamKey,
) -> Refits<Vec<f64>> {
    let (sample, options) = (chain.sample, chain.options);
    let strata = [sample.labelled(), used - sample.labelled()];
    Refits::bootstrap(options.resamples, &strata, key, |rows, key| {
        let sample = sample.select(&rows);
        let chain = chain.resampled(&sample, &rows).ok()?;
        let index = learner(&chain, 0, key).ok()?.index;
        Rule::new(index.clone()).ok().map(|_| index.coefficients)
    })
}
