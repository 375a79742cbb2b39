//! The report of a study, from its summary.

mod ademp;
mod arrangement;
mod contents;
mod digits;
mod files;
mod index;
mod labels;
mod listings;
mod notes;
mod pages;
mod pivot;
mod plots;
mod protocol;
mod ratios;
mod solved;
mod terminal;

pub use files::{Report, other_plots, report};
pub use terminal::terminal;
