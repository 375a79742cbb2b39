//! Data for an individualised treatment rule.

use super::Outcomes;
use super::check::{SampleError, check_covariates, check_lengths};
use crate::{Covariates, Frame};

/// n labelled rows followed by N unlabelled ones, which have covariates and treatment only.
#[derive(Clone, Debug, PartialEq)]
pub struct ItrSample {
    outcomes: Outcomes,
    arms: Vec<u8>,
    arm_count: u8,
    /// Whether each row's arm is other than 0.
    treatment: Vec<bool>,
    covariates: Covariates,
    confounders: Covariates,
}

impl ItrSample {
    /// The most arms. A rule compares each pair of them, so its cost grows with their square.
    pub const MOST_ARMS: u8 = 8;

    /// The `outcomes` of the first n rows, with the arm and the covariates of all n + N.
    ///
    /// # Errors
    /// If the lengths do not fit, or a covariate is not finite.
    pub fn new(
        outcomes: Outcomes,
        treatment: Vec<bool>,
        covariates: Covariates,
    ) -> Result<Self, SampleError> {
        let arms = treatment.into_iter().map(u8::from).collect();
        Self::of_arms(outcomes, arms, 2, covariates)
    }

    /// A sample with `arm_count` arms, which are numbered from 0.
    ///
    /// # Errors
    /// If the sample fails the checks of [`new`](Self::new).
    ///
    /// # Panics
    /// Unless `arm_count` is from 2 to [`MOST_ARMS`](Self::MOST_ARMS), and above all `arms`.
    pub fn of_arms(
        outcomes: Outcomes,
        arms: Vec<u8>,
        arm_count: u8,
        covariates: Covariates,
    ) -> Result<Self, SampleError> {
        assert!((2..=Self::MOST_ARMS).contains(&arm_count), "number of arms");
        assert!(arms.iter().all(|&arm| arm < arm_count), "number of an arm");
        check_lengths(outcomes.rows() <= arms.len())?;
        check_covariates(&covariates, arms.len())?;
        Ok(Self {
            confounders: Covariates::new(arms.len()),
            treatment: arms.iter().map(|&arm| arm != 0).collect(),
            outcomes,
            arms,
            arm_count,
            covariates,
        })
    }

    /// This sample with only the covariates at these `positions`.
    #[must_use]
    pub fn with_only(self, positions: &[usize]) -> Self {
        Self {
            covariates: self.covariates.keep(positions.iter().copied()),
            ..self
        }
    }

    /// The sample with `confounders`, which are adjusted for but are no part of a rule.
    ///
    /// # Errors
    /// If the sample fails the checks of [`new`](Self::new).
    pub fn with_confounders(self, confounders: Covariates) -> Result<Self, SampleError> {
        check_covariates(&confounders, self.rows())?;
        Ok(Self {
            confounders,
            ..self
        })
    }

    /// The outcomes of the labelled rows.
    #[inline]
    pub fn outcomes(&self) -> &Outcomes {
        &self.outcomes
    }

    /// The number of each row's arm.
    #[inline]
    pub fn arms(&self) -> &[u8] {
        &self.arms
    }

    /// How many arms there are.
    pub fn arm_count(&self) -> u8 {
        self.arm_count
    }

    /// A, for all rows: whether the arm is other than 0.
    #[inline]
    pub fn treatment(&self) -> &[bool] {
        &self.treatment
    }

    /// X without its intercept, for all rows.
    #[inline]
    pub fn covariates(&self) -> &Covariates {
        &self.covariates
    }

    /// The confounders, for all rows.
    pub fn confounders(&self) -> &Covariates {
        &self.confounders
    }

    /// The covariates and then the confounders, for all rows.
    pub fn covariates_and_confounders(&self) -> Covariates {
        let append =
            |all: Covariates, (name, values): (&str, &[f64])| all.with(name, values.to_vec());
        self.confounders
            .iter()
            .fold(self.covariates.clone(), append)
    }

    /// n, the number of labelled rows.
    pub fn labelled(&self) -> usize {
        self.outcomes.rows()
    }

    /// n + N.
    pub fn rows(&self) -> usize {
        self.treatment.len()
    }

    /// The given rows, of which the labelled ones come first; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let labelled = rows.partition_point(|&row| row < self.labelled());
        Self {
            outcomes: self.outcomes.select(&rows[..labelled]),
            arms: rows.iter().map(|&row| self.arms[row]).collect(),
            arm_count: self.arm_count,
            treatment: rows.iter().map(|&row| self.treatment[row]).collect(),
            covariates: self.covariates.select(rows),
            confounders: self.confounders.select(rows),
        }
    }

    /// Each pair of arms, the lower number first: (0, 1), (0, 2), (1, 2), (0, 3) and so on.
    pub fn pairs(arm_count: u8) -> impl Iterator<Item = [u8; 2]> + Clone {
        (1..arm_count).flat_map(|second| (0..second).map(move |first| [first, second]))
    }

    /// The members of `rows` that are in a `pair` of arms, and the two-arm sample that they make.
    /// The second arm of the pair counts as treated.
    pub fn of_pair(&self, pair: [u8; 2], rows: impl Iterator<Item = usize>) -> (Vec<usize>, Self) {
        let rows = Vec::from_iter(rows.filter(|&row| pair.contains(&self.arms[row])));
        let treatment = Vec::from_iter(rows.iter().map(|&row| self.arms[row] == pair[1]));
        let sample = Self {
            arms: treatment.iter().map(|&treated| u8::from(treated)).collect(),
            arm_count: 2,
            treatment,
            ..self.select(&rows)
        };
        (rows, sample)
    }

    /// Columns `time`, `event` (both missing on unlabelled rows), `treatment`, the covariates and
    /// the confounders.
    pub fn to_frame(&self) -> Frame {
        let mut frame = self.outcomes.to_frame(self.rows());
        frame.set(
            "treatment",
            Vec::from_iter(self.arms.iter().map(|&arm| f64::from(arm))),
        );
        self.confounders
            .appended_to(self.covariates.appended_to(frame))
    }
}
