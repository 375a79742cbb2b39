//! Arithmetic on eight numbers at a time, with the CPU's vector instructions, chosen at run time.
//!
//! Results have the same bits on every CPU. Setting the environment variable `SURVLAB_VECTORS=off`
//! runs it on plain arrays instead.

mod columns;
mod exponential;
mod lanes;
mod logarithm;
mod quantile;
mod rounded;

#[doc(hidden)]
pub use fearless_simd::dispatch;

pub use crate::on_lanes;
pub use columns::{expm1s, exps, log1ps, logs, normal_quantiles};
pub use exponential::{exp, exp_in_place, nearest_power_of_two};
pub use lanes::{Array, Lanes, Scalars, Unit, Vectors, WIDTH, at_every_level, level};
pub use logarithm::{log, log_in_place};
pub use rounded::{rounded_exps, rounded_logs, rounded_powers};

/// Whether `holds` is true of every value. It looks at them all, which is quicker than stopping.
#[inline(always)]
pub fn all(values: &[f64], holds: impl Fn(f64) -> bool) -> bool {
    on_lanes!(_unit => values.iter().fold(true, |all, &x| all & holds(x)))
}

/// How many values `holds` is true of.
#[inline(always)]
pub fn count(values: &[f64], holds: impl Fn(f64) -> bool) -> usize {
    on_lanes!(_unit => values.iter().map(|&x| usize::from(holds(x))).sum())
}

/// The positions of the values that `holds` is true of. That need not be predictable: each is
/// written down, and the others are written over.
#[inline(always)]
pub fn positions(values: &[f64], holds: impl Fn(f64) -> bool) -> Vec<usize> {
    let (mut found, mut count) = (vec![0; values.len()], 0);
    for (at, &value) in values.iter().enumerate() {
        found[count] = at;
        count += usize::from(holds(value));
    }
    found.truncate(count);
    found
}

/// The whole number nearest to `x`, which is from 0 to 2³² − 1. A cast would not vectorise.
#[inline(always)]
pub fn nearest_whole(x: f64) -> u32 {
    (x + lanes::WHOLE).to_bits() as u32
}

/// A `function` of each value, in vector instructions where the compiler finds some.
#[inline(always)]
pub fn map<T: Copy, R: Copy + Default>(values: &[T], function: impl Fn(T) -> R) -> Vec<R> {
    let mut results = vec![R::default(); values.len()];
    on_lanes!(_unit => results.iter_mut().zip(values).for_each(|(it, &x)| *it = function(x)));
    results
}

/// Replaces each value with a `function` of it and its own entry in `others`, or their only one.
#[inline(always)]
pub fn update(values: &mut [f64], others: &[f64], function: impl Fn(f64, f64) -> f64) {
    on_lanes!(_unit => match *others {
        [other] => values.iter_mut().for_each(|it| *it = function(*it, other)),
        _ => (values.iter_mut().zip(others)).for_each(|(it, &other)| *it = function(*it, other)),
    });
}
