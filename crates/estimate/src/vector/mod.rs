//! The estimators' kernels on [lanes](survlab_core::vector), which have the same bits on every CPU.

mod normal;
mod sums;

pub use normal::{weighted_cdf, weighted_cdf_and_pdf};
pub(crate) use sums::{
    add_multiple, combine, count_outside, extremes, filter_pairs, product, squares_about,
};
pub use sums::{dot, sum};
pub use survlab_core::vector::exp_in_place;
