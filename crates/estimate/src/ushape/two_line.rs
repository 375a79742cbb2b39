//! The two-line Cox fit: the V among the averaged curves, and where the search for C starts.

use nalgebra::DMatrix;
use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Failure, Stream, on_lanes, standard_normal, stats};

use super::climb::{Climb, Predictor};
use super::columns::IndexColumns;
use super::{Index, cox};
use crate::survival::PartialLikelihood;
use crate::vector::dot;

/// The quantiles of the biomarker at which the arms are first split.
const SPLITS: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
/// A climb ends when a step gains less log-likelihood than this.
const TOLERANCE: f64 = 1e-4;
/// The tolerance of a climb in a resample, where it moves an Akaike weight by about 1%.
const REFIT_TOLERANCE: f64 = 1e-2;
/// Two climbs found one peak if their left arms differ by less than this share of the subjects.
const SAME_PEAK: f64 = 0.02;
/// The search's draws have this many times the standard errors of the fit.
const WIDTH: f64 = 3.0;

/// The Cox model whose log hazard is the larger of a falling and a rising line.
pub(super) struct TwoLine {
    terms: IndexColumns,
    coefficients: Vec<f64>,
    log_likelihood: f64,
    /// The coefficients at each peak of the likelihood that a climb found.
    peaks: Vec<Vec<f64>>,
    /// A triangular square root of the covariance.
    root: DMatrix<f64>,
}

/// A fitted V, whose log hazard is `left_slope` times its `index`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Peak {
    pub index: Index,
    pub left_slope: f64,
    pub log_likelihood: f64,
}

impl Peak {
    fn new(terms: &IndexColumns, coefficients: &[f64], log_likelihood: f64) -> Self {
        Self {
            index: terms.index(&terms.point(coefficients)),
            left_slope: coefficients[0],
            log_likelihood,
        }
    }
}

impl TwoLine {
    /// The best of five climbs of the partial likelihood.
    pub fn fit(sample: &UShapeSample) -> Result<Self, Failure> {
        let (mut likelihood, mut arms) = Arms::new(sample, None);
        let rows = likelihood.rows().to_vec();
        let mut climb = Climb::new(&mut likelihood, &arms.design);
        let mut found = Vec::new();
        for split in SPLITS {
            let mut coefficients = vec![0.0; arms.design.len()];
            arms.split_at(sample.subjects(), &rows, split);
            // A fit with fixed arms only starts the free one, so it can be rough.
            climb.ascend(&mut arms.design, &mut coefficients, 0.5);
            let value = climb.ascend(&mut arms, &mut coefficients, TOLERANCE);
            let on_left = arms.on_left.iter().filter(|&&left| left).count();
            if value.is_finite() {
                found.push((value, on_left as f64 / rows.len() as f64, coefficients));
            }
        }
        // Rounding must not choose among climbs that reach one peak.
        let top = found.iter().map(|it| it.0).fold(f64::MIN, f64::max);
        let height = |value: f64| value.min(top * (1.0 + 1e-12));
        found.sort_by(|a, b| height(b.0).total_cmp(&height(a.0)));
        let broken =
            || Failure::new("the two-line Cox fit broke down: look for extreme values in the data");
        let (log_likelihood, _, mut coefficients) = found.first().ok_or_else(broken)?.clone();
        climb.value(&mut arms, &mut coefficients);
        let information = climb.newton_step(&mut arms, &coefficients);
        let root = information.and_then(|it| it.inverse().cholesky());
        found.dedup_by(|a, b| (a.1 - b.1).abs() < SAME_PEAK);
        Ok(Self {
            root: root.ok_or_else(broken)?.unpack(),
            terms: arms.terms,
            coefficients,
            log_likelihood,
            peaks: found.into_iter().map(|peak| peak.2).collect(),
        })
    }

    /// The fit to the same `sample` with case `weights`: the best of a climb from each peak.
    pub fn refit(&self, sample: &UShapeSample, weights: &[f64]) -> Option<Peak> {
        let (mut likelihood, mut arms) = Arms::new(sample, Some(weights));
        let mut climb = Climb::new(&mut likelihood, &arms.design);
        let from = |mut at: Vec<f64>| (climb.ascend(&mut arms, &mut at, REFIT_TOLERANCE), at);
        let (value, best) =
            (self.peaks.iter().cloned().map(from)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (value.is_finite()).then(|| Peak::new(&self.terms, &best, value))
    }

    /// The fit on the Cox scale.
    pub fn peak(&self) -> Peak {
        Peak::new(&self.terms, &self.coefficients, self.log_likelihood)
    }

    /// The number of coefficients.
    pub fn size(&self) -> usize {
        self.coefficients.len()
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

/// The two lines, with each subject on the arm whose line is higher.
struct Arms {
    terms: IndexColumns,
    on_left: Vec<bool>,
    /// The terms, with zeros where a subject is not on a column's arm.
    design: Vec<Vec<f64>>,
    /// The smallest allowed slope: a thousandth of a log hazard for each SD of the biomarker, which
    /// is flat yet positive.
    flattest: f64,
}

impl Arms {
    fn new(sample: &UShapeSample, weights: Option<&[f64]>) -> (PartialLikelihood, Self) {
        let subjects = &sample.subjects();
        let size = IndexColumns::new(subjects, &[], subjects).columns.len();
        let likelihood = cox::likelihood(sample, weights, size);
        let terms = IndexColumns::new(subjects, likelihood.rows(), subjects);
        let x = &terms.columns[0];
        let arms = Self {
            on_left: vec![false; x.len()],
            design: terms.columns.clone(),
            flattest: 1e-3 / (dot(x, x) / x.len() as f64).sqrt(),
            terms,
        };
        (likelihood, arms)
    }

    /// Puts on the left arm those of `rows` up to a quantile of their group's biomarker.
    fn split_at(&mut self, subjects: &Subjects, rows: &[usize], probability: f64) {
        let cut = |group| {
            let members = subjects.members(group).into_iter();
            let mut values: Vec<f64> = members.map(|row| subjects.biomarker[row]).collect();
            stats::quantile(&mut values, probability)
        };
        let cuts: Vec<f64> = (0..subjects.groups()).map(cut).collect();
        for (left, &row) in self.on_left.iter_mut().zip(rows) {
            *left = subjects.biomarker[row] <= cuts[subjects.group(row)];
        }
        self.mask();
    }

    fn mask(&mut self) {
        on_lanes!(_unit => for j in 0..self.terms.right.end {
            let of_left = j < self.terms.right.start;
            let subjects = self.terms.columns[j].iter().zip(&self.on_left);
            for (masked, (&value, &left)) in self.design[j].iter_mut().zip(subjects) {
                *masked = if left == of_left { value } else { 0.0 };
            }
        });
    }
}

impl Predictor for Arms {
    fn evaluate(&mut self, coefficients: &mut [f64], eta: &mut [f64]) {
        coefficients[0] = coefficients[0].max(self.flattest);
        self.terms.bound_slopes(coefficients);
        self.terms.evaluate(coefficients, eta);
    }

    fn design(&mut self, coefficients: &[f64], left: &mut [f64]) -> &[Vec<f64>] {
        let right = self.terms.lines(coefficients, left);
        for ((on_left, left), right) in self.on_left.iter_mut().zip(&*left).zip(right) {
            *on_left = left > right;
        }
        self.mask();
        &self.design
    }
}
