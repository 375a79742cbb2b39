//! The two-line Cox fit: where the search starts, and how widely it looks.

use nalgebra::DMatrix;
use survlab_core::sample::UShapeSample;
use survlab_core::{Failure, Stream, standard_normal, stats};

use super::Index;
use super::columns::IndexColumns;
use crate::linalg::Cholesky;
use crate::survival::{PartialLikelihood, Ties};
use crate::vector::{combine, dot};

/// The quantiles of the biomarker at which the arms are first split.
const SPLITS: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
/// Added to the information, in units of a column's mean square. An arm with no subjects has
/// none, and this keeps its steps and draws finite. It does not move the maximum.
const RIDGE: f64 = 0.01;
/// A climb ends when a step gains less log-likelihood than this.
const TOLERANCE: f64 = 1e-4;
const MAX_STEPS: usize = 30;
const MAX_HALVINGS: u32 = 8;
/// The search's draws have this many times the standard errors of the fit.
const WIDTH: f64 = 3.0;

/// The Cox model whose log hazard is the larger of a falling and a rising line.
pub(super) struct TwoLine {
    terms: IndexColumns,
    coefficients: Vec<f64>,
    /// A triangular square root of the covariance.
    root: DMatrix<f64>,
}

impl TwoLine {
    /// The best of five climbs of the partial likelihood.
    pub fn fit(sample: &UShapeSample) -> Result<Self, Failure> {
        let mut climb = Climb::new(sample);
        let mut best = (f64::NEG_INFINITY, Vec::new());
        for split in SPLITS {
            let mut coefficients = vec![0.0; climb.design.len()];
            climb.split_at(sample, split);
            climb.ascend(&mut coefficients, Arms::Fixed);
            let value = climb.ascend(&mut coefficients, Arms::Free);
            if value > best.0 {
                best = (value, coefficients);
            }
        }
        let (value, mut coefficients) = best;
        let root = value.is_finite().then(|| {
            climb.value(&mut coefficients, Arms::Free);
            Some(
                climb
                    .newton_step(Arms::Free)?
                    .inverse()
                    .cholesky()?
                    .unpack(),
            )
        });
        Ok(Self {
            root: root.flatten().ok_or_else(|| {
                Failure::new("the two-line Cox fit broke down: look for extreme values in the data")
            })?,
            terms: climb.terms,
            coefficients,
        })
    }

    /// The fit as a point of the search.
    pub fn point(&self) -> Vec<f64> {
        self.terms.point(&self.coefficients)
    }

    /// The fit, divided by its left slope.
    pub fn index(&self) -> Index {
        self.terms.index(&self.point())
    }

