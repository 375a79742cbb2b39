//! The families of designs: each joins a generator to its estimators and scores them.

#[cfg(test)]
pub(crate) mod example;
pub(crate) mod itr;
mod keys;
