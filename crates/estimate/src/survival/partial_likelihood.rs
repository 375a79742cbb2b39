//! Cox's partial likelihood, with its score and information.

use std::f64::consts::LN_2;
use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::sample::Outcomes;
use survlab_core::vector::{Lanes, Unit, WIDTH, exp, log, on_lanes, update};

use super::Influence;
use super::order::Strata;
use super::risk_sets::{Cells, RiskSets, Ties};
use super::time_weights::TimeWeights;
use crate::vector::{combine, dot, dots, extremes, multiply, product, sum};

/// The log partial likelihood of one set of outcomes, with work space to evaluate it.
///
/// Subjects are held latest first, so that every risk set is a prefix of its stratum. Linear
/// predictors and design columns must be in the order of [`rows`](Self::rows). Each event gives one
/// factor, which is held at its subject's position. Evaluation reuses its work space.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PartialLikelihood {
    rows: Vec<usize>,
    is_weighted: bool,
    weight: Vec<f64>,
    /// The weight of an event, and 0 for a censored subject.
    event_weight: Vec<f64>,
    sets: RiskSets,
    /// Each factor's power: the mean weight of the events at its time, and 0 for the censored.
    power: Vec<f64>,
    risk: Vec<f64>,
    /// 1 / the factor's denominator.
    reciprocal: Vec<f64>,
    /// Each subject's expected number of events.
    expected: Vec<f64>,
    /// The risk-weighted mean of each column, for each factor.
    means: Vec<Vec<f64>>,
    /// Work space for several columns or strata.
    scratch: [Vec<f64>; 2],
}

impl PartialLikelihood {
    /// For designs of `columns` columns. Subjects of weight 0 are left out.
    pub fn new(outcomes: &Outcomes, weights: Option<&[f64]>, ties: Ties, columns: usize) -> Self {
        Self::entering(outcomes, None, weights, ties, columns)
    }

    /// The partial likelihood of subjects who are at risk only after their `entry`.
    pub fn entering(
        outcomes: &Outcomes,
        entry: Option<&[f64]>,
        weights: Option<&[f64]>,
        ties: Ties,
        columns: usize,
    ) -> Self {
        let mut rows = outcomes.latest_first().to_vec();
        if let Some(weights) = weights {
            rows.retain(|&row| weights[row] > 0.0);
        }
        Self::of_strata(outcomes, Strata::one(rows), weights, entry, ties, columns)
    }

    /// The product over `strata`, whose subjects have weights above 0, and are at risk only after
    /// their `entry`.
    pub(super) fn of_strata(
        outcomes: &Outcomes,
        strata: Strata<'_>,
        weights: Option<&[f64]>,
        entry: Option<&[f64]>,
        ties: Ties,
        columns: usize,
    ) -> Self {
        let sets = RiskSets::new(outcomes, &strata, entry, Some(ties));
        let rows = strata.rows.into_owned();
        let weight = match weights {
            Some(weights) => rows.iter().map(|&row| weights[row]).collect(),
            None => vec![1.0; rows.len()],
        };
        let zeros = || vec![0.0; rows.len()];
        let mut event_weight = zeros();
        multiply(&mut event_weight, &weight, &sets.event);
        let mut power = event_weight.clone();
        sets.average_ties(&mut power);
        Self {
            risk: zeros(),
            reciprocal: zeros(),
            expected: zeros(),
            means: (0..columns).map(|_| zeros()).collect(),
            scratch: [(); 2].map(|()| if columns > 1 { zeros() } else { Vec::new() }),
            is_weighted: weights.is_some(),
            rows,
            weight,
            event_weight,
            sets,
            power,
        }
    }

    /// The risk sets.
    pub(super) fn sets(&self) -> &RiskSets {
        &self.sets
    }

    /// Multiplies each subject's weight by `weights` that change with time.
    pub(super) fn weigh(&mut self, weights: TimeWeights) {
        self.is_weighted |= weights.own.iter().any(|&own| own != 1.0);
        update(&mut self.event_weight, &weights.own, |a, b| a * b);
        self.power.clone_from(&self.event_weight);
        self.sets.average_ties(&mut self.power);
        self.sets.time_weights = Some(weights.into());
    }

    /// The subjects' rows in the outcomes, latest first.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The total weight of the events.
    pub fn event_weight(&self) -> f64 {
        sum(&self.power)
    }

