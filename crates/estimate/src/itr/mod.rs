//! Individualised treatment rules from censored, partly labelled data.

mod rule;

pub use rule::Rule;
