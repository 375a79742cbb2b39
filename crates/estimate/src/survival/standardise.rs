//! Marginal survival and restricted means from any fitted regression, by averaging over its subjects.
//!
//! # Numerics
//! A restricted mean is a smooth function of a subject's score γ'x. It is worked out at Chebyshev
//! nodes and interpolated to about 1e-8, so the cost is that of the subjects plus that of the times.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use survlab_core::sample::{ROUNDING, TrialSample};
use survlab_core::vector::{exps, map};
use survlab_core::{Covariates, Failure};

use super::max_combo::GAUSS_LEGENDRE;
use super::{ByArm, Course, FittedModel, Gradient, Influence, Link, StratumGradient};
use crate::vector::{add_multiple, dot, product, sum};

/// The nodes in each panel of scores.
const NODES: usize = 14;
/// The width of a panel of scores.
const PANEL: f64 = 2.0;
/// A smooth curve is integrated in log time from the horizon over 2 to this power.
const HALVINGS: i32 = 24;
/// The most that a smooth baseline should rise across one panel of times, and the most panels that
/// one doubling of time is cut into for that.
const RISE: f64 = 0.75;
const MOST_CUTS: f64 = 32.0;

/// What is read from a survival curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The survival probability at the horizon.
    Survival,
    /// The restricted mean: the area under the curve up to the horizon.
    RestrictedMean,
}

/// One reading of a fitted model's curves, ready to be averaged over any covariates of its sample.
pub struct Standardisation<'a> {
    model: &'a dyn FittedModel,
    sample: &'a TrialSample,
    strata: Vec<Stratum>,
}

/// A reading in one stratum is `certain` + Σ `weights`·S(`times`).
struct Stratum {
    rows: Vec<usize>,
    certain: f64,
    times: Vec<f64>,
    weights: Vec<f64>,
    baseline: Vec<f64>,
}

impl<'a> Standardisation<'a> {
    /// The `reading` at `horizon` of `model`, which was fitted to `sample`.
    ///
    /// # Errors
    /// If the model says nothing of so late a time, unless it `may_extend` as it is.
    pub fn new(
        (model, sample): (&'a dyn FittedModel, &'a TrialSample),
        reading: Reading,
        horizon: f64,
        may_extend: bool,
    ) -> Result<Self, Failure> {
        let rows = match sample.strata() {
            Some(strata) => strata.iter().map(<[usize]>::to_vec).collect(),
            None => vec![Vec::from_iter(0..sample.outcomes().rows())],
        };
        let stratum = |(number, rows): (usize, Vec<usize>)| {
            let course = model.course(number);
            let (Course::Steps { end, .. } | Course::Smooth { end, .. }) = course;
            if end < horizon * (1.0 - ROUNDING) && !may_extend {
                return Err(Failure::new(ByArm::ENDS_EARLY));
            }
            let (times, weights): (Vec<f64>, Vec<f64>) = match (reading, course) {
                // A jump that differs from the horizon only by rounding is at the horizon.
                (Reading::Survival, Course::Steps { .. }) => {
                    (vec![horizon * (1.0 + ROUNDING)], vec![1.0])
                }
                (Reading::Survival, _) => (vec![horizon], vec![1.0]),
                (_, Course::Steps { times, .. }) => steps_until(times, horizon),
                (_, Course::Smooth { knots, .. }) => {
                    quadrature(knots, horizon, |times| model.baseline(number, times))
                }
            };
            let baseline = model.baseline(number, &times);
            let before = baseline.partition_point(|&height| height == f64::NEG_INFINITY);
            Ok(Stratum {
                certain: sum(&weights[..before]),
                times: times[before..].to_vec(),
                weights: weights[before..].to_vec(),
                baseline: baseline[before..].to_vec(),
                rows,
            })
        };
        let strata = rows.into_iter().enumerate().map(stratum);
        Ok(Self {
            strata: strata.collect::<Result<_, _>>()?,
            model,
            sample,
        })
    }

