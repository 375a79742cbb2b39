//! The formulas of a design for treatment rules, and what each draws.

use survlab_core::{Covariates, Frame};

use crate::{CovariateModel, DesignError, Source, Term};

/// How covariates, treatment, survival time, censoring and labels are related.
#[derive(Clone, Debug)]
pub struct ItrModel {
    /// X.
    pub covariates: CovariateModel,
    /// P(A = 1 | X).
    pub propensity: Term,
    /// The mean log time without treatment.
    pub baseline: Term,
    /// What treatment adds to the log time. The optimal rule treats where it is positive.
    pub contrast: Term,
    /// The error of the log time.
    pub error: Term,
    /// The censoring time is divided by the exponential of this, which may use `treatment`.
    pub censoring_effect: Term,
    /// P(labelled | X, A), if labels are not missing completely at random.
    pub labelling: Option<Term>,
}

pub(super) struct Arrivals {
    pub covariates: Frame,
    pub treatment: Vec<bool>,
}

impl Arrivals {
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            covariates: Covariates::from(&self.covariates).select(rows).to_frame(),
            treatment: rows.iter().map(|&row| self.treatment[row]).collect(),
        }
    }

    fn with_treatment(&self) -> Frame {
        let mut frame = self.covariates.clone();
        frame.set("treatment", self.treatment.as_slice());
        frame
    }
}

impl ItrModel {
    pub(super) fn subjects(
        &self,
        source: &mut Source,
        rows: usize,
    ) -> Result<Arrivals, DesignError> {
        let covariates = self.covariates.draw(source, rows)?;
        Ok(Arrivals {
            treatment: coins(source, "treatment", &self.propensity, &covariates)?,
            covariates,
        })
    }

    /// T for each row, had it received the arm that `treated` gives.
    pub(super) fn times(
        &self,
        source: &mut Source,
        covariates: &Frame,
        treated: impl Fn(usize) -> bool,
    ) -> Result<Vec<f64>, DesignError> {
        let baseline = source.draw(&self.baseline, covariates)?;
        let contrast = self.contrast.evaluate(covariates)?;
        let error = source.draw(&self.error, covariates)?;
        let effect = |row: usize| f64::from(treated(row)) * contrast[row];
        let time = |row| libm::exp(baseline[row] + effect(row) + error[row]);
        Ok((0..baseline.len()).map(time).collect())
    }

    /// min(T, τ) for each row, without treatment and with it. Both arms get the same errors, so
    /// each gain has the sign of the contrast.
    pub(super) fn restricted_times(
        &self,
        source: &mut Source,
        covariates: &Frame,
        horizon: f64,
    ) -> Result<[Vec<f64>; 2], DesignError> {
        let baseline = source.draw(&self.baseline, covariates)?;
        let contrast = self.contrast.evaluate(covariates)?;
        let error = source.draw(&self.error, covariates)?;
        Ok([0.0, 1.0].map(|arm| {
            let time = |row: usize| libm::exp(baseline[row] + arm * contrast[row] + error[row]);
            (0..baseline.len())
                .map(|row| time(row).min(horizon))
                .collect()
        }))
    }

    /// How many times sooner than at an effect of 0 each subject is censored.
    pub(super) fn censoring_ratios(&self, subjects: &Arrivals) -> Result<Vec<f64>, DesignError> {
        let effects = match self
            .censoring_effect
            .formula
            .names()
            .any(|name| name == "treatment")
        {
            true => self.censoring_effect.evaluate(&subjects.with_treatment())?,
            false => self.censoring_effect.evaluate(&subjects.covariates)?,
        };
        Ok(effects.into_iter().map(libm::exp).collect())
    }
}

/// The rows that `labelling` gives a label.
pub(super) fn labelled_rows(
    source: &mut Source,
    labelling: &Term,
    subjects: &Arrivals,
) -> Result<Vec<usize>, DesignError> {
    let labels = coins(source, "labelling", labelling, &subjects.with_treatment())?;
    Ok((0..labels.len()).filter(|&row| labels[row]).collect())
}

fn coins(
    source: &mut Source,
    label: &str,
    chance: &Term,
    frame: &Frame,
) -> Result<Vec<bool>, DesignError> {
    let chances = chance.evaluate(frame)?;
    if !chances.iter().all(|chance| (0.0..=1.0).contains(chance)) {
        let message = "this is a probability, but it is not between 0 and 1 for every subject; \
                       put the log odds inside plogis()";
        return Err(DesignError::new(&chance.key, message));
    }
    let uniforms = source.uniforms(label, frame.rows());
    Ok(uniforms
        .iter()
        .zip(chances)
        .map(|(&u, chance)| u < chance)
        .collect())
}
