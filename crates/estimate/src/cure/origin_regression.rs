//! Origins whose distribution depends on the covariates: X = μ(z) + σ(z)·ε, with μ and log σ linear.
//!
//! The fit alternates as Buckley and James's does. Each subject's possible origins give μ and σ.
//! The intervals of the residuals ε then give ε's distribution, and so new possible origins.
//! Turnbull's steps for ε start from a logistic distribution, which decides where origins lie in a
//! stretch that no visit divides.

use survlab_core::sample::Interval;
use survlab_core::{Covariates, stats, tails};

use super::origin_distribution::{OriginDistribution, SLICES};
use crate::standardised::Standardised;

/// The family-wise level of the tests that the origins depend on a covariate.
const LEVEL: f64 = 0.05;
/// The iteration stops when no coefficient of μ moves by this many standard errors.
const LEAST_STEP: f64 = 0.1;
/// The limit on iterations. Where a whole group has one interval, σ would shrink without end.
const MOST_ROUNDS: usize = 12;
/// The largest change in a subject's log σ in one round, which keeps the scoring steps stable.
const LONGEST_STEP: f64 = 1.0;
/// The mean absolute value of a standard logistic variable.
const LOGISTIC_DEVIATION: f64 = 2.0 * std::f64::consts::LN_2;
/// An interval with less logistic probability than this is lost to rounding.
const LEAST_PROBABILITY: f64 = 1e-9;

/// The location and scale of each subject's origin, and the distribution of the residuals.
pub(super) struct OriginRegression {
    standards: Vec<Standard>,
    /// The distribution of the residuals' logistic probabilities.
    residuals: OriginDistribution,
}

/// μ(z) and σ(z) of one subject.
#[derive(Clone, Copy)]
struct Standard {
    location: f64,
    /// The mean absolute deviation from the location.
    deviation: f64,
}

impl Standard {
    /// The logistic probabilities of the ends of `interval`.
    fn probabilities(self, interval: Interval) -> Interval {
        let of = |time| stats::expit(LOGISTIC_DEVIATION * (time - self.location) / self.deviation);
        Interval::new(of(interval.left), of(interval.right))
    }

    /// The time that has this logistic `probability`.
    fn time(self, probability: f64) -> f64 {
        let residual = libm::log(probability / (1.0 - probability));
        self.location + self.deviation * residual / LOGISTIC_DEVIATION
    }
}

impl OriginRegression {
    /// The regression of `origins` on all the `covariates`, if the location or the spread of the
    /// origins is seen to vary with any. `pooled` is their distribution without covariates.
    pub fn fit(
        origins: &[Interval],
        covariates: &Covariates,
        pooled: &OriginDistribution,
    ) -> Option<Self> {
        if covariates.names().is_empty() || origins.iter().all(|origin| origin.is_exact()) {
            return None;
        }
        let mut points = Vec::from_iter(origins.iter().map(|&origin| pooled.slices(origin)));
        let overall = stats::mean(points.as_flattened());
        let spreads = Vec::from_iter(points.iter().map(|own| deviation(own, overall)));
        if !varies_with(covariates, [&means(&points), &spreads]) {
            return None;
        }
        let design = independent_design(covariates);
        let mut deviations = vec![stats::mean(&spreads); origins.len()];
        let mut slopes = vec![0.0; design.width()];
        let mut fitted = None;
        for _ in 0..MOST_ROUNDS {
            let ones = &design.columns()[0];
            let new_slopes = design.least_squares(&means(&points), ones).ok()?;
            let locations = design.index(&new_slopes);
            rescale(&design, &points, &locations, &mut deviations)?;
            let regression = fitted.insert(Self::with_standards(origins, &locations, &deviations));

            let error = stats::mean(&deviations) / (origins.len() as f64).sqrt();
            let mut steps = new_slopes.iter().zip(&slopes).map(|(new, old)| new - old);
            if steps.all(|step| step.abs() < LEAST_STEP * error) {
                break;
            }
            slopes = new_slopes;
            for (row, own) in points.iter_mut().enumerate() {
                *own = regression.slices(row, origins[row]);
            }
        }
        fitted
    }

    fn with_standards(origins: &[Interval], locations: &[f64], deviations: &[f64]) -> Self {
        let standard = |(&location, &deviation)| Standard {
            location,
            deviation,
        };
        let standards = Vec::from_iter(locations.iter().zip(deviations).map(standard));
        let subjects = standards.iter().zip(origins);
        let residuals = subjects.map(|(standard, &origin)| standard.probabilities(origin));
        Self {
            residuals: OriginDistribution::fit(&Vec::from_iter(residuals)),
            standards,
        }
    }

    /// A point for each of the equally likely slices of `interval`, in ascending order. The
    /// interval must lie in the origin interval of the subject in `row`.
    pub fn slices(&self, row: usize, interval: Interval) -> [f64; SLICES] {
        let Interval { left, right } = interval;
        let standard = self.standards[row];
        let probabilities = standard.probabilities(interval);
        if probabilities.right - probabilities.left < LEAST_PROBABILITY {
            return OriginDistribution::even_slices(interval);
        }
        let slices = self.residuals.slices(probabilities);
        slices.map(|probability| standard.time(probability).clamp(left, right))
    }
}

fn means(points: &[[f64; SLICES]]) -> Vec<f64> {
    points.iter().map(|own| stats::mean(own)).collect()
}

/// The mean distance of `points` from `location`.
fn deviation(points: &[f64; SLICES], location: f64) -> f64 {
    stats::mean(&points.map(|point| (point - location).abs()))
}

/// Whether some covariate is correlated with one of the `responses`, by score tests with
/// Bonferroni's correction.
fn varies_with(covariates: &Covariates, responses: [&[f64]; 2]) -> bool {
    let level = LEVEL / (responses.len() * covariates.names().len()) as f64;
    let is_correlated = |column: &[f64], response: &[f64]| {
        let covariance = stats::covariance(column, response);
        let variances = stats::variance(column) * stats::variance(response);
        let statistic = column.len() as f64 * covariance * covariance / variances;
        variances > 0.0 && tails::chi_squared(statistic, 1) < level
    };
    let mut columns = covariates.columns().iter();
    columns.any(|column| {
        responses
            .iter()
            .any(|response| is_correlated(column, response))
    })
}

/// The covariates that are no combination of others. Each part of the model has full rank, but
/// the two together need not.
fn independent_design(covariates: &Covariates) -> Standardised {
    let all = Standardised::new(covariates);
    let kept = all.independent(&all.columns()[0]);
    Standardised::new(
        &covariates.keep(
            kept[1..]
                .iter()
                .map(|column| column - 1)
                .collect::<Vec<_>>(),
        ),
    )
}

/// One scoring step of the log-linear model for the mean absolute `deviations`.
fn rescale(
    design: &Standardised,
    points: &[[f64; SLICES]],
    locations: &[f64],
    deviations: &mut [f64],
) -> Option<()> {
    let excess = |row: usize| deviation(&points[row], locations[row]) / deviations[row] - 1.0;
    let excesses = Vec::from_iter((0..points.len()).map(excess));
    let step = design.least_squares(&excesses, &design.columns()[0]).ok()?;
    for (deviation, change) in deviations.iter_mut().zip(design.index(&step)) {
        *deviation *= libm::exp(change.clamp(-LONGEST_STEP, LONGEST_STEP));
    }
    Some(())
}
