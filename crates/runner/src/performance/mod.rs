//! Performance measures with their Monte Carlo standard errors, from anyone's records.

mod measures;
mod summarise;

pub use summarise::{Series, summarise};
