//! A linear rule from scores: logistic regression of their signs, weighted by their sizes.

use nalgebra::DMatrix;
use survlab_core::{Covariates, Failure, normal, stats};

use super::chain::Chain;
use super::learner::Learned;
use crate::logistic::Logistic;
use crate::vector;

/// The number of local refits. More would move the boundary by far less than its standard error.
const REFITS: usize = 4;
/// At this relative error of the index, the bandwidth is one standard deviation of it.
const WIDE_AT: f64 = 0.2;
/// Every row keeps this share of its weight, so that no group drops out of the fit.
const LEAST_WEIGHT: f64 = 1e-3;
/// A row counts less if a covariate is over this many interquartile ranges from its median: at d of
/// them, its weight is multiplied by (6/d)². No normal covariate gets that far.
const OUTLYING: f64 = 6.0;

/// Fits the rule. With `is_local`, outlying rows count less, and refits give most weight to the
/// rows near the boundary.
pub(super) fn fit(chain: &Chain, scores: &[f64], is_local: bool) -> Result<Learned, Failure> {
    let benefits: Vec<bool> = scores.iter().map(|&score| score > 0.0).collect();
    let trust = match is_local {
        true => trust(&chain.covariates),
        false => vec![1.0; scores.len()],
    };
    let weights = Vec::from_iter(
        scores
            .iter()
            .zip(&trust)
            .map(|(score, it)| score.abs() * it),
    );
    let (kept, width) = (chain.design.independent(&weights), chain.design.width());
    let covariates = chain.covariates.keep(kept[1..].iter().map(|j| j - 1));
    let mut fit = Logistic::fit(&covariates, &benefits, Some(&weights))?;
    if is_local && fit.diverging.is_empty() {
        let share = share_near(&fit, &covariates, &trust);
        for _ in 0..REFITS {
            let local = near_the_boundary(&fit.index(&covariates), &weights, share);
            match Logistic::fit(&covariates, &benefits, Some(&local)) {
                Ok(next) if next.diverging.is_empty() => fit = next,
                _ => break,
            }
        }
    }

    let position = |place: usize| kept.iter().position(|&it| it == place);
    let entry = |j, k| (position(j).zip(position(k))).map_or(0.0, |at| fit.sandwich[at]);
    let one_armed = "is set to 0: its group, or the reference group, all got one arm";
    let left_out = (0..width).filter(|place| !kept.contains(place));
    let one_signed = "heads to infinity: every score in a group has one sign";
    let diverging = fit.diverging.iter().map(|&j| (kept[j], one_signed));
    Ok(Learned {
        covariance: Some(DMatrix::from_fn(width, width, entry)),
        unsound: left_out
            .map(|place| (place, one_armed))
            .chain(diverging)
            .collect(),
        ..chain.design.widen(&fit.coefficients, &kept).into()
    })
}

/// A factor of at most 1 for each row, which bounds its leverage. It depends on x alone, so it
/// moves no linear boundary.
fn trust(covariates: &Covariates) -> Vec<f64> {
    let mut trust = vec![1.0_f64; covariates.rows()];
    for x in covariates.columns() {
        let mut values = x.clone();
        let [low, median, high] = [0.25, 0.5, 0.75].map(|it| stats::quantile(&mut values, it));
        for (trust, x) in trust.iter_mut().zip(x).filter(|_| high > low) {
            *trust = trust.min((OUTLYING * (high - low) / (x - median)).powi(2));
        }
    }
    trust
}

/// The share of the rows to have within a bandwidth of the boundary.
///
/// The bandwidth, in standard deviations of a normal index, goes as the power 2/3 of the
/// index's relative error. So it falls as n^(−1/3), and stays wide where the effect is weak.
fn share_near(fit: &Logistic, covariates: &Covariates, trust: &[f64]) -> f64 {
    let ones = vec![1.0; covariates.rows()];
    let columns = Vec::from_iter([&ones].into_iter().chain(covariates.columns()));
    let moments = crate::linalg::weighted_gram(&columns, trust);
    let error = vector::dot(moments.as_slice(), fit.sandwich.as_slice());
    let size = crate::linalg::weighted_gram(&[fit.index(covariates)], trust)[0];
    let relative = (error / size).abs().sqrt();
    2.0 * normal::cdf(libm::pow(relative / WIDE_AT, 2.0 / 3.0)) - 1.0
}

/// `weights` times a normal kernel in the index, whose bandwidth takes in a `share` of the rows.
fn near_the_boundary(index: &[f64], weights: &[f64], share: f64) -> Vec<f64> {
    let rows = || index.iter().zip(weights);
    let mut distances = Vec::from_iter(rows().filter(|it| *it.1 > 0.0).map(|it| it.0.abs()));
    let bandwidth = stats::quantile(&mut distances, share.min(1.0)).max(f64::MIN_POSITIVE);
    let kernel = |z: f64| libm::exp(-0.5 * (z / bandwidth).powi(2)) + LEAST_WEIGHT;
    rows().map(|(&z, weight)| weight * kernel(z)).collect()
}
