//! From labelled rows to scores: propensity, censoring model, outcome model, pseudo-outcome.

use std::cell::OnceCell;

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Failure};

use super::censoring::CensoringFit;
use super::options::{ItrOptions, Propensity, Score};
use super::outcome::OutcomeFit;
use super::pseudo_outcome::pseudo_outcomes;
use super::terms::Terms;
use crate::logistic::Logistic;
use crate::standardised::Standardised;

/// An estimated probability of the arm received is raised to this before it is a divisor.
pub(super) const LEAST_PROPENSITY: f64 = 0.01;

/// Below this e(1 − e), a row belongs to a group that all got one arm.
const NO_OVERLAP: f64 = 1e-8;

/// The working models of one sample. Every vector has one value for each labelled row.
pub(super) struct Chain<'a> {
    pub sample: &'a ItrSample,
    pub options: &'a ItrOptions,
    pub horizon: f64,
    /// X on the labelled rows.
    pub covariates: Covariates,
    pub design: Standardised,
    /// e = P(A = 1 | x).
    pub propensity: Vec<f64>,
    pub censoring: CensoringFit,
    augmented: OnceCell<Result<Augmented, Failure>>,
}

/// All that rests on the outcome model.
pub(super) struct Augmented {
    pub outcome: OutcomeFit,
    /// m₀ and m₁.
    pub means: [Vec<f64>; 2],
    /// R.
    pub pseudo: Vec<f64>,
}

impl<'a> Chain<'a> {
    pub fn new(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        horizon: f64,
    ) -> Result<Self, Failure> {
        let rows = sample.labelled();
        let treatment = &sample.treatment[..rows];
        if !(treatment.contains(&true) && treatment.contains(&false)) {
            return Err(Failure::new("the labelled rows must include both arms"));
        }
        if sample.outcomes.events() == 0 {
            return Err(Failure::new("there are no events"));
        }
        let incomplete = |(_, column): &(&str, &[f64])| !column.iter().all(|x| x.is_finite());
        if let Some((name, _)) = sample.covariates.iter().find(incomplete) {
            return Err(Failure::new(format!(
                "`{name}` has a missing or infinite value"
            )));
        }
        let covariates = sample.covariates.head(rows);
        let design = Standardised::new(&covariates);
        design.factor(&design.columns()[0])?;
        let propensity = match options.propensity {
            Propensity::Known(probability) => vec![probability; rows],
            Propensity::Logistic => {
                Logistic::fit(&covariates, treatment, None)?.probabilities(&covariates)
            }
        };
        let terms = Terms {
            covariates: &covariates,
            design: &design,
            treatment,
        };
        Ok(Self {
            censoring: CensoringFit::new(options.censoring_model, terms, &sample.outcomes)?,
            sample,
            options,
            horizon,
            covariates,
            design,
            propensity,
            augmented: OnceCell::new(),
        })
    }

    /// A, on the labelled rows.
    pub fn treatment(&self) -> &'a [bool] {
        &self.sample.treatment[..self.sample.labelled()]
    }

    /// Fits the outcome model, once, when a method first needs it.
    pub fn augmented(&self) -> Result<&Augmented, Failure> {
        let fit = || {
            let (outcomes, covariates) = (&self.sample.outcomes, &self.covariates);
            let terms = Terms {
                covariates,
                design: &self.design,
                treatment: self.treatment(),
            };
            let outcome = OutcomeFit::new(self.options.outcome_model, terms, outcomes)?;
            let predictors = outcome.predictor.observed(covariates, self.treatment());
            Ok(Augmented {
                pseudo: pseudo_outcomes(
                    outcomes,
                    &outcome.law,
                    &predictors,
                    &self.censoring,
                    self.horizon,
                ),
                means: outcome.restricted_means(covariates, self.horizon),
                outcome,
            })
        };
        self.augmented
            .get_or_init(fit)
            .as_ref()
            .map_err(Clone::clone)
    }

    /// π, the probability of the arm received.
    pub fn received(&self, row: usize) -> f64 {
        let probability = match self.sample.treatment[row] {
            true => self.propensity[row],
            false => 1.0 - self.propensity[row],
        };
        match self.options.propensity {
            Propensity::Known(_) => probability,
            Propensity::Logistic => probability.max(LEAST_PROPENSITY),
        }
    }

    /// R − m_A for each row.
    pub fn residuals(&self) -> Result<Vec<f64>, Failure> {
        let Augmented { means, pseudo, .. } = self.augmented()?;
        let residual =
            |(row, &treated): (usize, &bool)| pseudo[row] - means[usize::from(treated)][row];
        Ok(self.treatment().iter().enumerate().map(residual).collect())
    }

    /// Each row's score. Inverse weighting cuts times at a horizon only if the options set one.
    pub fn scores(&self, score: Score) -> Result<Vec<f64>, Failure> {
        let outcomes = &self.sample.outcomes;
        let rows = 0..outcomes.rows();
        let contrast = |row: usize, outcome: f64| {
            let sign = if self.sample.treatment[row] {
                1.0
            } else {
                -1.0
            };
            sign * outcome / self.received(row)
        };
        Ok(match score {
            Score::InverseWeighted => {
                let horizon = self.options.horizon.unwrap_or(f64::INFINITY);
                let weights = self.censoring.weights(outcomes, horizon);
                let score = |row: usize| {
                    contrast(row, weights[row] * outcomes.time[row].min(horizon)) / 2.0
                };
                rows.map(score).collect()
            }
            Score::PseudoOutcome => {
                let pseudo = &self.augmented()?.pseudo;
                rows.map(|row| contrast(row, pseudo[row]) / 2.0).collect()
            }
            Score::DoublyRobust => {
                let ([control, treated], residuals) = (&self.augmented()?.means, self.residuals()?);
                let score = |row: usize| {
                    let (e, gain) = (self.propensity[row], treated[row] - control[row]);
                    match self.options.propensity {
                        Propensity::Known(_) => gain + contrast(row, residuals[row]),
                        Propensity::Logistic if e * (1.0 - e) < NO_OVERLAP => 0.0,
                        Propensity::Logistic => {
                            let surprise = f64::from(self.sample.treatment[row]) - e;
                            e * (1.0 - e) * gain + surprise * residuals[row]
                        }
                    }
                };
                rows.map(score).collect()
            }
        })
    }
}
