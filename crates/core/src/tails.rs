//! Upper tails of the χ² and F distributions, with the same bits on every CPU.
//!
//! # Numerics
//! The relative error is about 1e-15 times the degrees of freedom, however far out the tail.

/// P(χ² > `x`). For whole degrees of freedom the tail is a finite sum of positive terms.
pub fn chi_squared(x: f64, freedom: usize) -> f64 {
    if x <= 0.0 {
        return 1.0;
    }
    let (half, odd) = (x / 2.0, freedom % 2 == 1);
    let powers = (0..freedom / 2).map(|k| k as f64 + f64::from(odd) / 2.0);
    let terms = powers.map(|k| libm::exp(k * libm::log(half) - half - libm::lgamma(k + 1.0)));
    (terms.sum::<f64>() + f64::from(odd) * libm::erfc(half.sqrt())).clamp(0.0, 1.0)
}

/// P(F > `f`). With one degree of freedom in the `numerator`, it is the two-sided p-value of
/// Student's t = √f.
pub fn fisher(f: f64, numerator: f64, denominator: f64) -> f64 {
    let (a, b, odds) = (
        denominator / 2.0,
        numerator / 2.0,
        numerator * f / denominator,
    );
    let (x, rest) = (1.0 / (1.0 + odds), 1.0 / (1.0 + 1.0 / odds));
    let log_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    let density = libm::exp(-a * libm::log1p(odds) + b * libm::log(rest) - log_beta);
    // Each continued fraction converges quickly on its own side of the mean.
    match x < (a + 1.0) / (a + b + 2.0) {
        true => density / (a * beta_fraction(a, b, x)),
        false => 1.0 - density / (b * beta_fraction(b, a, rest)),
    }
}

/// 1 + d₁/(1 + d₂/(1 + …)) of the incomplete beta function (DLMF 8.17.22), evaluated forwards.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut value, mut upper, mut lower) = (1.0, 1.0, f64::INFINITY);
    for step in 1..100_000 {
        let (m, shifted) = (f64::from(step / 2), a + f64::from(step));
        let top = if step % 2 == 0 {
            m * (b - m)
        } else {
            -(a + m) * (a + b + m)
        };
        let d = top * x / (shifted * (shifted - 1.0));
        (upper, lower) = (1.0 + d / upper, 1.0 + d / lower);
        value *= upper / lower;
        if value.is_nan() || (upper / lower - 1.0).abs() < 1e-15 {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

    use super::*;

    #[test]
    fn the_tails_agree_with_another_library() {
        let close = |ours: f64, theirs: f64| (ours - theirs).abs() <= 1e-8 * theirs + 1e-13;
        for x in [1e-6, 0.03, 0.7, 1.0, 3.84, 11.0, 60.0, 240.0] {
            for freedom in [1, 2, 3, 6, 31, 200] {
                let theirs = ChiSquared::new(freedom as f64).unwrap().sf(x);
                assert!(close(chi_squared(x, freedom), theirs), "{x} on {freedom}");
                for second in [1.0, 2.7, 48.0, 3000.0] {
                    let theirs = FisherSnedecor::new(freedom as f64, second).unwrap().sf(x);
                    assert!(
                        close(fisher(x, freedom as f64, second), theirs),
                        "{x} on {freedom}, {second}"
                    );
                }
            }
        }
    }

    #[test]
    fn far_tails_and_ends_are_as_algebra_gives() {
        assert!((chi_squared(1000.0, 2) / libm::exp(-500.0) - 1.0).abs() < 1e-12);
        // On 2 and m degrees of freedom the tail is (1 + 2f/m)^(−m/2).
        assert!((fisher(1e6, 2.0, 40.0) / libm::pow(50_001.0, -20.0) - 1.0).abs() < 1e-12);
        assert!((fisher(3.841_458_820_694_124, 1.0, 1e6) - 0.05).abs() < 1e-6);
        assert_eq!(
            [
                chi_squared(0.0, 3),
                fisher(0.0, 1.0, 5.0),
                fisher(f64::INFINITY, 1.0, 5.0)
            ],
            [1.0, 1.0, 0.0]
        );
        assert!(fisher(f64::NAN, 1.0, 5.0).is_nan() && fisher(1.0, 1.0, f64::NAN).is_nan());
    }
}
