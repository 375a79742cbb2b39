//! The bounds of a group-sequential test, from spending functions after Lan and DeMets (1983).

mod design;
mod paths;
mod spending;

pub use design::{Bound, Boundary, SequentialDesign, Stage};
pub use spending::Spending;
