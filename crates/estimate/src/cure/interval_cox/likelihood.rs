//! The log-likelihood of interval-censored times and its derivatives, for a vector of subjects at a time.
//!
//! With r = exp(ψ'x), a subject's term is −r·a'γ + f(r·d'γ), where a holds the I-splines at the left
//! end. For an interval, d is their rise over it and f(z) = log(1 − exp(−z)). For an exact time, d is
//! their slope and f = log. A right-censored subject has no f.
//!
//! With a known origin, a and d do not change during a fit, and only a few of their entries are
//! neither 0 nor 1. So the work for each subject hardly grows with the number of knots.

use std::array::from_fn;
use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use survlab_core::sample::{Interval, ROUNDING};
use survlab_core::stats::mean;
use survlab_core::vector::{Lanes, Unit, WIDTH, exp, log, on_lanes};

use crate::cure::likelihood::Seen;
use crate::cure::maximise::Evaluation;
use crate::cure::sieve::{Place, Sieve};

/// Subjects whose events were seen in the same way, at about the same times.
#[derive(Clone, Debug)]
struct Block {
    seen: Seen,
    rows: [usize; WIDTH],
    /// The subjects' weights. The lanes past the last subject repeat that subject, with a weight of
    /// 0.
    weights: [f64; WIDTH],
    /// The I-splines that matter in this block. Before them a is 1, and after them 0. Outside them
    /// d is 0.
    splines: Range<usize>,
    /// The position of this block's first entry of a and d, among the entries of all blocks.
    first_entry: usize,
}

/// The likelihood of ψ and γ, in that order.
#[derive(Clone, Debug)]
pub(super) struct Likelihood {
    blocks: Vec<Block>,
    /// Each block's covariates.
    columns: Vec<[f64; WIDTH]>,
    /// Each block's entries of a and d.
    entries: Vec<[[f64; WIDTH]; 2]>,
    coefficients: usize,
    rows: usize,
}

/// A block's weighted terms and their derivatives in η = ψ'x and in γ.
struct Terms<L> {
    value: L,
    by_eta: L,
    by_eta_twice: L,
    /// The multiple of a in the derivative in γ, which is also that in both γ and η.
    of_left: L,
    /// The multiple of d in the derivative in γ.
    of_rise: L,
    /// The multiple of d in the derivative in both γ and η.
    of_rise_with_eta: L,
    /// The multiple of d·d' in the second derivative in γ.
    of_rise_twice: L,
}

impl Likelihood {
    /// The likelihood of a sample. Weights are divided by their mean, so that no tolerance depends
    /// on their scale. An interval whose ends differ only by rounding error is an exact time.
    pub fn new(
        intervals: &[Interval],
        columns: &[Vec<f64>],
        weights: Option<&[f64]>,
        sieve: &Sieve,
    ) -> Self {
        let subject = |&Interval { left, right }: &Interval| {
            let from = sieve.locate(left);
            if right.is_infinite() {
                (Seen::Never, from, from)
            } else if right - left <= ROUNDING * right {
                (Seen::Exactly, from, from)
            } else {
                (Seen::Between, from, sieve.locate(right))
            }
        };
        let subjects = Vec::from_iter(intervals.iter().map(subject));
        let size = sieve.size();
        let key = |&(seen, from, to): &(Seen, Place, Place)| {
            ((seen as usize * size + from.span) * size + to.span) as u64
        };
        // A row's number fills the low bits of its key.
        let keyed = (0..)
            .zip(&subjects)
            .map(|(row, subject)| key(subject) << 32 | row);
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_unstable();
        let order = Vec::from_iter(keyed.into_iter().map(|key| key as u32 as usize));
        let mean_weight = weights.map_or(1.0, mean);
        let weight = |&row: &usize| weights.map_or(1.0, |weights| weights[row] / mean_weight);

        let mut likelihood = Self {
            blocks: Vec::with_capacity(order.len() / WIDTH + 3),
            columns: Vec::with_capacity(columns.len() * (order.len() / WIDTH + 3)),
            entries: Vec::with_capacity(order.len() / 2),
            coefficients: columns.len(),
            rows: intervals.len(),
        };
        let alike = order.chunk_by(|&a, &b| subjects[a].0 == subjects[b].0);
        for chunk in alike.flat_map(|rows| rows.chunks(WIDTH)) {
            let rows: [usize; WIDTH] = from_fn(|lane| chunk[lane.min(chunk.len() - 1)]);
            let (seen, own) = (subjects[rows[0]].0, rows.map(|row| &subjects[row]));
            let splines = own[0].1.span..own.iter().fold(0, |last, one| one.2.span.max(last)) + 2;
            likelihood.blocks.push(Block {
                seen,
                rows,
                weights: from_fn(|lane| chunk.get(lane).map_or(0.0, weight)),
                splines: splines.clone(),
                first_entry: likelihood.entries.len(),
            });
            (likelihood.columns).extend(columns.iter().map(|column| rows.map(|row| column[row])));
            likelihood.entries.extend(splines.map(|k| {
                let left = own.map(|(_, from, _)| from.spline(k));
                let rise = match seen {
                    Seen::Exactly => own.map(|(_, at, _)| hat(at, k) * sieve.steepest(k)),
                    _ => from_fn(|lane| own[lane].2.spline(k) - left[lane]),
                };
                [left, rise]
            }));
        }
        likelihood
    }

