//! The value of a rule: the mean of min(T, τ), had everyone been treated as it says.
//!
//! V̂(d) = mean over all rows of m_d(x) + weighted mean over labelled rows of
//! 1{A = d(x)} (R − m_A(x))/π. The unlabelled rows take the noise of X out of the first term.

use survlab_core::sample::ItrSample;
use survlab_core::{Estimate, Failure, stats};

use super::chain::{Augmented, Chain, LEAST_PROPENSITY};
use super::extrapolation::Extrapolation;
use super::imbalance::Imbalance;
use super::labelling::Population;
use super::options::Labelling;
use super::pair::Pair;
use crate::vector;

/// Restricted mean survival times, in the unit of the times.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    /// The value under the rule.
    pub rule: Estimate,
    /// The value with everyone treated.
    pub treat_all: Estimate,
    /// The value with no one treated.
    pub treat_none: Estimate,
    /// The rule's value minus that of treating everyone, with the standard error of the paired
    /// difference.
    pub gain_over_all: Estimate,
    /// The rule's value minus that of treating no one, with the standard error of the paired
    /// difference.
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

/// The values of a rule among three or more arms. Each list has an estimate for each arm.
#[derive(Clone, Debug, PartialEq)]
pub struct ArmValues {
    /// The value under the rule.
    pub rule: Estimate,
    /// The value with everyone given each arm.
    pub arms: Vec<Estimate>,
    /// The rule's value minus that of each arm for all, with the standard error of the paired
    /// difference.
    pub gains: Vec<Estimate>,
}

impl ArmValues {
    /// The names of the values with everyone given one arm.
    pub const OF_ARMS: [&str; ItrSample::MOST_ARMS as usize] = [
        "value_arm_0",
        "value_arm_1",
        "value_arm_2",
        "value_arm_3",
        "value_arm_4",
        "value_arm_5",
        "value_arm_6",
        "value_arm_7",
    ];
    /// The names of the gains.
    pub const GAINS: [&str; ItrSample::MOST_ARMS as usize] = [
        "gain_over_arm_0",
        "gain_over_arm_1",
        "gain_over_arm_2",
        "gain_over_arm_3",
        "gain_over_arm_4",
        "gain_over_arm_5",
        "gain_over_arm_6",
        "gain_over_arm_7",
    ];

    /// The estimates, in the order of the fields.
    pub fn into_vec(self) -> Vec<Estimate> {
        [vec![self.rule], self.arms, self.gains].concat()
    }
}

/// What a rule decides.
#[derive(Default)]
pub(super) struct Decisions {
    /// For each arm but 0, the probability that the rule gives it to each row.
    pub shares: Vec<Vec<f64>>,
    /// For a fitted rule and each pair of arms, the sampling variance of the choice between them
    /// on each labelled row.
    pub variances: Vec<Vec<f64>>,
}

impl Decisions {
    /// The decisions of a rule that was fixed in advance, and gives these `arms`.
    pub fn fixed(arms: &[u8], arm_count: u8) -> Self {
        let of_arm = |arm: u8| arms.iter().map(|&own| f64::from(own == arm)).collect();
        Self {
            shares: (1..arm_count).map(of_arm).collect(),
            variances: Vec::new(),
        }
    }

    /// The probability that `row` is given `arm`.
    pub fn share(&self, row: usize, arm: u8) -> f64 {
        match arm {
            0 => 1.0 - self.shares.iter().map(|shares| shares[row]).sum::<f64>(),
            _ => self.shares[usize::from(arm) - 1][row],
        }
    }
}

