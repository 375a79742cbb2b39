//! Arithmetic on eight numbers at a time, with the CPU's vector instructions, chosen at run time.
//!
//! Results have the same bits on every CPU. Setting the environment variable `SURVLAB_VECTORS=off`
//! runs it on plain arrays instead.

mod exponential;
mod lanes;
mod logarithm;

#[doc(hidden)]
pub use fearless_simd::dispatch;

pub use crate::on_lanes;
pub use exponential::{exp, exp_in_place, nearest_power_of_two};
pub use lanes::{Array, Lanes, Scalars, Unit, Vectors, WIDTH, at_every_level, level};
pub use logarithm::log_in_place;

/// Whether `holds` is true of every value. It looks at them all, which is quicker than stopping.
#[inline(always)]
pub fn all(values: &[f64], holds: impl Fn(f64) -> bool) -> bool {
    on_lanes!(_unit => values.iter().map(|&x| u64::from(!holds(x))).sum::<u64>() == 0)
}
