//! A treatment rule from a user's patients, and its use on new ones.

mod arguments;
mod command;
pub(super) mod comparison;
pub(super) mod findings;
pub(super) mod patients;
pub(super) mod plots;
mod predict;
mod saved;
mod support;

pub use arguments::{FitItr, RESAMPLES};
pub use predict::Predict;
