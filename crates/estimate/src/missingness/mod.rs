//! Whether the labelled rows look like a random part of all rows.

mod anderson_darling;
mod groups;
mod jamshidian_jalal;
mod means;

pub use jamshidian_jalal::JamshidianJalal;
pub use means::{Hotelling, MeanComparison};
