//! The log-rank test of two groups, with strata, delayed entry and weights on the event times.

use std::ops::Range;

use survlab_core::options::Kind;
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::vector::positions;
use survlab_core::{Failure, normal, on_lanes, options};

use super::order::{Strata, indicator};
use super::risk_sets::{RiskSets, Ties};
use crate::vector::{dot, dots, product, products_from_last, sum};

options! {
    /// The weight S(t−)^ρ · (1 − S(t−))^γ of an event time, where S is the Kaplan–Meier curve of
    /// both groups together. The default, 0 and 0, is the ordinary test.
    #[derive(Copy)]
    LogRankWeights {
        /// The exponent ρ of the Fleming–Harrington weight S(t−)^ρ·(1 − S(t−))^γ, where S is the pooled
        /// Kaplan–Meier curve. A value above 0 stresses early differences.
        rho: f64 = 0.0 => Kind::NOT_NEGATIVE,
        /// The exponent γ of the Fleming–Harrington weight. A value above 0 stresses late differences.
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
    /// The weight of each of a stratum's falling event `times`, given its `survival` at each and then 1.
    pub(super) fn weights(self, times: &[f64], survival: &[f64]) -> Vec<f64> {
        let power = |base: f64, exponent: f64| match exponent {
            0.0 => 1.0,
            1.0 => base,
            _ => libm::pow(base, exponent),
        };
        let before = survival[1..].iter();
        let floor = match self {
            Self::FlemingHarrington(LogRankWeights { rho, gamma }) => {
                let weight = |&s: &f64| power(s, rho) * power(1.0 - s, gamma);
                return before.map(weight).collect();
            }
            Self::ModestUntil(until) => survival[times.partition_point(|&it| it > until)],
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
    /// The hypergeometric variance of the score, which allows for ties.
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

/// Statistics that are jointly normal about 0 if treatment has no effect, and negative if it does good.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// The statistics.
    pub scores: Vec<f64>,
    /// The covariance matrix of the statistics, row by row.
    pub covariance: Vec<Vec<f64>>,
}

impl Scores {
    /// As [`log_rank`](Self::log_rank), for a sample whose events are independent.
    pub(super) fn new(sample: &TrialSample, weightings: &[Weighting]) -> Result<Self, Failure> {
        match sample.has_dependent_events() {
            true => Err(Failure::new("a log-rank test takes no clusters")),
            false => Self::log_rank(sample, weightings),
        }
    }

    /// The log-rank score under each of `weightings`. The covariance takes events for independent;
    /// [`robust_log_rank`](Self::robust_log_rank) does not.
    ///
    /// # Errors
    /// If a score has no variance, or subjects have weights.
    pub fn log_rank(sample: &TrialSample, weightings: &[Weighting]) -> Result<Self, Failure> {
        if sample.weights().is_some() {
            return Err(Failure::new("a log-rank test takes no case weights"));
        }
        let count = weightings.len();
        let (mut scores, mut covariance) = (vec![0.0; count], vec![vec![0.0; count]; count]);
        let strata = Strata::of(sample);
        let mut terms = SubjectTerms::new(sample, &strata);
        if weightings == [Weighting::FlemingHarrington(LogRankWeights::default())] {
            (scores[0], covariance[0][0]) = (sum(&terms.excess), sum(&terms.variance));
        } else {
            terms.pool_ties();
            for place in &strata.places {
                let times = terms.by_time(place.clone(), &strata.rows, sample.outcomes().time());
                let weights = Vec::from_iter(
                    weightings
                        .iter()
                        .map(|own| own.weights(&times.time, &times.survival)),
                );
                for (j, own) in weights.iter().enumerate() {
                    scores[j] += dot(own, &times.excess);
                    let weighted = product(own, &times.variance);
                    dots(&weighted, &weights, |k, sum| covariance[j][k] += sum);
                }
            }
        }
        match (0..count).all(|j| covariance[j][j].is_normal()) {
            true => Ok(Self { scores, covariance }),
            false => Err(Failure::new("too few events while both groups are at risk")),
        }
    }
}

/// What each subject adds to the ordinary test, in the order of their [`Strata`].
struct SubjectTerms {
    sets: RiskSets,
    at_risk: Vec<f64>,
    /// For an event, its arm less the share treated among those at risk; 0 for the censored.
    excess: Vec<f64>,
    variance: Vec<f64>,
}

/// What each event time of a stratum adds to the ordinary test.
struct EventTimes {
    time: Vec<f64>,
    excess: Vec<f64>,
    variance: Vec<f64>,
    /// The pooled Kaplan–Meier curve at each event time, and then 1.
    survival: Vec<f64>,
}

impl SubjectTerms {
    fn new(sample: &TrialSample, strata: &Strata<'_>) -> Self {
        let rows = &*strata.rows;
        let sets = RiskSets::new(
            sample.outcomes(),
            strata,
            sample.entry(),
            Some(Ties::Breslow),
        );
        let mut excess = match sample.treatment() {
            Some(arms) => indicator(arms, rows),
            None => vec![0.0; rows.len()],
        };
        let (mut at_risk, mut treated_at_risk) = (vec![1.0; rows.len()], excess.clone());
        sets.sum(&mut at_risk);
        sets.sum(&mut treated_at_risk);
        // Each count of the treated gives way to its variance.
        let subjects = excess
            .iter_mut()
            .zip(&mut treated_at_risk)
            .zip(sets.event.iter().zip(&at_risk));
        on_lanes!(_unit => for ((own, treated), (event, at_risk)) in subjects {
            let share = *treated / at_risk;
            (*own, *treated) = (event * (*own - share), event * share * (1.0 - share));
        });
        let mut variance = treated_at_risk;
        for run in &sets.tied {
            let at_risk = at_risk[run.start];
            let without_replacement = (at_risk - run.len() as f64) / (at_risk - 1.0);
            (variance[run.clone()].iter_mut()).for_each(|it| *it *= without_replacement);
        }
        Self {
            sets,
            at_risk,
            excess,
            variance,
        }
    }

    /// Gives the first of some tied subjects the terms and the events of them all.
    fn pool_ties(&mut self) {
        let events = &mut self.sets.event;
        for run in &self.sets.tied {
            for column in [&mut self.excess, &mut self.variance, events] {
                column[run.start] = column[run.clone()].iter().sum();
            }
            events[run.start + 1..run.end].fill(0.0);
        }
    }

    /// The terms of each event time of the stratum at `place`, once ties are pooled.
    fn by_time(&self, place: Range<usize>, rows: &[usize], time: &[f64]) -> EventTimes {
        let events = &self.sets.event;
        let kept = positions(&events[place.clone()], |events| events > 0.0);
        let kept = || kept.iter().map(|at| place.start + at);
        let factors = kept().map(|at| 1.0 - events[at] / self.at_risk[at]);
        let mut survival = Vec::from_iter(factors.chain([1.0]));
        products_from_last(&mut survival);
        EventTimes {
            time: kept().map(|at| time[rows[at]]).collect(),
            excess: kept().map(|at| self.excess[at]).collect(),
            variance: kept().map(|at| self.variance[at]).collect(),
            survival,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_of_no_one_who_enters_late_has_no_test_and_no_curve() {
        let nobody = survlab_core::Covariates::new(0);
        let sample = TrialSample::new(Outcomes::default(), Some(vec![]), nobody).unwrap();
        let sample = sample.entering(vec![]).unwrap();
        let ordinary = Weighting::FlemingHarrington(LogRankWeights::default());
        for weighting in [ordinary, Weighting::ModestUntil(1.0)] {
            assert!(LogRank::of(&sample, weighting).is_err());
        }
        assert!(crate::survival::read_at(&sample, 1.0, false, false).is_err());
    }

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
