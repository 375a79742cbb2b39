//! A gamma frailty of mean 1 and variance θ, which multiplies the hazards of a whole cluster.
//!
//! Once it is integrated out, a cluster with D events and the summed cumulative hazard H has the
//! log-likelihood Σ log(hazards at its events) + g, where
//! g(H, θ) = Σ_{k<D} log(1 + kθ) − (D + 1/θ)·log(1 + θH).
//!
//! # Numerics
//! Every formula holds at θ = 0, where g = −H. Series take over where θH is small.

use nalgebra::DMatrix;
use survlab_core::sample::TrialSample;
use survlab_core::vector::{log1ps, map};
use survlab_core::{Failure, choice};

use super::Link;
use super::search::Search;
use crate::maximiser::{Likelihood, Maximum};
use crate::vector::dot;

/// No search goes beyond this variance, at which nearly every cluster has a hazard of nearly 0.
const LARGEST_VARIANCE: f64 = 1e3;
/// Below this θH, eight terms of a series are exact, and the closed forms begin to cancel.
const SMALL: f64 = 0.01;
/// A variance that gains nothing after this many halvings of its first guess is 0 but for rounding.
const MOST_HALVINGS: i32 = 30;

choice! {
    /// The distribution of a shared frailty, a random factor that multiplies all the hazards of a cluster.
    Frailty {
        /// Gamma, with a mean of 1.
        Gamma = "gamma",
    }
}

/// The groups of rows that share a frailty.
#[derive(Clone, Debug)]
pub(super) struct Clusters {
    /// The cluster of each of the sample's rows.
    pub of_row: Vec<usize>,
    first_rows: Vec<usize>,
    /// Each cluster's weight, which multiplies its log-likelihood.
    pub weights: Vec<f64>,
    /// Each cluster's number of events, D.
    pub events: Vec<f64>,
    most_events: usize,
    /// Each cluster's summed cumulative hazard H, as the likelihood last set it.
    pub hazards: Vec<f64>,
}

/// The derivatives of g for each cluster.
#[derive(Clone, Debug, Default)]
pub(super) struct FrailtyDerivatives {
    /// −∂g/∂H, which is the mean of the cluster's frailty given its data.
    pub means: Vec<f64>,
    /// ∂²g/∂H², which is the variance of that frailty.
    pub variances: Vec<f64>,
    /// The derivative of the frailty's conditional mean in θ.
    pub mean_slopes: Vec<f64>,
    /// ∂g/∂θ times the cluster's weight.
    pub scores: Vec<f64>,
    /// The weighted sum of −∂²g/∂θ².
    pub information: f64,
}

impl Clusters {
    /// The sample's clusters, or else its subjects.
    ///
    /// # Errors
    /// If it has under two of them, or the weights differ within one.
    pub fn of(sample: &TrialSample) -> Result<Self, Failure> {
        let units = sample.units().ok_or_else(|| {
            Failure::new("a frailty needs `cluster` or `id`, to say which rows share it")
        })?;
        if units.iter().len() < 2 {
            return Err(Failure::new("a frailty needs more than one cluster"));
        }
        let weight = |row: usize| sample.weights().map_or(1.0, |weights| weights[row]);
        let first_rows = Vec::from_iter(units.iter().map(|rows| rows[0]));
        let weights = map(&first_rows, weight);
        let of_row = map(&units.labels(), |label| label as usize);
        if (0..of_row.len()).any(|row| weight(row) != weights[of_row[row]]) {
            return Err(Failure::new(
                "with a frailty, the rows of a cluster must all have the same weight",
            ));
        }
        let events = units.totals(&map(sample.outcomes().event(), f64::from));
        Ok(Self {
            most_events: events.iter().copied().fold(0.0, f64::max) as usize,
            hazards: vec![0.0; events.len()],
            of_row,
            first_rows,
            weights,
            events,
        })
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        self.events.len()
    }

    /// The weighted sum of H².
    pub fn hazards_squared(&self) -> f64 {
        dot(&self.weights, &map(&self.hazards, |hazard| hazard * hazard))
    }

    /// A value for each of the sample's rows: its cluster's on a first row, and otherwise 0.
    pub fn on_first_rows(&self, values: &[f64]) -> Vec<f64> {
        let mut by_row = vec![0.0; self.of_row.len()];
        for (&row, &value) in self.first_rows.iter().zip(values) {
            by_row[row] = value;
        }
        by_row
    }

    /// The weighted sum of g at these `hazards`; −∞ if the `variance` is out of range.
    pub fn log_likelihood(&self, hazards: &[f64], variance: f64) -> f64 {
        if !(0.0..=LARGEST_VARIANCE).contains(&variance) {
            return f64::NEG_INFINITY;
        }
        if variance == 0.0 {
            return -dot(&self.weights, hazards);
        }
        let rising = self.sums_over_events(|k| libm::log1p(k * variance));
        let logs = logs_of_one_plus(variance, hazards);
        let clusters = self.events.iter().zip(&self.weights).zip(logs);
        let own = |((&events, weight), log): ((&f64, &f64), f64)| {
            weight * (rising[events as usize] - (events + 1.0 / variance) * log)
        };
        clusters.map(own).sum()
    }

