//! The log-rank test of two groups, with strata, delayed entry and weights on the event times.

use survlab_core::options::Kind;
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::{Failure, normal, options};

use super::life_table::{EventTime, Followed};
use super::order::strata;
use crate::vector::dot;

options! {
    /// The weight S(t−)^ρ · (1 − S(t−))^γ of an event time, where S is the Kaplan–Meier curve of
    /// both groups together. The default, 0 and 0, is the ordinary test.
    #[derive(Copy)]
    LogRankWeights {
        /// Fleming and Harrington's ρ, which stresses early differences.
        rho: f64 = 0.0 => Kind::NOT_NEGATIVE,
        /// Their γ, which stresses late ones.
        gamma: f64 = 0.0 => Kind::NOT_NEGATIVE,
    }
}

/// How event times are weighted, by the Kaplan–Meier curve S of both groups in their stratum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weighting {
    /// By Fleming and Harrington's family.
    FlemingHarrington(LogRankWeights),
    /// By Magirr and Burman's 1/max(S(t−), S(t*)), at this t*.
    ModestUntil(f64),
    /// By 1/max(S(t−), s*), at this s*.
    ModestAbove(f64),
}

impl Weighting {
    /// The weight of each line of `table`.
    fn weights(self, table: &[EventTime]) -> Vec<f64> {
        let surviving = |it: &EventTime| 1.0 - total(it.events) / total(it.at_risk);
        let before = table.iter().scan(1.0, |survival, line| {
            Some(std::mem::replace(survival, *survival * surviving(line)))
        });
        let power = |base: f64, exponent: f64| match exponent {
            0.0 => 1.0,
            1.0 => base,
            _ => libm::pow(base, exponent),
        };
        let floor = match self {
            Self::FlemingHarrington(LogRankWeights {
                rho: 0.0,
                gamma: 0.0,
            }) => {
                return vec![1.0; table.len()];
            }
            Self::FlemingHarrington(LogRankWeights { rho, gamma }) => {
                return before
                    .map(|s| power(s, rho) * power(1.0 - s, gamma))
                    .collect();
            }
            Self::ModestUntil(time) => {
                let early = table.iter().take_while(|line| line.time <= time);
                early.map(surviving).product()
            }
            Self::ModestAbove(floor) => floor,
        };
        before.map(|survival| 1.0 / survival.max(floor)).collect()
    }
}

/// A test that two groups have the same hazard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogRank {
    /// The weighted sum of observed minus expected events in the treated group.
    pub score: f64,
    /// Its hypergeometric variance, which allows for ties.
    pub variance: f64,
}

impl LogRank {
    /// Compares the rows where `treated` is true with the others.
    ///
    /// # Errors
    /// If no event says anything about the difference.
    pub fn test(
        outcomes: &Outcomes,
        treated: &[bool],
        weights: LogRankWeights,
    ) -> Result<Self, Failure> {
        let no_columns = survlab_core::Covariates::new(outcomes.rows());
        let sample = TrialSample::new(outcomes.clone(), Some(treated.to_vec()), no_columns)?;
        Self::of(&sample, Weighting::FlemingHarrington(weights))
    }

    /// Compares the arms of `sample` within its strata.
    ///
    /// # Errors
    /// If no event says anything about the difference, or subjects have weights or clusters.
    pub fn of(sample: &TrialSample, weighting: Weighting) -> Result<Self, Failure> {
        let Scores { scores, covariance } = Scores::new(sample, &[weighting])?;
        Ok(Self {
            score: scores[0],
            variance: covariance[0][0],
        })
    }

    /// The standardised score: negative if the treated have fewer events than expected.
    pub fn z(self) -> f64 {
        self.score / self.variance.sqrt()
    }

    /// The two-sided p-value.
    pub fn p_value(self) -> f64 {
        normal::two_sided_p(self.z())
    }
}

/// The scores of several weightings of one sample. Each has a variance above 0.
pub(super) struct Scores {
    pub scores: Vec<f64>,
    pub covariance: Vec<Vec<f64>>,
}

impl Scores {
    pub fn new(sample: &TrialSample, weightings: &[Weighting]) -> Result<Self, Failure> {
        if sample.weights().is_some() || sample.clusters().is_some() {
            return Err(Failure::new(
                "a log-rank test takes no case weights or clusters",
            ));
        }
        let followed = Followed {
            outcomes: sample.outcomes(),
            treated: sample.treatment(),
            entry: sample.entry(),
            weights: None,
        };
        let count = weightings.len();
        let (mut scores, mut covariance) = (vec![0.0; count], vec![vec![0.0; count]; count]);
        for rows in strata(sample) {
            let table = followed.life_table(&rows);
            let (excess, variance): (Vec<f64>, Vec<f64>) = table.iter().map(moments).unzip();
            let weights = Vec::from_iter(weightings.iter().map(|it| it.weights(&table)));
            for (j, own) in weights.iter().enumerate() {
                scores[j] += dot(own, &excess);
                let weighted = Vec::from_iter(own.iter().zip(&variance).map(|(w, v)| w * v));
                for (k, other) in weights.iter().enumerate() {
                    covariance[j][k] += dot(&weighted, other);
                }
            }
        }
        match (0..count).all(|j| covariance[j][j].is_normal()) {
            true => Ok(Self { scores, covariance }),
            false => Err(Failure::new("too few events while both groups are at risk")),
        }
    }
}

/// The treated group's events less those expected, and the variance of that.
fn moments(line: &EventTime) -> (f64, f64) {
    let (at_risk, events) = (total(line.at_risk), total(line.events));
    let share = line.at_risk[1] / at_risk;
    let ties = (at_risk - events) / (at_risk - 1.0).max(1.0);
    (
        line.events[1] - events * share,
        events * share * (1.0 - share) * ties,
    )
}

fn total([control, treated]: [f64; 2]) -> f64 {
    control + treated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_rows_with_ties_match_hand_algebra() {
        let outcomes = Outcomes::new(
            vec![2.0, 1.0, 2.0, 3.0, 2.0],
            vec![true, true, false, true, true],
        )
        .unwrap();
        let treated = [true, false, true, true, false];
        let test = |rho, gamma| LogRank::test(&outcomes, &treated, LogRankWeights { rho, gamma });
        // At time 1 the terms are −3/5 and 6/25; at time 2, where S(t−) = 4/5, −1/2 and 1/4.
        for (rho, gamma, score, variance) in [
            (0.0, 0.0, -1.1, 0.49),
            (1.0, 0.0, -1.0, 0.4),
            (0.0, 1.0, -0.1, 0.01),
        ] {
            let test = test(rho, gamma).unwrap();
            assert!((test.score - score).abs() + (test.variance - variance).abs() < 1e-15);
        }
        assert!(LogRank::test(&outcomes, &[true; 5], LogRankWeights::default()).is_err());
    }
}
