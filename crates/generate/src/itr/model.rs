//! The formulas of a design for treatment rules, and what each draws.

use survlab_core::{Covariates, Frame};

use crate::{CovariateModel, DesignError, Intervention, Source, Term, Variable};

/// How covariates, treatment, survival time, censoring and labels are related.
#[derive(Clone, Debug)]
pub struct ItrModel {
    /// The distribution of the covariates X.
    pub covariates: CovariateModel,
    /// The assignment of the arm A.
    pub assignment: Assignment,
    /// The model of the event time T.
    pub time: EventTime,
    /// The censoring time C, if it has a distribution of its own and is not calibrated.
    pub censoring_time: Option<Variable>,
    /// The censoring time is divided by the exponential of this, which may use `treatment`.
    pub censoring_effect: Term,
    /// P(labelled | X, A), if labels are not missing completely at random.
    pub labelling: Option<Term>,
}

/// How the arm A depends on the covariates.
#[derive(Clone, Debug)]
pub enum Assignment {
    /// Two arms, with this P(A = 1 | X).
    Propensity(Term),
    /// Equal allocation among this number of arms.
    Equal(u8),
    /// The log odds of arms 1, 2 and so on against arm 0.
    LogOdds(Vec<Term>),
}

impl Assignment {
    /// How many arms there are.
    pub fn arm_count(&self) -> u8 {
        match self {
            Self::Propensity(_) => 2,
            Self::Equal(count) => *count,
            Self::LogOdds(others) => others.len() as u8 + 1,
        }
    }

    fn draw(&self, source: &mut Source, covariates: &Frame) -> Result<Vec<u8>, DesignError> {
        let mut log_odds = vec![vec![0.0; covariates.rows()]; self.arm_count().into()];
        match self {
            Self::Propensity(propensity) => {
                let treated = coins(source, "treatment", propensity, covariates)?;
                return Ok(treated.into_iter().map(u8::from).collect());
            }
            Self::Equal(_) => {}
            Self::LogOdds(others) => {
                for (values, term) in log_odds[1..].iter_mut().zip(others) {
                    *values = term.evaluate(covariates)?;
                }
            }
        }
        let arm = |(row, uniform): (usize, &f64)| {
            let highest = log_odds.iter().map(|arm| arm[row]).fold(0.0, f64::max);
            let cumulative = log_odds.iter().scan(0.0, |sum, arm| {
                *sum += libm::exp(arm[row] - highest);
                Some(*sum)
            });
            let cumulative = Vec::from_iter(cumulative);
            let (total, cuts) = cumulative.split_last().expect("there is an arm");
            cuts.partition_point(|&cut| cut <= uniform * total) as u8
        };
        let uniforms = source.uniforms("treatment", covariates.rows());
        Ok(uniforms.iter().enumerate().map(arm).collect())
    }
}

/// How the event time depends on the covariates and the arm A.
#[derive(Clone, Debug)]
pub enum EventTime {
    /// log T = baseline + the contrast of the arm + error.
    Accelerated {
        /// The mean log time without treatment.
        baseline: Term,
        /// What each arm but 0 adds to the log time. The optimal rule gives the arm that adds most.
        contrasts: Vec<Term>,
        /// The error of the log time.
        error: Term,
    },
    /// An event time from any recipe in the covariates and `treatment`. The optimal rule gives the
    /// arm with the highest restricted mean.
    Own(Variable),
}

pub(super) struct Patients {
    pub covariates: Frame,
    pub treatment: Vec<u8>,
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
        frame.set("treatment", numbers(&self.treatment));
        frame
    }
}

impl ItrModel {
    /// What each arm but 0 adds to the log time; none if the model has no such terms.
    pub fn contrasts(&self) -> &[Term] {
        match &self.time {
            EventTime::Accelerated { contrasts, .. } => contrasts,
            EventTime::Own(_) => &[],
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
            treatment: self.assignment.draw(source, &covariates)?,
            covariates,
        })
    }

    /// T for each row under each of these assignments of `arms`, from the same random numbers.
    pub(super) fn times<const N: usize>(
        &self,
        source: &mut Source,
        covariates: &Frame,
        arms: [&[u8]; N],
    ) -> Result<[Vec<f64>; N], DesignError> {
        let mut all = [(); N].map(|()| Vec::new());
        match &self.time {
            EventTime::Accelerated {
                baseline,
                contrasts,
                error,
            } => {
                let baseline = source.draw(baseline, covariates)?;
                let contrasts = contrasts.iter().map(|term| term.evaluate(covariates));
                let contrasts = contrasts.collect::<Result<Vec<_>, _>>()?;
                let error = source.draw(error, covariates)?;
                for (times, treated) in all.iter_mut().zip(arms) {
                    let effect = |row: usize| match treated[row] {
                        0 => 0.0,
                        arm => contrasts[usize::from(arm) - 1][row],
                    };
                    times.extend(
                        (0..treated.len())
                            .map(|row| libm::exp(baseline[row] + effect(row) + error[row])),
                    );
                }
            }
            EventTime::Own(variable) => {
                let (start, mut frame) = (source.clone(), covariates.clone());
                for (times, treated) in all.iter_mut().zip(arms) {
                    frame.set("treatment", numbers(treated));
                    source.clone_from(&start);
                    *times = variable.values(source, &frame)?;
                }
            }
        }
        Ok(all)
    }

    /// min(T, τ) for each row, in arm 0 and in `arm`.
    pub(super) fn restricted_times(
        &self,
        source: &mut Source,
        covariates: &Frame,
        arm: u8,
        horizon: f64,
    ) -> Result<[Vec<f64>; 2], DesignError> {
        let [none, all] = [0, arm].map(|arm| vec![arm; covariates.rows()]);
        let mut times = self.times(source, covariates, [&none, &all])?;
        times
            .iter_mut()
            .flatten()
            .for_each(|time| *time = time.min(horizon));
        Ok(times)
    }

    /// The factor by which `censoring_effect` shortens each subject's censoring time.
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

/// The column `treatment` of these arms.
pub(super) fn numbers(arms: &[u8]) -> Vec<f64> {
    arms.iter().map(|&arm| f64::from(arm)).collect()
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