    /// The derivatives at the clusters' [`hazards`](Self::hazards).
    pub fn derivatives(&self, variance: f64) -> FrailtyDerivatives {
        let share = |k: f64| k / (1.0 + k * variance);
        let first = self.sums_over_events(share);
        let second = self.sums_over_events(|k| share(k) * share(k));
        let mut all = FrailtyDerivatives::default();
        for (cluster, log) in logs_of_one_plus(variance, &self.hazards)
            .into_iter()
            .enumerate()
        {
            let (events, hazard) = (self.events[cluster], self.hazards[cluster]);
            let (weight, shrinkage) = (self.weights[cluster], 1.0 / (1.0 + variance * hazard));
            let mean = (1.0 + variance * events) * shrinkage;
            let (excess, excess_slope) = excess_of_logarithm(variance * hazard, log);
            let (shrunk, square) = (hazard * shrinkage, hazard * hazard);
            all.means.push(mean);
            all.variances.push(variance * mean * shrinkage);
            all.mean_slopes
                .push((events - hazard) * shrinkage * shrinkage);
            let score = first[events as usize] - events * shrunk + square * excess;
            all.scores.push(weight * score);
            let of_hazard = events * shrunk * shrunk + square * hazard * excess_slope;
            all.information += weight * (second[events as usize] - of_hazard);
        }
        all
    }

    /// Σ_{k<D} `term`(k), for each D that a cluster may have.
    fn sums_over_events(&self, term: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.most_events + 1];
        for k in 0..self.most_events {
            sums[k + 1] = sums[k] + term(k as f64);
        }
        sums
    }
}

/// log(1 + θH) for each cluster.
fn logs_of_one_plus(variance: f64, hazards: &[f64]) -> Vec<f64> {
    let mut logs = map(hazards, |hazard| variance * hazard);
    log1ps(&mut logs);
    logs
}

/// (log(1 + x) − x/(1 + x))/x² and its derivative, given that `log`.
fn excess_of_logarithm(x: f64, log: f64) -> (f64, f64) {
    if x.abs() < SMALL {
        let horner = |(value, slope): (f64, f64), k: f64| {
            ((k + 1.0) / (k + 2.0) - x * value, -value - x * slope)
        };
        return (0..9).rev().map(f64::from).fold((0.0, 0.0), horner);
    }
    let shrinkage = 1.0 / (1.0 + x);
    let excess = (log - x * shrinkage) / (x * x);
    (excess, (shrinkage * shrinkage - 2.0 * excess) / x)
}

/// The link of a proportional hazards model, averaged over a frailty of this `variance`.
pub(super) fn marginal_link(variance: f64) -> Link {
    match variance > 0.0 {
        true => Link::GammaFrailty(variance),
        false => Link::Hazard,
    }
}

/// The maximum of a `likelihood` whose last parameter is θ ≥ 0. `hazards_squared` gives the weighted
/// sum of H² at its last evaluation. If the maximum is at θ = 0, then θ is held there, and its
/// standard error comes second: it is from the curvature at 0, and NaN if that is not negative.
///
/// The model without a frailty is fitted first. The estimate is 0 if the likelihood falls from there.
pub(super) fn maximise_with_frailty<L: Likelihood>(
    search: &mut Search,
    likelihood: &mut L,
    mut start: Vec<f64>,
    hazards_squared: impl Fn(&L) -> f64,
) -> Option<(Maximum, Option<f64>)> {
    let last = start.len() - 1;
    if start[last] > 0.0
        && let Some(top) = search.climb(likelihood, start.clone(), None)
    {
        return Some((top, None));
    }
    start[last] = 0.0;
    let without = search.climb(likelihood, start, Some(last))?;
    let (mut score, mut information) = (vec![0.0; last + 1], DMatrix::zeros(last + 1, last + 1));
    likelihood.derivatives(&without.parameters, &mut score, &mut information);
    if score[last] > 0.0 {
        // This is the moment estimate. A climb from above the value at 0 can never end at 0.
        let guess = 2.0 * score[last] / hazards_squared(likelihood);
        let mut trial = without.parameters.clone();
        if (0..MOST_HALVINGS).any(|halvings| {
            trial[last] = libm::ldexp(guess, -halvings);
            likelihood.value(&trial) > without.value
        }) {
            return Some((search.climb(likelihood, trial, None)?, None));
        }
        likelihood.value(&without.parameters);
        likelihood.derivatives(&without.parameters, &mut score, &mut information);
    }
    let cross = information.rows(last, 1).into_owned();
    let explained = crate::linalg::sandwich(&cross, &without.covariance)[(0, 0)];
    let curvature = information[(last, last)] - explained;
    let se = if curvature > 0.0 {
        1.0 / curvature.sqrt()
    } else {
        f64::NAN
    };
    Some((without, Some(se)))
}
