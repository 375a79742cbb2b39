//! U-shaped risk: the biomarker value of lowest risk.

mod analysis;
mod design;
mod methods;
mod truth;

pub(crate) use design::UShape;
