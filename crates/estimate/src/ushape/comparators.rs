//! The Cox models that analysts fit to a U shape, asked the same questions as the estimator.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::stats::range;
use survlab_core::{Covariates, Failure, Fit, stats};

use super::questions::{AT_EDGE, is_at_edge};
use super::risk_curve::within_follow_up;
use super::scan::{crossing, lowest_point};
use super::two_line::TwoLine;
use super::{Questions, cox, identifiable, supports};
use crate::survival::Concordance;

/// Three passes place a point within 4e-6 of the biomarker's range.
const PASSES: usize = 3;

/// A Cox model for the effect of the biomarker.
#[derive(Clone, Copy)]
pub enum Comparator<'a> {
    /// The log hazard is the larger of a falling and a rising line, as in the [`Index`](super::Index).
    TwoLine,
    /// A smooth curve in the biomarker, plus every covariate.
    Smooth {
        /// The curve.
        curve: Curve,
        /// Whether each arm's covariates and the subgroups also multiply the curve's terms.
        interactions: bool,
    },
    /// A slope on each side of a known critical point, plus every covariate. The function gives
    /// each subject's critical point.
    Given(&'a dyn Fn(&Subjects) -> Vec<f64>),
}

/// A smooth curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// X and X².
    Quadratic,
    /// A natural cubic spline with knots at the quartiles and the extremes: R's `ns(x, df = 4)`.
    Spline,
}

impl Comparator<'_> {
    /// Fits the model, answers `questions`, and predicts the log hazard of `others`.
    ///
    /// The critical point is the lowest within the data; at their edge the fit has a note.
    ///
    /// # Errors
    /// As [`Mce::fit`](super::Mce::fit) and [`Cox::fit`](crate::survival::Cox::fit).
    pub fn fit(
        self,
        sample: &UShapeSample,
        questions: &Questions,
        others: Option<&Subjects>,
    ) -> Result<Fit, Failure> {
        Concordance::new(sample.outcomes())?;
        identifiable::check(sample)?;
        let (mut estimates, supports) = (Vec::new(), supports(sample.subjects()));
        let design: Box<dyn Fn(&Subjects) -> Covariates> = match self {
            Self::TwoLine => {
                let index = TwoLine::fit(sample)?.index();
                estimates = questions.within(&index.critical_points(&questions.at), &supports);
                estimates.extend(index.parameters(sample.subjects()));
                Box::new(move |subjects| {
                    Covariates::new(subjects.rows()).with("index", index.values(subjects))
                })
            }
            Self::Smooth {
                curve,
                interactions,
            } => {
                let knots = knots(&sample.subjects().biomarker);
                Box::new(move |subjects| {
                    with_covariates(curve.terms(subjects, &knots), subjects, interactions)
                })
            }
            Self::Given(critical) => Box::new(|subjects| hinges(subjects, &critical(subjects))),
        };
        let cox = cox::fit(sample, design(sample.subjects()), usize::MAX)?;
        let predict = |subjects: &Subjects| cox.linear_predictor(&design(subjects));
        let along = |group: usize, xs: &[f64]| predict(&questions.at.along(group, xs.to_vec()));

        let lowest: Vec<f64> = (supports.iter().enumerate())
            .map(|(group, &support)| lowest_point(&|xs| along(group, xs), support, PASSES))
            .collect();
        if matches!(self, Self::Smooth { .. }) {
            estimates = questions.critical_points(&lowest);
        }
        let at_edge = (estimates.iter().zip(&supports)).any(|(it, &ends)| is_at_edge(it, ends));
        let hazard = |time| {
            within_follow_up(sample.outcomes(), time)?;
            let up_to = |time| cox.cumulative_hazard(time, 0.0);
            Ok::<_, Failure>(up_to(time) - questions.risk_from.map_or(0.0, up_to))
        };
        if let Some(hazard) = questions.survival_time.map(hazard) {
            for (group, predictor) in predict(&questions.at).into_iter().enumerate() {
                let survival = hazard
                    .clone()
                    .map(|hazard| libm::exp(-hazard * libm::exp(predictor)));
                estimates.push(questions.survival(group, survival));
            }
        }
        if let Some(limit) = questions.region {
            let level =
                hazard(limit.time).map(|hazard| libm::log(-libm::log1p(-limit.risk) / hazard));
            for (group, &(low, high)) in supports.iter().enumerate() {
                let ends = level.clone().map(|level| {
                    let end = |edge| {
                        crossing(&|xs| along(group, xs), level, (lowest[group], edge), PASSES)
                    };
                    end(low).zip(end(high))
                });
                estimates.extend(questions.region(group, ends, (low, high)));
            }
        }
        Ok(Fit {
            estimates,
            predictions: others.map(predict),
            note: at_edge.then(|| AT_EDGE.into()),
            flag: None,
        })
    }
}

