//! Splines for the shared covariates whose effects are not straight.
//!
//! What a straight line leaves of a confounder's effect passes to the biomarker, and can make an
//! arm of a U that is not there.

use std::borrow::Cow;

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::stats;

use super::climb::{Climb, aicc_penalty};
use super::smooth::{Form, SmoothTerms, TOLERANCE, quantile_knots};
use super::{MOST_PARAMETERS, cox};
use crate::spline::Spline;

/// The numbers of knots that are tried, which give 2, 4, 8 and 16 degrees of freedom.
const KNOTS: [usize; 4] = [3, 5, 9, 17];
/// Richer splines are not tried once this many in a row have failed to lower the AICc.
const MOST_MISSES: usize = 2;
/// The form of the biomarker's curve while the covariates' splines are chosen.
const BIOMARKER: Form = Form::Spline(5);

/// The natural cubic splines that some shared covariates have beside their slopes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Adjustment {
    splines: Vec<CovariateSpline>,
}

/// The curved terms of one covariate's spline.
#[derive(Clone, Debug, PartialEq)]
struct CovariateSpline {
    /// The covariate's position among the shared ones.
    position: usize,
    /// The spline's non-linear terms. Each is uncorrelated with the covariate, whose own
    /// coefficient therefore remains its mean slope.
    terms: Vec<Spline>,
}

impl Adjustment {
    /// Gives each shared covariate in turn the line or spline with the least AICc, in a Cox model
    /// that has a spline in the biomarker and the splines chosen so far.
    pub(super) fn choose(sample: &UShapeSample) -> Self {
        let (shared, mut chosen) = (&sample.subjects().shared, Self::default());
        let mut candidates = Vec::from_iter(shared.columns().iter().enumerate());
        candidates.retain(|(_, values)| quantile_knots(values, 3).len() == 3);
        if candidates.is_empty() {
            return chosen;
        }
        let mut model = Model::new(sample);
        for (position, values) in candidates {
            let (mut best, mut misses) = (None::<(Model, CovariateSpline)>, 0);
            for count in KNOTS {
                let spline = CovariateSpline::new(position, values, count);
                if misses == MOST_MISSES
                    || model.design.len() + spline.terms.len() > MOST_PARAMETERS
                {
                    break;
                }
                let richer = model.with(sample, spline.columns(values));
                if richer.score > best.as_ref().map_or(model.score, |(best, _)| best.score) {
                    (best, misses) = (Some((richer, spline)), 0);
                } else {
                    misses += 1;
                }
            }
            if let Some((richer, spline)) = best {
                model = richer;
                chosen.splines.push(spline);
            }
        }
        chosen
    }

    /// The name of each shared covariate of `subjects` that has a spline, and its degrees of freedom.
    pub fn splines<'a>(&self, subjects: &'a Subjects) -> Vec<(&'a str, usize)> {
        let names = subjects.shared.names();
        let named =
            |spline: &CovariateSpline| (names[spline.position].as_str(), spline.terms.len() + 1);
        self.splines.iter().map(named).collect()
    }

    /// `subjects`, with the splines' terms after their shared covariates.
    pub fn subjects<'a>(&self, subjects: &'a Subjects) -> Cow<'a, Subjects> {
        let mut adjusted = Cow::Borrowed(subjects);
        for spline in &self.splines {
            let name = &subjects.shared.names()[spline.position];
            let columns = spline.columns(&subjects.shared.columns()[spline.position]);
            for (number, column) in (2..).zip(columns) {
                let shared = &mut adjusted.to_mut().shared;
                shared.push(&format!("spline({name}){number}"), column);
            }
        }
        adjusted
    }

    /// The `sample`, with the splines' terms after its shared covariates.
    pub fn sample<'a>(&self, sample: &'a UShapeSample) -> Cow<'a, UShapeSample> {
        let Cow::Owned(subjects) = self.subjects(sample.subjects()) else {
            return Cow::Borrowed(sample);
        };
        // A spline is chosen only if its likelihood is finite, so its terms are finite too.
        sample
            .with_subjects(subjects)
            .map_or(Cow::Borrowed(sample), Cow::Owned)
    }
}

impl CovariateSpline {
    /// One term for each interior knot, of up to `count` knots at quantiles of `values`.
    fn new(position: usize, values: &[f64], count: usize) -> Self {
        let knots = quantile_knots(values, count);
        let (centre, variance) = (stats::mean(values), stats::variance(values));
        let term = |raised: usize| {
            let heights = (0..knots.len()).map(|knot| f64::from(knot == raised));
            let bump = Spline::natural(&knots, &Vec::from_iter(heights.clone()));
            let column = Vec::from_iter(values.iter().map(|&value| bump.at(value)));
            let (mean, slope) = (
                stats::mean(&column),
                stats::covariance(&column, values) / variance,
            );
            let less_line = |(height, knot): (f64, &f64)| height - mean - slope * (knot - centre);
            Spline::natural(&knots, &Vec::from_iter(heights.zip(&knots).map(less_line)))
        };
        Self {
            position,
            terms: (1..knots.len() - 1).map(term).collect(),
        }
    }

    fn columns(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let column = |term: &Spline| values.iter().map(|&value| term.at(value)).collect();
        self.terms.iter().map(column).collect()
    }
}

/// A fitted Cox model, to which columns can be added.
#[derive(Default)]
struct Model {
    /// The columns, in the order of the risk sets.
    design: Vec<Vec<f64>>,
    coefficients: Vec<f64>,
    /// Minus half the AICc.
    score: f64,
}

impl Model {
    fn new(sample: &UShapeSample) -> Self {
        Self::default().with(sample, SmoothTerms::new(sample, BIOMARKER).into_columns())
    }

    /// The model with these further `columns`, which are in the sample's order.
    fn with(&self, sample: &UShapeSample, columns: Vec<Vec<f64>>) -> Self {
        let size = self.design.len() + columns.len();
        let mut likelihood = cox::likelihood(sample, None, size);
        let in_order =
            |column: Vec<f64>| likelihood.rows().iter().map(|&row| column[row]).collect();
        let (mut design, mut coefficients) = (self.design.clone(), self.coefficients.clone());
        design.extend(columns.into_iter().map(in_order));
        coefficients.resize(size, 0.0);
        let penalty = aicc_penalty(size, likelihood.event_weight());
        let mut climb = Climb::new(&mut likelihood, &design);
        Self {
            score: climb.ascend(&mut design, &mut coefficients, TOLERANCE) - penalty,
            design,
            coefficients,
        }
    }
}
