//! The terms (X, A, A·X) of the working models, and fits that survive a term without an estimate.

use std::sync::OnceLock;

use nalgebra::DMatrix;
use survlab_core::{Covariates, Failure, sample::Outcomes};

use crate::additive::{Additive, Basis};
use crate::standardised::Standardised;
use crate::survival::{Aft, AftDistribution, Cox, CoxOptions, RegressionError};

/// A working model's linear predictor.
pub(super) struct Predictor {
    /// The predictor as a function of the covariates, in each arm.
    pub arms: [Additive; 2],
    /// The covariance of the difference between the arms' coefficients, if the predictor is linear.
    pub contrast_covariance: Option<DMatrix<f64>>,
    /// The terms left out, since their coefficients are infinite or undetermined.
    pub dropped: Vec<String>,
}

impl Predictor {
    /// The predictor's value for each row, in the arm received.
    pub fn observed(&self, covariates: &Covariates, treatment: &[bool]) -> Vec<f64> {
        let arms = self.arms.each_ref().map(|arm| arm.at(covariates));
        let value = |row: usize| arms[usize::from(treatment[row])][row];
        (0..covariates.rows()).map(value).collect()
    }
}

/// The part that the arm plays in a working model.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ArmTerms {
    /// The arm is not in the model.
    Absent,
    /// A main effect alone.
    MainEffect,
    /// A main effect, and interactions with the covariates.
    Interactions,
}

/// The labelled rows, as a working model sees them.
#[derive(Clone, Copy)]
pub(super) struct WorkingTerms<'a> {
    pub covariates: &'a Covariates,
    pub design: &'a Standardised,
    pub treatment: &'a [bool],
    pub arm: ArmTerms,
    /// How many leading covariates are the rule's. In a linear model only they interact with the arm.
    pub modifiers: usize,
    /// Whether the covariates all but decide the arm for some kinds of patient.
    pub overlap_is_poor: bool,
    pub basis: &'a OnceLock<Basis>,
}

impl<'a> WorkingTerms<'a> {
    /// The additive terms, made when first needed.
    pub fn basis(self) -> &'a Basis {
        self.basis
            .get_or_init(|| Basis::new(self.covariates, self.design))
    }

    /// The AFT model's location of log time, and its σ.
    pub fn aft(
        self,
        outcomes: &Outcomes,
        distribution: AftDistribution,
    ) -> Result<(Predictor, f64), Failure> {
        self.fit(|terms| {
            let fit = Aft::new(outcomes, terms, distribution)?.fit()?;
            Ok((fit.coefficients, fit.covariance, fit.scale))
        })
    }

    /// Cox's log hazard ratio, and the fit with the baseline hazard at a log ratio of 0.
    pub fn cox(self, outcomes: &Outcomes) -> Result<(Predictor, Cox), Failure> {
        self.fit(|terms| {
            let fit = Cox::fit(outcomes, terms, CoxOptions::default())?;
            let at_means = crate::vector::dot(&fit.coefficients, &fit.means);
            let covariance = fit
                .covariance
                .clone()
                .insert_row(0, 0.0)
                .insert_column(0, 0.0);
            Ok((
                [&[-at_means], &fit.coefficients[..]].concat(),
                covariance,
                fit,
            ))
        })
    }

    /// Fits all terms, and then fewer, until `fit` returns an intercept and their coefficients,
    /// with a covariance. A working model need not be right, so a group without events must not
    /// end the analysis. Terms go by their position in (1, X, A, A·X).
    fn fit<T>(
        self,
        fit: impl Fn(&Covariates) -> Result<(Vec<f64>, DMatrix<f64>, T), RegressionError>,
    ) -> Result<(Predictor, T), Failure> {
        let width = self.design.width();
        let in_arm = match self.arm {
            ArmTerms::Absent => 0,
            ArmTerms::MainEffect => 1,
            ArmTerms::Interactions => 1 + self.modifiers,
        };
        let mut kept: Vec<usize> = (0..width + in_arm).collect();
        let mut dropped = Vec::new();
        let (coefficients, covariance, model) = loop {
            let mut terms = Covariates::new(self.treatment.len());
            for &term in &kept[1..] {
                terms.push(&self.name(term), self.column(term));
            }
            let term = match fit(&terms) {
                Ok(fitted) => break fitted,
                Err(error) => kept[1 + error.position().ok_or(error)?],
            };
            let term = if kept.contains(&(term + width)) {
                term + width
            } else {
                term
            };
            kept.retain(|&other| other != term);
            dropped.push(format!("`{}`", self.name(term)));
        };
        let position = |term: usize| kept.iter().position(|&it| it == term);
        let of = |term: usize| position(term).map_or(0.0, |at| coefficients[at]);
        let arms = [false, true].map(|treated| {
            let theta = (0..width).map(|j| of(j) + f64::from(treated) * of(j + width));
            self.design.in_own_units(&Vec::from_iter(theta)).into()
        });
        let entry = |j, k| {
            position(j + width)
                .zip(position(k + width))
                .map_or(0.0, |at| covariance[at])
        };
        let contrast_covariance = self
            .design
            .covariance_in_own_units(&DMatrix::from_fn(width, width, entry));
        Ok((
            Predictor {
                arms,
                contrast_covariance: Some(contrast_covariance),
                dropped,
            },
            model,
        ))
    }

    fn column(self, term: usize) -> Vec<f64> {
        let width = self.design.width();
        let values = self.design.columns()[term % width]
            .iter()
            .zip(self.treatment);
        let value = |(&x, &treated)| if term < width || treated { x } else { 0.0 };
        values.map(value).collect()
    }

    fn name(self, term: usize) -> String {
        let (names, width) = (self.covariates.names(), self.design.width());
        match term.checked_sub(width) {
            None => names[term - 1].clone(),
            Some(0) => "treatment".to_owned(),
            Some(j) => format!("treatment × {}", names[j - 1]),
        }
    }
}
