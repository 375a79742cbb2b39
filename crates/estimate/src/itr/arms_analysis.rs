//! Three or more arms: the two-arm analysis of each pair at one horizon, put together.

use survlab_core::sample::ItrSample;
use survlab_core::{Estimate, StreamKey};

use super::analysis::{Fitter, RuleFit};
use super::arms_rule::{ArmsRule, PairRule};
use super::chain::Chain;
use super::cross_fit::CrossFit;
use super::doubts::{self, Doubt};
use super::effect_tests::effect_tests;
use super::gain::expected_gain;
use super::learners;
use super::options::{ItrOptions, Models};
use super::pair::Pair;
use super::support::{Horizon, ItrError};
use super::value::{ArmValues, Decisions, Valuer};

/// A fitted rule among several arms.
#[derive(Clone, Debug, PartialEq)]
pub struct ArmsFit {
    /// The rule.
    pub rule: ArmsRule,
    /// The fit of each pair of arms, in the covariates that vary within that pair.
    pub pairs: Vec<RuleFit>,
    /// Why the rule of some pair is unreliable.
    pub flag: Option<String>,
    /// The warnings about any pair, or about the whole analysis.
    pub doubts: Vec<Doubt>,
}

/// A fitted rule among several arms, with its tests and its value.
#[derive(Clone, Debug, PartialEq)]
pub struct ArmsAnalysis {
    /// The rule.
    pub fit: ArmsFit,
    /// The test that no patient's restricted mean depends on the arm.
    pub no_effect: Estimate,
    /// The test that the differences between the arms are the same for every patient.
    pub no_heterogeneity: Estimate,
    /// The horizon τ of the restricted mean, and how it was chosen.
    pub horizon: Horizon,
    /// The cross-fitted value, unless `folds` is 0 or an outcome model has no fit.
    pub values: Option<ArmValues>,
    /// The cross-fitted value of a rule with curved boundaries minus that of a rule with linear
    /// ones.
    pub gain_of_curve: Option<Estimate>,
    /// The number of splits into folds over which the values are averaged.
    pub splits: usize,
    /// For each pair, the value of its second arm for all minus that of its first; empty if they
    /// were not estimated.
    pub average_effects: Vec<Estimate>,
    /// Each labelled row's probability of the arm received, if there are average effects.
    pub received: Vec<f64>,
    /// For each pair, the probability of its second arm on the labelled rows that had either.
    pub propensities: Vec<Vec<f64>>,
}

/// Fits a rule among the arms of a sample, by any method. `with_gains` adds each pair's expected
/// gain, and gives the average effects even if `folds` is 0.
///
/// # Errors
/// See [`ItrError`].
pub fn analyse_arms(
    sample: &ItrSample,
    options: &ItrOptions,
    with_gains: bool,
    key: StreamKey,
) -> Result<ArmsAnalysis, ItrError> {
    let split = ByPairs::new(sample, options)?;
    let fitters = split.fitters()?;
    let mut fit = split.fit(&fitters, key)?;
    let best = split.each(|at| fitters[at].best_chain())?;
    let chains = (best.iter().zip(&fitters)).map(|(best, own)| best.as_ref().unwrap_or(&own.chain));
    let chains = Vec::from_iter(chains);
    for (at, pair) in split.pairs.iter().enumerate() {
        fit.add_doubts(pair.arms, fitters[at].doubts(chains[at]));
        let gain = with_gains.then(|| expected_gain(chains[at]).ok()).flatten();
        fit.rule.pairs[at].expected_gain = gain.map(|mut gain| {
            gain.function = pair.widened(gain.function, sample.covariates());
            gain
        });
    }
    let [no_effect, no_heterogeneity] = effect_tests(&chains);
    let is_curved = fit.pairs.iter().any(|pair| pair.rule.is_curved());
    let mut analysis = ArmsAnalysis {
        fit,
        no_effect,
        no_heterogeneity,
        horizon: split.horizon,
        values: None,
        gain_of_curve: None,
        splits: 0,
        average_effects: Vec::new(),
        received: Vec::new(),
        propensities: Vec::from_iter(chains.iter().map(|chain| chain.propensity.clone())),
    };
    if options.folds == 0 && !with_gains {
        return Ok(analysis);
    }
    let valuer = match Valuer::of_pairs(sample, &split.pairs, &chains) {
        Ok(valuer) => valuer,
        Err(failure) => {
            analysis.fit.doubts.push(Doubt::NoValue(failure));
            return Ok(analysis);
        }
    };
    (analysis.fit.doubts).extend(doubts::of_population(&valuer.population));
    let pairs = split.pairs.iter().zip(&chains);
    let effects = pairs.map(|(pair, chain)| valuer.average_effect(pair.arms, chain));
    analysis.average_effects = effects.collect();
    if options.folds > 0 {
        let (own, rival) = (&fitters[0], learners::usual(!is_curved));
        let cross_fit = CrossFit {
            sample,
            options: &split.options,
            horizon: split.horizon,
            learners: [(&own.learner, own.chain.models), (&rival, chains[0].models)],
            used: options.entry()?.rows_used(sample),
            with_gains: false,
        };
        let fitted = cross_fit.run(key.child("folds"));
        analysis.gain_of_curve = fitted.gain_of_curve(&valuer, is_curved);
        analysis.splits = fitted.splits;
        let [own, _] = fitted.decisions;
        analysis.values = Some(valuer.arm_values(own.as_ref()));
        analysis.fit.doubts.extend(own.err().map(Doubt::NoValue));
    }
    analysis.received = valuer.received;
    Ok(analysis)
}