    /// The reading's weighted mean over the sample's rows, were their regressors `covariates`; and,
    /// if it `needs_influence`, the rows' influence through the model and through the mean.
    pub fn mean(&self, covariates: &Covariates, needs_influence: bool) -> (f64, Influence) {
        let count = covariates.rows();
        let shares = match self.sample.weights() {
            Some(weights) => {
                let total = sum(weights);
                map(weights, |weight| weight / total)
            }
            None => vec![1.0 / count as f64; count],
        };
        let (mut values, mut gradient) = (vec![0.0; count], Gradient::default());
        for (number, stratum) in self.strata.iter().enumerate() {
            let own = covariates.select(&stratum.rows);
            let scores = own.linear_predictor(&self.model.slopes(number));
            let shares = map(&stratum.rows, |row| shares[row]);
            let found = match stratum.times.len() {
                0 | 1 => stratum.read_at_one_time(self.model.link(), &scores, &shares),
                _ => stratum.interpolate(self.model.link(), &scores, &shares),
            };
            for (&row, value) in stratum.rows.iter().zip(found.values) {
                values[row] = stratum.certain + value;
            }
            let by_score = product(&found.slopes, &shares);
            gradient.frailty_variance += found.by_variance;
            gradient.strata.push(StratumGradient {
                stratum: number,
                slopes: own.columns().iter().map(|x| dot(&by_score, x)).collect(),
                baseline: stratum
                    .times
                    .iter()
                    .copied()
                    .zip(found.by_baseline)
                    .collect(),
            });
        }
        let mean = dot(&values, &shares);
        if !needs_influence {
            return (mean, Influence::default());
        }
        let of_mean = product(&map(&values, |value| value - mean), &shares);
        (
            mean,
            self.model
                .influence(self.sample, &gradient)
                .plus(1.0, &of_mean.into()),
        )
    }
}

/// A reading for each of some subjects, with the derivatives of its mean.
struct Readings {
    values: Vec<f64>,
    /// The derivative of each value in its score.
    slopes: Vec<f64>,
    by_baseline: Vec<f64>,
    by_variance: f64,
}

impl Stratum {
    fn read_at_one_time(&self, link: Link, scores: &[f64], shares: &[f64]) -> Readings {
        let height = self.baseline.first().unwrap_or(&f64::NEG_INFINITY);
        let indices = map(scores, |score| height + score);
        let weight = self.weights.first().unwrap_or(&0.0);
        let (survival, slopes) = survivals(link, &indices);
        let slopes = map(&slopes, |slope| weight * slope);
        Readings {
            by_variance: weight * by_variance(link, &indices, shares),
            values: map(&survival, |own| weight * own),
            by_baseline: vec![dot(&slopes, shares); self.times.len()],
            slopes,
        }
    }

    fn interpolate(&self, link: Link, scores: &[f64], shares: &[f64]) -> Readings {
        let angles: [f64; NODES] = std::array::from_fn(|k| PI * (k as f64 + 0.5) / NODES as f64);
        let nodes = angles.map(libm::cos);
        let barycentric: [f64; NODES] =
            std::array::from_fn(|k| libm::sin(angles[k]) * if k % 2 == 0 { 1.0 } else { -1.0 });
        let lagrange = |x: f64| {
            // A score on a node is moved off it by less than its own rounding error.
            let terms: [f64; NODES] =
                std::array::from_fn(|k| barycentric[k] / (x - nodes[k] + 1e-100));
            let scale = 1.0 / terms.iter().sum::<f64>();
            terms.map(|term| term * scale)
        };
        let lowest = crate::vector::extremes(scores).0;
        let mut panels: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for (at, score) in scores.iter().enumerate() {
            panels
                .entry(((score - lowest) / PANEL) as u64)
                .or_default()
                .push(at);
        }
        let mut found = Readings {
            values: vec![0.0; scores.len()],
            slopes: vec![0.0; scores.len()],
            by_baseline: vec![0.0; self.times.len()],
            by_variance: 0.0,
        };
        for (panel, members) in panels {
            let centre = lowest + PANEL * (panel as f64 + 0.5);
            let bases = Vec::from_iter(
                members
                    .iter()
                    .map(|&at| lagrange((scores[at] - centre) * 2.0 / PANEL)),
            );
            let (mut values, mut slopes, mut masses) = ([0.0; NODES], [0.0; NODES], [0.0; NODES]);
            for (&at, basis) in members.iter().zip(&bases) {
                (0..NODES).for_each(|k| masses[k] += shares[at] * basis[k]);
            }
            for (k, node) in nodes.iter().enumerate() {
                let indices = map(&self.baseline, |height| {
                    height + centre + node * PANEL / 2.0
                });
                let (survival, falls) = survivals(link, &indices);
                (values[k], slopes[k]) =
                    (dot(&survival, &self.weights), dot(&falls, &self.weights));
                add_multiple(&mut found.by_baseline, masses[k], &falls);
                found.by_variance += masses[k] * by_variance(link, &indices, &self.weights);
            }
            for (&at, basis) in members.iter().zip(&bases) {
                let through =
                    |heights: &[f64; NODES]| (0..NODES).map(|k| basis[k] * heights[k]).sum();
                (found.values[at], found.slopes[at]) = (through(&values), through(&slopes));
            }
        }
        found.by_baseline = product(&found.by_baseline, &self.weights);
        found
    }
}

