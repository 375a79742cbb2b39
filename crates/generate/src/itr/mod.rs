//! Designs for treatment rules: covariates, an arm, and an event time that depends on both.

mod design;
mod model;
mod values;

pub use design::ItrDesign;
pub use model::{EventTime, ItrModel};
pub use values::TrueValues;
