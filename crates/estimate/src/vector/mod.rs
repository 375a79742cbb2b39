//! Kernels that use the CPU's vector instructions, chosen at run time.
//!
//! Their results have the same bits on every CPU. Setting the environment variable
//! `SURVLAB_VECTORS=off` runs them on plain arrays instead.

pub(crate) mod exponential;
pub(crate) mod lanes;
mod normal;
mod sums;

pub use exponential::exp_in_place;
#[cfg(test)]
pub(crate) use lanes::at_every_level;
pub use normal::{weighted_cdf, weighted_cdf_and_pdf};
pub(crate) use sums::{
    add_multiple, combine, count_outside, extremes, filter_pairs, product, squares_about,
};
pub use sums::{dot, sum};
