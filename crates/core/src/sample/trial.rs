//! Right-censored data from a two-arm trial, or for a regression.

use super::check::{SampleError, check_covariates, check_lengths};
use super::{Interval, Outcomes};
use crate::{Covariates, Frame, Groups};

/// What ends a row's follow-up, where events compete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// No event.
    Censored,
    /// The event of interest.
    OfInterest,
    /// A competing event, which prevents the event of interest.
    Competing,
}

/// What some columns of a sample are for, beside its regressors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The covariates of a model of the treatment.
    Propensity,
    /// The covariates of a model of censoring.
    Censoring,
    /// One column, which is 1 for a censored row that the model of censoring counts.
    Dropout,
    /// The regressors as they would be if everyone were a control.
    Untreated,
    /// The regressors as they would be if everyone were treated.
    Treated,
    /// What time-dependent regressors are computed from.
    TimeDependent,
    /// What subjects are ranked or compared by.
    Compared,
}

/// Rows with an outcome, covariates and, in a trial, an arm. They may enter late, have weights,
/// and come in strata or clusters. A subject may have several rows, and events several causes.
#[derive(Clone, Debug, PartialEq)]
pub struct TrialSample {
    outcomes: Outcomes,
    treatment: Option<Vec<bool>>,
    regressors: Covariates,
    entry: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
    strata: Option<Groups>,
    clusters: Option<Groups>,
    subjects: Option<Groups>,
    causes: Option<Vec<Cause>>,
    /// The last time at which each event had not happened, if it is seen only later.
    left_ends: Option<Vec<f64>>,
    auxiliary: Vec<(Purpose, Covariates)>,
}

impl TrialSample {
    /// The outcomes, the arms if there are any, and the regressors.
    ///
    /// # Errors
    /// If the lengths differ, or a regressor is not finite.
    pub fn new(
        outcomes: Outcomes,
        treatment: Option<Vec<bool>>,
        regressors: Covariates,
    ) -> Result<Self, SampleError> {
        check_lengths(treatment.iter().all(|arms| arms.len() == outcomes.rows()))?;
        check_covariates(&regressors, outcomes.rows())?;
        Ok(Self {
            outcomes,
            treatment,
            regressors,
            entry: None,
            weights: None,
            strata: None,
            clusters: None,
            subjects: None,
            causes: None,
            left_ends: None,
            auxiliary: Vec::new(),
        })
    }

    /// Each subject is at risk only after their time of `entry`.
    ///
    /// # Errors
    /// If one does not enter before their follow-up ends.
    pub fn entering(mut self, entry: Vec<f64>) -> Result<Self, SampleError> {
        check_lengths(entry.len() == self.outcomes.rows())?;
        let mut pairs = entry.iter().zip(self.outcomes.time());
        if let Some(row) = pairs.position(|(entry, time)| entry.is_nan() || entry >= time) {
            return Err(SampleError::Entry(row));
        }
        self.entry = Some(entry);
        Ok(self)
    }

    /// The sample with case weights: a row of weight 2 counts as two rows.
    ///
    /// # Errors
    /// If a weight is not a finite number above 0.
    pub fn weighted(mut self, weights: Vec<f64>) -> Result<Self, SampleError> {
        check_lengths(weights.len() == self.outcomes.rows())?;
        let usable = weights.iter().all(|&it| it > 0.0 && it.is_finite());
        self.weights = Some(usable.then_some(weights).ok_or(SampleError::Weight)?);
        Ok(self)
    }

