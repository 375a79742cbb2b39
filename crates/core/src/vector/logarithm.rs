//! The natural logarithm on lanes.

use std::f64::consts::{LN_2, SQRT_2};

use super::{Lanes, Unit, WIDTH, on_lanes};

/// Replaces each value x, which is finite and at least 2⁻¹⁰²², with log x, to a relative error of
/// 1e-15.
pub fn log_in_place(values: &mut [f64]) {
    on_lanes!(unit => for at in (0..values.len()).step_by(WIDTH) {
        log(unit, unit.load(values, at, 1.0)).store(values, at);
    });
}

/// [`log_in_place`] on lanes.
///
/// With x = 2ᵏ·m for m from √½ to √2, log m = 2·artanh s, where s = (m − 1)/(m + 1) is below 0.172.
#[inline(always)]
pub fn log<U: Unit>(unit: U, x: U::Lanes) -> U::Lanes {
    let (k, m) = x.exponent_and_fraction();
    let root = unit.splat(SQRT_2);
    let (k, m) = (m.if_below(root, k, k + 1.0), m.if_below(root, m, m * 0.5));
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    let (fourth, mut series) = (square * square, square * (2.0 / 21.0) + 2.0 / 19.0);
    for odd in [15.0, 11.0, 7.0, 3.0] {
        series = series * fourth + (square * (2.0 / (odd + 2.0)) + 2.0 / odd);
    }
    k * LN_2 + (s * 2.0 + s * square * series)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::at_every_level;

    #[test]
    fn the_logarithm_agrees_with_libm_and_has_the_same_bits_at_every_level() {
        let wide = (-70_000..=70_000).map(|i| libm::exp(f64::from(i) * 0.0101));
        let near_one = (-50..50).map(|i| 1.0 + f64::from(i) * f64::EPSILON);
        let arguments = Vec::from_iter(wide.chain(near_one));
        let results = at_every_level(|| {
            let mut values = arguments.clone();
            log_in_place(&mut values);
            values
        });
        assert!(results.iter().all(|result| result == &results[0]));
        for (&x, value) in arguments.iter().zip(&results[0]) {
            assert!(
                (value - libm::log(x)).abs() <= 1e-15 * value.abs(),
                "at {x}"
            );
        }
    }
}
