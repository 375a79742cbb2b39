//! The exponential function on lanes.

use std::f64::consts::LOG2_E;

use super::{Lanes, Unit, WIDTH, on_lanes};

/// The integer k nearest to `x`, and 2ᵏ, for k from −1022 to 1023.
#[inline(always)]
pub fn nearest_power_of_two<L: Lanes>(x: L) -> (L, L) {
    // At 2⁵² the spacing of numbers is 1, so the sum's low bits hold k plus the exponent's bias.
    const SHIFT: f64 = (1_u64 << 52) as f64 + 1023.0;
    let shifted = x + SHIFT;
    (shifted - SHIFT, shifted.low_bits_as_exponent())
}

/// eˣ to a relative error of 1e-15, for x up to 709. It is 0 below −708.
#[inline(always)]
pub fn exp<U: Unit>(unit: U, x: U::Lanes) -> U::Lanes {
    // ln 2 in two parts, the first so short that its product with k is exact.
    const LN_2: [f64; 2] = [0.693_145_751_953_125, 1.428_606_820_309_417_3e-6];
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut k) = ([1.0; 13], 1);
        while k < 13 {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let (k, power) = nearest_power_of_two(x * LOG2_E);
    let r = x - k * LN_2[0] - k * LN_2[1];
    let square = r * r;
    let mut series = unit.splat(TAYLOR[12]);
    for pair in (1..6).rev() {
        series = series * square + (r * TAYLOR[2 * pair + 1] + TAYLOR[2 * pair]);
    }
    let result = (series * square + r + 1.0) * power;
    x.if_below(unit.splat(-708.0), unit.splat(0.0), result)
}

/// Replaces each value x, at most 709, with eˣ: to a relative error of 1e-15, and 0 below −708.
pub fn exp_in_place(values: &mut [f64]) {
    on_lanes!(unit => for at in (0..values.len()).step_by(WIDTH) {
        exp(unit, unit.load(values, at, 0.0)).store(values, at);
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::at_every_level;

    #[test]
    fn the_exponential_agrees_with_libm_and_has_the_same_bits_at_every_level() {
        let arguments: Vec<f64> = (-70_000..=70_000).map(|i| f64::from(i) * 0.0101).collect();
        let results = at_every_level(|| {
            let mut values = [&arguments[..], &[-709.0, f64::NEG_INFINITY]].concat();
            exp_in_place(&mut values);
            values
        });
        assert!(results.iter().all(|result| result == &results[0]));
        assert!(results[0].ends_with(&[0.0, 0.0]));
        for (&x, value) in arguments.iter().zip(&results[0]) {
            assert!((value / libm::exp(x) - 1.0).abs() < 1e-15, "at {x}");
        }
    }
}
