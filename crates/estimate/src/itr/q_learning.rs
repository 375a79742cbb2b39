//! Q-learning: the rule of a lognormal AFT model with treatment interactions.

use survlab_core::{Failure, sample::ItrSample};

use super::{Rule, RuleFit, scores::check_sample};
use crate::survival::{Aft, AftDistribution, AftFit};

/// The options of [`q_learning`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QLearningOptions {
    /// The distribution of the survival time given the covariates and the treatment.
    pub distribution: AftDistribution,
}

/// Fits log T = η'X + A β'X + σε to the labelled rows, and returns β/‖β‖ with delta-method
/// standard errors. They assume that the model is right and that β is not 0.
///
/// # Errors
/// If the sample has too few events or one arm, or the model has no estimate.
pub fn q_learning(sample: &ItrSample, options: &QLearningOptions) -> Result<RuleFit, Failure> {
    check_sample(sample, sample.labelled())?;
    let fit = interaction_model(sample, options.distribution)?.fit()?;
    let terms = fit.coefficients.len() / 2;
    let covariance = fit.covariance.view((terms, terms), (terms, terms)).into();
    Ok(RuleFit {
        rule: contrast(&fit)?,
        se: Some(Rule::unit_norm_se(&fit.coefficients[terms..], &covariance)),
        steps: 0,
        flag: None,
    })
}

/// The AFT model of the labelled rows in (X, A·X), each block with an intercept.
///
/// # Errors
/// As for [`Aft::new`].
pub(super) fn interaction_model(
    sample: &ItrSample,
    distribution: AftDistribution,
) -> Result<Aft, Failure> {
    let treated = sample.treatment[..sample.labelled()]
        .iter()
        .map(|&a| f64::from(a));
    let mut terms = sample.covariates.head(sample.labelled());
    terms.push("treatment", treated.clone().collect());
    for (name, column) in sample.covariates.iter() {
        let product = treated.clone().zip(column).map(|(a, x)| a * x);
        terms.push(&format!("treatment:{name}"), product.collect());
    }
    Ok(Aft::new(&sample.outcomes, &terms, distribution)?)
}

/// The rule in the A·X block of a fit of the [`interaction_model`].
pub(super) fn contrast(fit: &AftFit) -> Result<Rule, Failure> {
    Rule::new(fit.coefficients[fit.coefficients.len() / 2..].to_vec())
}
