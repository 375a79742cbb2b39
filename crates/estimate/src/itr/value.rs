//! The value of a rule: the mean of min(T, τ), had everyone been treated as it says.
//!
//! V̂(d) = mean over all rows of m_d(x) + weighted mean over labelled rows of
//! 1{A = d(x)} (R − m_A(x))/π. The unlabelled rows take the noise of X out of the first term.

use survlab_core::{Estimate, Failure, stats};

use super::chain::{Augmented, Chain};
use super::extrapolation::Extrapolation;
use super::labelling::Population;
use super::options::Labelling;
use crate::vector;

/// Restricted mean survival times, in the unit of the times.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    /// Under the rule.
    pub rule: Estimate,
    /// With everyone treated.
    pub treat_all: Estimate,
    /// With no one treated.
    pub treat_none: Estimate,
    /// The rule less treat-all, with the standard error of the paired difference.
    pub gain_over_all: Estimate,
    /// The rule less treat-none, likewise.
    pub gain_over_none: Estimate,
}

impl Values {
    /// The estimates' names, in the order of the fields.
    pub const NAMES: [&str; 5] = [
        "value",
        "value_treat_all",
        "value_treat_none",
        "gain_over_all",
        "gain_over_none",
    ];

    /// The estimates, in the order of the fields.
    pub fn into_array(self) -> [Estimate; 5] {
        [
            self.rule,
            self.treat_all,
            self.treat_none,
            self.gain_over_all,
            self.gain_over_none,
        ]
    }
}

/// What a rule decides.
pub(super) struct Decisions {
    /// The probability that it treats each row.
    pub treated: Vec<f64>,
    /// For a fitted rule, the sampling variance of its decision on each labelled row.
    pub variances: Vec<f64>,
}

/// What the value of any rule needs of one sample.
pub(super) struct Valuer<'a> {
    pub treatment: &'a [bool],
    pub population: Population,
    /// m₀ and m₁ on all rows.
    means: [Vec<f64>; 2],
    /// (R − m_A)/π on the labelled rows.
    corrections: Vec<f64>,
    /// π on the labelled rows.
    received: Vec<f64>,
    extrapolation: Option<Extrapolation<'a>>,
}

impl<'a> Valuer<'a> {
    pub fn new(chain: &Chain<'a>) -> Result<Self, Failure> {
        let (sample, options) = (chain.sample, chain.options);
        let labelling = options.labelling.unwrap_or(Labelling::Logistic);
        let residuals = chain.residuals()?.into_iter().enumerate();
        let Augmented { outcome, means, .. } = chain.augmented()?;
        Ok(Self {
            treatment: chain.treatment(),
            population: Population::new(sample, labelling, options.propensity)?,
            means: match sample.rows() == sample.labelled() {
                true => means.clone(),
                false => outcome
                    .restricted_means(&chain.working_covariates_of_all(), chain.horizon.time()),
            },
            received: (0..sample.labelled())
                .map(|row| chain.received(row))
                .collect(),
            extrapolation: Extrapolation::new(chain, outcome),
            corrections: residuals.map(|(row, r)| r / chain.received(row)).collect(),
        })
    }

    /// The values. Without decisions, only treat-all and treat-none have one.
    pub fn values(&self, decisions: Result<&Decisions, &Failure>) -> Values {
        let [rule, all, none, over_all, over_none] = Values::NAMES;
        // Each estimand is a combination of the two arms' outcomes, less a common comparator's.
        let against = |name: &str, comparator: [f64; 2]| match decisions {
            Ok(Decisions { treated, variances }) => {
                let shares = |row: usize| {
                    [
                        1.0 - treated[row] - comparator[0],
                        treated[row] - comparator[1],
                    ]
                };
                self.estimate(name, shares, self.covariance_of_folds(variances))
            }
            Err(failure) => Estimate::unavailable(name, failure.0.clone()),
        };
        Values {
            rule: against(rule, [0.0, 0.0]),
            treat_all: self.estimate(all, |_| [0.0, 1.0], 0.0),
            treat_none: self.estimate(none, |_| [1.0, 0.0], 0.0),
            gain_over_all: against(over_all, [0.0, 1.0]).with_wald_test(),
            gain_over_none: against(over_none, [1.0, 0.0]).with_wald_test(),
        }
    }

