//! Whether the labelled rows look like a random part of all rows.

mod anderson_darling;
mod comparison;
mod groups;
mod jamshidian_jalal;
mod means;

pub use comparison::Comparison;
pub use jamshidian_jalal::JamshidianJalal;
pub use means::{Hotelling, MeanComparison};
