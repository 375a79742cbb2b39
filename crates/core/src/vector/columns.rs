//! Functions of whole columns of any numbers. A kernel takes the values in its range and a plain
//! function the others, so no result depends on its neighbours.

use super::quantile::{LEAST_TAIL, quantile_in_place};
use super::{all, exp_in_place, log_in_place, map, update};

/// Replaces each x with eˣ, to a relative error of 1e-15.
pub fn exps(values: &mut [f64]) {
    apply(values, |x| x.abs() <= 700.0, exp_in_place, libm::exp);
}

/// Replaces each x with log x, likewise.
pub fn logs(values: &mut [f64]) {
    let is_usual = |x| (f64::MIN_POSITIVE..=f64::MAX).contains(&x);
    apply(values, is_usual, log_in_place, libm::log);
}

/// Replaces each x with eˣ − 1, to a relative error of 2e-15.
pub fn expm1s(values: &mut [f64]) {
    // Kahan's way: (u − 1)/log u changes so slowly that the error in u = eˣ does it no harm.
    let kernel = |values: &mut [f64]| {
        let mut powers = values.to_vec();
        exp_in_place(&mut powers);
        let slopes = chords(&powers);
        update(values, &slopes, |x, slope| x * slope);
    };
    apply(values, |x| x.abs() <= 700.0, kernel, libm::expm1);
}

/// Replaces each x with log(1 + x), likewise.
pub fn log1ps(values: &mut [f64]) {
    let kernel = |values: &mut [f64]| {
        let slopes = chords(&map(values, |x| 1.0 + x));
        update(values, &slopes, |x, slope| x / slope);
    };
    apply(
        values,
        |x| (x > -1.0) & (x <= f64::MAX),
        kernel,
        libm::log1p,
    );
}

/// (u − 1)/log u for each u.
fn chords(powers: &[f64]) -> Vec<f64> {
    let mut slopes = powers.to_vec();
    log_in_place(&mut slopes);
    update(&mut slopes, powers, |log, u| {
        if u == 1.0 { 1.0 } else { (u - 1.0) / log }
    });
    slopes
}

/// Replaces each p with Φ⁻¹(p), to an error of 1e-14.
pub fn normal_quantiles(values: &mut [f64]) {
    let is_usual = |p: f64| (p - 0.5).abs() <= 0.5 - LEAST_TAIL;
    apply(values, is_usual, quantile_in_place, crate::normal::quantile);
}

#[inline(always)]
fn apply(
    values: &mut [f64],
    is_usual: impl Fn(f64) -> bool,
    kernel: impl Fn(&mut [f64]),
    plain: impl Fn(f64) -> f64,
) {
    let mut others = Vec::new();
    if !all(values, &is_usual) {
        let unusual = values.iter_mut().enumerate().filter(|it| !is_usual(*it.1));
        others.extend(unusual.map(|(at, value)| (at, plain(std::mem::replace(value, 0.5)))));
    }
    kernel(values);
    others.into_iter().for_each(|(at, own)| values[at] = own);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::at_every_level;

    #[test]
    fn each_agrees_with_its_plain_function_on_any_number_and_has_the_same_bits_at_every_level() {
        let tails = (0..4000).map(|i| libm::exp(-0.01 * f64::from(i)));
        let mut arguments = Vec::from_iter(tails.flat_map(|p| [p, 1.0 - p, -p, 1.0 / p]));
        arguments.extend([
            0.0,
            0.5,
            0.075,
            1e-310,
            705.0,
            -720.0,
            f64::INFINITY,
            f64::NAN,
        ]);
        let quantile = crate::normal::quantile;
        let plain = [libm::exp, libm::log, libm::expm1, libm::log1p, quantile];
        let fast = [exps, logs, expm1s, log1ps, normal_quantiles];
        // The quantile's error is absolute near 0.
        let floors = [0.0, 0.0, 0.0, 0.0, 1.0];
        for ((fast, plain), floor) in fast.into_iter().zip(plain).zip(floors) {
            let results = at_every_level(|| {
                let mut values = arguments.clone();
                fast(&mut values);
                Vec::from_iter(values.into_iter().map(f64::to_bits))
            });
            assert!(results.iter().all(|result| result == &results[0]));
            for (&x, &bits) in arguments.iter().zip(&results[0]) {
                let (value, expected) = (f64::from_bits(bits), plain(x));
                let is_close = (value - expected).abs() <= 2e-15 * expected.abs().max(floor);
                assert!(is_close || bits == expected.to_bits(), "{value} at {x}");
            }
        }
    }
}