    /// The log partial likelihood at the linear predictor `eta`; −∞ where a risk set underflows.
    pub fn value(&mut self, eta: &[f64]) -> f64 {
        let rows = self.rows.len();
        let eta = match &self.sets.strata[..] {
            [_] => eta,
            strata => below_own_tops(eta, strata, &mut self.scratch[0]),
        };
        let (bottom, top) = extremes(eta);
        let (eta, risk) = (&eta[..rows], &mut self.risk[..rows]);
        let (weight, event_weight) = (&self.weight[..rows], &self.event_weight[..rows]);
        let (power, sums) = (&self.power[..rows], &mut self.reciprocal[..rows]);
        let above = on_lanes!(unit => {
            let (mut sum, top, are_alike) = (unit.splat(0.0), top, bottom == top);
            for at in (0..rows).step_by(WIDTH) {
                let eta = unit.load(eta, at, top) - top;
                sum += unit.load(event_weight, at, 0.0) * eta;
                // Every fit starts where all are alike.
                let ratio = if are_alike { unit.splat(1.0) } else { exp(unit, eta) };
                let own = ratio * unit.load(weight, at, 0.0);
                own.store(risk, at);
                own.store(sums, at);
            }
            sum.total()
        });
        self.sets.sum(sums);
        let (below, least) = on_lanes!(unit => {
            let (zero, one) = (unit.splat(0.0), unit.splat(1.0));
            let (mut sum, mut least, mut product) = (zero, one, one);
            for at in (0..rows).step_by(WIDTH) {
                let power = unit.load(power, at, 0.0);
                let denominator = zero.if_below(power, unit.load(sums, at, 1.0), one);
                least = least.lesser(denominator);
                if self.is_weighted {
                    sum += power * log(unit, denominator);
                } else {
                    // Factors of power 1 share a logarithm.
                    let doublings;
                    (doublings, product) = (product * denominator).exponent_and_fraction();
                    sum += doublings * LN_2;
                }
                (one / denominator).store(sums, at);
            }
            ((sum + log(unit, product)).total(), least.array())
        });
        match least.iter().all(|&it| it >= f64::MIN_POSITIVE) && (above - below).is_finite() {
            true => above - below,
            false => f64::NEG_INFINITY,
        }
    }

    /// The score and the information at the last [`value`](Self::value), for that predictor's
    /// `design`.
    ///
    /// The information is Σ expected·xx' over subjects minus Σ power·x̄x̄' over events: two
    /// matrices of dot products, with no matrix carried along the risk sets.
    pub fn derivatives(
        &mut self,
        design: &[impl AsRef<[f64]>],
        score: &mut [f64],
        information: &mut DMatrix<f64>,
    ) {
        self.expect_events();
        let [of_subjects, of_events] = &mut self.scratch;
        for (j, column) in design.iter().enumerate() {
            let (rows, means) = (self.rows.len(), &mut self.means[j]);
            multiply(means, &self.risk, column.as_ref());
            self.sets.sum(means);
            let inputs = [
                column.as_ref(),
                &self.event_weight,
                &self.expected,
                &self.power,
                &self.reciprocal,
            ];
            let [column, observed, expected, power, reciprocal] = inputs.map(|it| &it[..rows]);
            let means = &mut means[..rows];
            (score[j], information[(j, j)]) = on_lanes!(unit => {
                let (mut slope, mut curvature) = (unit.splat(0.0), unit.splat(0.0));
                for at in (0..rows).step_by(WIDTH) {
                    let x = unit.load(column, at, 0.0);
                    let mean = unit.load(means, at, 0.0) * unit.load(reciprocal, at, 0.0);
                    let of_subject = unit.load(expected, at, 0.0) * x;
                    let of_event = unit.load(power, at, 0.0) * mean;
                    slope += unit.load(observed, at, 0.0) * x - of_subject;
                    curvature += of_subject * x - of_event * mean;
                    mean.store(means, at);
                    if j > 0 {
                        of_subject.store(of_subjects, at);
                        of_event.store(of_events, at);
                    }
                }
                (slope.total(), curvature.total())
            });
            dots(of_subjects, &design[..j], |k, sum| {
                information[(j, k)] = sum
            });
            dots(of_events, &self.means[..j], |k, sum| {
                information[(j, k)] -= sum;
                information[(k, j)] = information[(j, k)];
            });
        }
    }

    /// Works out each subject's expected number of events at the last [`value`](Self::value).
    pub fn expect_events(&mut self) {
        multiply(&mut self.expected, &self.power, &self.reciprocal);
        self.sets.accumulate(&mut self.expected);
        update(&mut self.expected, &self.risk, |hazard, risk| hazard * risk);
    }

