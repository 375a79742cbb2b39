//! Standard models for censored times.

mod aft;
mod concordance;
mod cox;
mod kaplan_meier;
mod log_rank;
mod order;
mod pair_counter;
mod partial_likelihood;
mod turnbull;

pub use aft::{Aft, AftDistribution, AftError, AftFit};
pub use concordance::{Concordance, Pairs};
pub use cox::{Cox, CoxError, CoxOptions};
pub use kaplan_meier::{CurveStep, KaplanMeier, RestrictedMean};
pub use log_rank::{LogRank, LogRankWeights};
pub(crate) use order::{event_runs, latest_first};
pub(crate) use partial_likelihood::PartialLikelihood;
pub use partial_likelihood::Ties;
pub use turnbull::Turnbull;
