//! One entry point for every method: the rule, its uncertainty, the tests and the value.

use survlab_core::sample::ItrSample;
use survlab_core::{Estimate, StreamKey};

use super::chain::Chain;
use super::cross_fit::CrossFit;
use super::doubts::{self, Doubt};
use super::effect_tests::effect_tests;
use super::gain::{ExpectedGain, GainGroup, calibration, expected_gain};
use super::learner::{Learner, Resampling};
use super::options::{ItrOptions, Models};
use super::support::{Horizon, ItrError};
use super::value::{Decisions, Valuer, Values};
use super::{Rule, learners, refit, uncertainty};

/// The level of the tests behind a [`Verdict`].
const LEVEL: f64 = 0.05;

/// A fitted rule, with its precision.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleFit {
    /// The rule, for covariates in their own units.
    pub rule: Rule,
    /// The rule's normalised coefficients: `intercept`, then the covariates. A curved rule has
    /// none.
    pub direction: Vec<Estimate>,
    /// The unscaled coefficients. A method whose coefficients have no scale repeats the normalised
    /// ones here.
    pub coefficients: Vec<Estimate>,
    /// The number of resamples behind the coefficients' standard errors.
    pub resamples: usize,
    /// The number of steps that a smoothed search took.
    pub steps: usize,
    /// Why the rule is unreliable, such as a search that did not converge.
    pub flag: Option<String>,
    /// The warnings that a reader of this fit should see.
    pub doubts: Vec<Doubt>,
}

/// A fitted rule, with its tests, its value and the patients' expected gains.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// The rule. Its doubts are those of the whole analysis.
    pub fit: RuleFit,
    /// The test that treatment changes no patient's restricted mean.
    pub no_effect: Estimate,
    /// The test that treatment changes every patient's restricted mean by the same amount.
    pub no_heterogeneity: Estimate,
    /// The horizon τ of the restricted mean, and how it was chosen.
    pub horizon: Horizon,
    /// The cross-fitted value, unless `folds` is 0 or the outcome model has no fit.
    pub values: Option<Values>,
    /// The cross-fitted value of a curved rule minus that of a linear rule. One of them is this
    /// rule, and the other is that of `dr-additive` or `dr-logistic`.
    pub gain_of_curve: Option<Estimate>,
    /// The number of splits into folds over which the values are averaged.
    pub splits: usize,
    /// The value of treating everyone minus that of treating no one. With `folds` = 0, only
    /// [`analyse_with_gains`] gives it. It is flagged if some kinds of patient had no chance of one
    /// arm.
    pub average_effect: Option<Estimate>,
    /// Each patient's expected gain. Only [`analyse_with_gains`] gives it, and only if the outcome
    /// model has a fit.
    pub expected_gain: Option<ExpectedGain>,
    /// The calibration of the expected gain in cross-fitted groups; empty if `folds` is 0.
    pub calibration: Vec<GainGroup>,
    /// The propensity score that was used for each labelled row.
    pub propensity: Vec<f64>,
}

/// The conclusion from the tests of no effect and of no heterogeneity, at the 5% level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The tests could not be made.
    Untested,
    /// The effect of treatment differs between patients.
    Heterogeneous,
    /// There is an effect, but no evidence that it differs.
    CommonEffect,
    /// There is no evidence of any effect.
    NoEvidence,
}

impl Verdict {
    /// What these tests show.
    pub fn of(no_effect: &Estimate, no_heterogeneity: &Estimate) -> Self {
        match (no_heterogeneity.p_value, no_effect.p_value) {
            (None, _) => Self::Untested,
            (Some(..LEVEL), _) => Self::Heterogeneous,
            (_, Some(..LEVEL)) => Self::CommonEffect,
            _ => Self::NoEvidence,
        }
    }
}

impl Analysis {
    /// The conclusion from the two tests. Without evidence of heterogeneity, the rule's choices may
    /// be noise.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.no_effect, &self.no_heterogeneity)
    }
}

/// Fits a treatment rule by any method.
///
/// # Errors
/// See [`ItrError`].
pub fn analyse(
    sample: &ItrSample,
    options: &ItrOptions,
    key: StreamKey,
) -> Result<Analysis, ItrError> {
    analysis(sample, options, false, key)
}

/// As [`analyse`], with each patient's expected gain, which is the same for every method.
///
/// # Errors
/// See [`ItrError`].
pub fn analyse_with_gains(
    sample: &ItrSample,
    options: &ItrOptions,
    key: StreamKey,
) -> Result<Analysis, ItrError> {
    analysis(sample, options, true, key)
}

