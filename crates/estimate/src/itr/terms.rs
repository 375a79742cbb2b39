//! The terms (X, A, A·X) of the working models, and fits that survive a term without an estimate.

use survlab_core::{Covariates, Failure, sample::Outcomes};

use crate::standardised::Standardised;
use crate::survival::{Aft, AftDistribution, AftError, Cox, CoxError, CoxOptions};

/// A working model's linear predictor.
pub(super) struct Predictor {
    /// For each arm, the coefficients of (1, x) in the covariates' own units.
    pub arms: [Vec<f64>; 2],
    /// The terms left out, since their coefficients are infinite or undetermined.
    pub dropped: Vec<String>,
}

impl Predictor {
    /// Its value for each row, had all received `treated`.
    pub fn under(&self, covariates: &Covariates, treated: bool) -> Vec<f64> {
        let coefficients = &self.arms[usize::from(treated)];
        let mut values = vec![0.0; covariates.rows()];
        let columns = covariates.columns();
        crate::vector::combine(coefficients[0], &coefficients[1..], columns, &mut values);
        values
    }

    /// Its value for each row in the arm received.
    pub fn observed(&self, covariates: &Covariates, treatment: &[bool]) -> Vec<f64> {
        let arms = [false, true].map(|treated| self.under(covariates, treated));
        let value = |row: usize| arms[usize::from(treatment[row])][row];
        (0..covariates.rows()).map(value).collect()
    }
}

/// Why a fit failed: through the term at a position, or altogether.
enum Trouble {
    Term(usize),
    Fatal(Failure),
}

/// The labelled rows, as a working model sees them.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub covariates: &'a Covariates,
    pub design: &'a Standardised,
    pub treatment: &'a [bool],
}

impl Terms<'_> {
    /// The lognormal model's mean log time, and its σ.
    pub fn lognormal(self, outcomes: &Outcomes) -> Result<(Predictor, f64), Failure> {
        self.fit(|terms| {
            let fit =
                Aft::new(outcomes, terms, AftDistribution::Lognormal).and_then(|aft| aft.fit());
            let fit = fit.map_err(|error| match &error {
                AftError::Collinear(term)
                | AftError::Diverged(term)
                | AftError::NotConverged(term) => blame(term, &error),
                _ => Trouble::Fatal(error.into()),
            })?;
            Ok((fit.coefficients, fit.scale))
        })
    }

    /// Cox's log hazard ratio, and the fit with the baseline hazard at a log ratio of 0.
    pub fn cox(self, outcomes: &Outcomes) -> Result<(Predictor, Cox), Failure> {
        self.fit(|terms| {
            let fit = Cox::fit(outcomes, terms, CoxOptions::default());
            let fit = fit.map_err(|error| match &error {
                CoxError::Constant(term)
                | CoxError::Collinear(term)
                | CoxError::Infinite(term)
                | CoxError::NotConverged(term) => blame(term, &error),
                _ => Trouble::Fatal(error.into()),
            })?;
            let at_means = crate::vector::dot(&fit.coefficients, &fit.means);
            Ok(([&[-at_means], &fit.coefficients[..]].concat(), fit))
        })
    }

    /// Fits all terms, and then fewer, until `fit` returns an intercept and their coefficients.
    /// A working model need not be right, so a group without events must not end the analysis.
    ///
    /// Terms go by their position in (1, X, A, A·X), so that no covariate's name can clash.
    fn fit<T>(
        self,
        fit: impl Fn(&Covariates) -> Result<(Vec<f64>, T), Trouble>,
    ) -> Result<(Predictor, T), Failure> {
        let width = self.design.width();
        let mut kept: Vec<usize> = (1..2 * width).collect();
        let mut dropped = Vec::new();
        let (coefficients, model) = loop {
            let mut terms = Covariates::new(self.treatment.len());
            for &term in &kept {
                terms.push(&term.to_string(), self.column(term));
            }
            let term = match fit(&terms) {
                Ok(fitted) => break fitted,
                Err(Trouble::Fatal(failure)) => return Err(failure),
                Err(Trouble::Term(term)) if kept.contains(&(term + width)) => term + width,
                Err(Trouble::Term(term)) => term,
            };
            kept.retain(|&other| other != term);
            dropped.push(self.name(term));
        };
        let mut all = vec![0.0; 2 * width];
        for (&term, coefficient) in [0].iter().chain(&kept).zip(coefficients) {
            all[term] = coefficient;
        }
        let treated: Vec<f64> = (0..width).map(|j| all[j] + all[j + width]).collect();
        let arms = [&all[..width], &treated].map(|theta| self.design.in_own_units(theta));
        Ok((Predictor { arms, dropped }, model))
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
            None => format!("`{}`", names[term - 1]),
            Some(0) => "treatment".to_owned(),
            Some(j) => format!("treatment × `{}`", names[j - 1]),
        }
    }
}

fn blame(term: &str, error: &impl ToString) -> Trouble {
    let fatal = |_| Trouble::Fatal(Failure::new(error.to_string()));
    term.parse().map_or_else(fatal, Trouble::Term)
}
