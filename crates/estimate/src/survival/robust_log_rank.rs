//! Log-rank scores of subjects who have weights or come in clusters, with their sandwich covariance.

use survlab_core::Failure;
use survlab_core::sample::TrialSample;
use survlab_core::vector::{map, update};

use super::order::{Strata, indicator};
use super::risk_sets::{Cells, RiskSets, Ties};
use super::time_weights::TimeWeights;
use super::{Influence, Scores, Weighting};
use crate::vector::{product, sum};

impl Scores {
    /// The weighted log-rank score under each of `weightings`, and the rows' influence on each. With
    /// no weights on the times it is the robust score test of Cox's model by Breslow's rule.
    ///
    /// # Errors
    /// If a score has no variance.
    pub fn robust_log_rank(
        sample: &TrialSample,
        weightings: &[Weighting],
    ) -> Result<(Self, Vec<Influence>), Failure> {
        let (outcomes, strata) = (sample.outcomes(), Strata::of(sample));
        let rows = &*strata.rows;
        let mut sets = RiskSets::new(outcomes, &strata, sample.entry(), Some(Ties::Breslow));
        let weight = match sample.weights() {
            Some(weights) => rows.iter().map(|&row| weights[row]).collect(),
            None => vec![1.0; rows.len()],
        };
        let mut events = product(&weight, &sets.event);
        if let Some(own) = TimeWeights::of(sample, rows, &sets, false)? {
            events = product(&events, &own.own);
            sets.time_weights = Some(own.into());
        }
        let arm = sample
            .treatment()
            .map_or(vec![0.0; rows.len()], |arms| indicator(arms, rows));
        let (mut at_risk, mut share) = (weight.clone(), product(&weight, &arm));
        sets.sum(&mut at_risk);
        sets.sum(&mut share);
        update(&mut share, &at_risk, |treated, all| treated / all);
        let (mut hazard, mut excess) = (events.clone(), arm.clone());
        update(&mut hazard, &at_risk, |events, all| events / all);
        update(&mut excess, &share, |own, share| own - share);

        let times = Vec::from_iter(rows.iter().map(|&row| outcomes.time()[row]));
        let score = |weighting: &Weighting| {
            let of = |place: &std::ops::Range<usize>| {
                time_weights(*weighting, &times[place.clone()], &hazard[place.clone()])
            };
            let stress = Vec::from_iter(strata.places.iter().flat_map(of));
            let (own, jumps) = (
                product(&product(&events, &excess), &stress),
                product(&hazard, &stress),
            );
            let of_share = Cells {
                subjects: weight.clone(),
                times: product(&jumps, &share),
            };
            let of_arm = Cells {
                subjects: product(&weight, &arm),
                times: map(&jumps, |jump| -jump),
            };
            (
                sum(&own),
                sets.influence((own, &[of_share, of_arm]), rows, outcomes.rows()),
            )
        };
        let (scores, influences): (Vec<f64>, Vec<Influence>) = weightings.iter().map(score).unzip();
        Ok((
            Self::with_influences(scores, &influences, sample)?,
            influences,
        ))
    }

    /// The `scores` on which the rows of `sample` have these `influences`.
    ///
    /// # Errors
    /// If a score has no variance.
    pub fn with_influences(
        scores: Vec<f64>,
        influences: &[Influence],
        sample: &TrialSample,
    ) -> Result<Self, Failure> {
        let covariance = Influence::covariance(influences, sample);
        match covariance
            .diagonal()
            .iter()
            .all(|variance| variance.is_normal())
        {
            true => Ok(Self {
                covariance: Vec::from_iter(
                    covariance
                        .row_iter()
                        .map(|row| row.iter().copied().collect()),
                ),
                scores,
            }),
            false => Err(Failure::new("too few events while both groups are at risk")),
        }
    }
}

/// The weight of each of a stratum's falling `times`, from each subject's share of the pooled `hazard`.
fn time_weights(weighting: Weighting, times: &[f64], hazard: &[f64]) -> Vec<f64> {
    // Tied subjects share the curve's height before their time, which the last of them gives.
    let mut survival = vec![1.0; times.len() + 1];
    let mut last_tied = vec![0; times.len()];
    let mut end = times.len();
    for tied in times.chunk_by(|a, b| a == b).rev() {
        let start = end - tied.len();
        let height = survival[end] * (1.0 - sum(&hazard[start..end])).max(0.0);
        survival[start..end].fill(height);
        last_tied[start..end].fill(end - 1);
        end = start;
    }
    let weights = weighting.weights(times, &survival);
    map(&last_tied, |at| weights[at])
}
