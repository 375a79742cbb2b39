//! Data for a U-shaped relation between a biomarker and risk.

use super::check::{SampleError, check_column, check_covariates, check_lengths};
use super::{Outcomes, TrialSample};
use crate::{Column, Covariates, Frame};

/// Censored times, with each subject's biomarker and covariates. Subjects may enter late.
#[derive(Clone, Debug, PartialEq)]
pub struct UShapeSample {
    outcomes: Outcomes,
    subjects: Subjects,
    entry: Option<Vec<f64>>,
}

/// A biomarker and covariates, sorted by the part that they play in a U-shaped risk index.
#[derive(Clone, Debug, PartialEq)]
pub struct Subjects {
    /// The biomarker's name.
    pub biomarker_name: String,
    /// X, the biomarker.
    pub biomarker: Vec<f64>,
    /// Z₁: covariates of the arm on which risk falls with X.
    pub left: Covariates,
    /// Z₂: covariates of the arm on which risk rises with X. One may be in Z₁ too.
    pub right: Covariates,
    /// W: covariates that move both arms alike, and so leave the critical point in place.
    pub shared: Covariates,
    /// Groups that each have their own critical point and right slope.
    pub subgroups: Option<Subgroups>,
}

/// A partition of the subjects.
#[derive(Clone, Debug, PartialEq)]
pub struct Subgroups {
    /// The name of the grouping variable.
    pub name: String,
    /// The groups' names. The first is the reference.
    pub levels: Vec<String>,
    /// Each subject's position in `levels`.
    pub member: Vec<usize>,
}

impl Subjects {
    /// A biomarker with no covariates and no subgroups yet.
    pub fn new(name: &str, biomarker: Vec<f64>) -> Self {
        let none = Covariates::new(biomarker.len());
        Self {
            biomarker_name: name.to_owned(),
            biomarker,
            left: none.clone(),
            right: none.clone(),
            shared: none,
            subgroups: None,
        }
    }

    /// The number of subjects.
    pub fn rows(&self) -> usize {
        self.biomarker.len()
    }

    /// The left, right and shared covariates.
    pub fn parts(&self) -> [&Covariates; 3] {
        [&self.left, &self.right, &self.shared]
    }

    /// The number of groups: 1 without subgroups.
    pub fn groups(&self) -> usize {
        self.subgroups.as_ref().map_or(1, |all| all.levels.len())
    }

    /// The group of a row: 0 without subgroups.
    #[inline]
    pub fn group(&self, row: usize) -> usize {
        self.subgroups.as_ref().map_or(0, |all| all.member[row])
    }

    /// The rows of a group.
    pub fn members(&self, group: usize) -> Vec<usize> {
        (0..self.rows())
            .filter(|&row| self.group(row) == group)
            .collect()
    }

    /// The name of a group's estimand: `stem:level`, or `stem` alone without subgroups.
    pub fn estimand(&self, stem: &str, group: usize) -> String {
        match &self.subgroups {
            Some(all) => format!("{stem}:{}", all.levels[group]),
            None => stem.to_owned(),
        }
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            biomarker_name: self.biomarker_name.clone(),
            biomarker: rows.iter().map(|&row| self.biomarker[row]).collect(),
            left: self.left.select(rows),
            right: self.right.select(rows),
            shared: self.shared.select(rows),
            subgroups: self.subgroups.as_ref().map(|all| Subgroups {
                name: all.name.clone(),
                levels: all.levels.clone(),
                member: rows.iter().map(|&row| all.member[row]).collect(),
            }),
        }
    }

    /// Copies of one row that differ only in the biomarker, which takes the given values.
    #[must_use]
    pub fn along(&self, row: usize, biomarker: Vec<f64>) -> Self {
        let copies = self.select(&vec![row; biomarker.len()]);
        Self {
            biomarker,
            ..copies
        }
    }
}

impl UShapeSample {
    /// One outcome for each of `subjects`.
    ///
    /// # Errors
    /// If the lengths differ, a subgroup has no name, or a value is not finite.
    pub fn new(outcomes: Outcomes, subjects: Subjects) -> Result<Self, SampleError> {
        let rows = outcomes.rows();
        let covers = |all: &Subgroups| {
            all.member.len() == rows && all.member.iter().all(|&k| k < all.levels.len())
        };
        check_lengths(subjects.rows() == rows && subjects.subgroups.iter().all(covers))?;
        check_column(&subjects.biomarker_name, &subjects.biomarker)?;
        subjects
            .parts()
            .into_iter()
            .try_for_each(|part| check_covariates(part, rows))?;
        Ok(Self {
            outcomes,
            subjects,
            entry: None,
        })
    }

    /// Each subject is at risk only after their time of `entry`, as when age is the time scale.
    ///
    /// # Errors
    /// If one does not enter before their follow-up ends.
    pub fn entering(mut self, entry: Vec<f64>) -> Result<Self, SampleError> {
        self.entry = Some(entry);
        self.regression(Covariates::new(self.outcomes.rows()))?;
        Ok(self)
    }

    /// A sample with the same outcomes and entry times, for a regression on other columns.
    ///
    /// # Errors
    /// If the lengths differ, or a regressor is not finite.
    pub fn regression(&self, regressors: Covariates) -> Result<TrialSample, SampleError> {
        let sample = TrialSample::new(self.outcomes.clone(), None, regressors)?;
        match &self.entry {
            Some(entry) => sample.entering(entry.clone()),
            None => Ok(sample),
        }
    }

    /// A sample with the same outcomes and entry times, for other `subjects`.
    ///
    /// # Errors
    /// If the sample fails the checks of [`new`](Self::new).
    pub fn with_subjects(&self, subjects: Subjects) -> Result<Self, SampleError> {
        Ok(Self {
            entry: self.entry.clone(),
            ..Self::new(self.outcomes.clone(), subjects)?
        })
    }

    /// The outcomes.
    #[inline]
    pub fn outcomes(&self) -> &Outcomes {
        &self.outcomes
    }

    /// The times of delayed entry.
    pub fn entry(&self) -> Option<&[f64]> {
        self.entry.as_deref()
    }

    /// What the risk may depend on.
    #[inline]
    pub fn subjects(&self) -> &Subjects {
        &self.subjects
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            outcomes: self.outcomes.select(rows),
            subjects: self.subjects.select(rows),
            entry: self
                .entry()
                .map(|entry| rows.iter().map(|&row| entry[row]).collect()),
        }
    }

    /// Columns `time` and `event`, the biomarker, each covariate once, and the subgroup as text.
    pub fn to_frame(&self) -> Frame {
        let (subjects, mut frame) = (&self.subjects, self.outcomes.to_frame(self.outcomes.rows()));
        frame.set(&subjects.biomarker_name, subjects.biomarker.clone());
        for part in subjects.parts() {
            frame = part.appended_to(frame);
        }
        if let Some(all) = &subjects.subgroups {
            let levels = all.member.iter().map(|&k| Some(all.levels[k].clone()));
            frame.set(&all.name, Column::Text(levels.collect()));
        }
        frame
    }
}
