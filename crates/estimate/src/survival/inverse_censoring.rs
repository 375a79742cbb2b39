//! Sums over risk sets in which each subject is weighted by 1 / their chance of being uncensored.
//!
//! # Numerics
//! The weight exp(Λ(t)·r) ties each subject to each time, which would cost n² to sum. Its Taylor
//! series is a sum of products of a power of Λ(t) and a power of r, and each of those costs one pass.
//! All the terms are positive, so nothing cancels.

use std::sync::Arc;

use survlab_core::on_lanes;
use survlab_core::vector::{exps, update};

use super::censoring::{CensoringGradient, CensoringModel};
use super::error::RegressionError;
use super::risk_sets::{Cells, RiskSets};
use crate::vector::product;

/// The logarithm of the largest weight. A subject who outlasts such odds shows that the model is wrong.
const LARGEST_EXPONENT: f64 = 24.0;
/// A series has no subject whose rate is above this, so that its powers stay finite.
const LARGEST_RATE: f64 = 1e4;
/// A series ends at a term that is this share of its sum.
const TOLERANCE: f64 = 1e-10;

/// The weights of some rows, by their positions in a [`RiskSets`].
#[derive(Clone, Debug, PartialEq)]
pub(super) struct InverseCensoring {
    /// Each subject's weight at their own time.
    pub own: Vec<f64>,
    model: Arc<CensoringModel>,
    rows: Vec<usize>,
    times: Vec<f64>,
    arms: Vec<ArmWeights>,
}

/// The weights of the subjects of one arm.
#[derive(Clone, Debug, PartialEq)]
struct ArmWeights {
    arm: usize,
    /// The arm's cumulative hazard of censoring just before the time at each position.
    hazard: Vec<f64>,
    /// The series that between them hold each subject once. Only subjects who enter late with a high risk
    /// need more than the first.
    series: Vec<Series>,
}

/// Subject i has the weight start_i · exp(rate_i · share_e) at the time of position e.
#[derive(Clone, Debug, PartialEq)]
struct Series {
    start: Vec<f64>,
    rate: Vec<f64>,
    share: Vec<f64>,
    terms: usize,
}

impl InverseCensoring {
    /// The weights of these `rows`, given the `time` of every row of the sample.
    pub fn new(
        model: Arc<CensoringModel>,
        rows: &[usize],
        time: &[f64],
    ) -> Result<Self, RegressionError> {
        let times = Vec::from_iter(rows.iter().map(|&row| time[row]));
        let (mut own, mut arms) = (vec![0.0; rows.len()], Vec::new());
        for arm in 0..model.arms() {
            let mut left = Vec::from_iter((0..rows.len()).filter(|&at| model.arm[rows[at]] == arm));
            if left.is_empty() {
                continue;
            }
            let hazard = Vec::from_iter(times.iter().map(|&time| model.hazard(arm, time)));
            for &at in &left {
                let row = rows[at];
                own[at] = model.earlier[row] + (hazard[at] - model.at_entry[row]) * model.risk[row];
            }
            if !left.iter().all(|&at| own[at] <= LARGEST_EXPONENT) {
                return Err(RegressionError::Censoring(
                    "a censoring weight is above 10^10: the model says that a subject had no chance of being followed so long",
                ));
            }
            let mut series = Vec::new();
            while !left.is_empty() {
                series.push(Series::taking(&mut left, &model, rows, &hazard));
            }
            arms.push(ArmWeights {
                arm,
                hazard,
                series,
            });
        }
        exps(&mut own);
        Ok(Self {
            rows: rows.to_vec(),
            own,
            model,
            times,
            arms,
        })
    }

    /// For each position, the weighted sum of the `terms` of those at risk.
    pub fn sum(&self, sets: &RiskSets, terms: &[f64]) -> Vec<f64> {
        let all = self.arms.iter().flat_map(|arm| &arm.series);
        Series::sum(all, sets, terms)
    }

    /// The transpose of [`sum`](Self::sum).
    pub fn accumulate(&self, sets: &RiskSets, jumps: &[f64]) -> Vec<f64> {
        let all = self.arms.iter().flat_map(|arm| &arm.series);
        Series::accumulate(all, sets, jumps)
    }

