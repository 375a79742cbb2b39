//! From labelled rows to scores: propensity, censoring model, outcome model, pseudo-outcome.

use std::borrow::Cow;
use std::sync::OnceLock;

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Failure, choice};

use super::additive_models;
use super::adjustment::Adjustment;
use super::censoring::{CensoringFit, Stratum};
use super::options::{CensoringModel, ItrOptions, Models, OutcomeModel, Propensity};
use super::outcome::OutcomeFit;
use super::pseudo_outcome::pseudo_outcomes;
use super::support::{Horizon, ItrError, check_arms, check_overlap};
use super::working_terms::{ArmTerms, WorkingTerms};
use crate::additive::{Additive, Basis, Tuned};
use crate::logistic::Logistic;
use crate::standardised::Standardised;

/// The floor on an estimated probability of the arm received, where it is a divisor.
pub const LEAST_PROPENSITY: f64 = 0.01;

/// Below this e(1 − e), a row belongs to a group that all got one arm.
pub(super) const NO_OVERLAP: f64 = 1e-6;

/// A patient overlaps poorly with the other arm if the chance of one arm is below this.
const POOR_OVERLAP: f64 = 0.05;

/// From this share of patients who cannot be followed to the horizon, or who have no match in the
/// other arm, the outcome model's errors are taken to matter.
const LEAST_EXTRAPOLATED: f64 = 0.02;

choice! {
    /// An estimate of each row's treatment effect. π is the probability of the arm received.
    Score {
        /// The inverse-probability-weighted score, (2A − 1) ΔY / {2π G(Y−)}.
        InverseWeighted = "ipw",
        /// (2A − 1) R / 2π, where the pseudo-outcome R is doubly robust to censoring.
        PseudoOutcome = "pseudo-outcome",
        /// The doubly robust score, m₁ − m₀ + (2A − 1)(R − m_A)/π, times e(1 − e) if the propensity
        /// e is estimated.
        DoublyRobust = "doubly-robust",
    }
}

/// The working models of one sample. Every vector has one value for each labelled row.
pub(super) struct Chain<'a> {
    pub sample: &'a ItrSample,
    pub options: &'a ItrOptions,
    pub models: Models,
    pub horizon: Horizon,
    /// The covariates X of the rule, on the labelled rows.
    pub covariates: Covariates,
    pub design: Standardised,
    /// The propensity score, e = P(A = 1 | x).
    pub propensity: Vec<f64>,
    /// The positions in the basis of the propensity model's terms.
    pub propensity_terms: Vec<usize>,
    pub censoring: CensoringFit,
    basis: OnceLock<Basis>,
    adjustment: Option<Adjustment>,
    /// The ridge weights that the additive propensity model learned.
    tuned_propensity: Option<Tuned>,
    tuned_censoring: Option<Tuned>,
    /// For a resample, the outcome model of the whole sample.
    earlier_outcome: Option<&'a OutcomeFit>,
    augmented: OnceLock<Result<Augmented, Failure>>,
}

/// The outcome model, and the quantities that depend on it.
pub(super) struct Augmented {
    pub outcome: OutcomeFit,
    /// The restricted means m₀ and m₁, without treatment and with it.
    pub means: [Vec<f64>; 2],
    /// The pseudo-outcome R.
    pub pseudo: Vec<f64>,
}

impl<'a> Chain<'a> {
    /// The working models of a sample that can support a rule.
    pub fn checked(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        models: Models,
    ) -> Result<Self, ItrError> {
        let horizon = Horizon::choose(sample, options.horizon)?;
        Self::checked_at(sample, options, models, horizon)
    }

    /// The working models of a pair among several arms, which keeps the `horizon` of the whole.
    pub fn checked_at(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        models: Models,
        horizon: Horizon,
    ) -> Result<Self, ItrError> {
        let chain = Self::new(sample, options, models, horizon)?;
        if options.propensity == Propensity::Logistic {
            check_overlap(sample, &chain.propensity)?;
        }
        Ok(chain)
    }

    /// The working models of a fold, which keeps the `horizon` of the whole.
    pub fn new(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        models: Models,
        horizon: Horizon,
    ) -> Result<Self, Failure> {
        let mut chain = Self::unfitted(sample, options, models, horizon)?;
        // Nothing confounds a randomised arm.
        let with_steps =
            options.propensity == Propensity::Logistic && models.outcome == OutcomeModel::Additive;
        chain.adjustment = Adjustment::new(sample, with_steps);
        chain.with_weights_fitted()
    }

