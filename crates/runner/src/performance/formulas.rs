//! A figure and its Monte Carlo standard error, from the terms of the replications that it uses.

use survlab_core::normal::Z_95;
use survlab_core::stats::{covariance, mean, quantile, sd, variance};
use survlab_core::summary::{Figure, Measure};

pub(super) fn squares(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value * value).collect()
}

pub(super) fn figure(measure: Measure, value: f64, mcse: f64, used: usize) -> Figure {
    Figure {
        measure,
        value: value.is_finite().then_some(value),
        mcse: (value.is_finite() && mcse.is_finite()).then_some(mcse),
        n_used: used as u64,
    }
}

pub(super) fn mean_of(measure: Measure, values: &[f64]) -> Figure {
    let n = values.len();
    figure(measure, mean(values), sd(values) / (n as f64).sqrt(), n)
}

pub(super) fn share(measure: Measure, indicators: &[f64]) -> Figure {
    let (p, n) = (mean(indicators), indicators.len());
    figure(measure, p, (p * (1.0 - p) / n as f64).sqrt(), n)
}

pub(super) fn spread(estimates: &[f64]) -> Figure {
    let (s, n) = (sd(estimates), estimates.len());
    figure(Measure::Sd, s, s / (2.0 * (n as f64 - 1.0)).sqrt(), n)
}

pub(super) fn model_se(ses: &[f64]) -> Figure {
    let (variances, n) = (squares(ses), ses.len());
    let mean_variance = mean(&variances);
    let mcse = (variance(&variances) / (4.0 * n as f64 * mean_variance)).sqrt();
    figure(Measure::ModelSe, mean_variance.sqrt(), mcse, n)
}

/// Model SE / SD − 1. Its Monte Carlo SE takes the errors of the two as independent.
pub(super) fn relative_se_error(model_se: Figure, spread: Figure) -> Figure {
    let parts = |it: Figure| {
        let value = it.value.unwrap_or(f64::NAN);
        (value, it.mcse.unwrap_or(f64::NAN) / value)
    };
    let ((model, model_error), (empirical, empirical_error)) = (parts(model_se), parts(spread));
    let ratio = model / empirical;
    let mcse = ratio * libm::hypot(model_error, empirical_error);
    let used = model_se.n_used as usize;
    figure(Measure::RelativeSeError, ratio - 1.0, mcse, used)
}

/// The measure `eff` from paired squared errors, with the delta method for a ratio of means.
pub(super) fn efficiency(own: &[f64], reference: &[f64]) -> Figure {
    let (n, base) = (own.len(), mean(reference));
    let ratio = mean(own) / base;
    let residuals = Vec::from_iter(own.iter().zip(reference).map(|(a, b)| a - ratio * b));
    let mcse = sd(&residuals) / ((n as f64).sqrt() * base);
    figure(Measure::Eff, 1.0 - ratio, mcse, n)
}

/// The measure `relative_precision`. As in rsimsum, each variance is over all of a method's
/// estimates, so that the figure agrees with the two SDs, and only the correlation is over pairs.
pub(super) fn relative_precision([own, other]: [Vec<f64>; 2], paired: [Vec<f64>; 2]) -> Figure {
    let (n, ratio) = (own.len(), variance(&other) / variance(&own));
    let [own, other] = paired;
    let shared = covariance(&own, &other);
    let explained = shared * shared / (variance(&own) * variance(&other));
    let mcse = 2.0 * ratio * ((1.0 - explained).clamp(0.0, 1.0) / (n as f64 - 1.0)).sqrt();
    figure(Measure::RelativePrecision, ratio - 1.0, mcse, n)
}

/// The square root of a mean of squares, with its error by the delta method.
pub(super) fn root_of(measure: Measure, mean_square: Figure) -> Figure {
    let root = mean_square.value.map_or(f64::NAN, f64::sqrt);
    let slope = if root > 0.0 { 0.5 / root } else { 0.0 };
    let mcse = slope * mean_square.mcse.unwrap_or(f64::NAN);
    figure(measure, root, mcse, mean_square.n_used as usize)
}

/// The ratio whose logarithm is `log_ratio`, with its error by the delta method.
pub(super) fn ratio_of(measure: Measure, log_ratio: Figure) -> Figure {
    let ratio = log_ratio.value.map_or(f64::NAN, libm::exp);
    let mcse = ratio * log_ratio.mcse.unwrap_or(f64::NAN);
    figure(measure, ratio, mcse, log_ratio.n_used as usize)
}

/// The median, whose error is 1/(2f√n) where the values have the density f.
pub(super) fn median_of(measure: Measure, values: &[f64]) -> Figure {
    let (median, sparsity) = median_and_sparsity(values);
    let n = values.len();
    figure(measure, median, 0.5 * sparsity / (n as f64).sqrt(), n)
}

/// The influence of each of `values` on their median, by Bahadur's representation.
pub(super) fn median_influences(values: &[f64]) -> Vec<f64> {
    let (median, sparsity) = median_and_sparsity(values);
    let side = |value: f64| f64::from(value > median) - f64::from(value < median);
    values
        .iter()
        .map(|&value| 0.5 * sparsity * side(value))
        .collect()
}

/// The median, and 1/f there: the slope of the quantiles across the median's distribution-free 95%
/// interval, as McKean and Schrader take it. The slope is NaN for fewer than two values.
fn median_and_sparsity(values: &[f64]) -> (f64, f64) {
    let (n, mut values) = (values.len(), values.to_vec());
    let reach = (0.5 * Z_95 / (n as f64).sqrt()).min(0.5);
    let [low, median, high] = [-reach, 0.0, reach].map(|gap| quantile(&mut values, 0.5 + gap));
    (
        median,
        if n > 1 {
            (high - low) / (2.0 * reach)
        } else {
            f64::NAN
        },
    )
}

#[cfg(test)]
mod tests;
