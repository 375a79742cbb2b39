//! Observed data, as an estimator sees it. No sample holds anything of the truth.

mod itr;
mod outcomes;

pub use itr::ItrSample;
pub use outcomes::Outcomes;
