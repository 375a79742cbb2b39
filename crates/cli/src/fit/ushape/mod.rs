//! The biomarker value of lowest risk, in a user's patients.

mod arguments;
mod command;
mod findings;
mod model;
mod patients;
mod plot;
mod recording;

pub use arguments::FitUShape;
