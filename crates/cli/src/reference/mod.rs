//! The reference of keys, methods, formulas, commands and measures, made from their declarations.
//!
//! `pages/` turns the declarations into one `document` model. `markdown`, `rd` and `python` render
//! it as `docs/reference/`, R's help and Python's signatures. Only [`Entry`] is part of the program;
//! the rest runs in a test, which fails until `just docs` has renewed the files.

#[cfg(test)]
mod document;
mod entry;
#[cfg(test)]
mod functions;
#[cfg(test)]
mod markdown;
#[cfg(test)]
mod pages;
#[cfg(test)]
mod python;
#[cfg(test)]
mod rd;
#[cfg(test)]
mod sharing;
#[cfg(test)]
mod tests;

pub use entry::{Entry, Notation};
