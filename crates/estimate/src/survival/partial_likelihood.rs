//! Cox's partial likelihood, with its score and information.

use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::choice;
use survlab_core::sample::Outcomes;

use super::order::latest_entry_first;
use crate::vector::{dot, exp_in_place};

choice! {
    /// How events at one time enter the partial likelihood.
    #[derive(Default)]
    Ties {
        /// Tied subjects leave the risk set by equal fractions. R's default.
        #[default]
        Efron = "efron",
        /// Every tied event faces the whole risk set.
        Breslow = "breslow",
    }
}

/// The log partial likelihood of one set of outcomes, with work space to evaluate it.
///
/// Subjects are held latest first, so that every risk set is a prefix. Linear predictors and
/// design columns must be in the order of [`rows`](Self::rows). Evaluation does not allocate.
pub(crate) struct PartialLikelihood {
    rows: Vec<usize>,
    weight: Vec<f64>,
    /// The weight of an event, and 0 for a censored subject.
    event_weight: Vec<f64>,
    /// One factor of the likelihood for each event, latest first.
    factors: Vec<RiskSet>,
    /// Each factor's power: the mean weight of the events at its time.
    power: Vec<f64>,
    risk: Vec<f64>,
    /// 1 / the factor's denominator.
    reciprocal: Vec<f64>,
    /// Each subject's expected number of events.
    expected: Vec<f64>,
    /// The risk-weighted mean of each column, for each factor.
    means: Vec<Vec<f64>>,
    /// With delayed entry, the subjects from the last to enter to the first.
    late: Vec<usize>,
    /// Sums over the first 0, 1, … subjects, and then over the first 1, 2, … of `late`.
    running: Vec<f64>,
    scratch: Vec<f64>,
}

/// One event's risk set: the subjects before `tied`, and the share `kept` of those in it, less
/// any who have yet to enter.
struct RiskSet {
    tied: Range<usize>,
    kept: f64,
    /// Where the running sums have those; 0 if there are none.
    waiting: usize,
}

impl RiskSet {
    /// A sum over the risk set, from the running sums over the subjects.
    #[inline]
    fn sum(&self, running: &[f64]) -> f64 {
        (1.0 - self.kept) * running[self.tied.start] + self.kept * running[self.tied.end]
            - running[self.waiting]
    }
}

impl PartialLikelihood {
    /// For designs of `columns` columns. Subjects of weight 0 are left out.
    pub fn new(outcomes: &Outcomes, weights: Option<&[f64]>, ties: Ties, columns: usize) -> Self {
        Self::of_rows(
            outcomes,
            outcomes.latest_first().to_vec(),
            weights,
            ties,
            columns,
        )
    }

    /// The same for some `rows`, which are latest first.
    pub fn of_rows(
        outcomes: &Outcomes,
        mut rows: Vec<usize>,
        weights: Option<&[f64]>,
        ties: Ties,
        columns: usize,
    ) -> Self {
        let weight_of = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        rows.retain(|&row| weight_of(row) > 0.0);
        let weight: Vec<f64> = rows.iter().map(|&row| weight_of(row)).collect();
        let event_weight = rows.iter().zip(&weight);
        let event_weight = event_weight.map(|(&row, w)| w * f64::from(outcomes.event()[row]));
        let (mut factors, mut power) = (
            Vec::with_capacity(rows.len()),
            Vec::with_capacity(rows.len()),
        );
        for tied in super::event_runs(outcomes, &rows) {
            let count = tied.len() as f64;
            let mean_weight = weight[tied.clone()].iter().sum::<f64>() / count;
            for gone in 0..tied.len() {
                let kept = match ties {
                    Ties::Efron => 1.0 - gone as f64 / count,
                    Ties::Breslow => 1.0,
                };
                let tied = tied.clone();
                factors.push(RiskSet {
                    tied,
                    kept,
                    waiting: 0,
                });
                power.push(mean_weight);
            }
        }
        Self {
            event_weight: event_weight.collect(),
            risk: vec![0.0; rows.len()],
            reciprocal: vec![0.0; factors.len()],
            expected: vec![0.0; rows.len()],
            means: vec![vec![0.0; factors.len()]; columns],
            late: Vec::new(),
            running: vec![0.0; rows.len() + 1],
            scratch: vec![0.0; rows.len()],
            rows,
            weight,
            factors,
            power,
        }
    }