    /// Subjects who agree on these `columns` share a baseline hazard.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn stratified(mut self, columns: &[Vec<f64>]) -> Result<Self, SampleError> {
        self.strata = Some(self.groups(columns)?);
        Ok(self)
    }

    /// Subjects who agree on this `column` are not independent.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn clustered(mut self, column: Vec<f64>) -> Result<Self, SampleError> {
        self.clusters = Some(self.groups(&[column])?);
        Ok(self)
    }

    /// Rows that agree on this `id` are one subject's.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn identified(mut self, id: Vec<f64>) -> Result<Self, SampleError> {
        self.subjects = Some(self.groups(&[id])?);
        Ok(self)
    }

    /// Only the events that are `of_interest` are; the others compete with them.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn competing(mut self, of_interest: &[bool]) -> Result<Self, SampleError> {
        check_lengths(of_interest.len() == self.outcomes.rows())?;
        let cause = |(&event, &is_of_interest): (&bool, &bool)| match (event, is_of_interest) {
            (false, _) => Cause::Censored,
            (true, true) => Cause::OfInterest,
            (true, false) => Cause::Competing,
        };
        let rows = self.outcomes.event().iter().zip(of_interest);
        self.causes = Some(rows.map(cause).collect());
        Ok(self)
    }

    /// Each event is known only to be after its `left` end, and by its time.
    ///
    /// # Errors
    /// If a left end is negative, or after the row's time.
    pub fn interval_censored(mut self, left: Vec<f64>) -> Result<Self, SampleError> {
        check_lengths(left.len() == self.outcomes.rows())?;
        let mut ends = left.iter().zip(self.outcomes.time());
        let are_in_order = ends.all(|(left, &time)| (0.0..=time).contains(left));
        self.left_ends = Some(are_in_order.then_some(left).ok_or(SampleError::Reversed)?);
        Ok(self)
    }

    /// The sample with auxiliary `columns` for a `purpose`.
    ///
    /// # Errors
    /// If the lengths differ, or a covariate of a model is not finite.
    pub fn with_auxiliary(
        mut self,
        purpose: Purpose,
        columns: Covariates,
    ) -> Result<Self, SampleError> {
        match purpose {
            Purpose::Dropout | Purpose::TimeDependent | Purpose::Compared => {
                check_lengths(columns.rows() == self.outcomes.rows())?
            }
            _ => check_covariates(&columns, self.outcomes.rows())?,
        }
        self.auxiliary.retain(|(own, _)| *own != purpose);
        self.auxiliary.push((purpose, columns));
        Ok(self)
    }

    /// The sample with `regressors` in place of its own.
    ///
    /// # Errors
    /// If the lengths differ, or a regressor is not finite.
    pub fn with_regressors(self, regressors: Covariates) -> Result<Self, SampleError> {
        check_covariates(&regressors, self.outcomes.rows())?;
        Ok(Self { regressors, ..self })
    }

    /// The sample with each row at risk from `entry` until its time in `outcomes`.
    ///
    /// # Errors
    /// If the lengths differ, or a row does not start before it ends.
    pub fn respanned(self, entry: Vec<f64>, outcomes: Outcomes) -> Result<Self, SampleError> {
        check_lengths(outcomes.rows() == self.outcomes.rows())?;
        Self { outcomes, ..self }.entering(entry)
    }

    /// A copy whose outcomes have no competing events. Its causes still show them.
    #[must_use]
    pub fn with_events_of_interest(&self) -> Self {
        let mut sample = self.clone();
        if let Some(causes) = &self.causes {
            let event = causes.iter().map(|&cause| cause == Cause::OfInterest);
            sample.outcomes = self.outcomes.with_events(event.collect());
        }
        sample
    }

    /// The given rows, in the given order. A row that repeats keeps its stratum, cluster and subject.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(values: &Option<Vec<T>>, rows: &[usize]) -> Option<Vec<T>> {
            let values = values.as_ref()?;
            Some(rows.iter().map(|&row| values[row]).collect())
        }
        let regroup = |groups: &Option<Groups>| {
            let labels = pick(&groups.as_ref().map(Groups::labels), rows)?;
            Some(Groups::new(&[labels], (0..rows.len()).collect()))
        };
        Self {
            outcomes: self.outcomes.select(rows),
            treatment: pick(&self.treatment, rows),
            regressors: self.regressors.select(rows),
            entry: pick(&self.entry, rows),
            weights: pick(&self.weights, rows),
            strata: regroup(&self.strata),
            clusters: regroup(&self.clusters),
            subjects: regroup(&self.subjects),
            causes: pick(&self.causes, rows),
            left_ends: pick(&self.left_ends, rows),
            auxiliary: (self.auxiliary.iter())
                .map(|(purpose, columns)| (*purpose, columns.select(rows)))
                .collect(),
        }
    }

    /// The control arm and then the treated arm, each as a sample without arms or strata; or the whole
    /// sample as one such.
    pub fn arms(&self) -> Vec<Self> {
        let is_treated = |row: usize| self.treatment.as_ref().is_some_and(|arms| arms[row]);
        let arm = |arm: usize| {
            let rows = (0..self.outcomes.rows()).filter(|&row| usize::from(is_treated(row)) == arm);
            Self {
                treatment: None,
                strata: None,
                ..self.select(&Vec::from_iter(rows))
            }
        };
        (0..1 + usize::from(self.treatment.is_some()))
            .map(arm)
            .collect()
    }

    fn groups(&self, columns: &[Vec<f64>]) -> Result<Groups, SampleError> {
        let rows = self.outcomes.rows();
        check_lengths(columns.iter().all(|column| column.len() == rows))?;
        Ok(Groups::new(columns, (0..rows).collect()))
    }

    /// The sample's auxiliary columns for `purpose`.
    pub fn auxiliary(&self, purpose: Purpose) -> Option<&Covariates> {
        let found = self.auxiliary.iter().find(|(own, _)| *own == purpose);
        found.map(|(_, columns)| columns)
    }

    /// Whether the rows have case weights or censoring weights.
    pub fn is_weighted(&self) -> bool {
        self.weights.is_some() || self.auxiliary(Purpose::Censoring).is_some()
    }

    /// The times of delayed entry.
    pub fn entry(&self) -> Option<&[f64]> {
        self.entry.as_deref()
    }

    /// The weights.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The strata.
    pub fn strata(&self) -> Option<&Groups> {
        self.strata.as_ref()
    }

    /// The clusters.
    pub fn clusters(&self) -> Option<&Groups> {
        self.clusters.as_ref()
    }

    /// The rows of each subject, if the sample has ids.
    pub fn subjects(&self) -> Option<&Groups> {
        self.subjects.as_ref()
    }

    /// The groups of rows that are independent of each other: the clusters, or else the subjects.
    /// With `None`, each row is such a unit.
    pub fn units(&self) -> Option<&Groups> {
        self.clusters().or(self.subjects())
    }

    /// Whether a variance that takes the events for independent would be wrong: there are
    /// clusters, or a subject has several events.
    pub fn has_dependent_events(&self) -> bool {
        let event = self.outcomes.event();
        let repeats = |rows: &[usize]| rows.iter().filter(|&&row| event[row]).count() > 1;
        self.clusters.is_some() || self.subjects.iter().flat_map(Groups::iter).any(repeats)
    }

    /// Each row's cause, if events compete. The outcomes then have an event for either kind.
    pub fn causes(&self) -> Option<&[Cause]> {
        self.causes.as_deref()
    }

    /// For each row, the interval that holds its event time.
    pub fn intervals(&self) -> Vec<Interval> {
        let (time, event) = (self.outcomes.time(), self.outcomes.event());
        let left = self.left_ends.as_deref().unwrap_or(time);
        let interval = |row: usize| match event[row] {
            true => Interval::new(left[row], time[row]),
            false => Interval::new(time[row], f64::INFINITY),
        };
        (0..time.len()).map(interval).collect()
    }

    /// The outcomes.
    #[inline]
    pub fn outcomes(&self) -> &Outcomes {
        &self.outcomes
    }

    /// Whether each subject is in the treated arm; `None` if there are no arms.
    #[inline]
    pub fn treatment(&self) -> Option<&[bool]> {
        self.treatment.as_deref()
    }

    /// The columns of a regression, with the arm if it is in the model.
    #[inline]
    pub fn regressors(&self) -> &Covariates {
        &self.regressors
    }

    /// Columns `time`, `event` and the regressors.
    pub fn to_frame(&self) -> Frame {
        self.regressors
            .appended_to(self.outcomes.to_frame(self.outcomes.rows()))
    }
}