    /// Each row's influence through the model of censoring. `at_risk` are the derivatives in the
    /// logarithms of the weights of those at risk; `frozen` are each subject's in that of their
    /// weight at their own time; and `totals` are each row's in all of its weights.
    pub fn influence(
        &self,
        sets: &RiskSets,
        at_risk: &[Cells],
        frozen: &[f64],
        totals: Vec<f64>,
    ) -> Vec<f64> {
        let risk = Vec::from_iter(self.rows.iter().map(|&row| self.model.risk[row]));
        let mut gradient = CensoringGradient {
            hazards: vec![Vec::new(); self.model.arms()],
            log_risks: vec![0.0; totals.len()],
            totals,
        };
        for own in &self.arms {
            let is_member = |at: usize| f64::from(self.model.arm[self.rows[at]] == own.arm);
            let at_exit = (0..risk.len()).map(|at| is_member(at) * frozen[at] * risk[at]);
            let mut by_time = Vec::from_iter(at_exit);
            let mut by_subject = product(&by_time, &own.hazard);
            for Cells { subjects, times } in at_risk {
                let subjects = product(subjects, &risk);
                let sums = Series::sum(&own.series, sets, &subjects);
                update(&mut by_time, &product(&sums, times), |a, b| a + b);
                let sums = Series::accumulate(&own.series, sets, &product(times, &own.hazard));
                update(&mut by_subject, &product(&sums, &subjects), |a, b| a + b);
            }
            let hazards = self.times.iter().copied().zip(by_time);
            gradient.hazards[own.arm].extend(hazards.filter(|&(_, slope)| slope != 0.0));
            for (&row, slope) in self.rows.iter().zip(by_subject) {
                gradient.log_risks[row] += slope;
            }
        }
        self.model.influence(gradient)
    }
}

impl Series {
    /// A series for as many of the positions `left` as it can serve, which it takes from them.
    fn taking(
        left: &mut Vec<usize>,
        model: &CensoringModel,
        rows: &[usize],
        hazard: &[f64],
    ) -> Self {
        let entries = left.iter().map(|&at| model.at_entry[rows[at]]);
        let origin = entries.fold(f64::INFINITY, f64::min);
        let exponent = |at: usize| (hazard[at] - origin) * model.risk[rows[at]];
        let near = left.iter().filter(|&&at| exponent(at) <= LARGEST_EXPONENT);
        let span = near.fold(0.0, |span, &at| (hazard[at] - origin).max(span));
        let share = |hazard: &f64| {
            if span > 0.0 {
                ((hazard - origin) / span).clamp(0.0, 1.0)
            } else {
                0.0
            }
        };
        let mut series = Self {
            start: vec![0.0; rows.len()],
            rate: vec![0.0; rows.len()],
            share: hazard.iter().map(share).collect(),
            terms: 1,
        };
        let mut largest = 0.0_f64;
        left.retain(|&at| {
            let (row, rate) = (rows[at], span * model.risk[rows[at]]);
            let is_served = exponent(at) <= LARGEST_EXPONENT && rate <= LARGEST_RATE;
            if is_served {
                let start = model.earlier[row] - (model.at_entry[row] - origin) * model.risk[row];
                series.start[at] = if start == 0.0 { 1.0 } else { libm::exp(start) };
                (series.rate[at], largest) = (rate, largest.max(exponent(at)));
            }
            !is_served
        });
        let mut term = libm::exp(-largest) * largest;
        while term > TOLERANCE || (series.terms as f64) < largest {
            series.terms += 1;
            term *= largest / series.terms as f64;
        }
        series
    }

    fn sum<'a>(
        all: impl IntoIterator<Item = &'a Self>,
        sets: &RiskSets,
        terms: &[f64],
    ) -> Vec<f64> {
        let mut total = vec![0.0; terms.len()];
        for series in all {
            let (terms, ones) = (product(terms, &series.start), vec![1.0; terms.len()]);
            let sides = [(terms, &series.rate[..]), (ones, &series.share)];
            add_terms(&mut total, sides, series.terms, |sums| {
                sets.sum_unweighted(sums)
            });
        }
        total
    }

    fn accumulate<'a>(
        all: impl IntoIterator<Item = &'a Self>,
        sets: &RiskSets,
        jumps: &[f64],
    ) -> Vec<f64> {
        let mut total = vec![0.0; jumps.len()];
        for series in all {
            let starts = (series.start.clone(), &series.rate[..]);
            let sides = [(jumps.to_vec(), &series.share[..]), starts];
            add_terms(&mut total, sides, series.terms, |sums| {
                sets.accumulate_unweighted(sums);
            });
        }
        total
    }
}