    /// `centre`, and normal draws around it on the Cox scale, `size` points in all.
    pub fn population(&self, centre: &[f64], size: usize, stream: &mut Stream) -> Vec<Vec<f64>> {
        let mut middle = vec![0.0; self.coefficients.len()];
        self.terms.expand(&mut centre.to_vec(), &mut middle);
        let draws = (1..size).map(|_| {
            let mut draw: Vec<f64> = middle.iter().map(|c| c * self.coefficients[0]).collect();
            for column in self.root.column_iter() {
                let normal = WIDTH * standard_normal(stream);
                draw.iter_mut()
                    .zip(&column)
                    .for_each(|(c, r)| *c += normal * r);
            }
            for slope in self.terms.slopes().chain([0]) {
                draw[slope] = draw[slope].abs();
            }
            self.terms.bound_slopes(&mut draw);
            self.terms.point(&draw)
        });
        std::iter::once(centre.to_vec()).chain(draws).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Arms {
    /// Subjects stay on the arm that a split gave them, and slopes have any sign.
    Fixed,
    /// Each subject is on the arm whose line is higher.
    Free,
}

struct Climb {
    terms: IndexColumns,
    likelihood: PartialLikelihood,
    on_left: Vec<bool>,
    /// The terms, with zeros where a subject is not on a column's arm.
    design: Vec<Vec<f64>>,
    mean_squares: Vec<f64>,
    /// The last coefficients that were evaluated, and their linear predictor.
    coefficients: Vec<f64>,
    eta: Vec<f64>,
    step: Vec<f64>,
}

impl Climb {
    fn new(sample: &UShapeSample) -> Self {
        let subjects = &sample.subjects();
        let size = IndexColumns::new(subjects, &[], subjects).columns.len();
        let likelihood = PartialLikelihood::new(sample.outcomes(), None, Ties::Efron, size);
        let terms = IndexColumns::new(subjects, likelihood.rows(), subjects);
        let rows = likelihood.rows().len();
        Self {
            on_left: vec![false; rows],
            design: terms.columns.clone(),
            mean_squares: terms
                .columns
                .iter()
                .map(|c| dot(c, c) / rows as f64)
                .collect(),
            coefficients: vec![0.0; size],
            eta: vec![0.0; rows],
            step: vec![0.0; size],
            terms,
            likelihood,
        }
    }

    /// Puts on the left arm the subjects up to a quantile of their group's biomarker.
    fn split_at(&mut self, sample: &UShapeSample, probability: f64) {
        let subjects = &sample.subjects();
        let cut = |group| {
            let members = subjects.members(group).into_iter();
            let mut values: Vec<f64> = members.map(|row| subjects.biomarker[row]).collect();
            stats::quantile(&mut values, probability)
        };
        let cuts: Vec<f64> = (0..subjects.groups()).map(cut).collect();
        for (left, &row) in self.on_left.iter_mut().zip(self.likelihood.rows()) {
            *left = subjects.biomarker[row] <= cuts[subjects.group(row)];
        }
        self.mask();
    }

    fn mask(&mut self) {
        for j in 0..self.terms.right.end {
            let of_left = j < self.terms.right.start;
            let subjects = self.terms.columns[j].iter().zip(&self.on_left);
            for (masked, (&value, &left)) in self.design[j].iter_mut().zip(subjects) {
                *masked = if left == of_left { value } else { 0.0 };
            }
        }
    }

    /// The log-likelihood. With free arms, the slopes are first moved within their bounds.
    fn value(&mut self, coefficients: &mut [f64], arms: Arms) -> f64 {
        if arms == Arms::Free {
            // A thousandth of a log hazard for each SD of the biomarker is flat, yet positive.
            coefficients[0] = coefficients[0].max(1e-3 / self.mean_squares[0].sqrt());
            self.terms.bound_slopes(coefficients);
            self.terms.evaluate(coefficients, &mut self.eta);
        } else {
            combine(0.0, coefficients, &self.design, &mut self.eta);
        }
        self.coefficients.copy_from_slice(coefficients);
        self.likelihood.value(&self.eta)
    }

    /// Sets `step` to Newton's from the last [`value`](Self::value); returns the information.
    fn newton_step(&mut self, arms: Arms) -> Option<Cholesky> {
        if arms == Arms::Free {
            let right = self.terms.lines(&self.coefficients, &mut self.eta);
            for ((on_left, left), right) in self.on_left.iter_mut().zip(&self.eta).zip(right) {
                *on_left = left > right;
            }
            self.mask();
        }
        let mut information = DMatrix::zeros(self.step.len(), self.step.len());
        self.likelihood
            .derivatives(&self.design, &mut self.step, &mut information);
        for (j, mean_square) in self.mean_squares.iter().enumerate() {
            information[(j, j)] += RIDGE * mean_square;
        }
        let factor = Cholesky::new(information).ok()?;
        factor.solve(&mut self.step);
        Some(factor)
    }

    /// Newton steps with halving; returns the log-likelihood reached.
    fn ascend(&mut self, coefficients: &mut [f64], arms: Arms) -> f64 {
        // A fit with fixed arms only starts the free one, so it can be rough.
        let tolerance = if arms == Arms::Free { TOLERANCE } else { 0.5 };
        let mut value = self.value(coefficients, arms);
        let mut trial = coefficients.to_vec();
        for _ in 0..MAX_STEPS {
            if !value.is_finite() || self.newton_step(arms).is_none() {
                break;
            }
            let Some(higher) = (0..MAX_HALVINGS).find_map(|halvings| {
                for (j, trial) in trial.iter_mut().enumerate() {
                    *trial = coefficients[j] + self.step[j] / f64::from(1 << halvings);
                }
                Some(self.value(&mut trial, arms)).filter(|&new| new > value)
            }) else {
                break;
            };
            coefficients.copy_from_slice(&trial);
            if higher - std::mem::replace(&mut value, higher) < tolerance {
                break;
            }
        }
        value
    }
}
