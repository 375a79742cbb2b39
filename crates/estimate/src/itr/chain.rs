//! From labelled rows to scores: propensity, censoring model, outcome model, pseudo-outcome.

use std::cell::OnceCell;

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Failure, choice};

use super::censoring::CensoringFit;
use super::options::{ItrOptions, Propensity};
use super::outcome::OutcomeFit;
use super::pseudo_outcome::pseudo_outcomes;
use super::support::{Horizon, ItrError, check_arms, check_overlap};
use super::working_terms::WorkingTerms;
use crate::logistic::Logistic;
use crate::standardised::Standardised;

/// An estimated probability of the arm received is raised to this before it is a divisor.
pub(super) const LEAST_PROPENSITY: f64 = 0.01;

/// Below this e(1 − e), a row belongs to a group that all got one arm.
const NO_OVERLAP: f64 = 1e-8;

choice! {
    /// Each row's estimate of what treatment gains. π is the probability of the arm received.
    Score {
        /// (2A − 1) ΔY / {2π G(Y−)}.
        InverseWeighted = "ipw",
        /// (2A − 1) R / 2π, where the pseudo-outcome R is doubly robust to censoring.
        PseudoOutcome = "pseudo-outcome",
        /// m₁ − m₀ + (2A − 1)(R − m_A)/π, times e(1 − e) if the propensity e is estimated.
        DoublyRobust = "doubly-robust",
    }
}

/// The working models of one sample. Every vector has one value for each labelled row.
pub(super) struct Chain<'a> {
    pub sample: &'a ItrSample,
    pub options: &'a ItrOptions,
    pub horizon: Horizon,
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
    /// The working models of a sample that can support a rule.
    pub fn checked(sample: &'a ItrSample, options: &'a ItrOptions) -> Result<Self, ItrError> {
        let chain = Self::new(sample, options, Horizon::choose(sample, options.horizon)?)?;
        if options.propensity == Propensity::Logistic {
            check_overlap(sample, &chain.propensity)?;
        }
        Ok(chain)
    }

    /// The same for a resample or a fold, which keeps the `horizon` of the whole.
    pub fn new(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        horizon: Horizon,
    ) -> Result<Self, Failure> {
        check_arms(sample)?;
        let rows = sample.labelled();
        let treatment = &sample.treatment()[..rows];
        let covariates = sample.covariates().head(rows);
        let design = Standardised::new(&covariates);
        design.check()?;
        let propensity = match options.propensity {
            Propensity::Known(probability) => vec![probability; rows],
            Propensity::Logistic => {
                Logistic::fit(&covariates, treatment, None)?.probabilities(&covariates)
            }
        };
        let terms = WorkingTerms {
            covariates: &covariates,
            design: &design,
            treatment,
        };
        Ok(Self {
            censoring: CensoringFit::new(options.censoring_model, terms, sample.outcomes())?,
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
        &self.sample.treatment()[..self.sample.labelled()]
    }

    /// The terms of a working model.
    pub fn terms(&self) -> WorkingTerms<'_> {
        WorkingTerms {
            covariates: &self.covariates,
            design: &self.design,
            treatment: self.treatment(),
        }
    }

    /// Fits the outcome model, once, when a method first needs it.
    pub fn augmented(&self) -> Result<&Augmented, Failure> {
        let fit = || {
            let (outcomes, covariates) = (&self.sample.outcomes(), &self.covariates);
            let outcome = OutcomeFit::new(self.options.outcome_model, self.terms(), outcomes)?;
            let predictors = outcome.predictor.observed(covariates, self.treatment());
            Ok(Augmented {
                pseudo: pseudo_outcomes(
                    outcomes,
                    &outcome.law,
                    &predictors,
                    &self.censoring,
                    self.horizon.time(),
                ),
                means: outcome.restricted_means(covariates, self.horizon.time()),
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
        let probability = match self.sample.treatment()[row] {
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

    /// Each row's score. As in Li et al., inverse weighting does not cut times at a percentile.
    pub fn scores(&self, score: Score) -> Result<Vec<f64>, Failure> {
        let outcomes = &self.sample.outcomes();
        let rows = 0..outcomes.rows();
        let contrast = |row: usize, outcome: f64| {
            let sign = if self.sample.treatment()[row] {
                1.0
            } else {
                -1.0
            };
            sign * outcome / self.received(row)
        };
        Ok(match score {
            Score::InverseWeighted => {
                let horizon = match self.horizon {
                    Horizon::Percentile(_) => f64::INFINITY,
                    other => other.time(),
                };
                let weights = self.censoring.weights(outcomes, horizon);
                let score = |row: usize| {
                    contrast(row, weights[row] * outcomes.time()[row].min(horizon)) / 2.0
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
                            let surprise = f64::from(self.sample.treatment()[row]) - e;
                            e * (1.0 - e) * gain + surprise * residuals[row]
                        }
                    }
                };
                rows.map(score).collect()
            }
        })
    }
}
