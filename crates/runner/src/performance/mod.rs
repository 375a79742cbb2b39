//! Performance measures with their Monte Carlo standard errors, from anyone's records.

mod common;
mod digest;
mod formulas;
mod imported;
mod measures;
mod records;
mod summarise;

pub use imported::{Imported, ResultRoles, summarise_table};
pub(crate) use measures::Measured;
pub(crate) use records::Records;
pub(crate) use summarise::{Role, Series, summarise};

/// The level of the tests behind power, where none is given.
pub(crate) const DEFAULT_ALPHA: f64 = 0.05;
