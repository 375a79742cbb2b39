//! U-shaped risk: the biomarker value of lowest risk.

mod design;
mod inquiry;
mod methods;
mod minimum;
mod truth;

pub(crate) use methods::methods;
