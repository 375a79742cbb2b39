//! The rule that maximises a quantile of survival (Zhou, Wang, Song and Zhao, 2023).
//!
//! A rule's weighted q-quantile exceeds y exactly when Σ wᵢ (q − 1{Yᵢ ≤ y}) > 0 over the rows
//! that follow it, and that sum is linear in the decisions. So the search for a mean value
//! serves here too: maximise the sum at the best quantile so far, until that stops rising.

use survlab_core::options::{Kind, Options};
use survlab_core::{Failure, Stream, StreamKey, options};

use crate::itr::chain::Chain;
use crate::itr::global;
use crate::itr::learner::{Learned, LearnerEntry, Resampling};
use crate::standardised::Standardised;

/// A rule must agree with the treatment received on this share of the rows, as in QTOCen.
const LEAST_AGREEMENT: f64 = 0.05;

options! {
    /// The options of `quantile`.
    QuantileOptions {
        /// The quantile of survival that the rule maximises; 0.5 is the median.
        level: f64 = 0.5 => Kind::PROBABILITY,
    }
}

pub(super) fn entries() -> Vec<LearnerEntry> {
    let about = "The rule with the highest quantile of survival (Zhou et al., 2023).";
    vec![LearnerEntry::new(
        "quantile",
        4,
        about,
        &[QuantileOptions::keys()],
        |given| {
            let level = QuantileOptions::read(given)?.level;
            Ok(Box::new(move |chain, _, key| learn(chain, level, key)))
        },
    )]
}

fn learn(chain: &Chain, level: f64, key: StreamKey) -> Result<Learned, Failure> {
    let (outcomes, horizon) = (chain.sample.outcomes(), chain.horizon.time());
    let weights = chain
        .censoring
        .weights(outcomes, horizon)
        .into_iter()
        .enumerate();
    let criterion = QuantileCriterion {
        level,
        times: &Vec::from_iter(outcomes.time().iter().map(|time| time.min(horizon))),
        weights: &Vec::from_iter(weights.map(|(row, weight)| weight / chain.received(row))),
        treatment: chain.treatment(),
    };
    let (theta, quantile) = criterion.maximise(&chain.design, &mut key.child("search").stream())?;
    let beyond = "the quantile lies beyond the horizon, where all rules tie; lower `level`";
    Ok(Learned {
        flag: (quantile >= horizon).then(|| beyond.to_owned()),
        resampling: Resampling::Invalid,
        ..chain.design.in_own_units(&theta).into()
    })
}

/// The q-quantile of survival under a rule, by inverse weighting.
struct QuantileCriterion<'a> {
    /// The quantile's level q.
    pub level: f64,
    /// Each row's time, min(Y, τ).
    pub times: &'a [f64],
    /// Each row's inverse probability weight, Δ/(π G), with Δ = 1 at the horizon.
    pub weights: &'a [f64],
    /// Each row's treatment indicator A.
    pub treatment: &'a [bool],
}

impl QuantileCriterion<'_> {
    /// The best θ found, with its quantile.
    pub fn maximise(
        &self,
        design: &Standardised,
        stream: &mut Stream,
    ) -> Result<(Vec<f64>, f64), Failure> {
        let judged = |theta: Vec<f64>| {
            let quantile = self.quantile(&design.index(&theta));
            quantile.map(|quantile| (theta, quantile))
        };
        let same_for_all = [-1.0, 1.0].map(|intercept| {
            let mut theta = vec![0.0; design.width()];
            theta[0] = intercept;
            theta
        });
        let starts = same_for_all.into_iter().filter_map(judged);
        let mut best = starts
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .ok_or_else(|| Failure::new("neither arm has an uncensored time"))?;
        while let Some(next) = judged(global::maximise(
            design,
            &self.gains_beyond(best.1),
            &best.0,
            stream,
        )) && next.1 > best.1
        {
            best = next;
        }
        Ok(best)
    }

    /// What treating each row adds to Σ wᵢ (q − 1{Yᵢ ≤ y}).
    fn gains_beyond(&self, y: f64) -> Vec<f64> {
        let gain = |row: usize| {
            let sign = if self.treatment[row] { 1.0 } else { -1.0 };
            sign * self.weights[row] * (self.level - f64::from(self.times[row] <= y))
        };
        (0..self.times.len()).map(gain).collect()
    }

    fn quantile(&self, index: &[f64]) -> Option<f64> {
        let followers = (0..index.len()).filter(|&row| self.treatment[row] == (index[row] > 0.0));
        let pairs: Vec<_> = followers
            .map(|row| (self.times[row], self.weights[row]))
            .collect();
        if (pairs.len() as f64) < LEAST_AGREEMENT * index.len() as f64 {
            return None;
        }
        weighted_quantile(pairs, self.level)
    }
}

/// The least y with Σ wᵢ 1{Yᵢ ≤ y} ≥ `level` · Σ wᵢ, from pairs (Y, w). None without weight.
fn weighted_quantile(mut pairs: Vec<(f64, f64)>, level: f64) -> Option<f64> {
    pairs.retain(|pair| pair.1 > 0.0);
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let needed = level * pairs.iter().map(|pair| pair.1).sum::<f64>();
    let mut reached = 0.0;
    pairs.into_iter().find_map(|(time, weight)| {
        reached += weight;
        (reached >= needed).then_some(time)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use survlab_core::{Covariates, StreamKey, open_uniform};

    #[test]
    fn the_weighted_quantile_is_the_least_time_with_enough_weight() {
        let pairs = vec![(3.0, 1.0), (1.0, 2.0), (0.5, 0.0), (2.0, 1.0)];
        let at = |level| weighted_quantile(pairs.clone(), level);
        assert_eq!(
            [at(0.01), at(0.5), at(0.51), at(0.9)],
            [1.0, 1.0, 2.0, 3.0].map(Some)
        );
        assert_eq!(weighted_quantile(vec![(1.0, 0.0)], 0.5), None);
    }

    #[test]
    fn with_one_covariate_the_search_finds_the_best_of_all_cut_points() {
        for seed in 0..20 {
            let mut stream = StreamKey::new(seed).stream();
            let mut draw = || -> Vec<f64> { (0..80).map(|_| open_uniform(&mut stream)).collect() };
            let (x, times, weights) = (draw(), draw(), draw());
            let treatment: Vec<bool> = draw().iter().map(|&u| u < 0.5).collect();
            let criterion = QuantileCriterion {
                level: 0.4,
                times: &times,
                weights: &weights,
                treatment: &treatment,
            };
            let mut most = 0.0_f64;
            for (cut, sign) in x.iter().flat_map(|cut| [(cut, 1.0), (cut, -1.0)]) {
                let index: Vec<f64> = x.iter().map(|x| sign * (x - cut + 1e-12)).collect();
                most = most.max(criterion.quantile(&index).unwrap());
            }
            let design = Standardised::new(&Covariates::new(80).with("x", x));
            assert_eq!(criterion.maximise(&design, &mut stream).unwrap().1, most);
        }
    }
}
