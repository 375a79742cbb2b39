//! Exponentials, logarithms and powers of whole columns that keep their last bit.
//!
//! Users compare such values, as in `x^(1/3) == 3`, and expect what R finds. So each is worked out
//! to a few hundredths of a unit in the last place, as a sum of two doubles, and then rounded.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::lanes::WHOLE;
use super::{all, on_lanes};

/// ln 2 in two parts, the first so short that its product with any exponent is exact.
const SHORT_LN_2: f64 = f64::from_bits(LN_2.to_bits() >> 11 << 11);
const REST_OF_LN_2: f64 = (LN_2 - SHORT_LN_2) + 2.319_046_813_846_299_6e-17;
const BIAS: f64 = 1023.0;

/// The `kernel` has no branches, and gives NaN for what it leaves to the `plain` function. As a
/// closure it would be too long to be compiled for the vector instructions.
macro_rules! each {
    (($x:pat, $p:pat) in ($xs:expr, $ps:expr) => $kernel:expr, $plain:expr) => {{
        let (mut results, arguments) = (vec![0.0; $xs.len()], $xs.iter().zip($ps));
        on_lanes!(_unit => for (result, (&$x, &$p)) in results.iter_mut().zip(arguments.clone()) {
            *result = $kernel;
        });
        if !all(&results, |it| !it.is_nan()) {
            let left = results.iter_mut().zip(arguments).filter(|it| it.0.is_nan());
            left.for_each(|(result, (&$x, &$p))| *result = $plain);
        }
        results
    }};
}

/// eˣ for each x.
pub fn rounded_exps(x: &[f64]) -> Vec<f64> {
    each!((x, _) in (x, x) => exp((x, 0.0)), libm::exp(x))
}

/// log x for each x.
pub fn rounded_logs(x: &[f64]) -> Vec<f64> {
    each!((x, _) in (x, x) => log(x).0, libm::log(x))
}

/// xᵖ for each x and its own p.
pub fn rounded_powers(x: &[f64], p: &[f64]) -> Vec<f64> {
    each!((x, p) in (x, p) => power(x, p), libm::pow(x, p))
}

/// A double-double number: a value, and the error of its rounding.
type Long = (f64, f64);

/// `large` is 0, or no smaller in size.
#[inline(always)]
fn sum(large: f64, small: f64) -> Long {
    let sum = large + small;
    (sum, small - (sum - large))
}

/// By halves whose products are exact, since some CPUs would have to emulate `mul_add`.
#[inline(always)]
fn product(a: f64, (b, rest): Long) -> Long {
    let (a_high, b_high) = (high_half(a), high_half(b));
    let (product, a_low, b_low) = (a * b, a - a_high, b - b_high);
    let lost = (a_high * b_high - product) + a_high * b_low + a_low * b;
    (product, lost + a * rest)
}

#[inline(always)]
fn high_half(x: f64) -> f64 {
    f64::from_bits(x.to_bits() >> 27 << 27)
}

/// Σ `terms[k]`·xᵏ, as two chains that do not wait for each other.
#[inline(always)]
fn series(x: f64, terms: [f64; 12]) -> f64 {
    let (square, mut even, mut odd) = (x * x, terms[10], terms[11]);
    for k in [8, 6, 4, 2, 0] {
        even = even * square + terms[k];
        odd = odd * square + terms[k + 1];
    }
    odd * x + even
}

/// With x = 2ᵏ·m for m from √½ to √2, log m = 2s + 2s³/3 + …, where s = (m − 1)/(m + 1).
#[inline(always)]
fn log(x: f64) -> Long {
    const TWO_THIRDS: Long = (2.0 / 3.0, f64::EPSILON / 6.0);
    const FROM_FIFTH: [f64; 12] = {
        let (mut terms, mut k) = ([0.0; 12], 0);
        while k < 12 {
            terms[k] = 2.0 / (2 * k + 5) as f64;
            k += 1;
        }
        terms
    };
    let least = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(1.0_f64.to_bits() - least);
    let k = f64::from_bits(bits >> 52 | WHOLE.to_bits()) - (WHOLE + BIAS);
    let m = f64::from_bits((bits << 12 >> 12) + least);

    let (above, below) = (m - 1.0, sum(1.0, m));
    let reciprocal = 1.0 / below.0;
    let s = above * reciprocal;
    let back = product(s, below);
    let rest_of_s = (above - back.0 - back.1) * reciprocal;
    let square = product(s, (s, 0.0));
    let cube = product(s, square);
    let second = product(cube.0, TWO_THIRDS);
    let slope = square.0 * (square.0 + 1.0) + 1.0;
    let rest = cube.0 * square.0 * series(square.0, FROM_FIFTH)
        + (cube.1 * TWO_THIRDS.0 + second.1 + 2.0 * slope * rest_of_s);

    let of_m = sum(2.0 * s, second.0);
    let both = sum(k * SHORT_LN_2, of_m.0);
    let is_usual = (f64::MIN_POSITIVE..=f64::MAX).contains(&x);
    let most = if is_usual { both.0 } else { f64::NAN };
    sum(most, rest + (both.1 + k * REST_OF_LN_2 + of_m.1))
}

