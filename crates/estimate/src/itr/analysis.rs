//! One entry point for every method: the rule, its uncertainty, the tests and the value.

use survlab_core::sample::{ItrSample, Outcomes};
use survlab_core::{Estimate, Failure, StreamKey, stats};

use super::chain::Chain;
use super::effect_tests::effect_tests;
use super::learn::learn;
use super::options::ItrOptions;
use super::uncertainty::{StandardErrors, perturbations};
use super::value::{Decisions, Valuer, Values};
use super::{Rule, RuleFit, diagnostics, refit};

/// A fitted rule, with all that is known of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// The rule, for covariates in their own units.
    pub rule: Rule,
    /// Its unit-norm coefficients: `intercept`, then the covariates.
    pub direction: Vec<Estimate>,
    /// The coefficients before scaling, with p-values. A method whose coefficients have no
    /// scale repeats its direction here, without p-values.
    pub coefficients: Vec<Estimate>,
    /// The χ² test that treatment changes no patient's restricted mean.
    pub no_effect: Estimate,
    /// The χ² test that it changes every patient's by the same amount.
    pub no_heterogeneity: Estimate,
    /// τ.
    pub horizon: f64,
    /// P(A = 1 | x) for each labelled row.
    pub propensity: Vec<f64>,
    /// The cross-fitted value, unless `folds` is 0 or the outcome model has no fit.
    pub values: Option<Values>,
    /// Why the method does not stand by the rule. It is among the warnings too.
    pub flag: Option<String>,
    /// What a reader of these figures should know.
    pub warnings: Vec<String>,
}

/// Fits a treatment rule by any method.
///
/// ```
/// use survlab_core::sample::{ItrSample, Outcomes};
/// use survlab_core::{Covariates, StreamKey};
/// use survlab_estimate::itr::{ItrOptions, analyse};
///
/// // Treatment helps the young and harms the old.
/// let age: Vec<f64> = (0..200).map(|row| 30.0 + f64::from(row) / 4.0).collect();
/// let treatment: Vec<bool> = (0..200).map(|row| row % 2 == 0).collect();
/// let time = |row: usize| 5.0 + (row % 7) as f64 + f64::from(treatment[row]) * (55.0 - age[row]) / 6.0;
/// let outcomes = Outcomes { time: (0..200).map(time).collect(), event: vec![true; 200] };
/// let sample = ItrSample { outcomes, treatment, covariates: Covariates::new(200).with("age", age) };
///
/// let analysis = analyse(&sample, &ItrOptions::default(), StreamKey::new(2026))?;
/// assert!(analysis.no_heterogeneity.p_value.unwrap() < 0.001);
/// assert_eq!(analysis.rule.decide(&Covariates::new(2).with("age", vec![40.0, 70.0])), [true, false]);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
///
/// # Errors
/// On options that [`ItrOptions::check`] refuses; labelled rows with one arm, no events or
/// collinear covariates; a horizon that no one reaches; or a search that finds no rule.
pub fn analyse(
    sample: &ItrSample,
    options: &ItrOptions,
    key: StreamKey,
) -> Result<Analysis, Failure> {
    options.check()?;
    let chain = Chain::new(sample, options, horizon(sample, options)?)?;
    let learned = learn(&chain, perturbations(options), key)?;
    let rule = Rule::new(learned.coefficients.clone())?;
    let errors = StandardErrors::new(&chain, &learned, key);
    let direction = rule.estimates(chain.covariates.names(), errors.direction.as_deref());
    let coefficients = match learned.has_scale(options) {
        true => errors.coefficients(&learned, &direction),
        false => direction.clone(),
    };
    let [no_effect, no_heterogeneity] = effect_tests(&chain);

    let mut warnings: Vec<String> = learned.flag.iter().cloned().chain(errors.warning).collect();
    for (place, reason) in &learned.unsound {
        warnings.push(format!(
            "the coefficient of `{}` {reason}",
            direction[*place].name
        ));
    }
    warnings.extend(diagnostics::of_chain(&chain));

    let values = match (options.folds > 0).then(|| Valuer::new(&chain)) {
        Some(Ok(valuer)) => {
            warnings.extend(diagnostics::of_population(&valuer.population));
            let treated = refit::cross_fitted_decisions(&chain, key.child("folds"));
            if let Err(failure) = &treated {
                warnings.push(format!("the rule has no value, since {failure}"));
            }
            Some(valuer.values(treated.as_ref()))
        }
        Some(Err(failure)) => {
            warnings.push(format!("there are no values: {failure}"));
            None
        }
        None => None,
    };
    Ok(Analysis {
        rule,
        direction,
        coefficients,
        no_effect,
        no_heterogeneity,
        horizon: chain.horizon,
        propensity: chain.propensity,
        values,
        flag: learned.flag,
        warnings,
    })
}

/// The rule of [`analyse`] and the standard errors of its direction, without the rest.
///
/// # Errors
/// As [`analyse`].
pub fn fit_rule(
    sample: &ItrSample,
    options: &ItrOptions,
    key: StreamKey,
) -> Result<RuleFit, Failure> {
    options.check()?;
    let chain = Chain::new(sample, options, horizon(sample, options)?)?;
    let learned = learn(&chain, perturbations(options), key)?;
    Ok(RuleFit {
        se: StandardErrors::new(&chain, &learned, key).direction,
        rule: Rule::new(learned.coefficients)?,
        steps: learned.steps,
        flag: learned.flag,
    })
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
) -> Result<Values, Failure> {
    assert_eq!(decisions.len(), sample.rows(), "number of decisions");
    options.check()?;
    let chain = Chain::new(sample, options, horizon(sample, options)?)?;
    let treated = Decisions {
        treated: decisions.iter().map(|&treat| f64::from(treat)).collect(),
        variances: Vec::new(),
    };
    Ok(Valuer::new(&chain)?.values(Ok(&treated)))
}

/// τ when none is set: the 90th percentile of the times, censored or not.
pub fn default_horizon(outcomes: &Outcomes) -> f64 {
    stats::quantile(&mut outcomes.time.clone(), 0.9)
}

fn horizon(sample: &ItrSample, options: &ItrOptions) -> Result<f64, Failure> {
    let times = &sample.outcomes.time;
    let usual = || default_horizon(&sample.outcomes);
    let horizon = options.horizon.unwrap_or_else(usual);
    let problem = if times.is_empty() {
        "no row is labelled"
    } else if horizon <= 0.0 {
        "nine in ten times are 0; set a horizon"
    } else if times.iter().all(|&time| time < horizon) {
        "no one is under follow-up at the horizon; choose an earlier one"
    } else {
        return Ok(horizon);
    };
    Err(Failure::new(problem))
}
