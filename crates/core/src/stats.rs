//! Means, spreads, quantiles and the logistic function, with R's conventions.

/// The arithmetic mean; NaN for no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The covariance with divisor n − 1; NaN for fewer than two pairs.
pub fn covariance(first: &[f64], second: &[f64]) -> f64 {
    let (first_mean, second_mean) = (mean(first), mean(second));
    let products = first
        .iter()
        .zip(second)
        .map(|(a, b)| (a - first_mean) * (b - second_mean));
    products.sum::<f64>() / first.len().saturating_sub(1) as f64
}

/// The variance with divisor n − 1; NaN for fewer than two values.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares = values.iter().map(|it| (it - centre) * (it - centre));
    squares.sum::<f64>() / values.len().saturating_sub(1) as f64
}

/// The standard deviation with divisor n − 1; NaN for fewer than two values.
pub fn sd(values: &[f64]) -> f64 {
    variance(values).sqrt()
}

/// The smallest and the largest of `values`.
pub fn range(values: &[f64]) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
    values
        .iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// R's default (type 7) quantile, by selection, which reorders `values`; NaN for no values.
pub fn quantile(values: &mut [f64], probability: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let position = (values.len() - 1) as f64 * probability.clamp(0.0, 1.0);
    let (_, &mut below, rest) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    if position.fract() == 0.0 {
        return below;
    }
    let above = rest.iter().copied().fold(f64::INFINITY, f64::min);
    below + position.fract() * (above - below)
}

/// The probability 1/(1 + exp(−x)) whose log odds are x.
#[inline]
pub fn expit(x: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_values_match_hand_algebra() {
        let mut values = [10.0, 1.0, 4.0, 2.0, 3.0];
        assert_eq!((mean(&values), variance(&values)), (4.0, 12.5));
        assert_eq!(quantile(&mut values, 0.25), 2.0);
        assert_eq!(quantile(&mut values, 0.875), 7.0);
        assert_eq!(quantile(&mut values, 1.0), 10.0);
    }

    #[test]
    fn too_few_values_have_no_spread() {
        assert!(sd(&[]).is_nan() && sd(&[1.0]).is_nan());
    }
}
