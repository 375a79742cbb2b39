//! The whole chain fitted again to other rows: for the bootstrap, and for cross-fitting.
//! The horizon stays that of the full sample.

use survlab_core::sample::ItrSample;
use survlab_core::{Failure, StreamKey};

use super::chain::Chain;
use super::folds::Folds;
use super::learner::Learner;
use super::rule::Rule;
use super::value::Decisions;
use crate::resample::Refits;
use crate::standardised::Standardised;

/// The coefficients of bootstrap samples of the first `used` rows. Labelled and unlabelled rows
/// are drawn separately.
pub(super) fn bootstrap(
    chain: &Chain,
    learner: &Learner,
    used: usize,
    key: StreamKey,
) -> Refits<Vec<f64>> {
    let (sample, options, horizon) = (chain.sample, chain.options, chain.horizon);
    let strata = [sample.labelled(), used - sample.labelled()];
    Refits::bootstrap(options.resamples, &strata, key, |rows, key| {
        let sample = sample.select(&rows);
        let learned = learner(&Chain::new(&sample, options, horizon).ok()?, 0, key).ok()?;
        Rule::new(learned.coefficients.clone())
            .ok()
            .map(|_| learned.coefficients)
    })
}

/// The decisions of rules fitted without each row. A labelled row has that of the one rule
/// that left it out; an unlabelled row, the mean of all the rules'.
pub(super) fn cross_fitted_decisions(
    chain: &Chain,
    learner: &Learner,
    used: usize,
    key: StreamKey,
) -> Result<Decisions, Failure> {
    let (sample, options) = (chain.sample, chain.options);
    let labelled = sample.labelled();
    let folds = Folds::new(sample, options.folds, key);
    let (mut shares, mut own) = (vec![0.0; sample.rows()], vec![0.0; labelled]);
    for fold in 0..folds.count() {
        let training = sample.select(&Vec::from_iter(folds.training(fold).chain(labelled..used)));
        // A rare category may lie wholly in the fold that is left out.
        let design = Standardised::new(&training.covariates().head(training.labelled()));
        let kept = design.independent(&design.columns()[0]);
        let covariates = training.covariates().keep(kept[1..].iter().map(|j| j - 1));
        let training = ItrSample::new(
            training.outcomes().clone(),
            training.treatment().to_vec(),
            covariates,
        )?;
        let learned = Chain::new(&training, options, chain.horizon)
            .and_then(|chain| learner(&chain, 0, key.index(fold as u64)))
            .map_err(|failure| Failure::new(format!("a fold has no rule: {failure}")))?;
        let rule = Rule::new(design.widen(&learned.coefficients, &kept))?;
        let decisions = rule.decide(sample.covariates());
        for row in folds.held_out(fold) {
            own[row] = f64::from(decisions[row]);
        }
        for (votes, treats) in shares.iter_mut().zip(decisions) {
            *votes += f64::from(treats);
        }
    }
    let count = folds.count() as f64;
    shares.iter_mut().for_each(|votes| *votes /= count);
    // With K folds and a normal index, the variance of a decision is √(K − 1)/2 times the
    // chance that two folds' rules disagree on it, on average over rows near the boundary.
    let variance = |share: &f64| share * (1.0 - share) * count / (count - 1.0).sqrt();
    let variances = shares[..labelled].iter().map(variance).collect();
    shares[..labelled].copy_from_slice(&own);
    Ok(Decisions {
        treated: shares,
        variances,
    })
}
