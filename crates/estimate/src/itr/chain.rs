//! From labelled rows to scores: propensity, censoring model, outcome model, pseudo-outcome.

use std::cell::OnceCell;

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Failure, choice};

use super::additive_models;
use super::censoring::{CensoringFit, Stratum};
use super::options::{CensoringModel, ItrOptions, Models, OutcomeModel, Propensity};
use super::outcome::OutcomeFit;
use super::pseudo_outcome::pseudo_outcomes;
use super::support::{Horizon, ItrError, check_arms, check_overlap};
use super::working_terms::WorkingTerms;
use crate::additive::Basis;
use crate::logistic::Logistic;
use crate::standardised::Standardised;

/// An estimated probability of the arm received is raised to this before it is a divisor.
pub(super) const LEAST_PROPENSITY: f64 = 0.01;

/// Below this e(1 − e), a row belongs to a group that all got one arm.
pub(super) const NO_OVERLAP: f64 = 1e-6;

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
    pub models: Models,
    pub horizon: Horizon,
    /// X on the labelled rows.
    pub covariates: Covariates,
    pub design: Standardised,
    /// e = P(A = 1 | x).
    pub propensity: Vec<f64>,
    /// The positions in the basis of the terms that estimate it.
    pub propensity_terms: Vec<usize>,
    pub censoring: CensoringFit,
    basis: OnceCell<Basis>,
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
    pub fn checked(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        models: Models,
    ) -> Result<Self, ItrError> {
        let chain = Self::new(
            sample,
            options,
            models,
            Horizon::choose(sample, options.horizon)?,
        )?;
        if options.propensity == Propensity::Logistic {
            check_overlap(sample, &chain.propensity)?;
        }
        Ok(chain)
    }

    /// The same for a resample or a fold, which keeps the `horizon` of the whole.
    pub fn new(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        models: Models,
        horizon: Horizon,
    ) -> Result<Self, Failure> {
        check_arms(sample)?;
        let covariates = sample.covariates().head(sample.labelled());
        let mut chain = Self {
            design: Standardised::new(&covariates),
            propensity: Vec::new(),
            propensity_terms: Vec::new(),
            censoring: CensoringFit(Vec::new()),
            basis: OnceCell::new(),
            augmented: OnceCell::new(),
            sample,
            options,
            models,
            horizon,
            covariates,
        };
        chain.design.check()?;
        (chain.propensity, chain.propensity_terms) = chain.fit_propensity()?;
        chain.censoring = CensoringFit(chain.fit_censoring()?);
        Ok(chain)
    }

    fn fit_propensity(&self) -> Result<(Vec<f64>, Vec<usize>), Failure> {
        Ok(match (self.options.propensity, self.models.outcome) {
            (Propensity::Known(known), _) => (vec![known; self.covariates.rows()], Vec::new()),
            (_, OutcomeModel::Additive) => additive_models::propensity(self.terms()),
            _ => {
                let fit = Logistic::fit(&self.covariates, self.treatment(), None)?;
                (
                    fit.probabilities(&self.covariates),
                    (0..self.design.width()).collect(),
                )
            }
        })
    }

    fn fit_censoring(&self) -> Result<Vec<Stratum>, Failure> {
        let outcomes = self.sample.outcomes();
        let rows = 0..outcomes.rows();
        let (treated, controls) = rows.clone().partition(|&row| self.treatment()[row]);
        let (arms, curve) = ([controls, treated], |rows| {
            Stratum::kaplan_meier(outcomes, rows)
        });
        Ok(match self.models.censoring {
            _ if outcomes.events() == outcomes.rows() => vec![curve(rows.collect())],
            CensoringModel::KaplanMeier => vec![curve(rows.collect())],
            CensoringModel::ByArm => arms.map(curve).into(),
            CensoringModel::Cox => vec![Stratum::cox(self.terms(), outcomes)?],
            CensoringModel::Additive => {
                additive_models::censoring(self.terms(), outcomes, arms, self.horizon.time())?
            }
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
            has_arm: true,
            basis: &self.basis,
        }
    }

    /// Fits the outcome model, once, when a method first needs it.
    pub fn augmented(&self) -> Result<&Augmented, Failure> {
        let augmented = self.augmented.get_or_init(|| self.augment(self.terms()));
        augmented.as_ref().map_err(Clone::clone)
    }

    fn augment(&self, terms: WorkingTerms) -> Result<Augmented, Failure> {
        let (outcomes, horizon) = (self.sample.outcomes(), self.horizon.time());
        let outcome = match self.models.outcome {
            OutcomeModel::Additive => additive_models::outcome(terms, outcomes)?,
            linear => OutcomeFit::linear(linear == OutcomeModel::Cox, terms, outcomes)?,
        };
        let predictors = outcome
            .predictor
            .observed(&self.covariates, self.treatment());
        Ok(Augmented {
            pseudo: pseudo_outcomes(
                outcomes,
                &outcome.law,
                &predictors,
                &self.censoring,
                horizon,
            ),
            means: outcome.restricted_means(&self.covariates, horizon),
            outcome,
        })
    }

    /// R − m(x) for each row, under an outcome model that has no terms in the arm.
    pub fn residuals_without_the_arm(&self) -> Result<Vec<f64>, Failure> {
        let has_arm = false;
        let Augmented { means, pseudo, .. } = self.augment(WorkingTerms {
            has_arm,
            ..self.terms()
        })?;
        Ok(pseudo.iter().zip(&means[0]).map(|(r, m)| r - m).collect())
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
