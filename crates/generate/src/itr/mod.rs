//! Designs for treatment rules: log T = baseline(X) + A·contrast(X) + error.

mod design;
mod model;
mod values;

pub use design::ItrDesign;
pub use model::ItrModel;
pub use values::TrueValues;
