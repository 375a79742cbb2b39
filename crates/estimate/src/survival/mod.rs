//! Standard models for censored times.

mod aft;
mod kaplan_meier;

pub use aft::{Aft, AftDistribution, AftError, AftFit};
pub use kaplan_meier::{CurveStep, KaplanMeier, RestrictedMean};
