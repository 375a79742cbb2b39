//! A rule among several arms: an index for each pair, and the arm whose worst index is highest.

use serde::{Deserialize, Serialize};
use survlab_core::Covariates;
use survlab_core::sample::ItrSample;

use super::gain::ExpectedGain;
use crate::additive::Additive;
use crate::vector::dot;

/// The comparison of two arms within an [`ArmsRule`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PairRule {
    /// The numbers of the two arms.
    pub arms: [u8; 2],
    /// The pair's index, which is positive where the second arm is better.
    pub index: Additive,
    /// The expected gain of the second arm over the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_gain: Option<ExpectedGain>,
}

/// Gives each patient the arm that wins against every other. If the comparisons form a circle,
/// it gives the arm that loses by the least. A tie goes to the lower number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ArmsRule {
    /// The rule of each pair, in the order of [`ItrSample::pairs`].
    pub pairs: Vec<PairRule>,
}

/// What an [`ArmsRule`] says of one patient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArmChoice {
    /// The arm to give.
    pub arm: u8,
    /// The arm against which the chosen arm does worst.
    pub runner_up: u8,
    /// The chosen arm's index against the runner-up. It is negative only if the pairwise
    /// preferences form a cycle.
    pub index: f64,
}

impl ArmsRule {
    /// The rule with each index divided by its root mean square on the labelled rows of `sample`,
    /// which makes the pairs comparable. A lone pair needs no scale.
    pub(super) fn new(mut pairs: Vec<PairRule>, sample: &ItrSample) -> Self {
        if pairs.len() > 1 {
            let labelled = sample.covariates().head(sample.labelled());
            for pair in &mut pairs {
                let index = pair.index.at(&labelled);
                let size = (dot(&index, &index) / index.len() as f64).sqrt();
                if size.is_normal() {
                    pair.index = pair.index.times(1.0 / size);
                }
            }
        }
        Self { pairs }
    }

    /// Whether the rule suits this many arms and covariates, which one read from a file may not.
    pub fn fits(&self, arm_count: u8, covariates: usize) -> bool {
        let fits = |function: &Additive| {
            function.coefficients.len() == covariates + 1 && function.is_whole()
        };
        let is_whole = |pair: &PairRule| {
            let mut gain = pair.expected_gain.iter();
            fits(&pair.index) && gain.all(|gain| gain.horizon > 0.0 && fits(&gain.function))
        };
        let arms = self.pairs.iter().map(|pair| pair.arms);
        (2..=ItrSample::MOST_ARMS).contains(&arm_count)
            && arms.eq(ItrSample::pairs(arm_count))
            && self.pairs.iter().all(is_whole)
    }

    /// The choice for each row. Columns are matched by position.
    ///
    /// # Panics
    /// Unless the rule [`fits`](Self::fits) the covariates.
    pub fn choose(&self, covariates: &Covariates) -> Vec<ArmChoice> {
        let indices = Vec::from_iter(self.pairs.iter().map(|pair| pair.index.at(covariates)));
        let last = self.pairs.last().map_or(0, |pair| pair.arms[1]);
        let unbeaten = |arm| ArmChoice {
            arm,
            runner_up: u8::from(arm == 0),
            index: f64::INFINITY,
        };
        let mut worst = Vec::new();
        let choose = |row: usize| {
            worst.clear();
            worst.extend((0..=last).map(unbeaten));
            for (pair, indices) in self.pairs.iter().zip(&indices) {
                let ([first, second], lead) = (pair.arms, indices[row]);
                for (arm, runner_up, index) in [(first, second, -lead), (second, first, lead)] {
                    if index < worst[usize::from(arm)].index {
                        worst[usize::from(arm)] = ArmChoice {
                            arm,
                            runner_up,
                            index,
                        };
                    }
                }
            }
            let higher = |best: ArmChoice, next: &ArmChoice| match next.index > best.index {
                true => *next,
                false => best,
            };
            worst.iter().fold(worst[0], higher)
        };
        (0..covariates.rows()).map(choose).collect()
    }

    /// The arm of each row's [choice](Self::choose).
    pub fn decide(&self, covariates: &Covariates) -> Vec<u8> {
        self.choose(covariates)
            .iter()
            .map(|choice| choice.arm)
            .collect()
    }

    /// What the arm of each row's choice is expected to gain over its runner-up; none unless
    /// every pair has an expected gain.
    pub fn expected_gains(
        &self,
        covariates: &Covariates,
        choices: &[ArmChoice],
    ) -> Option<Vec<f64>> {
        let mut gains = vec![0.0; choices.len()];
        for pair in &self.pairs {
            let of_second = pair.expected_gain.as_ref()?.at(covariates);
            for (row, choice) in choices.iter().enumerate() {
                if pair.arms == [choice.runner_up, choice.arm] {
                    gains[row] = of_second[row];
                } else if pair.arms == [choice.arm, choice.runner_up] {
                    gains[row] = -of_second[row];
                }
            }
        }
        Some(gains)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arm_that_wins_every_pair_is_chosen_and_in_a_circle_the_one_that_loses_least() {
        // Arm 1 leads arm 0 by x, arm 2 leads arm 0 by −2, and arm 2 leads arm 1 by 1.
        let lines = [vec![0.0, 1.0], vec![-2.0, 0.0], vec![1.0, 0.0]];
        let pair = |(arms, line): ([u8; 2], Vec<f64>)| PairRule {
            arms,
            index: line.clone().into(),
            expected_gain: Some(ExpectedGain {
                horizon: 9.0,
                function: line.into(),
            }),
        };
        let rule = ArmsRule {
            pairs: ItrSample::pairs(3).zip(lines).map(pair).collect(),
        };
        assert!(rule.fits(3, 1) && !rule.fits(4, 1) && !rule.fits(3, 2));
        let rows = Covariates::new(3).with("x", vec![-3.0, 0.5, 3.0]);
        let choices = rule.choose(&rows);
        let found = choices
            .iter()
            .map(|choice| (choice.arm, choice.runner_up, choice.index));
        assert_eq!(
            Vec::from_iter(found),
            [(0, 2, 2.0), (0, 1, -0.5), (1, 2, -1.0)]
        );
        assert_eq!(
            rule.expected_gains(&rows, &choices),
            Some(vec![2.0, -0.5, -1.0])
        );
    }
}
