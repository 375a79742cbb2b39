//! Where a search for a rule begins.

use survlab_core::{Failure, sample::ItrSample};

use super::q_learning::{contrast, interaction_model};
use super::{Rule, Scores};
use crate::linalg::{self, Cholesky, DependentColumn, Scaling};
use crate::survival::{Aft, AftDistribution, AftFit};
use crate::vector;

/// A starting rule. In a perturbed refit, a fitted start is weighted by the multipliers.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Start {
    /// The A·X coefficients of the lognormal AFT model.
    #[default]
    Aft,
    /// The least squares of the scores on X.
    LeastSquares,
    /// These coefficients, intercept first, at any scale.
    Given(Vec<f64>),
}

/// A start fitted to a sample, and ready to be refitted.
pub(super) struct FittedStart<'a> {
    pub rule: Rule,
    model: Model<'a>,
}

enum Model<'a> {
    Aft(Box<(Aft, AftFit)>),
    LeastSquares(LeastSquares<'a>),
    Given,
}

impl Start {
    pub(super) fn fit<'a>(
        &self,
        sample: &'a ItrSample,
        scores: &'a Scores,
    ) -> Result<FittedStart<'a>, Failure> {
        let (rule, model) = match self {
            Self::Aft => {
                let model = interaction_model(sample, AftDistribution::Lognormal)?;
                let fit = model.fit()?;
                (contrast(&fit)?, Model::Aft(Box::new((model, fit))))
            }
            Self::LeastSquares => {
                let model = LeastSquares::new(sample, scores);
                (
                    model.fit(&vec![1.0; sample.labelled()])?,
                    Model::LeastSquares(model),
                )
            }
            Self::Given(beta) if beta.len() == sample.covariates.columns().len() + 1 => {
                (Rule::new(beta.clone())?, Model::Given)
            }
            Self::Given(_) => {
                return Err(Failure::new(
                    "`start` needs an intercept and one number for each covariate",
                ));
            }
        };
        Ok(FittedStart { rule, model })
    }
}

impl FittedStart<'_> {
    /// The start under a perturbation's `multipliers`, or the plain one without any.
    pub(super) fn under(&self, multipliers: Option<&[f64]>) -> Result<Rule, Failure> {
        match (&self.model, multipliers) {
            (Model::Aft(aft), Some(xi)) => contrast(&aft.0.fit_weighted(xi, Some(&aft.1))?),
            (Model::LeastSquares(model), Some(xi)) => model.fit(xi),
            _ => Ok(self.rule.clone()),
        }
    }
}

struct LeastSquares<'a> {
    names: &'a [String],
    scores: &'a [f64],
    scalings: Vec<Scaling>,
    /// The intercept and the standardised covariates of the labelled rows.
    columns: Vec<Vec<f64>>,
}

impl<'a> LeastSquares<'a> {
    fn new(sample: &'a ItrSample, scores: &'a Scores) -> Self {
        let rows = sample.labelled();
        let (mut scalings, mut columns) = (Vec::new(), vec![vec![1.0; rows]]);
        for column in sample.covariates.columns() {
            let scaling = Scaling::of(&column[..rows]);
            columns.push(scaling.apply(&column[..rows]));
            scalings.push(scaling);
        }
        Self {
            names: sample.covariates.names(),
            scores: scores.values(),
            scalings,
            columns,
        }
    }

    fn fit(&self, weights: &[f64]) -> Result<Rule, Failure> {
        let weighted: Vec<f64> = self
            .scores
            .iter()
            .zip(weights)
            .map(|(o, w)| o * w)
            .collect();
        let mut theta: Vec<f64> = self
            .columns
            .iter()
            .map(|x| vector::dot(&weighted, x))
            .collect();
        let collinear = |DependentColumn(column): DependentColumn| {
            let name = column
                .checked_sub(1)
                .map_or("intercept", |column| &self.names[column]);
            Failure::new(format!(
                "`{name}` is constant or collinear with other covariates"
            ))
        };
        let gram = linalg::weighted_gram(&self.columns, &weights[..weighted.len()]);
        Cholesky::new(gram).map_err(collinear)?.solve(&mut theta);
        Rule::from_standardised(&theta, &self.scalings)
    }
}
