//! The report of a study, from its summary.

mod ademp;
mod arrangement;
mod digits;
mod files;
mod index;
mod listings;
mod notes;
mod pivot;
mod plots;
mod terminal;

pub use files::files;
pub use terminal::terminal;
