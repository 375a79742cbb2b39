//! The standard normal distribution, with the same bits on every CPU.

use std::f64::consts::FRAC_1_SQRT_2;

/// 1/√(2π).
pub const DENSITY_AT_ZERO: f64 = 0.398_942_280_401_432_7;

/// The 97.5% point: the half-width of a 95% Wald interval, in standard errors.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// φ(x).
#[inline]
pub fn pdf(x: f64) -> f64 {
    DENSITY_AT_ZERO * libm::exp(-0.5 * x * x)
}

/// Φ(x). It keeps its relative accuracy in the lower tail, so use `cdf(-x)` for 1 − Φ(x).
#[inline]
pub fn cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

/// The two-sided p-value of a standard normal statistic.
pub fn two_sided_p(z: f64) -> f64 {
    2.0 * cdf(-z.abs())
}

/// Φ⁻¹(p): infinite at 0 and 1, and NaN outside them.
///
/// # Numerics
/// Abramowitz and Stegun's 26.2.23 is within 4.5e-4. One step along the fifth-order Taylor
/// series of Φ⁻¹ then leaves rounding error only, down to p = 1e-30.
pub fn quantile(p: f64) -> f64 {
    let tail = p.min(1.0 - p);
    if tail == 0.0 {
        return f64::INFINITY.copysign(p - 0.5);
    }
    let t = (-2.0 * libm::log(tail)).sqrt();
    let x = (2.515_517 + t * (0.802_853 + t * 0.010_328))
        / (1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308)))
        - t;
    let step = (tail - cdf(x)) / pdf(x);
    let square = x * x;
    let fifth = (7.0 + square * (46.0 + 24.0 * square)) / 120.0;
    let fourth = x * (7.0 + 6.0 * square) / 24.0 + step * fifth;
    let third = (1.0 + 2.0 * square) / 6.0 + step * fourth;
    (x + step * (1.0 + step * (x / 2.0 + step * third))).copysign(p - 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_match_r() {
        assert!((cdf(1.0) - 0.841_344_746_068_542_9).abs() < 1e-15);
        assert!((cdf(-10.0) / 7.619_853_024_160_527e-24 - 1.0).abs() < 1e-13);
        assert!((pdf(1.0) - 0.241_970_724_519_143_37).abs() < 1e-15);
        assert!((quantile(0.975) - Z_95).abs() < 1e-14);
    }

    #[test]
    fn the_quantile_inverts_the_cdf() {
        for step in 0..=1100 {
            let x = -f64::from(step) / 100.0;
            assert!((quantile(cdf(x)) - x).abs() < 1e-14, "at {x}");
        }
        assert_eq!(quantile(0.0), f64::NEG_INFINITY);
        assert_eq!(quantile(1.0), f64::INFINITY);
        assert!(quantile(1.5).is_nan() && quantile(f64::NAN).is_nan());
    }
}
