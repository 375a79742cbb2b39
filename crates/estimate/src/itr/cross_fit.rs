//! Cross-fitting: each labelled row is decided by a rule whose working models were fitted without
//! it.
//!
//! One split into folds moves a value by a good part of its standard error, so decisions are
//! averaged over several. The data decide the splits, and the horizon stays that of the full sample.

use rayon::prelude::*;
use survlab_core::sample::ItrSample;
use survlab_core::{Estimate, Failure, StreamKey, distinct};

use super::arms_rule::{ArmsRule, PairRule};
use super::canonical::canonical_order;
use super::chain::Chain;
use super::folds::Folds;
use super::gain::expected_gain;
use super::learner::Learner;
use super::options::{ItrOptions, Models};
use super::pair::Pair;
use super::rule::Rule;
use super::support::Horizon;
use super::value::{Decisions, Valuer};
use crate::vector::add_multiple;

/// Unless `splits` is set, there are as many as keep splits × folds × rows within this. A row
/// counts once for each pair of arms that has it.
const USUAL_WORK: usize = 45_000;
/// The most splits by default. They leave under a quarter of the noise of one split. On the 686
/// patients of R's `gbsg`, 24 sets of 13 splits gave gains over treat-all whose SD was 0.17 of
/// their standard error.
const MOST_USUAL_SPLITS: usize = 20;
/// Deciding this many unlabelled rows takes about as long as fitting one labelled row.
const UNLABELLED_PER_FITTED: usize = 20;