/// Adds Σₖ outer·bᵏ·`pass`(inner·aᵏ)/k! to `total`, for `count` terms, where the sides are (inner, a)
/// and (outer, b).
fn add_terms(
    total: &mut [f64],
    [(mut inner, a), (mut outer, b)]: [(Vec<f64>, &[f64]); 2],
    count: usize,
    pass: impl Fn(&mut [f64]),
) {
    let (rows, mut sums) = (total.len(), inner.clone());
    for k in 1..=count {
        pass(&mut sums);
        let (inner, outer, sums) = (&mut inner[..rows], &mut outer[..rows], &mut sums[..rows]);
        let (a, b, scale) = (&a[..rows], &b[..rows], 1.0 / (k as f64).sqrt());
        on_lanes!(_unit => for at in 0..rows {
            total[at] += outer[at] * sums[at];
            // Powers that have died away would otherwise become subnormal, and slow.
            let settled = |power: f64| if power.abs() < 1e-280 { 0.0 } else { power };
            outer[at] = settled(outer[at] * b[at] * scale);
            inner[at] = settled(inner[at] * a[at] * scale);
            sums[at] = inner[at];
        });
    }
}

#[cfg(test)]
mod tests {
    use survlab_core::sample::{Outcomes, Purpose, TrialSample};
    use survlab_core::{Covariates, StreamKey, open_uniform, standard_exponential};

    use super::super::order::Strata;
    use super::*;

    /// Subjects enter at any time, and some are censored a thousand times as fast as others.
    fn sample(seed: u64) -> TrialSample {
        let stream = &mut StreamKey::new(seed).stream();
        let (mut entry, mut time, mut event, mut z) = (vec![], vec![], vec![], vec![]);
        for _ in 0..300 {
            let (start, own) = (3.0 * open_uniform(stream), 7.0 * open_uniform(stream) - 2.0);
            let (onset, loss) = (
                standard_exponential(stream),
                standard_exponential(stream) / libm::exp(own),
            );
            entry.push(start);
            time.push(start + onset.min(loss));
            event.push(onset < loss);
            z.push(own);
        }
        let arms = (0..300).map(|row| row % 2 == 0).collect();
        let sample = TrialSample::new(
            Outcomes::new(time, event).unwrap(),
            Some(arms),
            Covariates::new(300),
        );
        let sample = sample.unwrap().entering(entry).unwrap();
        (sample.with_auxiliary(Purpose::Censoring, Covariates::new(300).with("z", z))).unwrap()
    }

    #[test]
    fn the_series_give_the_plain_sums_and_their_transpose() {
        for sample in (0..5).map(sample) {
            let (outcomes, entry) = (sample.outcomes(), sample.entry().unwrap());
            let (strata, time) = (Strata::of(&sample), outcomes.time());
            let (rows, sets) = (
                &*strata.rows,
                RiskSets::new(outcomes, &strata, Some(entry), None),
            );
            let model = Arc::new(CensoringModel::of(&sample).unwrap().unwrap());
            let weights = InverseCensoring::new(model.clone(), rows, time).unwrap();
            assert!(weights.arms.iter().all(|arm| arm.series.len() > 1));
            let weight = |row: usize, at: f64| match entry[row] < at && at <= time[row] {
                true => libm::exp(
                    (model.hazard(model.arm[row], at) - model.at_entry[row]) * model.risk[row],
                ),
                false => 0.0,
            };
            let ones = vec![1.0; rows.len()];
            let (sums, totals) = (weights.sum(&sets, &ones), weights.accumulate(&sets, &ones));
            for (at, &own) in rows.iter().enumerate() {
                let sum: f64 = rows.iter().map(|&row| weight(row, time[own])).sum();
                let total: f64 = rows.iter().map(|&row| weight(own, time[row])).sum();
                assert!(
                    (sums[at] / sum - 1.0).abs() < 1e-8,
                    "{} against {sum}",
                    sums[at]
                );
                assert!(
                    (totals[at] / total - 1.0).abs() < 1e-8,
                    "{} against {total}",
                    totals[at]
                );
            }
        }
    }
}
