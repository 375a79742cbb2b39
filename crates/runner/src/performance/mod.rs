//! Performance measures with their Monte Carlo standard errors, from anyone's records.

mod digest;
mod imported;
mod measures;
mod summarise;

pub use imported::{Columns, Imported, summarise_table};
pub use summarise::{Series, summarise};