/// The distinct values among the extremes and the quartiles.
fn knots(biomarker: &[f64]) -> Vec<f64> {
    let mut values = biomarker.to_vec();
    let mut knots = [0.0, 0.25, 0.5, 0.75, 1.0]
        .map(|p| stats::quantile(&mut values, p))
        .to_vec();
    knots.dedup();
    knots
}

impl Curve {
    fn terms(self, subjects: &Subjects, knots: &[f64]) -> Covariates {
        let (name, (low, high)) = (&subjects.biomarker_name, range(knots));
        let x = subjects.biomarker.iter();
        let centred = x.clone().map(|x| x - low.midpoint(high));
        let mut terms = Covariates::new(subjects.rows()).with(name, centred.clone().collect());
        match self {
            Self::Quadratic => terms.push(&format!("{name}^2"), centred.map(|x| x * x).collect()),
            Self::Spline => {
                // Differences of truncated cubics, which are linear beyond the outer knots.
                let cube = |x: f64| x.max(0.0) * x * x;
                let cubic = |x: f64, knot: f64| (cube(x - knot) - cube(x - high)) / (high - knot);
                let last_inner = knots[knots.len() - 2];
                for (number, &knot) in knots[..knots.len() - 2].iter().enumerate() {
                    let term = x.clone().map(|&x| cubic(x, knot) - cubic(x, last_inner));
                    terms.push(&format!("spline({name}){}", number + 2), term.collect());
                }
            }
        }
        terms
    }
}

/// The distance below the critical point, and the distance above it in each group.
fn hinges(subjects: &Subjects, critical: &[f64]) -> Covariates {
    let excess = |row: usize| subjects.biomarker[row] - critical[row];
    let rows = 0..subjects.rows();
    let below = rows.clone().map(|row| (-excess(row)).max(0.0));
    let mut terms = Covariates::new(subjects.rows()).with("below", below.collect());
    for group in 0..subjects.groups() {
        let above = rows
            .clone()
            .map(|row| excess(row).max(0.0) * f64::from(subjects.group(row) == group));
        terms.push(&subjects.estimand("above", group), above.collect());
    }
    with_covariates(terms, subjects, false)
}

/// `terms`, then each covariate once, then their products with all but the shared covariates.
fn with_covariates(mut design: Covariates, subjects: &Subjects, interactions: bool) -> Covariates {
    let terms = if interactions {
        design.clone()
    } else {
        Covariates::default()
    };
    let groups = identifiable::indicators(subjects);
    for (name, column) in subjects
        .left
        .iter()
        .chain(subjects.right.iter())
        .chain(groups.iter())
    {
        if design.names().iter().any(|known| known == name) {
            continue;
        }
        design.push(name, column.to_vec());
        for (term, values) in terms.iter() {
            let product = values.iter().zip(column).map(|(a, b)| a * b);
            design.push(&format!("{term}:{name}"), product.collect());
        }
    }
    for (name, column) in subjects.shared.iter() {
        design.push(name, column.to_vec());
    }
    design
}
