//! The log-rank test of two groups, with strata, delayed entry and weights on the event times.

use survlab_core::options::Kind;
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::{Failure, normal, on_lanes, options};

use super::order::{indicator, strata};
use super::risk_sets::{RiskSets, Ties};
use crate::vector::{dot, product, products_from_last};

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
    /// The weight of each subject's event, if it is not 1.
    fn weights(self, stratum: &Stratum<'_>, time: &[f64]) -> Option<Vec<f64>> {
        let power = |base: f64, exponent: f64| match exponent {
            0.0 => 1.0,
            1.0 => base,
            _ => libm::pow(base, exponent),
        };
        if self == Self::FlemingHarrington(LogRankWeights::default()) {
            return None;
        }
        let survival = stratum.survival();
        let before = survival[1..].iter();
        let floor = match self {
            Self::FlemingHarrington(LogRankWeights { rho, gamma }) => {
                let weight = |&s: &f64| power(s, rho) * power(1.0 - s, gamma);
                return Some(before.map(weight).collect());
            }
            Self::ModestUntil(until) => {
                survival[stratum.rows.partition_point(|&row| time[row] > until)]
            }
            Self::ModestAbove(floor) => floor,
        };
        // With delayed entry the curve may reach 0 before the last subject, whose term is then 0.
        let floor = floor.max(f64::MIN_POSITIVE);
        Some(before.map(|survival| 1.0 / survival.max(floor)).collect())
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
        let count = weightings.len();
        let (mut scores, mut covariance) = (vec![0.0; count], vec![vec![0.0; count]; count]);
        for rows in strata(sample) {
            let stratum = Stratum::new(sample, &rows);
            let [excess, variance] = stratum.moments();
            let weights = weightings
                .iter()
                .map(|it| it.weights(&stratum, sample.outcomes().time()));
            let weights = Vec::from_iter(weights);
            let weights = |j: usize| weights[j].as_deref().unwrap_or(&stratum.sets.event);
            for j in 0..count {
                scores[j] += dot(weights(j), &excess);
                let weighted = product(weights(j), &variance);
                for (k, covariance) in covariance[j].iter_mut().enumerate() {
                    *covariance += dot(&weighted, weights(k));
                }
            }
        }
        match (0..count).all(|j| covariance[j][j].is_normal()) {
            true => Ok(Self { scores, covariance }),
            false => Err(Failure::new("too few events while both groups are at risk")),
        }
    }
}

/// Some subjects, latest first, with the numbers at risk at each one's event.
struct Stratum<'a> {
    rows: &'a [usize],
    sets: RiskSets,
    treated: Vec<f64>,
    at_risk: Vec<f64>,
    treated_at_risk: Vec<f64>,
}

impl<'a> Stratum<'a> {
    fn new(sample: &TrialSample, rows: &'a [usize]) -> Self {
        let mut sets = RiskSets::new(sample.outcomes(), rows, sample.entry(), Some(Ties::Breslow));
        let treated = match sample.treatment() {
            Some(arms) => indicator(arms, rows),
            None => vec![0.0; rows.len()],
        };
        let (mut at_risk, mut treated_at_risk) = (vec![1.0; rows.len()], treated.clone());
        sets.sum(&mut at_risk);
        sets.sum(&mut treated_at_risk);
        Self {
            rows,
            sets,
            treated,
            at_risk,
            treated_at_risk,
        }
    }

    /// For each event, its arm less the share treated among those at risk, and the variance of
    /// that; 0 for the censored.
    fn moments(&self) -> [Vec<f64>; 2] {
        let (mut excess, mut variance) = (self.treated.clone(), self.treated_at_risk.clone());
        let counts = self.sets.event.iter().zip(&self.at_risk);
        on_lanes!(_unit => for ((own, treated), (event, at_risk)) in excess.iter_mut().zip(&mut variance).zip(counts) {
            let share = *treated / at_risk.max(1.0);
            (*own, *treated) = (event * (*own - share), event * share * (1.0 - share));
        });
        for run in &self.sets.tied {
            let at_risk = self.at_risk[run.start];
            let without_replacement = (at_risk - run.len() as f64) / (at_risk - 1.0);
            (variance[run.clone()].iter_mut()).for_each(|it| *it *= without_replacement);
        }
        [excess, variance]
    }

    /// The Kaplan–Meier curve: entry k + 1 is its value just before subject k's event.
    fn survival(&self) -> Vec<f64> {
        let counts = self.sets.event.iter().zip(&self.at_risk);
        let factors = counts.map(|(event, at_risk)| 1.0 - event / at_risk.max(1.0));
        let mut survival = Vec::from_iter(factors.chain([1.0]));
        for run in &self.sets.tied {
            survival[run.clone()].fill(1.0);
            survival[run.start] -= run.len() as f64 / self.at_risk[run.start];
        }
        products_from_last(&mut survival);
        survival
    }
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
