//! The estimators of a U shape.

mod averaged;
mod cohort;
mod comparators;
mod mce;
mod nafld;
#[path = "../reference/mod.rs"]
mod reference;
mod support;
