//! Student's t distribution, for any degrees of freedom above 0, with the same bits on every CPU.

use crate::{normal, tails};

/// Beyond this many degrees of freedom, a transformation to the normal is the more accurate.
const MANY: f64 = 1e5;

/// P(|T| > |`t`|). The degrees of `freedom` may be infinite.
pub fn two_sided_p(t: f64, freedom: f64) -> f64 {
    if freedom == f64::INFINITY {
        normal::two_sided_p(t)
    } else if freedom > MANY {
        // Its error is of the order of 1/freedom².
        normal::two_sided_p(((freedom - 0.5) * libm::log1p(t * t / freedom)).sqrt())
    } else {
        tails::fisher(t * t, 1.0, freedom)
    }
}

/// The t whose [two-sided p-value](two_sided_p) is `p`: for 0.05, the half-width of a 95% interval
/// in standard errors.
pub fn critical_value(p: f64, freedom: f64) -> f64 {
    let mut t = -normal::quantile(p / 2.0);
    if freedom > MANY {
        return match freedom.is_finite() {
            true => (freedom * libm::expm1(t * t / (freedom - 0.5))).sqrt(),
            false => t,
        };
    }
    let log_peak = libm::lgamma((freedom + 1.0) / 2.0)
        - libm::lgamma(freedom / 2.0)
        - libm::log(freedom * std::f64::consts::PI) / 2.0;
    // The tail is convex, so Newton's method rises steadily from the normal value. While it is far
    // off, each step at least doubles t.
    for _ in 0..1000 {
        let density = libm::exp(log_peak - (freedom + 1.0) / 2.0 * libm::log1p(t * t / freedom));
        let step = (two_sided_p(t, freedom) - p) / (2.0 * density);
        t += step;
        if step <= 1e-9 * t || !t.is_finite() {
            break;
        }
    }
    t
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn one_and_two_degrees_of_freedom_have_closed_forms() {
        for t in [0.0, 0.3, -2.0, 40.0_f64] {
            assert!((two_sided_p(t, 1.0) - (1.0 - 2.0 * libm::atan(t.abs()) / PI)).abs() < 1e-14);
            assert!((two_sided_p(t, 2.0) - (1.0 - t.abs() / (2.0 + t * t).sqrt())).abs() < 1e-14);
        }
        assert!((critical_value(0.05, 1.0) - libm::tan(0.475 * PI)).abs() < 1e-11);
    }

    #[test]
    fn the_critical_value_inverts_the_tail() {
        for freedom in [0.2, 1.5, 7.3, 300.0, 9e4, 2e5, 1e13, f64::INFINITY] {
            for p in [0.9, 0.05, 1e-6] {
                let back = two_sided_p(critical_value(p, freedom), freedom);
                assert!((back / p - 1.0).abs() < 1e-8, "{p} on {freedom}: {back}");
            }
        }
    }

    #[test]
    fn the_two_ways_meet() {
        for t in [0.5, 2.0, 5.0] {
            let ratio = two_sided_p(t, MANY) / two_sided_p(t, MANY.next_up());
            assert!((ratio - 1.0).abs() < 1e-8, "{ratio}");
        }
    }
}