    /// The events less those expected: the gradient in the linear predictor.
    pub fn martingale_residuals(&self) -> impl Iterator<Item = f64> {
        let pairs = self.event_weight.iter().zip(&self.expected);
        pairs.map(|(observed, expected)| observed - expected)
    }

    /// Replaces `column` with minus the Hessian in the linear predictor times it, after
    /// [`expect_events`](Self::expect_events).
    pub fn times_negative_hessian(&mut self, column: &mut [f64]) {
        let shared = &mut self.scratch[0];
        shared.resize(self.rows.len(), 0.0);
        multiply(shared, &self.risk, column);
        self.sets.sum(shared);
        let factors = self.power.iter().zip(&self.reciprocal);
        on_lanes!(_unit => for (sum, (power, reciprocal)) in shared.iter_mut().zip(factors) {
            *sum = power * reciprocal * (*sum * reciprocal);
        });
        self.sets.accumulate(shared);
        let subjects = self.expected.iter().zip(&self.risk).zip(&*shared);
        on_lanes!(_unit => for (x, ((expected, risk), shared)) in column.iter_mut().zip(subjects) {
            *x = *x * expected - risk * shared;
        });
    }

    /// How Σ `by_jump`·(the hazard's jump at each position) falls with the coefficient of each column
    /// of the last [`derivatives`](Self::derivatives).
    pub(super) fn fall_of_jumps(&self, by_jump: &[f64]) -> Vec<f64> {
        let jumps = product(&product(&self.power, &self.reciprocal), by_jump);
        self.means.iter().map(|means| dot(&jumps, means)).collect()
    }

    /// How Σ `by_jump`·(the hazard's jump at each position) falls with each subject's linear predictor.
    pub(super) fn fall_of_jumps_by_subject(&self, by_jump: &[f64]) -> Vec<f64> {
        let jumps = product(&product(&self.power, &self.reciprocal), by_jump);
        let mut falls = product(&jumps, &self.reciprocal);
        self.sets.accumulate(&mut falls);
        product(&falls, &self.risk)
    }

    /// The influence of each of the sample's `count` rows on `direction`'score + Σ `by_jump`·jump,
    /// with the coefficients held as at the last [`derivatives`](Self::derivatives) of `design`.
    pub(super) fn influence(
        &self,
        design: &[Vec<f64>],
        direction: &[f64],
        by_jump: Option<&[f64]>,
        count: usize,
    ) -> Influence {
        let (mut column, mut means) = (vec![0.0; self.rows.len()], vec![0.0; self.rows.len()]);
        combine(0.0, direction, design, &mut column);
        combine(0.0, direction, &self.means, &mut means);
        if let Some(by_jump) = by_jump {
            update(&mut means, &product(by_jump, &self.reciprocal), |a, b| {
                a - b
            });
        }
        let jumps = product(&self.power, &self.reciprocal);
        let of_means = Cells {
            subjects: self.risk.clone(),
            times: product(&jumps, &means),
        };
        let of_column = Cells {
            subjects: product(&self.risk, &column),
            times: survlab_core::vector::map(&jumps, |jump| -jump),
        };
        // Each of some tied events has an equal part in all their factors.
        self.sets.average_ties(&mut means);
        update(&mut column, &means, |own, mean| own - mean);
        let own = product(&column, &self.event_weight);
        (self.sets).influence((own, &[of_means, of_column]), &self.rows, count)
    }

    /// For each event, earliest first: its row, and its share of the hazard's jump for a
    /// subject with the largest linear predictor of the last [`value`](Self::value).
    pub fn hazard_jumps(&self) -> impl Iterator<Item = (usize, f64)> {
        self.hazard_jumps_within(0..self.rows.len())
    }

    /// Where each stratum stands among the [`rows`](Self::rows).
    pub fn strata(&self) -> &[Range<usize>] {
        &self.sets.strata
    }

    /// As [`hazard_jumps`](Self::hazard_jumps), for the stratum at `place` and its own largest predictor.
    pub fn hazard_jumps_within(&self, place: Range<usize>) -> impl Iterator<Item = (usize, f64)> {
        let events = place.filter(|&at| self.power[at] > 0.0);
        (events.rev()).map(|at| (self.rows[at], self.power[at] * self.reciprocal[at]))
    }
}

/// `eta` less the greatest in each of the `strata`, so that no stratum underflows beside another.
fn below_own_tops<'a>(eta: &[f64], strata: &[Range<usize>], room: &'a mut Vec<f64>) -> &'a [f64] {
    eta.clone_into(room);
    for place in strata {
        let own = &mut room[place.clone()];
        let top = own.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        own.iter_mut().for_each(|eta| *eta -= top);
    }
    room
}
