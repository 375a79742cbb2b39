//! Cross-fitting: each labelled row is judged by a chain that was fitted without it.
//!
//! One split into folds moves a value by a good part of its standard error, so decisions are
//! averaged over several. The data decide the splits, and the horizon stays that of the full sample.

use rayon::prelude::*;
use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Failure, StreamKey};

use super::canonical::canonical_order;
use super::chain::Chain;
use super::folds::Folds;
use super::gain::expected_gain;
use super::learner::Learner;
use super::options::{ItrOptions, Models};
use super::rule::Rule;
use super::support::Horizon;
use super::value::Decisions;
use crate::standardised::Standardised;
use crate::vector::add_multiple;

/// Unless `splits` is set, there are as many as keep splits × folds × rows within this.
const USUAL_WORK: usize = 45_000;
/// The most splits by default. They leave under a quarter of the noise of one.
const MOST_USUAL_SPLITS: usize = 20;
/// Deciding this many unlabelled rows takes about as long as fitting one labelled row.
const UNLABELLED_PER_FITTED: usize = 20;

/// What is fitted to each training set.
pub(super) struct CrossFit<'a> {
    pub sample: &'a ItrSample,
    pub options: &'a ItrOptions,
    pub horizon: Horizon,
    /// Two learners, each with its working models. The second's also give the expected gains.
    pub learners: [(&'a Learner, Models); 2],
    /// How many leading rows a rule depends on.
    pub used: usize,
    /// Whether to cross-fit the expected gain too.
    pub with_gains: bool,
}

/// The results of cross-fitting.
pub(super) struct CrossFitted {
    /// Each learner's decisions, averaged over the splits in which all its folds had a rule.
    pub decisions: [Result<Decisions, Failure>; 2],
    /// The number of splits.
    pub splits: usize,
    /// For each fold of the first split, its rows with their expected gains.
    pub gains: Vec<Vec<(usize, f64)>>,
}

/// What the models of one training set say of all rows.
struct FoldFit {
    decisions: [Result<Vec<bool>, Failure>; 2],
    gains: Option<Vec<f64>>,
}

impl CrossFit<'_> {
    /// `key` serves the learners' own random choices.
    pub fn run(&self, key: StreamKey) -> CrossFitted {
        let (sample, count) = (self.sample, self.options.folds);
        let rows = self.used.max(sample.rows() / UNLABELLED_PER_FITTED);
        let usual = (USUAL_WORK / (count * rows)).clamp(1, MOST_USUAL_SPLITS);
        let splits = self.options.splits.unwrap_or(usual);
        let (order, own_key) = canonical_order(sample);
        let first_arm = sample.treatment()[order[0]];
        let (mut sums, mut gains) = ([Sum::default(), Sum::default()], Vec::new());
        for split in 0..splits as u64 {
            let dealing = own_key.child("folds").index(split);
            let folds = Folds::of_rows(sample, order.clone(), first_arm, count, dealing);
            let fit = |fold: usize| {
                let key = key.index(split).index(fold as u64);
                self.fit_without(&folds, fold, self.with_gains && split == 0, key)
            };
            let fits: Vec<FoldFit> = (0..folds.count()).into_par_iter().map(fit).collect();
            for (learner, sum) in sums.iter_mut().enumerate() {
                let by_fold = fits.iter().map(|fit| fit.decisions[learner].as_deref());
                match by_fold.collect::<Result<Vec<_>, _>>() {
                    Ok(by_fold) => sum.add(&pooled(&by_fold, &folds, sample.labelled())),
                    Err(Failure(why)) => sum.failure.clone_from(why),
                }
            }
            for (fold, fit) in fits.iter().enumerate() {
                if let Some(of_all) = &fit.gains {
                    gains.push(folds.held_out(fold).map(|row| (row, of_all[row])).collect());
                }
            }
        }
        CrossFitted {
            decisions: sums.map(Sum::mean),
            splits,
            gains,
        }
    }

    fn fit_without(&self, folds: &Folds, fold: usize, with_gains: bool, key: StreamKey) -> FoldFit {
        let sample = self.sample;
        let rows = folds.training(fold).chain(sample.labelled()..self.used);
        let training = sample.select(&Vec::from_iter(rows));
        // A rare category may lie wholly in the fold that is left out.
        let design = Standardised::new(&training.covariates().head(training.labelled()));
        let kept = design.independent(&design.columns()[0]);
        let keep = |all: &Covariates| all.keep(kept[1..].iter().map(|j| j - 1));
        let (outcomes, treatment) = (training.outcomes().clone(), training.treatment().to_vec());
        let training = ItrSample::new(outcomes, treatment, keep(training.covariates()))
            .and_then(|rows| rows.with_confounders(training.confounders().clone()))
            .expect("these are rows of a sample");
        let reduced = (kept.len() < design.width()).then(|| keep(sample.covariates()));
        let everyone = reduced.as_ref().unwrap_or(sample.covariates());
        let mut shared: Option<Chain> = None;
        let decisions = self.learners.map(|(learner, models)| {
            let chain = match shared.take().filter(|chain| chain.models == models) {
                Some(chain) => chain,
                None => Chain::new(&training, self.options, models, self.horizon)?,
            };
            let learned = learner(shared.insert(chain), 0, key)?;
            Ok(Rule::new(learned.index)?.decide(everyone))
        });
        let gain = shared
            .filter(|_| with_gains)
            .and_then(|chain| expected_gain(&chain).ok());
        FoldFit {
            decisions,
            gains: gain.map(|gain| gain.at(everyone)),
        }
    }
}

/// The sum of one learner's decisions over splits.
#[derive(Default)]
struct Sum {
    treated: Vec<f64>,
    variances: Vec<f64>,
    splits: f64,
    /// Why the last split that failed did so.
    failure: String,
}

impl Sum {
    fn add(&mut self, decisions: &Decisions) {
        self.treated.resize(decisions.treated.len(), 0.0);
        self.variances.resize(decisions.variances.len(), 0.0);
        add_multiple(&mut self.treated, 1.0, &decisions.treated);
        add_multiple(&mut self.variances, 1.0, &decisions.variances);
        self.splits += 1.0;
    }

    fn mean(self) -> Result<Decisions, Failure> {
        if self.splits == 0.0 {
            return Err(Failure(format!("a fold has no rule: {}", self.failure)));
        }
        let mean = |sums: &[f64]| sums.iter().map(|sum| sum / self.splits).collect();
        Ok(Decisions {
            treated: mean(&self.treated),
            variances: mean(&self.variances),
        })
    }
}

/// A labelled row has the decision of the one rule that left it out; an unlabelled row, the mean
/// of all the rules'.
fn pooled(by_fold: &[&[bool]], folds: &Folds, labelled: usize) -> Decisions {
    let count = by_fold.len() as f64;
    let share = |row: usize| by_fold.iter().filter(|treats| treats[row]).count() as f64 / count;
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