/// The quantities of one sample from which any rule's value is estimated.
pub(super) struct Valuer<'a> {
    /// The arm of each row.
    pub arms: &'a [u8],
    pub population: Population,
    /// The probability π of the arm received, on the labelled rows.
    pub received: Vec<f64>,
    /// Each arm's modelled restricted mean m, on all rows.
    means: Vec<Vec<f64>>,
    /// The weighted residual (R − m_A)/π, on the labelled rows.
    corrections: Vec<f64>,
    /// For each pair of arms whose outcome model extrapolates, its labelled rows and its error.
    extrapolations: Vec<(Vec<usize>, Extrapolation<'a>)>,
    /// The outcome model's error, if some arms overlap poorly.
    imbalance: Option<Imbalance>,
}

impl<'a> Valuer<'a> {
    /// The estimator of values in a sample of two arms.
    pub fn new(chain: &Chain<'a>) -> Result<Self, Failure> {
        let (sample, options) = (chain.sample, chain.options);
        let labelling = options.labelling.unwrap_or(Labelling::Logistic);
        let residuals = chain.residuals()?.into_iter().enumerate();
        let Augmented { outcome, means, .. } = chain.augmented()?;
        let with_rows = |extrapolation| ((0..sample.labelled()).collect(), extrapolation);
        Ok(Self {
            arms: sample.arms(),
            population: Population::new(sample, labelling, options.propensity)?,
            means: match sample.rows() == sample.labelled() {
                true => means.to_vec(),
                false => chain.means_on(sample)?.into(),
            },
            received: (0..sample.labelled())
                .map(|row| chain.received(row))
                .collect(),
            extrapolations: Vec::from_iter(Extrapolation::new(chain, outcome).map(with_rows)),
            imbalance: imbalance(sample, &[chain]),
            corrections: residuals.map(|(row, r)| r / chain.received(row)).collect(),
        })
    }

