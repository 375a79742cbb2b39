//! Cox's partial likelihood, with its score and information.

use nalgebra::DMatrix;
use survlab_core::sample::Outcomes;
use survlab_core::{choice, on_lanes};

use super::order::latest_entry_first;
use super::risk_sets::RiskSets;
use crate::vector::{dot, exp_in_place, extremes};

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
    factors: RiskSets,
    /// Each factor's power: the mean weight of the events at its time.
    power: Vec<f64>,
    risk: Vec<f64>,
    /// 1 / the factor's denominator.
    reciprocal: Vec<f64>,
    /// Each subject's expected number of events.
    expected: Vec<f64>,
    /// The risk-weighted mean of each column, for each factor.
    means: Vec<Vec<f64>>,
    running: Vec<f64>,
    scratch: Vec<f64>,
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
        if weights.is_some() {
            rows.retain(|&row| weight_of(row) > 0.0);
        }
        let weight: Vec<f64> = rows.iter().map(|&row| weight_of(row)).collect();
        let event_weight = rows.iter().zip(&weight);
        let event_weight = event_weight.map(|(&row, w)| w * f64::from(outcomes.event()[row]));
        let (mut factors, mut power) = (RiskSets::default(), Vec::with_capacity(rows.len()));
        factors.tied.reserve(rows.len());
        for tied in super::event_runs(outcomes, &rows) {
            let (count, ends) = (tied.len() as f64, tied.start as u32..tied.end as u32);
            let mean_weight = weight[tied.clone()].iter().sum::<f64>() / count;
            for gone in 0..tied.len() {
                if gone > 0 && ties == Ties::Efron {
                    factors
                        .shared
                        .push((factors.len(), 1.0 - gone as f64 / count));
                }
                factors.tied.push(ends.clone());
                power.push(mean_weight);
            }
        }
        Self {
            event_weight: event_weight.collect(),
            risk: vec![0.0; rows.len()],
            reciprocal: vec![0.0; factors.len()],
            expected: vec![0.0; rows.len()],
            means: vec![vec![0.0; factors.len()]; columns],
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
        let RiskSets {
            tied,
            late,
            waiting,
            ..
        } = &mut self.factors;
        *late = latest_entry_first(Some(entry), &self.rows);
        waiting.extend(tied.iter().map(|tied| {
            let time = outcomes.time()[self.rows[tied.start as usize]];
            late.partition_point(|&it| entry[self.rows[it]] >= time)
        }));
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
        let top = extremes(eta).1;
        for (risk, eta) in self.risk.iter_mut().zip(eta) {
            *risk = eta - top;
        }
        let terms = self.event_weight.iter().zip(&self.risk);
        let mut value = terms.fold(0.0, |sum, (weight, eta)| sum + weight * eta);
        exp_in_place(&mut self.risk);
        self.risk
            .iter_mut()
            .zip(&self.weight)
            .for_each(|(risk, weight)| *risk *= weight);
        self.factors
            .sum(&self.risk, &mut self.running, &mut self.reciprocal);
        // Denominators of one power share a logarithm while their product is safely in range.
        let (mut product, mut shared_power) = (1.0_f64, 0.0);
        for (&denominator, &power) in self.reciprocal.iter().zip(&self.power) {
            if power != shared_power || !(1e-20..1e20).contains(&product) {
                value -= shared_power * libm::log(product);
                (product, shared_power) = (1.0, power);
            }
            product *= denominator;
        }
        on_lanes!(_unit => self.reciprocal.iter_mut().for_each(|it| *it = 1.0 / *it));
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
            multiply(&mut self.scratch, &self.risk, column);
            let means = &mut self.means[j];
            self.factors.sum(&self.scratch, &mut self.running, means);
            means
                .iter_mut()
                .zip(&self.reciprocal)
                .for_each(|(mean, scale)| *mean *= scale);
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
        self.factors
            .accumulate(jump, &self.risk, &mut self.expected);
    }

    /// The events less those expected: the gradient in the linear predictor.
    pub fn martingale_residuals(&self) -> impl Iterator<Item = f64> {
        let pairs = self.event_weight.iter().zip(&self.expected);
        pairs.map(|(observed, expected)| observed - expected)
    }

    /// Replaces `column` with minus the Hessian in the linear predictor times it, after
    /// [`expect_events`](Self::expect_events).
    pub fn bend(&mut self, column: &mut [f64]) {
        multiply(&mut self.scratch, &self.risk, column);
        let mut sums = vec![0.0; self.factors.len()];
        self.factors
            .sum(&self.scratch, &mut self.running, &mut sums);
        let jump = |event: usize| {
            let mean = sums[event] * self.reciprocal[event];
            self.power[event] * self.reciprocal[event] * mean
        };
        self.factors.accumulate(jump, &self.risk, &mut self.scratch);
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
        while let Some(tied) = self.factors.tied.get(event) {
            let mean = survlab_core::stats::mean(&self.means[j][event..event + tied.len()]);
            for subject in tied.start as usize..tied.end as usize {
                residuals[subject] += self.weight[subject] * (column[subject] - mean);
            }
            event += tied.len();
        }
        residuals
    }

    /// For each event, earliest first: its row, and its share of the hazard's jump for a
    /// subject with the largest linear predictor of the last [`value`](Self::value).
    pub fn hazard_jumps(&self) -> impl Iterator<Item = (usize, f64)> {
        let jumps = self.power.iter().zip(&self.reciprocal).map(|(a, b)| a * b);
        let rows = self
            .factors
            .tied
            .iter()
            .map(|tied| self.rows[tied.start as usize]);
        rows.zip(jumps).rev()
    }
}

fn multiply(product: &mut [f64], first: &[f64], second: &[f64]) {
    on_lanes!(_unit => for ((product, a), b) in product.iter_mut().zip(first).zip(second) {
        *product = a * b;
    });
}
