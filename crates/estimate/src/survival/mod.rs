//! Standard models for censored times.

mod aalen_johansen;
mod aft;
mod band;
mod concordance;
mod cox;
mod cox_newton;
mod error;
mod fitted_model;
mod influence;
mod kaplan_meier;
mod log_rank;
mod max_combo;
mod order;
mod pair_counter;
mod partial_likelihood;
mod risk_sets;
mod turnbull;

pub(crate) use aalen_johansen::{AtHorizon, ByArm, incidence_steps, read_at};
pub use aft::{Aft, AftDistribution, AftFit};
pub(crate) use aft::{log_times, lognormal_contribution};
pub(crate) use band::Band;
pub use concordance::{Concordance, Pairs};
pub use cox::{Baseline, Cox, CoxOptions};
pub use error::{Fault, RegressionError};
pub use fitted_model::{Course, FittedModel, Gradient, Link, StratumGradient};
pub use influence::Influence;
pub use kaplan_meier::{CurveStep, KaplanMeier, RestrictedMean};
pub use log_rank::{LogRank, LogRankWeights, Scores, Weighting};
pub use max_combo::MaxCombo;
pub(crate) use partial_likelihood::PartialLikelihood;
pub use risk_sets::Ties;
pub use turnbull::Turnbull;