    /// The estimator of values among several arms, from the working models of each pair. An arm's m
    /// and R are their means over the pairs that have it, and 1/π is 1 plus the sum of the odds of
    /// each other arm.
    pub fn of_pairs(
        sample: &'a ItrSample,
        pairs: &[Pair],
        chains: &[&Chain<'a>],
    ) -> Result<Self, Failure> {
        let (options, part) = (chains[0].options, 1.0 / f64::from(sample.arm_count() - 1));
        let mut means = vec![vec![0.0; sample.rows()]; sample.arm_count().into()];
        let mut residuals = vec![0.0; sample.labelled()];
        let mut inverses = vec![1.0; sample.labelled()];
        let mut extrapolations = Vec::new();
        for (pair, chain) in pairs.iter().zip(chains) {
            let of_pair = chain.means_on(&sample.clone().with_only(&pair.kept))?;
            for (arm, of_arm) in pair.arms.into_iter().zip(of_pair) {
                vector::add_multiple(&mut means[usize::from(arm)], part, &of_arm);
            }
            let rows = &pair.rows[..pair.sample.labelled()];
            for (at, (&row, residual)) in rows.iter().zip(chain.residuals()?).enumerate() {
                residuals[row] += part * residual;
                inverses[row] += 1.0 / chain.received(at) - 1.0;
            }
            let extrapolation = Extrapolation::new(chain, &chain.augmented()?.outcome);
            extrapolations.extend(extrapolation.map(|error| (rows.to_vec(), error)));
        }
        for inverse in &mut inverses {
            *inverse = inverse.min(1.0 / LEAST_PROPENSITY);
        }
        let labelling = options.labelling.unwrap_or(Labelling::Logistic);
        Ok(Self {
            arms: sample.arms(),
            population: Population::new(sample, labelling, options.propensity)?,
            received: inverses.iter().map(|inverse| 1.0 / inverse).collect(),
            corrections: vector::product(&residuals, &inverses),
            means,
            extrapolations,
            imbalance: imbalance(sample, chains),
        })
    }

    fn arm_count(&self) -> u8 {
        self.means.len() as u8
    }

    /// The values of two arms. Without decisions, only treat-all and treat-none have one.
    pub fn values(&self, decisions: Result<&Decisions, &Failure>) -> Values {
        let [rule, all, none, over_all, over_none] = Values::NAMES;
        Values {
            rule: self.of_rule(rule, decisions, None),
            treat_all: self.of_arm(all, 1),
            treat_none: self.of_arm(none, 0),
            gain_over_all: self.of_rule(over_all, decisions, Some(1)).with_wald_test(),
            gain_over_none: self.of_rule(over_none, decisions, Some(0)).with_wald_test(),
        }
    }

    /// The values of several arms. Without decisions, only each arm for all has one.
    pub fn arm_values(&self, decisions: Result<&Decisions, &Failure>) -> ArmValues {
        let of_arm = |(arm, name)| self.of_arm(name, arm);
        let gain = |(arm, name)| self.of_rule(name, decisions, Some(arm)).with_wald_test();
        let arms = 0..self.arm_count();
        ArmValues {
            rule: self.of_rule("value", decisions, None),
            arms: arms.clone().zip(ArmValues::OF_ARMS).map(of_arm).collect(),
            gains: arms.zip(ArmValues::GAINS).map(gain).collect(),
        }
    }

    /// The value with everyone given one arm.
    fn of_arm(&self, name: &str, given: u8) -> Estimate {
        self.estimate(name, |_, arm| f64::from(arm == given), 0.0)
    }

    /// The value of a rule, less that of any `comparator` for all.
    fn of_rule(
        &self,
        name: &str,
        decisions: Result<&Decisions, &Failure>,
        comparator: Option<u8>,
    ) -> Estimate {
        match decisions {
            Ok(decisions) => {
                let share =
                    |row, arm| decisions.share(row, arm) - f64::from(Some(arm) == comparator);
                self.estimate(name, share, self.covariance_of_folds(decisions))
            }
            Err(failure) => Estimate::unavailable(name, failure.0.clone()),
        }
    }

    /// The value of the second arm for all, minus that of the first. It is flagged unless the two
    /// overlap in the `chain` of that pair.
    pub fn average_effect(&self, [first, second]: [u8; 2], chain: &Chain) -> Estimate {
        let share = |_, arm| f64::from(arm == second) - f64::from(arm == first);
        Estimate {
            flag: chain.lack_of_overlap(),
            ..self.estimate("average_effect", share, 0.0).with_wald_test()
        }
    }

    /// The average effect of arm 1 over arm 0 among the patients whom these labelled `rows` stand for.
    pub fn effect_among(&self, rows: &[usize]) -> Estimate {
        let weights = &self.population.weights;
        let total: f64 = rows.iter().map(|&row| weights[row]).sum();
        let effect = rows
            .iter()
            .map(|&row| weights[row] * self.score(row, [0, 1]))
            .sum::<f64>()
            / total;
        let (mut influence, mut signed) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        for &row in rows {
            influence[row] = weights[row] / total * (self.score(row, [0, 1]) - effect);
            signed[row] = weights[row] / total * self.sign(row, [0, 1]);
        }
        self.add_extrapolation(&mut influence, |row| signed[row]);
        Estimate::new("average_effect", effect).with_se(vector::dot(&influence, &influence).sqrt())
    }

    /// 1 if the row had the second arm, −1 if it had the first, and 0 if it had neither.
    fn sign(&self, row: usize, [first, second]: [u8; 2]) -> f64 {
        f64::from(self.arms[row] == second) - f64::from(self.arms[row] == first)
    }

    /// A labelled row's doubly robust score for the second arm of a `pair` over the first.
    fn score(&self, row: usize, pair: [u8; 2]) -> f64 {
        let [first, second] = pair.map(|arm| self.means[usize::from(arm)][row]);
        second - first + self.sign(row, pair) * self.corrections[row]
    }

    /// Adds the outcome model's part to the `influence` of an estimate in which each labelled
    /// row's correction has this `weight`.
    fn add_extrapolation(&self, influence: &mut [f64], weight: impl Fn(usize) -> f64) {
        let part = 1.0 / f64::from(self.arm_count() - 1);
        for (rows, extrapolation) in &self.extrapolations {
            let weights = Vec::from_iter(rows.iter().map(|&row| weight(row) / self.received[row]));
            for (&row, own) in rows.iter().zip(extrapolation.influence(&weights)) {
                influence[row] += part * own;
            }
        }
    }

    /// The value of a `curved` rule less that of a `line`, with the paired standard error.
    pub fn gain_of_curve(&self, curved: &Decisions, line: &Decisions) -> Estimate {
        let more = |row, arm| curved.share(row, arm) - line.share(row, arm);
        let shares = |row, arm| match arm {
            0 => -(1..self.arm_count())
                .map(|other| more(row, other))
                .sum::<f64>(),
            _ => more(row, arm),
        };
        let extra = self.covariance_of_folds(curved) + self.covariance_of_folds(line);
        (self.estimate("gain_of_curve", shares, extra)).with_wald_test()
    }

    /// A bound on the covariance between folds, which arises because each fold's outcomes steer the
    /// other folds' decisions. The bound is the variance that random decisions give the mean score.
    /// It fades as the rule settles, and matters most when treatment has no effect.
    fn covariance_of_folds(&self, decisions: &Decisions) -> f64 {
        let of_pair = |(pair, variances): ([u8; 2], &Vec<f64>)| {
            let term = |(row, variance): (usize, &f64)| {
                variance * (self.population.weights[row] * self.score(row, pair)).powi(2)
            };
            variances.iter().enumerate().map(term).sum::<f64>()
        };
        let pairs = ItrSample::pairs(self.arm_count()).zip(&decisions.variances);
        pairs.map(of_pair).sum()
    }

    /// The mean of Σ_a share(row, a) · min(T(a), τ). Its variance is that of its influence
    /// function, plus `extra`.
    fn estimate(&self, name: &str, share: impl Fn(usize, u8) -> f64, extra: f64) -> Estimate {
        let Population { rows, weights, .. } = &self.population;
        let predicted = |row: usize| {
            let arms = (0..).zip(&self.means);
            arms.map(|(arm, means)| share(row, arm) * means[row]).sum()
        };
        let mut influence: Vec<f64> = (0..*rows).map(predicted).collect();
        let correction = |row: usize| share(row, self.arms[row]) * self.corrections[row];
        let corrections: Vec<f64> = (0..weights.len()).map(correction).collect();
        let (mean, shift) = (stats::mean(&influence), vector::dot(weights, &corrections));
        influence
            .iter_mut()
            .for_each(|value| *value = (*value - mean) / *rows as f64);
        for ((value, weight), correction) in influence.iter_mut().zip(weights).zip(corrections) {
            *value += weight * (correction - shift);
        }
        let own = |row: usize| weights[row] * share(row, self.arms[row]);
        let mut of_corrections = Vec::from_iter((0..weights.len()).map(own));
        if let Some(imbalance) = &self.imbalance {
            let inverse = of_corrections
                .iter()
                .zip(&self.received)
                .map(|(w, p)| w / p);
            let further = imbalance.further_weights(*rows, &share, &Vec::from_iter(inverse));
            for (row, weight) in vector::product(&further, &self.received)
                .into_iter()
                .enumerate()
            {
                influence[row] += weight * self.corrections[row];
                of_corrections[row] += weight;
            }
        }
        self.add_extrapolation(&mut influence, |row| of_corrections[row]);
        Estimate::new(name, mean + shift)
            .with_se((vector::dot(&influence, &influence) + extra).sqrt())
    }
}

/// The correction for poor overlap; `None` if the arms of every pair overlap well.
fn imbalance(sample: &ItrSample, chains: &[&Chain]) -> Option<Imbalance> {
    let is_poor = chains.iter().any(|chain| chain.terms().overlap_is_poor);
    is_poor.then(|| Imbalance::new(sample))?
}
