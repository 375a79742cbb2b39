//! Functions of whole columns of any numbers. A kernel takes the values in its range and a plain
//! function the others, so no result depends on its neighbours.

use super::quantile::{LEAST_TAIL, quantile_in_place};
use super::{all, exp_in_place, log_in_place, update};

/// Replaces each x with eˣ, to a relative error of 1e-15.
pub fn exps(values: &mut [f64]) {
    apply(values, |x| x.abs() <= 700.0, exp_in_place, libm::exp);
}

/// Replaces each x with log x, likewise.
pub fn logs(values: &mut [f64]) {
    let is_usual = |x| (f64::MIN_POSITIVE..=f64::MAX).contains(&x);
    apply(values, is_usual, log_in_place, libm::log);
}

/// Replaces each x with 1/(1 + e⁻ˣ), likewise.
pub fn expits(values: &mut [f64]) {
    values.iter_mut().for_each(|x| *x = -*x);
    exps(values);
    update(values, &[1.0], |odds, one| one / (one + odds));
}

/// Replaces each x with xᵖ for a finite p, to a relative error of 1e-15 times 1 + |p log x|. If
/// either has few binary digits, as 27, 0.5 and 3 do, the power may be a round number, and is taken
/// with full care.
pub fn powers(values: &mut [f64], p: f64) {
    let is_long = |x: f64| x.to_bits() << 40 != 0;
    if !is_long(p) || p.fract() == 0.0 {
        return values.iter_mut().for_each(|x| *x = libm::pow(*x, p));
    }
    let is_usual = |x: f64| (f64::MIN_POSITIVE..=f64::MAX).contains(&x) & is_long(x);
    let kernel = |values: &mut [f64]| {
        log_in_place(values);
        update(values, &[p], |log, p| log * p);
        exps(values);
    };
    apply(values, is_usual, kernel, |x| libm::pow(x, p));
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
        let (quantile, expit) = (crate::normal::quantile, crate::stats::expit);
        let plain = [libm::exp, libm::log, quantile, expit, |x| libm::pow(x, 0.1)];
        let fast = [exps, logs, normal_quantiles, expits, |x: &mut [f64]| {
            powers(x, 0.1)
        }];
        for (fast, plain) in fast.into_iter().zip(plain) {
            let results = at_every_level(|| {
                let mut values = arguments.clone();
                fast(&mut values);
                Vec::from_iter(values.into_iter().map(f64::to_bits))
            });
            assert!(results.iter().all(|result| result == &results[0]));
            for (&x, &bits) in arguments.iter().zip(&results[0]) {
                let (value, expected) = (f64::from_bits(bits), plain(x));
                let is_close = (value - expected).abs() <= 2e-15 * expected.abs().max(1.0);
                assert!(is_close || bits == expected.to_bits(), "{value} at {x}");
            }
        }
    }
}
