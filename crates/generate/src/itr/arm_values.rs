//! The true value and the regret of a rule among any number of arms.

use survlab_core::Covariates;

use super::{ItrModel, TrueValues};
use crate::DesignError;

/// The truths of each other arm against arm 0, all on the same judged subjects.
#[derive(Clone, Debug)]
pub struct TrueArmValues(Vec<TrueValues>);

impl TrueArmValues {
    /// As [`TrueValues::new`], for each arm but 0.
    ///
    /// # Errors
    /// If a formula is undefined for some subject.
    pub fn new(model: &ItrModel, horizon: f64, is_precise: bool) -> Result<Self, DesignError> {
        let others = 1..model.assignment.arm_count();
        let values = others.map(|arm| TrueValues::new(model, arm, horizon, is_precise));
        values.collect::<Result<_, _>>().map(Self)
    }

    /// The truths of arms 1, 2 and so on against arm 0.
    pub fn against_first(&self) -> &[TrueValues] {
        &self.0
    }

    /// Subjects who stand for the population.
    pub fn judged(&self) -> &Covariates {
        &self.0[0].judged
    }

    /// The value of a rule that gives these `arms` to the judged subjects.
    pub fn value(&self, arms: &[u8]) -> f64 {
        let gains = (1..)
            .zip(&self.0)
            .map(|(arm, values)| values.gain(&is_given(arms, arm)));
        self.0[0].treat_none() + gains.sum::<f64>()
    }

    /// The value with everyone given `arm`.
    pub fn of_arm(&self, arm: u8) -> f64 {
        match usize::from(arm).checked_sub(1) {
            Some(other) => self.0[0].treat_none() + self.0[other].gain_of_all(),
            None => self.0[0].treat_none(),
        }
    }

    /// The regret of a rule that gives these `arms`: its loss of value against the optimal rule.
    /// With three or more arms, it is the mean loss of the judged subjects.
    pub fn regret(&self, arms: &[u8]) -> f64 {
        if let [only] = &self.0[..] {
            return only.regret(&is_given(arms, 1));
        }
        let loss = |(row, &arm): (usize, &u8)| {
            let best = self
                .0
                .iter()
                .map(|values| values.gains[row])
                .fold(0.0, f64::max);
            let own = usize::from(arm).checked_sub(1);
            best - own.map_or(0.0, |other| self.0[other].gains[row])
        };
        arms.iter().enumerate().map(loss).sum::<f64>() / arms.len() as f64
    }
}

fn is_given(arms: &[u8], arm: u8) -> Vec<bool> {
    arms.iter().map(|&own| own == arm).collect()
}
