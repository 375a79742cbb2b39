//! Designs for treatment rules: covariates, an arm, and an event time that depends on both.

mod arm_values;
mod boundary;
mod design;
mod model;
mod values;

pub use arm_values::TrueArmValues;
pub use boundary::Boundary;
pub use design::ItrDesign;
pub use model::{Assignment, EventTime, ItrModel};
pub use values::TrueValues;
