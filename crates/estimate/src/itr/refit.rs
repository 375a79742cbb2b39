//! The whole chain fitted again to other rows: for the bootstrap, and for cross-fitting.
//! The horizon stays that of the full sample.

use rand::RngExt;
use survlab_core::sample::ItrSample;
use survlab_core::{Failure, StreamKey};

use super::chain::Chain;
use super::folds::Folds;
use super::learn::{columns, learn, widen};
use super::options::{ItrOptions, Method};
use super::rule::Rule;
use super::value::Decisions;
use crate::resample;
use crate::standardised::Standardised;

/// The coefficients of each bootstrap sample that has a fit. Labelled and unlabelled rows are
/// drawn separately.
pub(super) fn bootstrap(chain: &Chain, key: StreamKey) -> Vec<Vec<f64>> {
    let (sample, options, horizon) = (chain.sample, chain.options, chain.horizon);
    let (labelled, used) = (sample.labelled(), rows_used(sample, options));
    let refit = |key: StreamKey| {
        let mut stream = key.stream();
        let draw = |row: usize| match row < labelled {
            true => stream.random_range(0..labelled as u64) as usize,
            false => stream.random_range(labelled as u64..used as u64) as usize,
        };
        let sample = select(sample, &Vec::from_iter((0..used).map(draw)));
        let learned = learn(&Chain::new(&sample, options, horizon).ok()?, 0, key).ok()?;
        Some(learned.coefficients)
    };
    resample::refits(options.resamples, key, refit)
}

/// The decisions of rules fitted without each row. A labelled row has that of the one rule
/// that left it out; an unlabelled row, the mean of all the rules'.
pub(super) fn cross_fitted_decisions(chain: &Chain, key: StreamKey) -> Result<Decisions, Failure> {
    let (sample, options) = (chain.sample, chain.options);
    let labelled = sample.labelled();
    let folds = Folds::new(sample, options.folds, key);
    let (mut shares, mut own) = (vec![0.0; sample.rows()], vec![0.0; labelled]);
    for fold in 0..folds.count() {
        let rows = folds
            .training(fold)
            .chain(labelled..rows_used(sample, options));
        let mut training = select(sample, &Vec::from_iter(rows));
        // A rare category may lie wholly in the fold that is left out.
        let design = Standardised::new(&training.covariates.head(training.labelled()));
        let kept = design.independent(&design.columns()[0]);
        training.covariates = columns(&training.covariates, &kept);
        let learned = Chain::new(&training, options, chain.horizon)
            .and_then(|chain| learn(&chain, 0, key.index(fold as u64)))
            .map_err(|failure| Failure::new(format!("a fold has no rule: {failure}")))?;
        let rule = Rule::new(widen(&learned.coefficients, &kept, chain.design.width()))?;
        let decisions = rule.decide(&sample.covariates);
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

/// How many leading rows the method's rule depends on.
fn rows_used(sample: &ItrSample, options: &ItrOptions) -> usize {
    match options.method {
        Method::Ss | Method::PublishedSs | Method::BandwidthControl => sample.rows(),
        _ => sample.labelled(),
    }
}

/// The given rows, of which the labelled ones come first.
fn select(sample: &ItrSample, rows: &[usize]) -> ItrSample {
    let labelled = rows.partition_point(|&row| row < sample.labelled());
    ItrSample {
        outcomes: sample.outcomes.select(&rows[..labelled]),
        treatment: rows.iter().map(|&row| sample.treatment[row]).collect(),
        covariates: sample.covariates.select(rows),
    }
}
