//! Data for a U-shaped relation between a biomarker and risk.

use super::Outcomes;
use crate::{Column, Covariates, Frame};

/// Censored times, with each subject's biomarker and covariates.
#[derive(Clone, Debug, PartialEq)]
pub struct UShapeSample {
    /// One outcome for each subject.
    pub outcomes: Outcomes,
    /// What the risk may depend on.
    pub subjects: Subjects,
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

    /// The biomarker, each covariate once, and the subgroup as text.
    pub fn to_frame(&self) -> Frame {
        let mut frame = Frame::new(self.rows());
        frame.set(&self.biomarker_name, self.biomarker.clone());
        for (name, column) in [&self.left, &self.right, &self.shared]
            .into_iter()
            .flat_map(Covariates::iter)
        {
            frame.set(name, column.to_vec());
        }
        if let Some(all) = &self.subgroups {
            let levels = all.member.iter().map(|&k| Some(all.levels[k].clone()));
            frame.set(&all.name, Column::Text(levels.collect()));
        }
        frame
    }
}

impl UShapeSample {
    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            outcomes: self.outcomes.select(rows),
            subjects: self.subjects.select(rows),
        }
    }

    /// Columns `time` and `event`, then those of [`Subjects::to_frame`].
    pub fn to_frame(&self) -> Frame {
        let mut frame = Frame::new(self.subjects.rows());
        frame.set("time", self.outcomes.time.clone());
        frame.set("event", self.outcomes.event.as_slice());
        for (name, column) in self.subjects.to_frame().columns() {
            frame.set(name, column.clone());
        }
        frame
    }
}