    /// Treat-all less treat-none.
    pub fn average_effect(&self) -> Estimate {
        self.estimate("average_effect", |_| [-1.0, 1.0], 0.0)
            .with_wald_test()
    }

    /// The average effect among the patients whom these labelled `rows` stand for.
    pub fn effect_among(&self, rows: &[usize]) -> Estimate {
        let weights = &self.population.weights;
        let total: f64 = rows.iter().map(|&row| weights[row]).sum();
        let effect = rows
            .iter()
            .map(|&row| weights[row] * self.score(row))
            .sum::<f64>()
            / total;
        let (mut influence, mut signed) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        for &row in rows {
            influence[row] = weights[row] / total * (self.score(row) - effect);
            signed[row] = weights[row] / total * self.sign(row);
        }
        self.add_extrapolation(&mut influence, |row| signed[row]);
        Estimate::new("average_effect", effect).with_se(vector::dot(&influence, &influence).sqrt())
    }

    fn sign(&self, row: usize) -> f64 {
        if self.treatment[row] { 1.0 } else { -1.0 }
    }

    /// A labelled row's doubly robust score.
    fn score(&self, row: usize) -> f64 {
        self.means[1][row] - self.means[0][row] + self.sign(row) * self.corrections[row]
    }

    /// Adds the outcome model's part to the `influence` of an estimate in which each labelled
    /// row's correction has this `weight`.
    fn add_extrapolation(&self, influence: &mut [f64], weight: impl Fn(usize) -> f64) {
        if let Some(extrapolation) = &self.extrapolation {
            let rows = self.received.iter().enumerate();
            let weights = Vec::from_iter(rows.map(|(row, received)| weight(row) / received));
            vector::add_multiple(influence, 1.0, &extrapolation.influence(&weights));
        }
    }

    /// The value of a `curved` rule less that of a `line`, with the paired standard error.
    pub fn gain_of_curve(&self, curved: &Decisions, line: &Decisions) -> Estimate {
        let shares = |row: usize| {
            let more = curved.treated[row] - line.treated[row];
            [-more, more]
        };
        let extra = [curved, line].map(|it| self.covariance_of_folds(&it.variances));
        (self.estimate("gain_of_curve", shares, extra[0] + extra[1])).with_wald_test()
    }

    /// Each fold's outcomes steer the other folds' decisions, so the folds are correlated. Their
    /// covariance is at most the variance that random decisions give the mean score, which is
    /// this. It fades as the rule settles, and matters most when treatment has no effect.
    fn covariance_of_folds(&self, variances: &[f64]) -> f64 {
        let term = |(row, variance): (usize, &f64)| {
            variance * (self.population.weights[row] * self.score(row)).powi(2)
        };
        variances.iter().enumerate().map(term).sum()
    }

    /// The mean of Σ_a share_a · min(T(a), τ). Its variance is that of its influence function,
    /// plus `extra`.
    fn estimate(&self, name: &str, shares: impl Fn(usize) -> [f64; 2], extra: f64) -> Estimate {
        let Population { rows, weights, .. } = &self.population;
        let predicted = |row: usize| {
            let [control, treated] = shares(row);
            control * self.means[0][row] + treated * self.means[1][row]
        };
        let mut influence: Vec<f64> = (0..*rows).map(predicted).collect();
        let correction =
            |row: usize| shares(row)[usize::from(self.treatment[row])] * self.corrections[row];
        let corrections: Vec<f64> = (0..weights.len()).map(correction).collect();
        let (mean, shift) = (stats::mean(&influence), vector::dot(weights, &corrections));
        influence
            .iter_mut()
            .for_each(|value| *value = (*value - mean) / *rows as f64);
        for ((value, weight), correction) in influence.iter_mut().zip(weights).zip(corrections) {
            *value += weight * (correction - shift);
        }
        let weight = |row: usize| weights[row] * shares(row)[usize::from(self.treatment[row])];
        self.add_extrapolation(&mut influence, weight);
        Estimate::new(name, mean + shift)
            .with_se((vector::dot(&influence, &influence) + extra).sqrt())
    }
}