fn analysis(
    sample: &ItrSample,
    options: &ItrOptions,
    with_gains: bool,
    key: StreamKey,
) -> Result<Analysis, ItrError> {
    let fitter = Fitter::new(sample, options, None)?;
    let mut fit = fitter.fit(key)?;
    let best = fitter.best_chain()?;
    let chain = best.as_ref().unwrap_or(&fitter.chain);
    let [no_effect, no_heterogeneity] = effect_tests(&[chain]);
    fit.doubts.extend(fitter.doubts(chain));
    let is_curved = fit.rule.is_curved();
    let mut analysis = Analysis {
        fit,
        no_effect,
        no_heterogeneity,
        horizon: chain.horizon,
        values: None,
        gain_of_curve: None,
        splits: 0,
        average_effect: None,
        expected_gain: with_gains.then(|| expected_gain(chain).ok()).flatten(),
        calibration: Vec::new(),
        propensity: chain.propensity.clone(),
    };
    if options.folds == 0 && !with_gains {
        return Ok(analysis);
    }
    let valuer = match Valuer::new(chain) {
        Ok(valuer) => valuer,
        Err(failure) => {
            analysis.fit.doubts.push(Doubt::NoValue(failure));
            return Ok(analysis);
        }
    };
    analysis
        .fit
        .doubts
        .extend(doubts::of_population(&valuer.population));
    analysis.average_effect = Some(valuer.average_effect([0, 1], chain));
    if options.folds > 0 {
        let rival = learners::usual(!is_curved);
        let cross_fit = CrossFit {
            sample,
            options,
            horizon: chain.horizon,
            learners: [
                (&fitter.learner, fitter.chain.models),
                (&rival, chain.models),
            ],
            used: fitter.used,
            with_gains,
        };
        let fitted = cross_fit.run(key.child("folds"));
        analysis.gain_of_curve = fitted.gain_of_curve(&valuer, is_curved);
        let [own, _] = fitted.decisions;
        analysis.values = Some(valuer.values(own.as_ref()));
        analysis.splits = fitted.splits;
        analysis.calibration = calibration(&valuer, fitted.gains);
        analysis.fit.doubts.extend(own.err().map(Doubt::NoValue));
    }
    Ok(analysis)
}

/// The rule of [`analyse`], without the tests, the value or the doubts about the sample.
///
/// # Errors
/// As [`analyse`].
pub fn fit_rule(
    sample: &ItrSample,
    options: &ItrOptions,
    key: StreamKey,
) -> Result<RuleFit, ItrError> {
    Fitter::new(sample, options, None)?.fit(key)
}

/// The value of a rule that was fixed before the outcomes were seen, from its decision for
/// each row. Of the options, only the horizon, the working models and `labelling` matter.
///
/// # Errors
/// As [`analyse`], or if the outcome model has no fit.
///
/// # Panics
/// If there is not one decision for each row.
pub fn value_of(
    sample: &ItrSample,
    decisions: &[bool],
    options: &ItrOptions,
) -> Result<Values, ItrError> {
    assert_eq!(decisions.len(), sample.rows(), "number of decisions");
    options.entry()?;
    let chain = Chain::checked(sample, options, options.models(Models::ADDITIVE))?;
    let arms = Vec::from_iter(decisions.iter().map(|&treat| u8::from(treat)));
    Ok(Valuer::new(&chain)?.values(Ok(&Decisions::fixed(&arms, 2))))
}

/// A learner, with the working models of its sample.
pub(super) struct Fitter<'a> {
    pub chain: Chain<'a>,
    pub learner: Learner,
    /// The number of leading rows on which the learner's rule depends.
    used: usize,
}

impl<'a> Fitter<'a> {
    /// Fits the working models of a sample. A pair among several arms is given the `horizon` of the
    /// whole sample.
    pub fn new(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        horizon: Option<Horizon>,
    ) -> Result<Self, ItrError> {
        let (entry, learner) = options.learner()?;
        let horizon = horizon.map_or_else(|| Horizon::choose(sample, options.horizon), Ok)?;
        Ok(Self {
            chain: Chain::checked_at(sample, options, options.models(entry.models), horizon)?,
            learner,
            used: entry.rows_used(sample),
        })
    }

    /// The working models for the tests and the value, which are additive by default; `None` if
    /// they are the learner's own.
    pub fn best_chain(&self) -> Result<Option<Chain<'a>>, ItrError> {
        let Chain {
            sample,
            options,
            horizon,
            ..
        } = self.chain;
        let models = options.models(Models::ADDITIVE);
        let fit = || Chain::checked_at(sample, options, models, horizon);
        (models != self.chain.models).then(fit).transpose()
    }

    /// Doubts about the learner's working models, and about the `best` ones.
    pub fn doubts(&self, best: &Chain) -> impl Iterator<Item = Doubt> + use<> {
        let of_learner = doubts::dependent_censoring(&self.chain);
        of_learner.into_iter().chain(doubts::of_chain(best))
    }

    pub fn fit(&self, key: StreamKey) -> Result<RuleFit, ItrError> {
        let (chain, resamples) = (&self.chain, self.chain.options.resamples);
        let mut learned = (self.learner)(chain, resamples, key)?;
        let rule = Rule::new(learned.index.clone())?;
        let mut doubts = Vec::from_iter(learned.doubt.take());
        let refits = match std::mem::take(&mut learned.resampling) {
            _ if resamples == 0 || rule.is_curved() => None,
            Resampling::Bootstrap => Some(refit::bootstrap(chain, &self.learner, self.used, key)),
            Resampling::Perturbed(refits) => Some(refits),
            Resampling::Invalid => None,
        };
        let counts = refits.as_ref().map(|it| it.counts).unwrap_or_default();
        doubts.extend(counts.is_unstable().then_some(Doubt::Unstable(counts)));
        let [direction, coefficients] = match rule.is_curved() {
            true => Default::default(),
            false => {
                uncertainty::estimates(&learned, &rule, chain.covariates.names(), refits.as_ref())
            }
        };
        for &(place, reason) in &learned.unsound {
            doubts.push(Doubt::Unsound {
                term: direction[place].name.clone(),
                reason,
            });
        }
        Ok(RuleFit {
            rule,
            direction,
            coefficients,
            resamples: counts.asked,
            steps: learned.steps,
            flag: learned.flag,
            doubts,
        })
    }
}
