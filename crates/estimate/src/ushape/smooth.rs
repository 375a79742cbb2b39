//! A Cox model with a smooth curve in the biomarker, for each group.
//!
//! A covariate of either arm shifts the curve and tilts it, and so moves its lowest point.
//! A shared covariate only shifts it.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Covariates, stats};

use super::climb::Climb;
use super::identifiable::indicators;
use super::screen::FEWEST_EVENTS;
use super::supports;
use crate::spline::Spline;
use crate::survival::PartialLikelihood;

/// A Newton step that gains less log-likelihood than this leaves about its square to gain.
pub(super) const TOLERANCE: f64 = 1e-2;
/// The share of subjects in each tail of a rich spline.
const TAIL: f64 = 0.025;

/// The form of a smooth curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Parabola,
    /// A parabola on the [`Scale`] that removes the biomarker's skew.
    LogParabola,
    /// A natural cubic spline with this many knots.
    Spline(usize),
}

/// The model's terms in one sample, which its resamples share.
pub(super) struct SmoothTerms {
    pub form: Form,
    scale: Scale,
    /// Each group's knots, on the curve's scale.
    knots: Vec<Vec<f64>>,
    /// The range in which each group's minimum is sought, on the curve's scale.
    reach: Vec<(f64, f64)>,
    /// The value of each tilting covariate at which the curve has no tilt.
    origins: Vec<f64>,
    /// Centred: each group's heights at its knots but the first, the tilts, then the shifts.
    columns: Vec<Vec<f64>>,
}

/// The fitted log hazard, up to a constant.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Smooth {
    pub form: Form,
    scale: Scale,
    splines: Vec<Spline>,
    reach: Vec<(f64, f64)>,
    tilts: Vec<f64>,
    /// The tilt with every covariate at 0.
    base_tilt: f64,
    shifts: Vec<f64>,
}

impl Form {
    pub fn name(self) -> String {
        match self {
            Self::Parabola => "parabola".into(),
            Self::LogParabola => "parabola, log scale".into(),
            Self::Spline(knots) => format!("spline, {knots} knots"),
        }
    }

    fn through(self, knots: &[f64], heights: &[f64]) -> Spline {
        match self {
            Self::Spline(_) => Spline::natural(knots, heights),
            _ => Spline::parabola(knots, heights),
        }
    }
}

impl SmoothTerms {
    pub fn new(sample: &UShapeSample, form: Form) -> Self {
        let (subjects, rows) = (sample.subjects(), 0..sample.subjects().rows());
        let scale = Scale::new(&subjects.biomarker, form);
        let x = Vec::from_iter(subjects.biomarker.iter().map(|&x| scale.apply(x)));
        let (count, reach) = match form {
            Form::Spline(count) => (count, between_events(sample)),
            _ => (3, supports(subjects)),
        };
        let (mut all_knots, mut columns) = (Vec::new(), Vec::<Vec<f64>>::new());
        for group in 0..subjects.groups() {
            let members = subjects.members(group).into_iter();
            let mut knots = knots(members.map(|row| subjects.biomarker[row]).collect(), count);
            knots.iter_mut().for_each(|knot| *knot = scale.apply(*knot));
            for raised in 1..knots.len() {
                let heights = Vec::from_iter((0..knots.len()).map(|j| f64::from(j == raised)));
                let term = form.through(&knots, &heights);
                let value = |row| f64::from(subjects.group(row) == group) * term.at(x[row]);
                columns.push(rows.clone().map(value).collect());
            }
            all_knots.push(knots);
        }
        let tilting = tilting(subjects);
        // Far from 0, as a calendar year is, a covariate's tilt would be collinear with the curve.
        let nearest_zero = |z: &Vec<f64>| {
            let (low, high) = stats::range(z);
            0.0_f64.clamp(low, high)
        };
        let origins = Vec::from_iter(tilting.columns().iter().map(nearest_zero));
        for (z, origin) in tilting.columns().iter().zip(&origins) {
            columns.push(rows.clone().map(|row| (z[row] - origin) * x[row]).collect());
        }
        columns.extend_from_slice(shifting(subjects).columns());
        for column in &mut columns {
            let mean = stats::mean(column);
            column.iter_mut().for_each(|value| *value -= mean);
        }
        let scaled = |(low, high)| (scale.apply(low), scale.apply(high));
        Self {
            form,
            scale,
            knots: all_knots,
            reach: reach.into_iter().map(scaled).collect(),
            origins,
            columns,
        }
    }

    /// The number of coefficients.
    pub fn size(&self) -> usize {
        self.columns.len()
    }

    /// The columns, in the sample's order.
    pub fn into_columns(self) -> Vec<Vec<f64>> {
        self.columns
    }

    /// Climbs from `coefficients` to the maximum; returns the curve and its log-likelihood.
    pub fn fit(
        &self,
        likelihood: &mut PartialLikelihood,
        coefficients: &mut [f64],
    ) -> (Smooth, f64) {
        let at_risk = |column: &Vec<f64>| likelihood.rows().iter().map(|&i| column[i]).collect();
        let mut design: Vec<Vec<f64>> = self.columns.iter().map(at_risk).collect();
        let value = Climb::new(likelihood, &design).ascend(&mut design, coefficients, TOLERANCE);
        let mut rest = coefficients.iter().copied();
        let spline = |knots: &Vec<f64>| {
            let heights = [0.0].into_iter().chain(rest.by_ref()).take(knots.len());
            self.form.through(knots, &Vec::from_iter(heights))
        };
        let splines = self.knots.iter().map(spline).collect();
        let tilts = Vec::from_iter(rest.by_ref().take(self.origins.len()));
        let curve = Smooth {
            form: self.form,
            scale: self.scale,
            splines,
            reach: self.reach.clone(),
            base_tilt: -crate::vector::dot(&tilts, &self.origins),
            tilts,
            shifts: rest.collect(),
        };
        (curve, value)
    }
}

