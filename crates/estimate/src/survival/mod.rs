//! Standard models for censored times.

mod aalen_johansen;
mod aft;
mod band;
mod c_index;
mod censoring_curve;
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
mod prediction_scores;
mod rank_sums;
mod risk_sets;
mod statistic;
mod turnbull;
mod win_counts;
mod win_ratio;

pub(crate) use aalen_johansen::{AtHorizon, ByArm, incidence_steps, read_at};
pub use aft::{Aft, AftDistribution, AftFit};
pub(crate) use aft::{log_times, lognormal_contribution};
pub(crate) use band::Band;
pub use c_index::{CIndexOptions, PairWeighting, c_index};
pub use concordance::{Concordance, Pairs};
pub use cox::{Baseline, Cox, CoxOptions};
pub use error::{Fault, RegressionError};
pub use fitted_model::{Course, FittedModel, Gradient, Link, StratumGradient};
pub use influence::Influence;
pub use kaplan_meier::{CurveStep, KaplanMeier, RestrictedMean};
pub use log_rank::{LogRank, LogRankWeights, Scores, Weighting};
pub use max_combo::MaxCombo;
pub(crate) use partial_likelihood::PartialLikelihood;
pub use prediction_scores::{
    brier_score, calibration_sample, calibration_slope, log_cumulative_hazards,
};
pub use risk_sets::Ties;
pub use statistic::Statistic;
pub use turnbull::Turnbull;
pub use win_counts::Endpoint;
pub use win_ratio::{WinOptions, WinRatio, WinScore};
