//! Multinomial logistic regression that has a finite fit even where the levels are separated.
//!
//! After White, Daniel and Royston (2010), a few rows of small weight are added: for each predictor
//! and each level, one on either side of the predictors' mean. They weigh as much together as one
//! subject for each coefficient of a level.

use nalgebra::DMatrix;
use survlab_core::vector::{exps, logs, update};

use super::conditional::index;
use crate::linalg::{self, Cholesky};
use crate::maximiser::{Likelihood, maximise};
use crate::vector::{dot, dots, product};

/// How far from the mean the added rows are, in standard deviations, as in mice.
const OFFSET: f64 = 0.5;

/// The coefficients of each level but the first in turn, and the factor of their information.
/// `columns` are standardised, with the intercept first, and each of the `levels` is observed.
pub(super) fn fit(
    observed: &[f64],
    levels: &[f64],
    mut columns: Vec<Vec<f64>>,
) -> Option<(Vec<f64>, Cholesky)> {
    let (width, mut values) = (columns.len(), observed.to_vec());
    for moved in 1..width {
        for (&level, offset) in levels
            .iter()
            .flat_map(|level| [(level, OFFSET), (level, -OFFSET)])
        {
            values.push(level);
            columns[0].push(1.0);
            (1..width).for_each(|j| columns[j].push(if j == moved { offset } else { 0.0 }));
        }
    }
    let mut weights = vec![1.0; observed.len()];
    weights.resize(
        values.len(),
        width as f64 / (values.len() - observed.len()) as f64,
    );
    let weights_at = |&level: &f64| {
        let rows = values.iter().zip(&weights);
        Vec::from_iter(rows.map(|(&value, weight)| weight * f64::from(value == level)))
    };
    let responses = Vec::from_iter(levels.iter().map(weights_at));
    let size = width * (levels.len() - 1);
    let (mut start, total) = (vec![0.0; size], |level: usize| {
        crate::vector::sum(&responses[level])
    });
    for (level, own) in (1..).zip(start.chunks_mut(width)) {
        own[0] = libm::log(total(level) / total(0));
    }
    let mut model = Multinomial {
        columns,
        weights,
        responses,
        probabilities: Vec::new(),
        information: DMatrix::zeros(size, size),
    };
    let top = maximise(&mut model, start, 1.0)?;
    Some((top.parameters, Cholesky::new(model.information).ok()?))
}

/// For each level, each row's log odds against the first.
pub(super) fn log_odds(coefficients: &[f64], columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let others = coefficients
        .chunks(columns.len())
        .map(|own| index(own, columns));
    std::iter::once(vec![0.0; columns[0].len()])
        .chain(others)
        .collect()
}

/// Each level's probabilities from its `log_odds`, and the logarithm of each row's total odds.
pub(super) fn probabilities(mut log_odds: Vec<Vec<f64>>) -> (Vec<Vec<f64>>, Vec<f64>) {
    let [mut largest, mut total] = [(); 2].map(|()| vec![0.0; log_odds[0].len()]);
    for own in &log_odds[1..] {
        update(&mut largest, own, f64::max);
    }
    for own in &mut log_odds {
        update(own, &largest, |own, largest| own - largest);
        exps(own);
        update(&mut total, own, |total, own| total + own);
    }
    for own in &mut log_odds {
        update(own, &total, |own, total| own / total);
    }
    logs(&mut total);
    update(&mut total, &largest, |log, largest| log + largest);
    (log_odds, total)
}

struct Multinomial {
    columns: Vec<Vec<f64>>,
    weights: Vec<f64>,
    /// For each level, the weight of each row that has it, and 0 for the other rows.
    responses: Vec<Vec<f64>>,
    /// Each level's probabilities where the likelihood was last evaluated.
    probabilities: Vec<Vec<f64>>,
    /// The information where the derivatives were last evaluated.
    information: DMatrix<f64>,
}

impl Likelihood for Multinomial {
    fn value(&mut self, coefficients: &[f64]) -> f64 {
        let log_odds = log_odds(coefficients, &self.columns);
        let levels = self.responses.iter().zip(&log_odds).skip(1);
        let own: f64 = levels
            .map(|(response, log_odds)| dot(response, log_odds))
            .sum();
        let (probabilities, log_totals) = probabilities(log_odds);
        self.probabilities = probabilities;
        own - dot(&self.weights, &log_totals)
    }

    fn derivatives(&mut self, _: &[f64], score: &mut [f64], information: &mut DMatrix<f64>) {
        let width = self.columns.len();
        for level in 1..self.responses.len() {
            let (first, expected) = (
                (level - 1) * width,
                product(&self.weights, &self.probabilities[level]),
            );
            let mut residuals = self.responses[level].clone();
            update(&mut residuals, &expected, |seen, expected| seen - expected);
            dots(&residuals, &self.columns, |j, sum| score[first + j] = sum);
            for other in 1..=level {
                let (mut curvatures, same) = (expected.clone(), f64::from(other == level));
                update(&mut curvatures, &self.probabilities[other], |own, other| {
                    own * (same - other)
                });
                let (block, second) = (
                    linalg::weighted_gram(&self.columns, &curvatures),
                    (other - 1) * width,
                );
                information
                    .view_mut((first, second), block.shape())
                    .copy_from(&block);
                information
                    .view_mut((second, first), block.shape())
                    .copy_from(&block);
            }
        }
        self.information.copy_from(information);
    }
}
