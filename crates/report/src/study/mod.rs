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
mod pivot;
mod plots;
mod ratios;
mod solved;
mod terminal;

pub use files::files;
pub use terminal::terminal;