/// With x = k·log 2 + r for the whole k that makes r least, eˣ = 2ᵏ·(1 + r + r²/2 + …).
#[inline(always)]
fn exp((x, rest_of_x): Long) -> f64 {
    const FROM_THIRD: [f64; 12] = {
        let (mut terms, mut k) = ([1.0 / 6.0; 12], 1);
        while k < 12 {
            terms[k] = terms[k - 1] / (k + 3) as f64;
            k += 1;
        }
        terms
    };
    let biased = x * LOG2_E + (WHOLE + BIAS);
    let k = biased - (WHOLE + BIAS);
    let (r, rest_of_r) = (x - k * SHORT_LN_2, rest_of_x - k * REST_OF_LN_2);
    let second = product(r, (0.5 * r, 0.0));
    let later = 2.0 * second.0 * r * series(r, FROM_THIRD);
    let gain = sum(r, second.0);
    let all = sum(1.0, gain.0);
    let rest = rest_of_r * (all.0 + later) + (all.1 + gain.1 + second.1) + later;
    let result = (all.0 + rest) * f64::from_bits(biased.to_bits() << 52);
    if x.abs() <= 700.0 { result } else { f64::NAN }
}

#[inline(always)]
fn power(x: f64, p: f64) -> f64 {
    let size = exp(product(p, log(x.abs())));
    let size = if (x == 0.0) & (p > 0.0) { 0.0 } else { size };
    let is_whole = |p: f64| p.floor() == p;
    let signed = match is_whole(p) & !is_whole(0.5 * p) {
        true => size.copysign(x),
        false => size,
    };
    // A square, a root and a reciprocal must be those of plain arithmetic.
    let is_plain = (p == 2.0) | (p == 0.5) | (p == -1.0) | ((x < 0.0) & !is_whole(p));
    if is_plain { f64::NAN } else { signed }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "R calls the C library too")]
mod tests {
    use super::*;
    use crate::vector::at_every_level;

    fn bits(values: impl IntoIterator<Item = f64>) -> Vec<u64> {
        let bits = |it: f64| if it.is_nan() { 0 } else { it.to_bits() };
        values.into_iter().map(bits).collect()
    }

    /// The share of the results that are not the `expected` ones. None is further than a neighbour.
    fn misses(results: impl Fn() -> Vec<f64>, expected: impl Iterator<Item = f64>) -> f64 {
        let results = at_every_level(|| bits(results()));
        assert!(results.iter().all(|it| *it == results[0]));
        let pairs = results[0].iter().zip(bits(expected));
        let gaps = Vec::from_iter(pairs.map(|(own, expected)| own.abs_diff(expected)));
        assert!(gaps.iter().all(|&gap| gap <= 1));
        gaps.iter().sum::<u64>() as f64 / gaps.len() as f64
    }

    /// Each is wrong by a hundredth of a unit or so, and so rounds about 1% of values differently.
    /// The comparison is with glibc, since other C libraries are less exact.
    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn nearly_all_results_have_the_bits_of_the_c_library_and_all_the_same_at_every_level() {
        let about_0 = |seed, reach: f64| {
            let uniforms = crate::StreamKey::new(seed).uniforms(20_000).into_iter();
            Vec::from_iter(uniforms.map(|u| reach * (2.0 * u - 1.0)))
        };
        for reach in [1e-9, 0.4, 5.0, 745.0] {
            let (y, p) = (about_0(1, reach), about_0(2, (30.0 / reach).min(1e3)));
            let x = Vec::from_iter(y.iter().map(|y| y.exp() * 1.1_f64.min(1.0 + reach)));
            let powers = x.iter().zip(&p).map(|(x, &p)| x.powf(p));
            let shares = [
                misses(|| rounded_exps(&y), y.iter().map(|y| y.exp())),
                misses(|| rounded_logs(&x), x.iter().map(|x| x.ln())),
                misses(|| rounded_powers(&x, &p), powers),
            ];
            assert!(shares.iter().all(|&it| it < 0.01), "{shares:?} at {reach}");
        }
    }

    #[test]
    fn round_results_are_exact() {
        for base in 1..400_u32 {
            let (root, powers) = (f64::from(base), [0.0, 0.5, 1.0, 1.5, 2.0, 2.5]);
            let expected = [0, 1, 2, 3, 4, 5].map(|it| u64::from(base).pow(it) as f64);
            assert_eq!(rounded_powers(&[root * root; 6], &powers), expected);
            let whole = rounded_powers(&[-root; 2], &[3.0, 4.0]);
            assert_eq!(whole, [-expected[3], expected[4]]);
        }
        assert_eq!(rounded_exps(&[0.0, 1.0]), [1.0, std::f64::consts::E]);
        assert_eq!(rounded_logs(&[1.0, 2.0, 0.5]), [0.0, LN_2, -LN_2]);
    }

    #[test]
    fn the_edges_are_those_of_the_plain_functions() {
        let sizes = [0.0, 1e-320, 0.5, 1.0, 2.0, 3.0, 710.0, 1e300, f64::INFINITY];
        let x = Vec::from_iter(sizes.iter().flat_map(|&it| [it, -it]).chain([f64::NAN]));
        misses(|| rounded_exps(&x), x.iter().map(|&x| libm::exp(x)));
        misses(|| rounded_logs(&x), x.iter().map(|&x| libm::log(x)));
        for &p in &x {
            let expected = x.iter().map(|&x| libm::pow(x, p));
            misses(|| rounded_powers(&x, &vec![p; x.len()]), expected);
        }
    }
}
