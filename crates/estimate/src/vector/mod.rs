//! The estimators' kernels on [lanes](survlab_core::vector), which have the same bits on every CPU.

mod normal;
mod running;
mod sums;

pub use normal::{weighted_cdf, weighted_cdf_and_pdf};
pub(crate) use running::{in_exact_slices, products_from_last, sums_from_first, sums_from_last};
pub(crate) use sums::{
    add_multiple, combine, combined, count_outside, dots, extremes, filter_pairs, multiply,
    product, squares_about, store_stride, strides,
};
pub use sums::{dot, sum};
pub use survlab_core::vector::exp_in_place;
pub(crate) use survlab_core::vector::{exps, logs};