    /// These working models fitted again to a `resample`, which holds these `rows` of the sample.
    /// The additive models keep their terms and ridge weights: repeated rows would double the
    /// evidence for terms that are noise, and learning them again takes most of a fit's time.
    pub fn resampled(&'a self, resample: &'a ItrSample, rows: &[usize]) -> Result<Self, Failure> {
        let rows = &rows[..resample.labelled()];
        let adjustment = match self.adjustment.as_ref().map(|whole| whole.select(rows)) {
            Some(None) => return Self::new(resample, self.options, self.models, self.horizon),
            selected => selected.flatten(),
        };
        let whole = self.augmented.get().and_then(|fit| fit.as_ref().ok());
        let chain = Self {
            basis: self
                .basis
                .get()
                .map_or_else(OnceLock::new, |basis| basis.select(rows).into()),
            adjustment,
            tuned_propensity: self.tuned_propensity.clone(),
            tuned_censoring: self.tuned_censoring.clone(),
            earlier_outcome: whole.map(|augmented| &augmented.outcome),
            ..Self::unfitted(resample, self.options, self.models, self.horizon)?
        };
        chain.with_weights_fitted()
    }

    fn unfitted(
        sample: &'a ItrSample,
        options: &'a ItrOptions,
        models: Models,
        horizon: Horizon,
    ) -> Result<Self, Failure> {
        if sample.arm_count() > 2 {
            return Err(Failure::new(
                "a sample of three or more arms needs `analyse_arms`",
            ));
        }
        check_arms(sample)?;
        let covariates = sample.covariates().head(sample.labelled());
        let chain = Self {
            design: Standardised::new(&covariates),
            propensity: Vec::new(),
            propensity_terms: Vec::new(),
            censoring: CensoringFit(Vec::new()),
            basis: OnceLock::new(),
            adjustment: None,
            tuned_propensity: None,
            tuned_censoring: None,
            earlier_outcome: None,
            augmented: OnceLock::new(),
            sample,
            options,
            models,
            horizon,
            covariates,
        };
        chain.design.check()?;
        Ok(chain)
    }

    /// Fits the models of the arm and of censoring.
    fn with_weights_fitted(mut self) -> Result<Self, Failure> {
        self.fit_propensity()?;
        self.censoring = CensoringFit(self.fit_censoring()?);
        Ok(self)
    }

    fn fit_propensity(&mut self) -> Result<(), Failure> {
        let terms = self.terms();
        (self.propensity, self.propensity_terms) =
            match (self.options.propensity, self.models.outcome) {
                (Propensity::Known(known), _) => (vec![known; self.covariates.rows()], Vec::new()),
                (_, OutcomeModel::Additive) => {
                    let (propensity, used, tuned) =
                        additive_models::propensity(terms, self.tuned_propensity.as_ref());
                    self.tuned_propensity = Some(tuned);
                    (propensity, used)
                }
                _ => {
                    let fit = Logistic::fit(terms.covariates, terms.treatment, None)?;
                    (
                        fit.probabilities(terms.covariates),
                        (0..terms.design.width()).collect(),
                    )
                }
            };
        Ok(())
    }

    fn fit_censoring(&mut self) -> Result<Vec<Stratum>, Failure> {
        let outcomes = self.sample.outcomes();
        let rows = 0..outcomes.rows();
        let (arms, curve) = (self.arms(), |rows| Stratum::kaplan_meier(outcomes, rows));
        Ok(match self.models.censoring {
            _ if outcomes.events() == outcomes.rows() => vec![curve(rows.collect())],
            CensoringModel::KaplanMeier => vec![curve(rows.collect())],
            CensoringModel::ByArm => arms.map(curve).into(),
            CensoringModel::Cox => vec![Stratum::cox(self.terms(), outcomes)?],
            CensoringModel::Additive => {
                let (horizon, earlier) = (self.horizon.time(), self.tuned_censoring.as_ref());
                let (strata, tuned) =
                    additive_models::censoring(self.terms(), outcomes, arms, horizon, earlier)?;
                self.tuned_censoring = Some(tuned);
                strata
            }
        })
    }

