//! The log-rank test of two groups, with Fleming and Harrington's weights.

use survlab_core::options::Kind;
use survlab_core::sample::Outcomes;
use survlab_core::{Failure, normal, options};

use super::{event_runs, latest_first};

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
        let rows = latest_first(outcomes);
        // The number treated among the first k rows, which is a risk set where a run ends.
        let mut among = vec![0.0; rows.len() + 1];
        for (position, &row) in rows.iter().enumerate() {
            among[position + 1] = among[position] + f64::from(treated[row]);
        }
        let runs: Vec<_> = event_runs(outcomes, &rows).collect();
        let (mut score, mut variance, mut survival) = (0.0, 0.0, 1.0);
        for run in runs.into_iter().rev() {
            let (at_risk, events) = (run.end as f64, run.len() as f64);
            let share = among[run.end] / at_risk;
            let weight =
                libm::pow(survival, weights.rho) * libm::pow(1.0 - survival, weights.gamma);
            score += weight * (among[run.end] - among[run.start] - events * share);
            let ties = (at_risk - events) / (at_risk - 1.0).max(1.0);
            variance += weight * weight * events * share * (1.0 - share) * ties;
            survival *= 1.0 - events / at_risk;
        }
        match variance > 0.0 {
            true => Ok(Self { score, variance }),
            false => Err(Failure::new("too few events while both groups are at risk")),
        }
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
