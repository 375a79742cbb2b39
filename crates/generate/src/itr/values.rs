//! The true value E[min(T, τ)] of any rule, by quadrature on a lattice.

use survlab_core::{Covariates, Frame, stats};

use super::ItrModel;
use crate::{DesignError, POPULATION_ROWS, Source};

/// The subjects on which a rule's decisions are judged.
const JUDGED_ROWS: usize = 4096;

/// The errors over which each judged subject's gain is averaged.
const ERRORS: usize = 16;

/// The values of the optimal rule and of the two trivial ones, and the means to find any other's.
#[derive(Clone, Debug)]
pub struct TrueValues {
    /// Under the optimal rule.
    pub optimal: f64,
    /// With everyone treated.
    pub treat_all: f64,
    /// With no one treated.
    pub treat_none: f64,
    /// Subjects who stand for the population.
    pub judged: Covariates,
    /// What treatment adds to the restricted mean of each.
    gains: Vec<f64>,
}

impl TrueValues {
    /// The values at the horizon τ.
    ///
    /// # Errors
    /// If a formula is undefined for some subject.
    pub fn new(model: &ItrModel, horizon: f64) -> Result<Self, DesignError> {
        let mut lattice = Source::lattice();
        let population = model.covariates.draw(&mut lattice, POPULATION_ROWS)?;
        // Both arms get the same errors, so each gain has the sign of the contrast.
        let arms = |covariates: &Frame| -> Result<[Vec<f64>; 2], DesignError> {
            let arm = |treated: bool| -> Result<Vec<f64>, DesignError> {
                let times = model.times(&mut lattice.clone(), covariates, |_| treated)?;
                Ok(times.into_iter().map(|time| time.min(horizon)).collect())
            };
            Ok([arm(false)?, arm(true)?])
        };
        let [control, treated] = arms(&population)?;
        let better: Vec<f64> = control
            .iter()
            .zip(&treated)
            .map(|(a, b)| a.max(*b))
            .collect();

        let judged = Covariates::from(&population).head(JUDGED_ROWS);
        let repeated: Vec<usize> = (0..JUDGED_ROWS * ERRORS).map(|row| row / ERRORS).collect();
        let [without, with] = arms(&judged.select(&repeated).to_frame())?;
        let pairs = with.chunks(ERRORS).zip(without.chunks(ERRORS));
        Ok(Self {
            optimal: stats::mean(&better),
            treat_all: stats::mean(&treated),
            treat_none: stats::mean(&control),
            judged,
            gains: pairs
                .map(|(with, without)| stats::mean(with) - stats::mean(without))
                .collect(),
        })
    }

    /// What a rule loses against the optimal one, given whether it treats each judged subject.
    /// Its value is [`optimal`](Self::optimal) less this.
    pub fn regret(&self, treats: impl Iterator<Item = bool>) -> f64 {
        let loss = |(gain, treats): (&f64, bool)| gain.max(0.0) - f64::from(treats) * gain;
        self.gains.iter().zip(treats).map(loss).sum::<f64>() / self.gains.len() as f64
    }
}
