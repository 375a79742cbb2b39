//! Every bootstrap and perturbation: the draw, the loop, and the rule for refits that fail.

use nalgebra::DMatrix;
use rand::RngExt;
use rayon::prelude::*;
use survlab_core::{Stream, StreamKey, standard_exponential, stats};

/// How many refits were asked for, and how many had no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resampled {
    /// The number of refits that were tried.
    pub asked: usize,
    /// The number of refits that had no result, and were left out.
    pub failed: usize,
}

impl Resampled {
    /// Whether over a tenth failed, so that the rest may misjudge the spread.
    pub fn is_unstable(self) -> bool {
        10 * self.failed > self.asked
    }
}

/// The results of refits, in order. Refit b draws from `key.index(b)`, so none depends on
/// another, or on the number of threads.
pub(crate) struct Refits<T> {
    /// The refits' results. It is empty unless most refits have one, since the successful few would be a
    /// biased selection.
    pub kept: Vec<T>,
    pub counts: Resampled,
}

impl<T: Send> Refits<T> {
    /// `refit` gets rows drawn with replacement within consecutive `strata` of these sizes, and
    /// the rest of its stream.
    pub fn bootstrap(
        count: usize,
        strata: &[usize],
        key: StreamKey,
        refit: impl Fn(Vec<usize>, StreamKey) -> Option<T> + Sync,
    ) -> Self {
        Self::run(count, key.child("bootstrap"), |stream, key| {
            let mut rows = Vec::new();
            for &size in strata {
                let first = rows.len() as u64;
                rows.extend(
                    (0..size).map(|_| stream.random_range(first..first + size as u64) as usize),
                );
            }
            refit(rows, key)
        })
    }

    /// `refit` gets an Exp(1) multiplier for each of `rows` rows. A row's multiplier does not
    /// depend on the rows after it.
    pub fn perturbation(
        count: usize,
        rows: usize,
        key: StreamKey,
        refit: impl Fn(&[f64]) -> Option<T> + Sync,
    ) -> Self {
        Self::run(count, key.child("perturbation"), |stream, _| {
            refit(&Vec::from_iter(
                (0..rows).map(|_| standard_exponential(stream)),
            ))
        })
    }

    fn run(
        asked: usize,
        key: StreamKey,
        refit: impl Fn(&mut Stream, StreamKey) -> Option<T> + Sync,
    ) -> Self {
        let keys = (0..asked)
            .into_par_iter()
            .map(|number| key.index(number as u64));
        let mut kept: Vec<T> = keys
            .filter_map(|key| refit(&mut key.stream(), key))
            .collect();
        let failed = asked - kept.len();
        kept.retain(|_| 2 * failed < asked);
        Self {
            kept,
            counts: Resampled { asked, failed },
        }
    }
}

impl Refits<Vec<f64>> {
    /// The covariance of the refitted vectors, if any were kept.
    pub fn covariance(&self) -> Option<DMatrix<f64>> {
        let column = |j: usize| Vec::from_iter(self.kept.iter().map(|refit| refit[j]));
        let columns: Vec<Vec<f64>> = (0..self.kept.first()?.len()).map(column).collect();
        let entry = |j: usize, k: usize| stats::covariance(&columns[j], &columns[k]);
        Some(DMatrix::from_fn(columns.len(), columns.len(), entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_perturbation_recovers_the_se_of_a_mean() {
        // The mean of 100 multipliers has sd 0.1; 2000 resamples estimate that to 1.6%.
        let refits = Refits::perturbation(2000, 100, StreamKey::new(2026), |xi| {
            Some(vec![stats::mean(xi)])
        });
        assert!((refits.covariance().unwrap()[0].sqrt() / 0.1 - 1.0).abs() < 0.06);
        assert!(!refits.counts.is_unstable());
    }

    #[test]
    fn a_bootstrap_draws_within_each_stratum() {
        let refits = Refits::bootstrap(50, &[3, 0, 4], StreamKey::new(2026), |rows, _| Some(rows));
        let within = |rows: &Vec<usize>| {
            rows[..3].iter().all(|&row| row < 3) && rows[3..].iter().all(|row| (3..7).contains(row))
        };
        assert!(
            refits
                .kept
                .iter()
                .all(|rows| rows.len() == 7 && within(rows))
        );
        assert!((0..7).all(|row| refits.kept.concat().contains(&row)));
    }

    #[test]
    fn some_failures_are_unstable_and_most_leave_nothing() {
        // An Exp(1) multiplier is above 0.2 four times in five, and above 1 in 37%.
        let [some, most] = [0.2, 1.0].map(|least| {
            Refits::perturbation(1000, 1, StreamKey::new(2026), |xi| {
                (xi[0] > least).then(|| xi.to_vec())
            })
        });
        assert!(some.counts.is_unstable() && some.covariance().is_some());
        assert!(most.counts.is_unstable() && most.covariance().is_none());
    }
}