    /// Subjects are at risk only after their `entry`, which is before their time.
    pub fn entering(mut self, outcomes: &Outcomes, entry: Option<&[f64]>) -> Self {
        let Some(entry) = entry else {
            return self;
        };
        self.late = latest_entry_first(Some(entry), &self.rows);
        self.running.resize(2 * self.rows.len() + 1, 0.0);
        for factor in &mut self.factors {
            let time = outcomes.time()[self.rows[factor.tied.start]];
            let waiting = self
                .late
                .partition_point(|&it| entry[self.rows[it]] >= time);
            factor.waiting = if waiting > 0 {
                self.rows.len() + waiting
            } else {
                0
            };
        }
        self
    }

    /// The subjects' rows in the outcomes, latest first.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The total weight of the events.
    pub fn event_weight(&self) -> f64 {
        self.power.iter().sum()
    }

    /// The log partial likelihood at the linear predictor `eta`; −∞ where a risk set underflows.
    pub fn value(&mut self, eta: &[f64]) -> f64 {
        let top = eta.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        for (risk, eta) in self.risk.iter_mut().zip(eta) {
            *risk = eta - top;
        }
        exp_in_place(&mut self.risk);
        let (mut total, mut value) = (0.0, 0.0);
        for (subject, eta) in eta.iter().enumerate() {
            self.risk[subject] *= self.weight[subject];
            total += self.risk[subject];
            self.running[subject + 1] = total;
            value += self.event_weight[subject] * (eta - top);
        }
        sum_late(&self.late, |subject| self.risk[subject], &mut self.running);
        // Denominators of one power share a logarithm while their product is safely in range.
        let (mut product, mut shared_power) = (1.0_f64, 0.0);
        for (event, factor) in self.factors.iter().enumerate() {
            if self.power[event] != shared_power || !(1e-20..1e20).contains(&product) {
                value -= shared_power * libm::log(product);
                (product, shared_power) = (1.0, self.power[event]);
            }
            let denominator = factor.sum(&self.running);
            self.reciprocal[event] = 1.0 / denominator;
            product *= denominator;
        }
        value -= shared_power * libm::log(product);
        if value.is_finite() {
            value
        } else {
            f64::NEG_INFINITY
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
        for (j, column) in design.iter().enumerate() {
            let column = column.as_ref();
            self.sum_along(column);
            let means = &mut self.means[j];
            for ((mean, factor), scale) in means.iter_mut().zip(&self.factors).zip(&self.reciprocal)
            {
                *mean = factor.sum(&self.running) * scale;
            }
            score[j] = dot(&self.event_weight, column) - dot(&self.expected, column);

            multiply(&mut self.scratch, &self.expected, column);
            for k in 0..=j {
                information[(j, k)] = dot(&self.scratch, design[k].as_ref());
            }
            multiply(&mut self.scratch, &self.power, &self.means[j]);
            for k in 0..=j {
                information[(j, k)] -= dot(&self.means[k], &self.scratch);
                information[(k, j)] = information[(j, k)];
            }
        }
    }

    /// Works out each subject's expected number of events at the last [`value`](Self::value).
    pub fn expect_events(&mut self) {
        let jump = |event: usize| self.power[event] * self.reciprocal[event];
        accumulate(
            &self.factors,
            &self.late,
            jump,
            &self.risk,
            &mut self.expected,
        );
    }

    /// The events less those expected: the gradient in the linear predictor.
    pub fn martingale_residuals(&self) -> impl Iterator<Item = f64> {
        let pairs = self.event_weight.iter().zip(&self.expected);
        pairs.map(|(observed, expected)| observed - expected)
    }

    /// Replaces `column` with minus the Hessian in the linear predictor times it, after
    /// [`expect_events`](Self::expect_events).
    pub fn bend(&mut self, column: &mut [f64]) {
        self.sum_along(column);
        let jump = |event: usize| {
            let mean = self.factors[event].sum(&self.running) * self.reciprocal[event];
            self.power[event] * self.reciprocal[event] * mean
        };
        accumulate(
            &self.factors,
            &self.late,
            jump,
            &self.risk,
            &mut self.scratch,
        );
        for ((x, expected), shared) in column.iter_mut().zip(&self.expected).zip(&self.scratch) {
            *x = *x * expected - shared;
        }
    }

    /// Each subject's share of the score of `column`, which was number `j` in the last
    /// [`derivatives`](Self::derivatives).
    pub fn score_residuals(&mut self, j: usize, column: &[f64]) -> Vec<f64> {
        let mut residuals = column.to_vec();
        self.bend(&mut residuals);
        residuals.iter_mut().for_each(|it| *it = -*it);
        // Each of some tied events has an equal part in all their factors.
        let mut event = 0;
        while let Some(RiskSet { tied, .. }) = self.factors.get(event) {
            let mean = survlab_core::stats::mean(&self.means[j][event..event + tied.len()]);
            for subject in tied.clone() {
                residuals[subject] += self.weight[subject] * (column[subject] - mean);
            }
            event += tied.len();
        }
        residuals
    }

    /// Fills the running sums of each subject's risk times `column`.
    fn sum_along(&mut self, column: &[f64]) {
        let mut total = 0.0;
        for ((running, risk), x) in self.running[1..].iter_mut().zip(&self.risk).zip(column) {
            total += risk * x;
            *running = total;
        }
        sum_late(
            &self.late,
            |it| self.risk[it] * column[it],
            &mut self.running,
        );
    }

    /// For each event, earliest first: its row, and its share of the hazard's jump for a
    /// subject with the largest linear predictor of the last [`value`](Self::value).
    pub fn hazard_jumps(&self) -> impl Iterator<Item = (usize, f64)> {
        let jumps = self.power.iter().zip(&self.reciprocal).map(|(a, b)| a * b);
        let rows = self.factors.iter().map(|f| self.rows[f.tied.start]);
        rows.zip(jumps).rev()
    }
}

/// Fills the second part of the `running` sums with those of `term`.
fn sum_late(late: &[usize], term: impl Fn(usize) -> f64, running: &mut [f64]) {
    let mut total = 0.0;
    for (running, &subject) in running[late.len() + 1..].iter_mut().zip(late) {
        total += term(subject);
        *running = total;
    }
}

/// Sets `result` to each subject's `risk` times the sum of `jump` over their risk sets.
fn accumulate(
    sets: &[RiskSet],
    late: &[usize],
    jump: impl Fn(usize) -> f64,
    risk: &[f64],
    result: &mut [f64],
) {
    // First the jumps, each at the last subject who feels it.
    result.fill(0.0);
    for (event, set) in sets.iter().enumerate() {
        let jump = jump(event);
        result[set.tied.end - 1] += set.kept * jump;
        if set.kept < 1.0 && set.tied.start > 0 {
            result[set.tied.start - 1] += (1.0 - set.kept) * jump;
        }
    }
    let mut total = 0.0;
    for (result, risk) in result.iter_mut().zip(risk).rev() {
        total += *result;
        *result = total * risk;
    }
    // Then the jumps before each subject's entry are taken back.
    let (mut earliest, mut missed) = ((0..sets.len()).rev().peekable(), 0.0);
    for (place, &subject) in late.iter().enumerate().rev() {
        while let Some(event) = earliest.next_if(|&it| sets[it].waiting > late.len() + place) {
            missed += jump(event);
        }
        result[subject] -= missed * risk[subject];
    }
}

fn multiply(product: &mut [f64], first: &[f64], second: &[f64]) {
    for ((product, a), b) in product.iter_mut().zip(first).zip(second) {
        *product = a * b;
    }
}
