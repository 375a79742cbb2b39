//! The estimators of a U shape.

mod averaged;
mod comparators;
mod mce;
mod nafld;
#[path = "../reference/mod.rs"]
mod reference;
mod support;
