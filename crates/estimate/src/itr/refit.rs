//! The whole chain fitted again to other rows: for the bootstrap, and for cross-fitting.
//! The horizon stays that of the full sample.

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Failure, StreamKey};

use super::chain::Chain;
use super::folds::Folds;
use super::learner::Learner;
use super::options::Models;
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
    let (strata, models) = ([sample.labelled(), used - sample.labelled()], chain.models);
    Refits::bootstrap(options.resamples, &strata, key, |rows, key| {
        let sample = sample.select(&rows);
        let chain = Chain::new(&sample, options, models, horizon).ok()?;
        let index = learner(&chain, 0, key).ok()?.index;
        Rule::new(index.clone()).ok().map(|_| index.coefficients)
    })
}

/// For each learner with its working models, the decisions of its rules fitted without each row.
pub(super) fn cross_fitted_decisions(
    chain: &Chain,
    learners: [(&Learner, Models); 2],
    used: usize,
    key: StreamKey,
) -> [Result<Decisions, Failure>; 2] {
    let (sample, options, horizon) = (chain.sample, chain.options, chain.horizon);
    let folds = Folds::new(sample, options.folds, key);
    let decide = |fold: usize| {
        let rows = folds.training(fold).chain(sample.labelled()..used);
        let training = sample.select(&Vec::from_iter(rows));
        // A rare category may lie wholly in the fold that is left out.
        let design = Standardised::new(&training.covariates().head(training.labelled()));
        let kept = design.independent(&design.columns()[0]);
        let keep = |all: &Covariates| all.keep(kept[1..].iter().map(|j| j - 1));
        let (outcomes, treatment) = (training.outcomes().clone(), training.treatment().to_vec());
        let training = ItrSample::new(outcomes, treatment, keep(training.covariates()))
            .expect("these are rows of a sample");
        let everyone = (kept.len() < design.width()).then(|| keep(sample.covariates()));
        let mut shared: Option<Chain> = None;
        learners.map(|(learner, models)| {
            let chain = match shared.take().filter(|it| it.models == models) {
                Some(chain) => chain,
                None => Chain::new(&training, options, models, horizon)?,
            };
            let learned = learner(shared.insert(chain), 0, key.index(fold as u64))?;
            Ok(Rule::new(learned.index)?.decide(everyone.as_ref().unwrap_or(sample.covariates())))
        })
    };
    let mut tallies = [(); 2].map(|()| Ok(Vec::new()));
    for fold in 0..folds.count() {
        for (tally, decisions) in tallies.iter_mut().zip(decide(fold)) {
            match (tally.as_mut(), decisions) {
                (Ok(all), Ok(decisions)) => all.push(decisions),
                (Ok(_), Err(Failure(why))) => {
                    *tally = Err(Failure(format!("a fold has no rule: {why}")))
                }
                _ => {}
            }
        }
    }
    tallies.map(|by_fold| Ok(pooled(&by_fold?, &folds, sample.labelled())))
}

/// A labelled row has the decision of the one rule that left it out; an unlabelled row, the mean
/// of all the rules'.
fn pooled(by_fold: &[Vec<bool>], folds: &Folds, labelled: usize) -> Decisions {
    let count = by_fold.len() as f64;
    let share = |row: usize| by_fold.iter().filter(|it| it[row]).count() as f64 / count;
    let mut treated: Vec<f64> = (0..by_fold[0].len()).map(share).collect();
    // With K folds and a normal index, the variance of a decision is √(K − 1)/2 times the
    // chance that two folds' rules disagree on it, on average over rows near the boundary.
    let variance = |share: &f64| share * (1.0 - share) * count / (count - 1.0).sqrt();
    let variances = treated[..labelled].iter().map(variance).collect();
    for (fold, decisions) in by_fold.iter().enumerate() {
        for row in folds.held_out(fold) {
            treated[row] = f64::from(decisions[row]);
        }
    }
    Decisions { treated, variances }
}
