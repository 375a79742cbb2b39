//! The vocabulary of survlab: samples, estimates, summaries, formulas and random streams.

mod choice;
mod covariates;
mod fit;
pub mod formula;
mod frame;
pub mod normal;
pub mod sample;
mod spreadsheet;
pub mod stats;
mod stream;
mod suggest;
pub mod summary;

pub use choice::Choice;
pub use covariates::Covariates;
pub use fit::{Estimate, Failure, Fit};
pub use frame::{Column, Frame};
pub use spreadsheet::spreadsheet_text;
pub use stream::{Stream, StreamKey, open_uniform, standard_exponential, standard_normal};
pub use suggest::suggest;
