//! `[solve]`: the value of a parameter at which a measure reaches its target.
//!
//! A search asks for replications in stages, and each stage is a function of the stored fits before
//! it. So a search that is run again takes the same path, and computes only what is missing.

mod goal;
mod local_model;
mod measuring;
mod scales;
mod search;
mod shape;
mod stages;
#[cfg(test)]
mod tests;
mod unknown;

pub use stages::{SearchProgress, solve};
pub(crate) use unknown::{SOLVE, Unknown};