/// The learners and the working models that are fitted to each training set.
pub(super) struct CrossFit<'a> {
    pub sample: &'a ItrSample,
    /// The options within each pair of arms.
    pub options: &'a ItrOptions,
    pub horizon: Horizon,
    /// Two learners, each with its working models. The second's also give the expected gains.
    pub learners: [(&'a Learner, Models); 2],
    /// The number of leading rows on which a rule depends.
    pub used: usize,
    /// Whether to cross-fit the expected gain too, for a sample of two arms.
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

impl CrossFitted {
    /// The value of the curved rule minus that of the linear one. `is_curved` says whether the
    /// first learner is the curved one.
    pub fn gain_of_curve(&self, valuer: &Valuer, is_curved: bool) -> Option<Estimate> {
        match &self.decisions {
            [Ok(own), Ok(line)] if is_curved => Some(valuer.gain_of_curve(own, line)),
            [Ok(own), Ok(curved)] => Some(valuer.gain_of_curve(curved, own)),
            _ => None,
        }
    }
}

/// The predictions for all rows from the models of one training set.
struct FoldFit {
    decisions: [Result<Vec<u8>, Failure>; 2],
    gains: Option<Vec<f64>>,
}

impl CrossFit<'_> {
    /// Cross-fits the learners. `key` serves only their own random choices.
    pub fn run(&self, key: StreamKey) -> CrossFitted {
        let (sample, count) = (self.sample, self.options.folds);
        let rows = self.used.max(sample.rows() / UNLABELLED_PER_FITTED);
        let pairs_of_a_row = usize::from(sample.arm_count() - 1);
        let usual = (USUAL_WORK / (count * rows * pairs_of_a_row)).clamp(1, MOST_USUAL_SPLITS);
        let splits = self.options.splits.unwrap_or(usual);
        let (order, own_key) = canonical_order(sample);
        let arms = distinct(order.iter().map(|&row| sample.arms()[row]));
        let (mut sums, mut gains) = ([Sum::default(), Sum::default()], Vec::new());
        for split in 0..splits as u64 {
            let dealing = own_key.child("folds").index(split);
            let folds = Folds::of_rows(sample, order.clone(), &arms, count, dealing);
            let fit = |fold: usize| {
                let key = key.index(split).index(fold as u64);
                self.fit_without(&folds, fold, self.with_gains && split == 0, key)
            };
            let fits: Vec<FoldFit> = (0..folds.count()).into_par_iter().map(fit).collect();
            for (learner, sum) in sums.iter_mut().enumerate() {
                let by_fold = fits.iter().map(|fit| fit.decisions[learner].as_deref());
                match by_fold.collect::<Result<Vec<_>, _>>() {
                    Ok(by_fold) => sum.add(&pooled(&by_fold, &folds, sample)),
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
        let (sample, everyone) = (self.sample, self.sample.covariates());
        let rows = Vec::from_iter(folds.training(fold).chain(sample.labelled()..self.used));
        let (mut by_learner, mut gains) = ([Vec::new(), Vec::new()], None);
        for pair in Pair::all(sample, &rows) {
            let mut shared: Option<Chain> = None;
            for ((learner, models), rules) in self.learners.into_iter().zip(&mut by_learner) {
                let mut learn = || -> Result<PairRule, Failure> {
                    let chain = match shared.take().filter(|chain| chain.models == models) {
                        Some(chain) => chain,
                        None => Chain::new(&pair.sample, self.options, models, self.horizon)?,
                    };
                    let rule = Rule::new(learner(shared.insert(chain), 0, key)?.index)?;
                    Ok(PairRule {
                        arms: pair.arms,
                        index: pair.widened(rule.function().clone(), everyone),
                        expected_gain: None,
                    })
                };
                rules.push(learn());
            }
            let gain = shared
                .filter(|_| with_gains)
                .and_then(|chain| expected_gain(&chain).ok());
            gains = gain.map(|gain| gain.at(&everyone.keep(pair.kept.iter().copied())));
        }
        let decide = |rules: Vec<Result<PairRule, Failure>>| {
            let pairs = rules.into_iter().collect::<Result<_, _>>()?;
            Ok(ArmsRule::new(pairs, sample).decide(everyone))
        };
        FoldFit {
            decisions: by_learner.map(decide),
            gains,
        }
    }
}

/// The sum of one learner's decisions over splits.
#[derive(Default)]
struct Sum {
    total: Decisions,
    splits: f64,
    /// The reason for the last split's failure, among the splits that failed.
    failure: String,
}

impl Sum {
    fn add(&mut self, decisions: &Decisions) {
        for (sums, terms) in [
            (&mut self.total.shares, &decisions.shares),
            (&mut self.total.variances, &decisions.variances),
        ] {
            sums.resize_with(terms.len(), || vec![0.0; terms[0].len()]);
            for (sum, term) in sums.iter_mut().zip(terms) {
                add_multiple(sum, 1.0, term);
            }
        }
        self.splits += 1.0;
    }

    fn mean(self) -> Result<Decisions, Failure> {
        if self.splits == 0.0 {
            return Err(Failure(format!("a fold has no rule: {}", self.failure)));
        }
        let mean = |sums: &Vec<f64>| sums.iter().map(|sum| sum / self.splits).collect();
        Ok(Decisions {
            shares: self.total.shares.iter().map(mean).collect(),
            variances: self.total.variances.iter().map(mean).collect(),
        })
    }
}

/// A labelled row has the decision of the one rule that left it out; an unlabelled row, the mean
/// of all the rules'.
fn pooled(by_fold: &[&[u8]], folds: &Folds, sample: &ItrSample) -> Decisions {
    let count = by_fold.len() as f64;
    let shares = |arm: u8| {
        let share =
            |row: usize| by_fold.iter().filter(|arms| arms[row] == arm).count() as f64 / count;
        (0..sample.rows()).map(share).collect()
    };
    let mut pooled = Decisions {
        shares: (1..sample.arm_count()).map(shares).collect(),
        variances: Vec::new(),
    };
    // With K folds and a normal index, the variance of a decision is √(K − 1)/2 times the
    // chance that two folds' rules disagree on it, on average over rows near the boundary.
    let variances = |[first, second]: [u8; 2]| {
        let variance = |row: usize| {
            pooled.share(row, second) * pooled.share(row, first).max(0.0) * count
                / (count - 1.0).sqrt()
        };
        (0..sample.labelled()).map(variance).collect()
    };
    pooled.variances = ItrSample::pairs(sample.arm_count())
        .map(variances)
        .collect();
    for (fold, decisions) in by_fold.iter().enumerate() {
        for row in folds.held_out(fold) {
            for (arm, shares) in (1..).zip(&mut pooled.shares) {
                shares[row] = f64::from(decisions[row] == arm);
            }
        }
    }
    pooled
}
