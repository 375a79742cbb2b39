//! The mixture cure Cox model for doubly interval-censored data, after Wang, Tong and Sun (2018).

mod design;
mod evidence;
mod fit;
mod follow_up;
mod identification;
mod interval_cox;
mod likelihood;
mod maximise;
mod options;
mod origin_distribution;
mod origin_regression;
mod origins;
mod sieve;
mod solution;

pub use evidence::{CureEvidence, LikelihoodRatio};
pub use fit::CureFit;
pub use follow_up::FollowUp;
pub use identification::Doubt;
pub use interval_cox::{IntervalCox, IntervalCoxOptions};
pub use options::CureOptions;
pub use origins::OriginMethod;
pub use sieve::Tail;