    /// The treatment indicator A, on the labelled rows.
    pub fn treatment(&self) -> &'a [bool] {
        &self.sample.treatment()[..self.sample.labelled()]
    }

    /// The labelled rows of the controls, and those of the treated.
    fn arms(&self) -> [Vec<usize>; 2] {
        let (controls, treated) =
            (0..self.sample.labelled()).partition(|&row| !self.treatment()[row]);
        [controls, treated]
    }

    /// The additive terms in the covariates of the rule.
    pub fn rule_basis(&self) -> &Basis {
        self.basis
            .get_or_init(|| Basis::new(&self.covariates, &self.design))
    }

    /// The terms of a working model, in the covariates, the confounders and any thresholds.
    pub fn terms(&self) -> WorkingTerms<'_> {
        let (covariates, design, basis) = match &self.adjustment {
            Some(wider) => (&wider.covariates, &wider.design, &wider.basis),
            None => (&self.covariates, &self.design, &self.basis),
        };
        WorkingTerms {
            covariates,
            design,
            treatment: self.treatment(),
            arm: ArmTerms::Interactions,
            modifiers: self.covariates.names().len(),
            overlap_is_poor: self.share_with_an_unlikely_arm(POOR_OVERLAP) >= LEAST_EXTRAPOLATED,
            basis,
        }
    }

    /// m₀ and m₁ on all rows of a `sample` with the same columns as this one.
    pub fn means_on(&self, sample: &ItrSample) -> Result<[Vec<f64>; 2], Failure> {
        let covariates = match &self.adjustment {
            Some(adjustment) => Cow::Owned(adjustment.on_all_rows(sample)),
            None => Cow::Borrowed(sample.covariates()),
        };
        let outcome = &self.augmented()?.outcome;
        Ok(outcome.restricted_means(&covariates, self.horizon.time()))
    }

    /// The share of patients whose estimated chance of one of the arms is below `chance`.
    fn share_with_an_unlikely_arm(&self, chance: f64) -> f64 {
        let is_estimated = self.options.propensity == Propensity::Logistic;
        let is_unlikely = |e: &&f64| is_estimated && e.min(1.0 - **e) < chance;
        self.propensity.iter().filter(is_unlikely).count() as f64 / self.sample.labelled() as f64
    }

    /// Why the data cannot show an average effect, if too many patients had almost no chance of one
    /// arm.
    pub fn lack_of_overlap(&self) -> Option<String> {
        let share = self.share_with_an_unlikely_arm(LEAST_PROPENSITY);
        (share >= LEAST_EXTRAPOLATED).then(|| {
            format!(
                "{:.0}% of the patients had almost no chance of one of the two arms",
                100.0 * share
            )
        })
    }

    /// The share of patients who cannot be followed to the horizon, unless it is negligible.
    pub fn extrapolated_share(&self) -> Option<f64> {
        let rows = self.censoring.rows_out_of_reach(self.horizon.time());
        Some(rows as f64 / self.sample.labelled() as f64)
            .filter(|&share| share >= LEAST_EXTRAPOLATED)
    }

    /// Whether the outcome model has a baseline hazard for each arm. Where it stands in for missing
    /// follow-up, no weights correct its errors, so it must assume no shape for a hazard or for the
    /// effect of treatment. An arm whose follow-up ends early has to borrow the other's shape.
    pub fn has_baseline_for_each_arm(&self) -> bool {
        let time = self.sample.outcomes().time();
        let reaches_horizon =
            |rows: &Vec<usize>| rows.iter().any(|&row| time[row] >= self.horizon.time());
        self.models.outcome == OutcomeModel::Additive
            && self.extrapolated_share().is_some()
            && self.arms().iter().all(reaches_horizon)
    }

    /// Fits the outcome model, once, when a method first needs it.
    pub fn augmented(&self) -> Result<&Augmented, Failure> {
        let augmented = self
            .augmented
            .get_or_init(|| self.augment(ArmTerms::Interactions));
        augmented.as_ref().map_err(Clone::clone)
    }

    /// Fits an outcome model with these terms in the `arm`.
    pub fn augment(&self, arm: ArmTerms) -> Result<Augmented, Failure> {
        let (outcomes, horizon) = (self.sample.outcomes(), self.horizon.time());
        let terms = WorkingTerms {
            arm,
            ..self.terms()
        };
        let earlier = self
            .earlier_outcome
            .filter(|_| arm == ArmTerms::Interactions);
        let outcome = match self.models.outcome {
            _ if arm != ArmTerms::Absent && self.has_baseline_for_each_arm() => {
                additive_models::cox(terms, outcomes, &self.arms(), earlier)
            }
            OutcomeModel::Additive => additive_models::outcome(terms, outcomes, earlier)?,
            linear => OutcomeFit::linear(linear == OutcomeModel::Cox, terms, outcomes)?,
        };
        let predictors = outcome
            .predictor
            .observed(terms.covariates, terms.treatment);
        let mut pseudo = vec![0.0; outcomes.rows()];
        for law in &outcome.laws {
            let has_law = |row: usize| std::ptr::eq(outcome.law(terms.treatment[row]), law);
            let own = pseudo_outcomes(
                outcomes,
                (law, has_law),
                &predictors,
                &self.censoring,
                horizon,
            );
            crate::vector::add_multiple(&mut pseudo, 1.0, &own);
        }
        Ok(Augmented {
            pseudo,
            means: outcome.restricted_means(terms.covariates, horizon),
            outcome,
        })
    }

    /// The outcome model's contrast, as a function of the covariates of the rule.
    pub fn contrast(&self) -> Result<Additive, Failure> {
        let covariates = self.terms().covariates;
        let contrast = self
            .augmented()?
            .outcome
            .contrast(covariates, self.horizon.time());
        Ok(match self.adjustment {
            Some(_) => self.rule_basis().project(&contrast.at(covariates)),
            None => contrast,
        })
    }

    /// m₁ − m₀ for each row.
    pub fn modelled_gains(&self) -> Result<Vec<f64>, Failure> {
        let [control, treated] = &self.augmented()?.means;
        Ok(treated
            .iter()
            .zip(control)
            .map(|(m1, m0)| m1 - m0)
            .collect())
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
                let (mut gains, residuals) = (self.modelled_gains()?, self.residuals()?);
                if !self.sample.confounders().names().is_empty() {
                    // Otherwise e(1 − e) would favour some values of the confounders in the mean gain.
                    gains = self.rule_basis().project(&gains).at(&self.covariates);
                }
                let score = |row: usize| {
                    let (e, gain) = (self.propensity[row], gains[row]);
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
