//! Designs for two-arm trials and regressions: a baseline hazard, and effects on it.

mod baseline;
mod design;
mod model;

pub use baseline::Baseline;
pub use design::{ArmTruth, Schedule, TrialDesign};
pub use model::{EffectScale, LateEffect, TrialModel};
