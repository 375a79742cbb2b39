//! Where a smoothed search for a rule begins.

use survlab_core::{Failure, choice};

use super::Rule;
use super::chain::Chain;
use super::scores::Scores;
use crate::standardised::Standardised;
use crate::survival::{Aft, AftDistribution, AftFit};

choice! {
    /// A starting rule.
    Start {
        /// The AFT rule, the least-squares rule and random rules.
        Several = "several",
        /// The A·X coefficients of the lognormal AFT model.
        Aft = "aft",
        /// The least squares of the scores on X.
        LeastSquares = "least-squares",
        /// The true rule, which a study gives as `start_at`.
        Truth = "truth",
    }
}

/// A start fitted to a sample, and ready to be refitted under a perturbation's multipliers.
pub(super) struct FittedStart<'a> {
    pub rule: Rule,
    model: Model<'a>,
}

enum Model<'a> {
    Aft(Box<(Aft, AftFit)>),
    LeastSquares(&'a Standardised, &'a [f64]),
    Given,
}

impl From<Rule> for FittedStart<'_> {
    fn from(rule: Rule) -> Self {
        Self {
            rule,
            model: Model::Given,
        }
    }
}

impl<'a> FittedStart<'a> {
    /// The rule in the direction `given`, if there is one, or else that of `start`.
    pub fn new(
        start: Start,
        given: Option<&[f64]>,
        chain: &'a Chain,
        scores: &'a Scores,
    ) -> Result<Self, Failure> {
        let (rule, model) = match (given, start) {
            (Some(beta), _) if beta.len() == chain.design.width() => {
                (Rule::new(beta.to_vec())?, Model::Given)
            }
            (None, Start::Truth) => {
                return Err(Failure::new(
                    "only a study knows the truth; give `start_at` instead",
                ));
            }
            (Some(_), _) => {
                return Err(Failure::new(
                    "`start_at` needs an intercept and one number for each covariate",
                ));
            }
            (None, Start::LeastSquares) => {
                let (design, scores) = (&chain.design, scores.values());
                (
                    least_squares(design, scores, &design.columns()[0])?,
                    Model::LeastSquares(design, scores),
                )
            }
            (None, Start::Aft | Start::Several) => {
                let model = interaction_model(chain)?;
                let fit = model.fit()?;
                (contrast(&fit)?, Model::Aft(Box::new((model, fit))))
            }
        };
        Ok(Self { rule, model })
    }

    /// The start under a perturbation's `multipliers`, or the plain one without any.
    pub fn under(&self, multipliers: Option<&[f64]>) -> Result<Rule, Failure> {
        match (&self.model, multipliers) {
            (Model::Aft(aft), Some(xi)) => contrast(&aft.0.fit_weighted(xi, Some(&aft.1))?),
            (Model::LeastSquares(design, scores), Some(xi)) => least_squares(design, scores, xi),
            _ => Ok(self.rule.clone()),
        }
    }
}

fn least_squares(design: &Standardised, scores: &[f64], weights: &[f64]) -> Result<Rule, Failure> {
    Rule::new(design.in_own_units(&design.least_squares(scores, &weights[..scores.len()])?))
}

/// The AFT model of the labelled rows in (X, A·X), each block with an intercept.
fn interaction_model(chain: &Chain) -> Result<Aft, Failure> {
    let treated = chain.treatment().iter().map(|&a| f64::from(a));
    let mut terms = chain
        .covariates
        .clone()
        .with("treatment", treated.clone().collect());
    for (name, column) in chain.covariates.iter() {
        let product = treated.clone().zip(column).map(|(a, x)| a * x);
        terms.push(&format!("treatment:{name}"), product.collect());
    }
    Ok(Aft::new(
        chain.sample.outcomes(),
        &terms,
        AftDistribution::Lognormal,
    )?)
}

fn contrast(fit: &AftFit) -> Result<Rule, Failure> {
    Rule::new(fit.coefficients[fit.coefficients.len() / 2..].to_vec())
}
