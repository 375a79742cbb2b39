//! The formulas of a design for treatment rules, and what each draws.

use survlab_core::{Covariates, Frame};

use crate::{CovariateModel, DesignError, Intervention, Source, Term, Variable};

/// How covariates, treatment, survival time, censoring and labels are related.
#[derive(Clone, Debug)]
pub struct ItrModel {
    /// X.
    pub covariates: CovariateModel,
    /// P(A = 1 | X).
    pub propensity: Term,
    /// T.
    pub time: EventTime,
    /// C, if it has a distribution of its own and is not calibrated.
    pub censoring_time: Option<Variable>,
    /// The censoring time is divided by the exponential of this, which may use `treatment`.
    pub censoring_effect: Term,
    /// P(labelled | X, A), if labels are not missing completely at random.
    pub labelling: Option<Term>,
}

/// How the event time depends on the covariates and the arm A.
#[derive(Clone, Debug)]
pub enum EventTime {
    /// log T = baseline + A·contrast + error.
    Accelerated {
        /// The mean log time without treatment.
        baseline: Term,
        /// What treatment adds to the log time. The optimal rule treats where it is positive.
        contrast: Term,
        /// The error of the log time.
        error: Term,
    },
    /// By any recipe in the covariates and `treatment`. The optimal rule treats where that adds to
    /// the restricted mean.
    Own(Variable),
}

pub(super) struct Patients {
    pub covariates: Frame,
    pub treatment: Vec<bool>,
}

impl Patients {
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            covariates: Covariates::from(&self.covariates).select(rows).to_frame(),
            treatment: rows.iter().map(|&row| self.treatment[row]).collect(),
        }
    }

    pub fn with_treatment(&self) -> Frame {
        let mut frame = self.covariates.clone();
        frame.set("treatment", self.treatment.as_slice());
        frame
    }
}

impl ItrModel {
    /// What treatment adds to the log time, if the model has such a term.
    pub fn contrast(&self) -> Option<&Term> {
        match &self.time {
            EventTime::Accelerated { contrast, .. } => Some(contrast),
            EventTime::Own(_) => None,
        }
    }

    pub(super) fn subjects(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Patients, DesignError> {
        let covariates = self.covariates.draw_under(source, rows, set)?;
        Ok(Patients {
            treatment: coins(source, "treatment", &self.propensity, &covariates)?,
            covariates,
        })
    }

    /// T for each row under each of these assignments of `arms`, from the same random numbers.
    pub(super) fn times<const N: usize>(
        &self,
        source: &mut Source,
        covariates: &Frame,
        arms: [&[bool]; N],
    ) -> Result<[Vec<f64>; N], DesignError> {
        let mut all = [(); N].map(|()| Vec::new());
        match &self.time {
            EventTime::Accelerated {
                baseline,
                contrast,
                error,
            } => {
                let baseline = source.draw(baseline, covariates)?;
                let contrast = contrast.evaluate(covariates)?;
                let error = source.draw(error, covariates)?;
                for (times, treated) in all.iter_mut().zip(arms) {
                    let effect = |row: usize| f64::from(treated[row]) * contrast[row];
                    times.extend(
                        (0..treated.len())
                            .map(|row| libm::exp(baseline[row] + effect(row) + error[row])),
                    );
                }
            }
            EventTime::Own(variable) => {
                let (start, mut frame) = (source.clone(), covariates.clone());
                for (times, treated) in all.iter_mut().zip(arms) {
                    frame.set("treatment", treated);
                    source.clone_from(&start);
                    *times = variable.values(source, &frame)?;
                }
            }
        }
        Ok(all)
    }

    /// min(T, τ) for each row, without treatment and with it.
    pub(super) fn restricted_times(
        &self,
        source: &mut Source,
        covariates: &Frame,
        horizon: f64,
    ) -> Result<[Vec<f64>; 2], DesignError> {
        let [none, all] = [false, true].map(|arm| vec![arm; covariates.rows()]);
        let mut times = self.times(source, covariates, [&none, &all])?;
        times
            .iter_mut()
            .flatten()
            .for_each(|time| *time = time.min(horizon));
        Ok(times)
    }

    /// How many times sooner than at an effect of 0 each subject is censored.
    pub(super) fn censoring_ratios(&self, subjects: &Patients) -> Result<Vec<f64>, DesignError> {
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
    subjects: &Patients,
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
