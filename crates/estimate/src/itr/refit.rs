//! The whole chain fitted again to bootstrap samples. The horizon stays that of the full sample.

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
    let (sample, options, horizon) = (chain.sample, chain.options, chain.horizon);
    let (strata, models) = ([sample.labelled(), used - sample.labelled()], chain.models);
    Refits::bootstrap(options.resamples, &strata, key, |rows, key| {
        let sample = sample.select(&rows);
        let chain = Chain::new(&sample, options, models, horizon).ok()?;
        let index = learner(&chain, 0, key).ok()?.index;
        Rule::new(index.clone()).ok().map(|_| index.coefficients)
    })
}
