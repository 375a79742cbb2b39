//! Simulated survival data and their truth, with calibrated censoring.
//!
//! A design is made of [`Term`]s: formulas in which a distribution, such as `normal(0, 1)`,
//! is a function. A [`Source`] evaluates them at random, for a sample, or on a lattice, for
//! the population's expectations.

mod censoring;
mod covariates;
pub mod cure;
mod distribution;
pub mod itr;
mod source;
mod term;
pub mod trial;
pub mod ushape;

pub use censoring::{Censoring, CensoringModel};
pub use covariates::CovariateModel;
pub use source::{POPULATION_ROWS, Source};
pub use term::{DesignError, Term};