/// The rule of [`analyse_arms`], without the tests, the value or the doubts about the sample.
///
/// # Errors
/// As [`analyse_arms`].
pub fn fit_arms_rule(
    sample: &ItrSample,
    options: &ItrOptions,
    key: StreamKey,
) -> Result<ArmsFit, ItrError> {
    let split = ByPairs::new(sample, options)?;
    split.fit(&split.fitters()?, key)
}

/// The value of a rule that was fixed before the outcomes were seen, from the arm that it gives
/// each row.
///
/// # Errors
/// As [`analyse_arms`], or if an outcome model has no fit.
///
/// # Panics
/// If `decisions` is not an arm of the sample for each row.
pub fn value_among_arms(
    sample: &ItrSample,
    decisions: &[u8],
    options: &ItrOptions,
) -> Result<ArmValues, ItrError> {
    assert_eq!(decisions.len(), sample.rows(), "number of decisions");
    assert!(
        decisions.iter().all(|&arm| arm < sample.arm_count()),
        "number of an arm"
    );
    let (split, models) = (
        ByPairs::new(sample, options)?,
        options.models(Models::ADDITIVE),
    );
    let chain = |at: usize| {
        Chain::checked_at(
            &split.pairs[at].sample,
            &split.options,
            models,
            split.horizon,
        )
    };
    let chains = split.each(chain)?;
    let valuer = Valuer::of_pairs(sample, &split.pairs, &Vec::from_iter(&chains))?;
    Ok(valuer.arm_values(Ok(&Decisions::fixed(decisions, sample.arm_count()))))
}

impl ArmsFit {
    /// Adds the `doubts` about a pair of `arms`. A doubt about the method itself is added only
    /// once.
    fn add_doubts(&mut self, arms: [u8; 2], doubts: impl Iterator<Item = Doubt>) {
        for doubt in doubts {
            let doubt = match doubt {
                Doubt::Protocol => doubt,
                _ => Doubt::InPair {
                    arms,
                    doubt: Box::new(doubt),
                },
            };
            if !self.doubts.contains(&doubt) {
                self.doubts.push(doubt);
            }
        }
    }
}

/// A sample as its pairs of arms, with the options and the horizon that they share.
struct ByPairs<'a> {
    whole: &'a ItrSample,
    pairs: Vec<Pair>,
    options: ItrOptions,
    horizon: Horizon,
}

impl<'a> ByPairs<'a> {
    fn new(whole: &'a ItrSample, options: &ItrOptions) -> Result<Self, ItrError> {
        options.entry()?;
        Ok(Self {
            options: options.within_pairs(whole.arm_count())?,
            horizon: Horizon::choose(whole, options.horizon)?,
            pairs: Pair::all(whole, &Vec::from_iter(0..whole.rows())),
            whole,
        })
    }

    /// The result of `make` for each pair's position, or the first error with its pair.
    fn each<T>(&self, make: impl Fn(usize) -> Result<T, ItrError>) -> Result<Vec<T>, ItrError> {
        let placed = |(at, pair): (usize, &Pair)| {
            make(at).map_err(|error| ItrError::InPair {
                arms: pair.arms,
                error: Box::new(error),
            })
        };
        self.pairs.iter().enumerate().map(placed).collect()
    }

    fn fitters(&self) -> Result<Vec<Fitter<'_>>, ItrError> {
        self.each(|at| Fitter::new(&self.pairs[at].sample, &self.options, Some(self.horizon)))
    }

    fn fit(&self, fitters: &[Fitter], key: StreamKey) -> Result<ArmsFit, ItrError> {
        let fits = self.each(|at| fitters[at].fit(key.index(at as u64)))?;
        let rule = |(pair, fit): (&Pair, &RuleFit)| PairRule {
            arms: pair.arms,
            index: pair.widened(fit.rule.function().clone(), self.whole.covariates()),
            expected_gain: None,
        };
        let mut fit = ArmsFit {
            rule: ArmsRule::new(self.pairs.iter().zip(&fits).map(rule).collect(), self.whole),
            flag: fits.iter().find_map(|fit| fit.flag.clone()),
            pairs: Vec::new(),
            doubts: Vec::new(),
        };
        for (pair, mut own) in self.pairs.iter().zip(fits) {
            fit.add_doubts(pair.arms, own.doubts.drain(..));
            fit.pairs.push(own);
        }
        Ok(fit)
    }
}