    pub fn evaluate(&self, parameters: &[f64]) -> Evaluation {
        on_lanes!(unit => self.evaluate_on(unit, parameters))
    }

    #[inline(always)]
    fn evaluate_on<U: Unit>(&self, unit: U, parameters: &[f64]) -> Evaluation {
        let (zero, count, size) = (unit.splat(0.0), self.coefficients, parameters.len());
        let risen = running_sums(&parameters[count..]);
        // Row j holds the derivative in parameter j, and then the second derivatives up to its own.
        let mut sums = vec![zero; size * (size + 1)];
        // Likewise up to the last of ψ, for what is due to every γ before the k-th.
        let mut earlier = vec![zero; (size - count) * (count + 1)];
        let mut value = zero;
        for (index, block) in self.blocks.iter().enumerate() {
            let (columns, entries) = self.data(index);
            let terms = self.terms(unit, index, parameters, &risen);
            value += terms.value;
            for (j, column) in columns.iter().enumerate() {
                let (own, row) = (unit.load_array(column), &mut sums[j * (size + 1)..]);
                add_row(
                    unit,
                    row,
                    own * terms.by_eta,
                    own * terms.by_eta_twice,
                    &columns[..=j],
                );
            }
            let row = &mut earlier[block.splines.start * (count + 1)..];
            add_row(unit, row, terms.of_left, terms.of_left, columns);
            let first = count + block.splines.start;
            for (k, [left, rise]) in entries.iter().enumerate() {
                let (left, rise) = (unit.load_array(left) * terms.of_left, unit.load_array(rise));
                let row = &mut sums[(first + k) * (size + 1)..];
                let with_eta = left + rise * terms.of_rise_with_eta;
                add_row(unit, row, left + rise * terms.of_rise, with_eta, columns);
                if block.seen != Seen::Never {
                    let curvature = rise * terms.of_rise_twice;
                    for (sum, [_, other]) in row[first + 1..].iter_mut().zip(&entries[..=k]) {
                        *sum += curvature * unit.load_array(other);
                    }
                }
            }
        }
        for k in (1..size - count).rev() {
            for j in 0..=count {
                let due = earlier[k * (count + 1) + j];
                earlier[(k - 1) * (count + 1) + j] += due;
                sums[(count + k - 1) * (size + 1) + j] += due;
            }
        }
        let second = |j: usize, k: usize| -sums[j.max(k) * (size + 1) + 1 + j.min(k)].total();
        Evaluation {
            value: value.total(),
            gradient: DVector::from_fn(size, |j, _| sums[j * (size + 1)].total()),
            information: DMatrix::from_fn(size, size, second),
        }
    }

    /// For each parameter, each subject's share of the gradient.
    pub fn scores(&self, parameters: &[f64]) -> Vec<Vec<f64>> {
        let risen = running_sums(&parameters[self.coefficients..]);
        let mut scores = vec![vec![0.0; self.rows]; parameters.len()];
        let (by_psi, by_gamma) = scores.split_at_mut(self.coefficients);
        on_lanes!(unit => for (index, block) in self.blocks.iter().enumerate() {
            let (columns, entries) = self.data(index);
            let terms = self.terms(unit, index, parameters, &risen);
            for (scores, column) in by_psi.iter_mut().zip(columns) {
                block.scatter(terms.by_eta * unit.load_array(column), scores);
            }
            for scores in &mut by_gamma[..block.splines.start] {
                block.scatter(terms.of_left, scores);
            }
            for (scores, [left, rise]) in by_gamma[block.splines.clone()].iter_mut().zip(entries) {
                let left = terms.of_left * unit.load_array(left);
                block.scatter(left + terms.of_rise * unit.load_array(rise), scores);
            }
        });
        scores
    }

    /// The covariates of the block at `index`, and its entries of a and d.
    #[inline(always)]
    fn data(&self, index: usize) -> (&[[f64; WIDTH]], &[[[f64; WIDTH]; 2]]) {
        let block = &self.blocks[index];
        (
            &self.columns[index * self.coefficients..][..self.coefficients],
            &self.entries[block.first_entry..][..block.splines.len()],
        )
    }

