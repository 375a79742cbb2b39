//! The vocabulary of survlab: samples, estimates, summaries, formulas and random streams.

mod alternative;
mod covariates;
mod fit;
pub mod formula;
mod frame;
mod groups;
mod lists;
pub mod normal;
pub mod options;
pub mod sample;
pub mod sort;
mod spreadsheet;
pub mod stats;
mod stream;
pub mod student;
mod suggest;
pub mod summary;
pub mod tails;
pub mod vector;

pub use alternative::{Alternative, Direction};
pub use covariates::Covariates;
pub use fit::{Estimate, Failure, Fit, or_null, wald_z};
pub use frame::{Column, Frame};
pub use groups::Groups;
pub use lists::{distinct, joined};
pub use options::Choice;
pub use spreadsheet::spreadsheet_text;
pub use stream::{
    DEFAULT_SEED, Stream, StreamKey, open_uniform, standard_exponential, standard_normal,
};
pub use suggest::suggest;
