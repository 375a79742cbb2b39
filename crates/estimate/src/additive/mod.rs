//! Penalised additive models, in which splines and products enter only as far as the data support
//! them.
//!
//! A [`Basis`] offers groups of columns, [`Terms`] fits any [`Likelihood`] with a ridge weight
//! for each group, and the result collapses to an [`Additive`] function of the covariates.

mod basis;
mod cross_products;
mod evidence;
mod fit;
mod function;
mod least_squares;
mod likelihood;

pub(crate) use basis::Basis;
pub(crate) use fit::{Penalty, Terms, Tuned};
pub use function::{Additive, Curve, Product, Scale};
pub(crate) use likelihood::{Hazards, Rows};

#[cfg(test)]
mod tests;
