//! The mixture cure model on a user's doubly censored times.

mod arguments;
mod command;
mod curves;
mod findings;
mod patterns;
mod subjects;

pub use arguments::FitCure;