    /// The terms of the block at `index`. Entry k of `risen` is the sum of the γ before the k-th.
    #[inline(always)]
    fn terms<U: Unit>(
        &self,
        unit: U,
        index: usize,
        parameters: &[f64],
        risen: &[f64],
    ) -> Terms<U::Lanes> {
        let (block, (columns, entries)) = (&self.blocks[index], self.data(index));
        let (zero, one) = (unit.splat(0.0), unit.splat(1.0));
        let (mut eta, mut before, mut within) =
            (zero, unit.splat(risen[block.splines.start]), zero);
        for (column, &coefficient) in columns.iter().zip(parameters) {
            eta += unit.load_array(column) * coefficient;
        }
        let gamma = &parameters[self.coefficients + block.splines.start..];
        for ([left, rise], &coefficient) in entries.iter().zip(gamma) {
            before += unit.load_array(left) * coefficient;
            within += unit.load_array(rise) * coefficient;
        }
        // The Hessian holds the square of the risk.
        let risk = exp(
            unit,
            eta.lesser(unit.splat(300.0)).greater(unit.splat(-300.0)),
        );
        let (before, z) = (risk * before, risk * within);
        // These are f(z), f'(z) and −f''(z).
        let (f, slope, bend) = match block.seen {
            Seen::Never => (zero, zero, zero),
            Seen::Exactly => {
                let inverse = one / z;
                (log_or_nan(unit, z), inverse, inverse * inverse)
            }
            Seen::Between => {
                let (surviving, failing) = survival_and_risk(unit, z);
                let odds = surviving / failing;
                (log_or_nan(unit, failing), odds, odds * (odds + 1.0))
            }
        };
        let weight = unit.load_array(&block.weights);
        let (by_eta, weighted_risk) = (z * slope - before, weight * risk);
        Terms {
            value: weight * (f - before),
            by_eta: weight * by_eta,
            by_eta_twice: weight * (by_eta - z * (z * bend)),
            of_left: zero - weighted_risk,
            of_rise: weighted_risk * slope,
            of_rise_with_eta: weighted_risk * (slope - z * bend),
            of_rise_twice: zero - weighted_risk * (risk * bend),
        }
    }
}

impl Block {
    /// Puts each subject's lane of `values` in their row of `column`.
    #[inline(always)]
    fn scatter(&self, values: impl Lanes, column: &mut [f64]) {
        for (&row, value) in self.rows.iter().zip(values.array()) {
            column[row] += value;
        }
    }
}

/// Adds `first` to the start of `row`, and `factor` times each of `columns` to the entries after it.
#[inline(always)]
fn add_row<U: Unit>(
    unit: U,
    row: &mut [U::Lanes],
    first: U::Lanes,
    factor: U::Lanes,
    columns: &[[f64; WIDTH]],
) {
    row[0] += first;
    for (sum, column) in row[1..].iter_mut().zip(columns) {
        *sum += factor * unit.load_array(column);
    }
}

/// exp(−z) and 1 − exp(−z), each to a relative error of 1e-13. Past z = 300 the first is as good as 0.
#[inline(always)]
fn survival_and_risk<U: Unit>(unit: U, z: U::Lanes) -> (U::Lanes, U::Lanes) {
    let (zero, one, far) = (unit.splat(0.0), unit.splat(1.0), unit.splat(300.0));
    let surviving = z.if_below(far, exp(unit, zero - z.lesser(far)), zero);
    let mut series = one;
    for order in [6.0, 5.0, 4.0, 3.0, 2.0] {
        series = one - z * (1.0 / order) * series;
    }
    (
        surviving,
        z.if_below(unit.splat(0.02), z * series, one - surviving),
    )
}

#[inline(always)]
fn log_or_nan<U: Unit>(unit: U, values: U::Lanes) -> U::Lanes {
    let least = unit.splat(f64::MIN_POSITIVE);
    least.if_below(
        values,
        log(unit, values.greater(least)),
        unit.splat(f64::NAN),
    )
}

/// The height at a place of the hat function that is 1 at knot `k`.
fn hat(at: &Place, k: usize) -> f64 {
    [0.0, 1.0 - at.passed, at.passed, 0.0][(k + 1).saturating_sub(at.span).min(3)]
}

/// For each of `values`, the sum of those before it.
fn running_sums(values: &[f64]) -> Vec<f64> {
    let before = |sum: &mut f64, value: &f64| Some(std::mem::replace(sum, *sum + value));
    values.iter().scan(0.0, before).collect()
}
