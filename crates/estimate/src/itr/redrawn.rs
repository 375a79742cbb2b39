//! P-values from arms that are drawn again from the propensity.
//!
//! A test has several statistics, each with a share of the level. Its evidence is the least of
//! their p-values over their shares, and that is ranked among the same draws.

use rand::RngExt;
use survlab_core::{StreamKey, on_lanes};

use super::chain::NO_OVERLAP;
use crate::vector::{dot, dots, multiply};

/// The number of draws behind a p-value, and the larger number that is used if the first p-value is
/// near 5%.
const DRAWS: [usize; 2] = [399, 1999];
const BORDERLINE: std::ops::Range<f64> = 0.02..0.1;
/// Rows are taken this many at a time, so that their columns stay in the cache for all draws.
const BLOCK: usize = 1024;

pub(super) struct Arms {
    pub received: Vec<bool>,
    pub propensity: Vec<f64>,
    /// The factor on the observed sums. A fitted propensity is too sure of the arms received.
    pub shrink: f64,
    /// The number of pairs of arms that share the level. A p-value that many times smaller than
    /// a borderline one is borderline too.
    pub pairs: usize,
    pub key: StreamKey,
}

/// Σ_j (Σ u c_j)² for orthonormal columns c, where u = (A − e)/√{e(1 − e)}, divided by the
/// mean of the sums' variances given u². That keeps the level when the arms differ in spread.
pub(super) struct Statistic {
    columns: Vec<Vec<f64>>,
    /// The leverage of each row, which is the mean of c².
    leverages: Vec<f64>,
    /// Whether the statistic keeps the sign of its one sum, with half its share of the level in
    /// each tail.
    is_signed: bool,
    share: f64,
}

impl Statistic {
    pub fn omnibus(columns: Vec<Vec<f64>>, share: f64) -> Self {
        let mean = |row: usize| {
            columns.iter().map(|c| c[row] * c[row]).sum::<f64>() / columns.len() as f64
        };
        Self {
            leverages: (0..columns.first().map_or(0, Vec::len)).map(mean).collect(),
            columns,
            is_signed: false,
            share,
        }
    }

    pub fn two_tailed(column: Vec<f64>, share: f64) -> Self {
        Self {
            is_signed: true,
            ..Self::omnibus(vec![column], share)
        }
    }
}

/// The observed value of the first statistic, and the p-value of all; none if the first has no
/// columns.
pub(super) fn test(arms: &Arms, mut statistics: Vec<Statistic>) -> Option<(f64, f64)> {
    statistics[0].columns.first()?;
    statistics.retain(|it| !it.columns.is_empty());
    let with = |draws: usize| {
        let values = values(arms, &statistics, draws);
        (values[0][0], p_value(&statistics, &values))
    };
    let first = with(DRAWS[0]);
    let borderline = BORDERLINE.start / arms.pairs as f64..BORDERLINE.end;
    Some(match borderline.contains(&first.1) {
        true => with(DRAWS[1]),
        false => first,
    })
}

/// Each statistic under the arms received, and then under each draw.
fn values(arms: &Arms, statistics: &[Statistic], draws: usize) -> Vec<Vec<f64>> {
    // For each statistic and draw: the variance, and then the sums.
    let zeros = |it: &Statistic| vec![0.0; (draws + 1) * (it.columns.len() + 1)];
    let mut sums: Vec<Vec<f64>> = statistics.iter().map(zeros).collect();
    let mut stream = arms.key.stream();
    for (number, propensity) in arms.propensity.chunks(BLOCK).enumerate() {
        let start = number * BLOCK;
        let each = |value: fn(f64) -> f64| {
            let value = |&e: &f64| {
                if e * (1.0 - e) < NO_OVERLAP {
                    0.0
                } else {
                    value(e)
                }
            };
            Vec::from_iter(propensity.iter().map(value))
        };
        let (treated, control) = (
            each(|e| ((1.0 - e) / e).sqrt()),
            each(|e| -(e / (1.0 - e)).sqrt()),
        );
        let limits = Vec::from_iter(propensity.iter().map(|e| (e * 65536.0).round() as u16));
        let mut chances = limits.clone();
        let (mut u, mut squares) = (treated.clone(), treated.clone());
        let columns = Vec::from_iter(
            statistics
                .iter()
                .map(|it| Vec::from_iter(it.columns.iter().map(|column| &column[start..]))),
        );
        for draw in 0..=draws {
            if draw == 0 {
                for (row, u) in u.iter_mut().enumerate() {
                    *u = if arms.received[start + row] {
                        treated[row]
                    } else {
                        control[row]
                    };
                }
            } else {
                stream.fill(&mut chances[..]);
                let rows = chances
                    .iter()
                    .zip(&limits)
                    .zip(treated.iter().zip(&control));
                on_lanes!(_unit => for (u, ((chance, limit), (&treated, &control))) in u.iter_mut().zip(rows) {
                    *u = std::hint::select_unpredictable(chance < limit, treated, control);
                });
            }
            multiply(&mut squares, &u, &u);
            for ((statistic, columns), sums) in statistics.iter().zip(&columns).zip(&mut sums) {
                let sums = &mut sums[draw * (statistic.columns.len() + 1)..];
                sums[0] += dot(&squares, &statistic.leverages[start..]);
                dots(&u, columns, |k, sum| sums[k + 1] += sum);
            }
        }
    }
    let finish = |(statistic, sums): (&Statistic, Vec<f64>)| {
        let value = |sums: &[f64]| {
            let value = dot(&sums[1..], &sums[1..]) / sums[0].max(f64::MIN_POSITIVE);
            if statistic.is_signed {
                value.copysign(sums[1])
            } else {
                value
            }
        };
        let mut values = Vec::from_iter(sums.chunks(statistic.columns.len() + 1).map(value));
        values[0] *= arms.shrink * arms.shrink;
        values
    };
    statistics.iter().zip(sums).map(finish).collect()
}

fn p_value(statistics: &[Statistic], values: &[Vec<f64>]) -> f64 {
    let count = values[0].len();
    let total: f64 = statistics.iter().map(|it| it.share).sum();
    let (mut evidence, mut beyond) = (vec![f64::INFINITY; count], 1.0_f64);
    for (statistic, values) in statistics.iter().zip(values) {
        let signs: &[f64] = if statistic.is_signed {
            &[1.0, -1.0]
        } else {
            &[1.0]
        };
        let share = statistic.share / total / signs.len() as f64;
        for sign in signs {
            let mut sorted = Vec::from_iter(values.iter().map(|value| sign * value));
            sorted.sort_unstable_by(|a, b| b.total_cmp(a));
            for (least, value) in evidence.iter_mut().zip(values) {
                let rank = sorted.partition_point(|&other| other >= sign * value);
                *least = least.min(rank as f64 / share);
            }
            if sign * values[0] > sorted[1] {
                beyond = beyond.min(tail(sorted[0], &sorted[1..]) / share);
            }
        }
    }
    let as_strong = evidence.iter().filter(|&&it| it <= evidence[0]).count();
    beyond.min(as_strong as f64 / count as f64)
}

/// The chance of exceeding a `value` beyond all `draws`, which descend. It continues their top
/// twentieth by an exponential tail, no lighter than that of a χ².
fn tail(value: f64, draws: &[f64]) -> f64 {
    let top = draws.len() / 20;
    let excess = draws[..top].iter().sum::<f64>() / top as f64 - draws[top];
    (top + 1) as f64 / draws.len() as f64 * libm::exp((draws[top] - value) / excess.max(2.0))
}
