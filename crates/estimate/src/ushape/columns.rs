//! The index as the searches see it: centred columns, in the order of the risk sets.

use std::ops::Range;

use survlab_core::sample::Subjects;
use survlab_core::vector::{Lanes, Unit};
use survlab_core::{Covariates, on_lanes, stats};

use super::{Index, Lines};
use crate::vector::{combine, combined, dot, store_stride, strides};

/// The upper bound of b₁, whose reciprocal is the lower bound. Beyond them, one arm is as good as
/// flat.
pub(super) const STEEPEST: f64 = 100.0;

/// The columns of the left line, of the right line and of what both share, in that order.
///
/// Left: −X, an indicator of each group but the first, Z₁. Right: an indicator of each group,
/// X within each group, Z₂. Shared: W. A *coefficient* vector has one entry for each column. A
/// *point* of the search is the same without its first entry, which is 1, and with log b₁.
pub(super) struct IndexColumns {
    pub columns: Vec<Vec<f64>>,
    /// Each column's centre in the data's units; that of X for the columns made from X.
    centres: Vec<f64>,
    groups: usize,
    /// The columns of the right line.
    pub right: Range<usize>,
    other_line: Vec<f64>,
}

impl IndexColumns {
    /// The given `rows` of `subjects`. The centres are the means of `typical`, so that a
    /// point means the same index in every resample.
    pub fn new(subjects: &Subjects, rows: &[usize], typical: &Subjects) -> Self {
        let centre = stats::mean(&typical.biomarker);
        let x = |row: usize| subjects.biomarker[row] - centre;
        let member = |row: usize, group: usize| f64::from(subjects.group(row) == group);
        let groups = subjects.groups();
        let mut terms = Self {
            columns: Vec::new(),
            centres: Vec::new(),
            groups,
            right: 0..0,
            other_line: vec![0.0; rows.len()],
        };
        terms.push(rows, centre, |row| -x(row));
        (1..groups).for_each(|group| terms.push(rows, 0.0, |row| member(row, group)));
        terms.push_centred(rows, &subjects.left, &typical.left);
        terms.right.start = terms.columns.len();
        (0..groups).for_each(|group| terms.push(rows, 0.0, |row| member(row, group)));
        (0..groups).for_each(|group| terms.push(rows, centre, |row| x(row) * member(row, group)));
        terms.push_centred(rows, &subjects.right, &typical.right);
        terms.right.end = terms.columns.len();
        terms.push_centred(rows, &subjects.shared, &typical.shared);
        terms
    }

    fn push(&mut self, rows: &[usize], centre: f64, value: impl Fn(usize) -> f64) {
        self.columns
            .push(rows.iter().map(|&row| value(row)).collect());
        self.centres.push(centre);
    }

    fn push_centred(&mut self, rows: &[usize], covariates: &Covariates, typical: &Covariates) {
        for (column, typical) in covariates.columns().iter().zip(typical.columns()) {
            let centre = stats::mean(typical);
            self.push(rows, centre, |row| column[row] - centre);
        }
    }

    /// These columns for the subjects at `positions`.
    pub fn select(&self, positions: &[usize]) -> Self {
        let select = |column: &Vec<f64>| positions.iter().map(|&at| column[at]).collect();
        Self {
            columns: self.columns.iter().map(select).collect(),
            centres: self.centres.clone(),
            groups: self.groups,
            right: self.right.clone(),
            other_line: vec![0.0; positions.len()],
        }
    }

    /// The columns whose coefficients are right slopes.
    pub fn slopes(&self) -> Range<usize> {
        self.right.start + self.groups..self.right.start + 2 * self.groups
    }

    /// Writes each subject's left line to `left`, and returns the right.
    pub fn lines(&mut self, coefficients: &[f64], left: &mut [f64]) -> &[f64] {
        let Range { start, end } = self.right;
        combine(0.0, &coefficients[..start], &self.columns, left);
        combine(
            0.0,
            &coefficients[start..end],
            &self.columns[start..],
            &mut self.other_line,
        );
        &self.other_line
    }

    /// Writes each subject's index, up to a constant, to `index`.
    pub fn evaluate(&self, coefficients: &[f64], index: &mut [f64]) {
        let (Range { start, end }, columns, rows) =
            (self.right.clone(), &self.columns, index.len());
        on_lanes!(unit => for at in strides(rows) {
            let zeros = [unit.splat(0.0); 4];
            let mut higher = combined(unit, zeros, &coefficients[..start], columns, at, rows);
            let right = combined(unit, zeros, &coefficients[start..end], &columns[start..], at, rows);
            for (left, right) in higher.iter_mut().zip(right) {
                *left = left.greater(right);
            }
            let whole = combined(unit, higher, &coefficients[end..], &columns[end..], at, rows);
            store_stride(whole, index, at);
        });
    }

    /// Raises the flatter slopes until every ratio of right to left is within bounds.
    pub fn bound_slopes(&self, coefficients: &mut [f64]) {
        for slope in self.slopes() {
            coefficients[0] = coefficients[0].max(coefficients[slope] / STEEPEST);
        }
        for slope in self.slopes() {
            coefficients[slope] = coefficients[slope].max(coefficients[0] / STEEPEST);
        }
    }

    /// The point whose index is a multiple of that of `coefficients`, whose slopes are positive.
    pub fn point(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut point: Vec<f64> = coefficients[1..]
            .iter()
            .map(|c| c / coefficients[0])
            .collect();
        for slope in self.slopes() {
            point[slope - 1] = libm::log(point[slope - 1]);
        }
        point
    }

    /// Moves the log slopes of `point` within their bounds, and writes out its coefficients.
    pub fn expand(&self, point: &mut [f64], coefficients: &mut [f64]) {
        const BOUND: f64 = 2.0 * std::f64::consts::LN_10;
        coefficients[0] = 1.0;
        coefficients[1..].copy_from_slice(point);
        for slope in self.slopes() {
            point[slope - 1] = point[slope - 1].clamp(-BOUND, BOUND);
            coefficients[slope] = libm::exp(point[slope - 1]);
        }
    }

    /// The index of `point`, with the centring undone.
    pub fn index(&self, point: &[f64]) -> Index {
        let mut c = vec![0.0; self.columns.len()];
        self.expand(&mut point.to_vec(), &mut c);
        let (left, right) = (
            self.groups..self.right.start,
            self.slopes().end..self.right.end,
        );
        let at_centres = |part: &Range<usize>| dot(&c[part.clone()], &self.centres[part.clone()]);
        // The first group's left line has this intercept, which is taken off every line.
        let origin = self.centres[0] - at_centres(&left);
        let lines = |group: usize| {
            let slope = c[self.slopes().start + group];
            let intercept = c[self.right.start + group] - slope * self.centres[0];
            Lines {
                left_intercept: if group == 0 { 0.0 } else { c[group] },
                right_intercept: intercept - at_centres(&right) - origin,
                right_slope: slope,
            }
        };
        Index {
            groups: (0..self.groups).map(lines).collect(),
            left: c[left.clone()].to_vec(),
            right: c[right.clone()].to_vec(),
            shared: c[self.right.end..].to_vec(),
        }
    }
}
