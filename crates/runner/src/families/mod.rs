//! The families of designs: each joins a generator to its estimators and scores them.

pub(crate) mod cure;
#[cfg(test)]
pub(crate) mod example;
pub(crate) mod general;
pub(crate) mod itr;
mod keys;
pub(crate) mod ushape;
pub(crate) mod variable;
