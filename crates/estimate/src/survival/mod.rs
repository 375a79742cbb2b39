//! Standard models for censored times.

mod aft;
mod concordance;
mod contrasts;
mod cox;
mod error;
mod kaplan_meier;
mod log_rank;
mod order;
mod pair_counter;
mod partial_likelihood;
mod turnbull;

pub(crate) use aft::log_times;
pub use aft::{Aft, AftDistribution, AftFit};
pub use concordance::{Concordance, Pairs};
pub use contrasts::{ONE_GROUP, TWO_ARMS, kaplan_meier_contrasts};
pub use cox::{Cox, CoxOptions};
pub use error::{Fault, RegressionError};
pub use kaplan_meier::{CurveStep, KaplanMeier, RestrictedMean};
pub use log_rank::{LogRank, LogRankWeights};
pub(crate) use order::{event_runs, latest_first};
pub(crate) use partial_likelihood::PartialLikelihood;
pub use partial_likelihood::Ties;
pub use turnbull::Turnbull;