impl Smooth {
    pub fn log_hazards(&self, subjects: &Subjects) -> Vec<f64> {
        let tilts = tilting(subjects).linear_predictor(&self.tilts);
        let mut values = shifting(subjects).linear_predictor(&self.shifts);
        for (row, value) in values.iter_mut().enumerate() {
            let x = self.scale.apply(subjects.biomarker[row]);
            *value += self.splines[subjects.group(row)].at(x) + (self.base_tilt + tilts[row]) * x;
        }
        values
    }

    /// Each subject's biomarker value of lowest risk, if the curve turns there.
    pub fn turning_points(&self, subjects: &Subjects) -> Vec<Option<f64>> {
        let tilts = tilting(subjects).linear_predictor(&self.tilts);
        let lowest = |(row, tilt): (usize, f64)| {
            let group = subjects.group(row);
            let point =
                self.splines[group].turning_point(self.base_tilt + tilt, self.reach[group])?;
            Some(self.scale.undo(point))
        };
        tilts.into_iter().enumerate().map(lowest).collect()
    }
}

/// log(1 + `bend`·(x − `centre`)) / `bend`: a shifted logarithm, or x − `centre` with no bend.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Scale {
    centre: f64,
    bend: f64,
    /// The range of the data. A logarithmic scale is constant beyond it, before the logarithm
    /// becomes undefined.
    ends: (f64, f64),
}

impl Scale {
    /// The log scale puts the median halfway between the extremes. So it follows any change of
    /// units or origin, and is close to the plain logarithm for a lognormal biomarker.
    fn new(biomarker: &[f64], form: Form) -> Self {
        let knots = knots(biomarker.to_vec(), 3);
        let (low, centre, high) = (knots[0], knots[1], knots[2]);
        let bend = 1.0 / (centre - low) - 1.0 / (high - centre);
        Self {
            centre,
            bend: if form == Form::LogParabola { bend } else { 0.0 },
            ends: (low, high),
        }
    }

    fn apply(self, x: f64) -> f64 {
        if self.bend == 0.0 {
            return x - self.centre;
        }
        let bent = self.bend * (x.clamp(self.ends.0, self.ends.1) - self.centre);
        libm::log1p(bent.max(f64::EPSILON - 1.0)) / self.bend
    }

    fn undo(self, value: f64) -> f64 {
        match self.bend == 0.0 {
            true => self.centre + value,
            false => self.centre + libm::expm1(self.bend * value) / self.bend,
        }
    }
}

/// In each group, the values that have as many events on each side as an arm needs. Further out a
/// spline follows a handful of subjects.
fn between_events(sample: &UShapeSample) -> Vec<(f64, f64)> {
    let of_group = |group| {
        let mut rows = sample.subjects().members(group);
        rows.retain(|&row| sample.outcomes().event()[row]);
        let mut values = Vec::from_iter(rows.iter().map(|&row| sample.subjects().biomarker[row]));
        values.sort_unstable_by(f64::total_cmp);
        let outer = FEWEST_EVENTS.min(values.len());
        (values[outer - 1], values[values.len() - outer])
    };
    (0..sample.subjects().groups()).map(of_group).collect()
}

/// The covariates of either arm, each once.
fn tilting(subjects: &Subjects) -> Covariates {
    let mut both = subjects.left.clone();
    for (name, column) in subjects.right.iter() {
        if both.column(name).is_none() {
            both.push(name, column.to_vec());
        }
    }
    both
}

/// Every covariate, and the groups.
fn shifting(subjects: &Subjects) -> Covariates {
    let mut all = tilting(subjects);
    for (name, column) in subjects.shared.iter().chain(indicators(subjects).iter()) {
        all.push(name, column.to_vec());
    }
    all
}

/// Observed values at evenly spaced quantiles, from the least to the greatest. Of seven or more,
/// two cut off the tails, so that a few stray values there need not bend the rest of the curve.
fn knots(values: Vec<f64>, count: usize) -> Vec<f64> {
    knots_at(values, count, |j| match count {
        ..7 => j as f64 / (count - 1) as f64,
        _ => (TAIL + (1.0 - 2.0 * TAIL) * (j as f64 - 1.0) / (count - 3) as f64).clamp(0.0, 1.0),
    })
}

/// Up to `count` observed values at evenly spaced quantiles, from the least to the greatest.
pub(super) fn quantile_knots(values: &[f64], count: usize) -> Vec<f64> {
    knots_at(values.to_vec(), count, |j| j as f64 / (count - 1) as f64)
}

/// The observed values with `share(j)` of all below them, for j below `count`. Where ties would
/// make two knots one, they are quantiles of the different values.
fn knots_at(mut values: Vec<f64>, count: usize, share: impl Fn(usize) -> f64) -> Vec<f64> {
    let spread = |sorted: &[f64]| {
        let knot = |j: usize| sorted[(share(j) * (sorted.len() - 1) as f64).round() as usize];
        let mut knots: Vec<f64> = (0..count).map(knot).collect();
        knots.dedup();
        knots
    };
    values.sort_unstable_by(f64::total_cmp);
    let knots = spread(&values);
    if knots.len() == count {
        return knots;
    }
    values.dedup();
    spread(&values)
}
