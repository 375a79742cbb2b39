//! Designs for treatment rules: covariates, an arm, and an event time that depends on both.

mod boundary;
mod design;
mod model;
mod values;

pub use boundary::Boundary;
pub use design::ItrDesign;
pub use model::{EventTime, ItrModel};
pub use values::TrueValues;