/// [`Link::survival`] at each of `indices`.
fn survivals(link: Link, indices: &[f64]) -> (Vec<f64>, Vec<f64>) {
    if link != Link::Hazard {
        return indices.iter().map(|&index| link.survival(index)).unzip();
    }
    // Beyond these indices survival is 1 or 0 to all its digits.
    let mut hazards = map(indices, |index| index.clamp(-600.0, 6.0));
    exps(&mut hazards);
    let falling = map(&hazards, |hazard| -hazard);
    let mut survival = falling.clone();
    exps(&mut survival);
    let slopes = product(&falling, &survival);
    (survival, slopes)
}

/// The derivative of Σ `weights`·survival(`indices`) in the variance of a frailty.
fn by_variance(link: Link, indices: &[f64], weights: &[f64]) -> f64 {
    let Link::GammaFrailty(variance) = link else {
        return 0.0;
    };
    let slope = |(&index, weight): (&f64, &f64)| {
        let ((survival, slope), x) = (link.survival(index), variance * libm::exp(index.min(700.0)));
        weight * (survival * libm::log1p(x) / variance + slope) / variance
    };
    indices.iter().zip(weights).map(slope).sum()
}

/// A time in each stretch between the `jumps` up to `horizon`, and the stretch's length.
fn steps_until(jumps: Vec<f64>, horizon: f64) -> (Vec<f64>, Vec<f64>) {
    let mut times = vec![0.0];
    times.extend(
        jumps
            .into_iter()
            .filter(|&jump| 0.0 < jump && jump < horizon),
    );
    let ends = times[1..].iter().chain([&horizon]);
    let lengths = ends.zip(&times).map(|(end, start)| end - start).collect();
    (times, lengths)
}

/// Gauss–Legendre nodes and weights on (0, `horizon`), in panels that respect the `knots`, and are
/// short where the `baseline` is steep.
fn quadrature(
    knots: Vec<f64>,
    horizon: f64,
    baseline: impl Fn(&[f64]) -> Vec<f64>,
) -> (Vec<f64>, Vec<f64>) {
    let mut edges = Vec::from_iter((0..=HALVINGS).map(|halvings| libm::ldexp(horizon, -halvings)));
    edges.extend(
        knots
            .into_iter()
            .filter(|&knot| 0.0 < knot && knot < horizon),
    );
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let heights = baseline(&edges);
    let mut points = vec![(edges[0] / 2.0, edges[0])];
    for (ends, heights) in edges.windows(2).zip(heights.windows(2)) {
        // A baseline that is still −∞ at both ends has no rise.
        let rise = heights[1] - heights[0];
        let cuts = if rise.is_nan() {
            1.0
        } else {
            (rise / RISE).ceil().clamp(1.0, MOST_CUTS)
        };
        let width = (ends[1] - ends[0]) / cuts;
        for cut in 0..cuts as usize {
            let point = |(node, weight): (f64, f64)| {
                (
                    ends[0] + width * (cut as f64 + 0.5 + node / 2.0),
                    width * weight / 2.0,
                )
            };
            points.extend(GAUSS_LEGENDRE.map(point));
        }
    }
    points.into_iter().unzip()
}
