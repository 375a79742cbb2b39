//! Observed data, as an estimator sees it. No sample holds anything of the truth, and each is
//! checked as it is made, so no estimator need check it.

mod check;
mod cure;
mod itr;
mod order;
mod outcomes;
mod trial;
mod ushape;

pub use check::{SampleError, TimeProblem};
pub use cure::{CureSample, Interval};
pub use itr::ItrSample;
pub use outcomes::{Outcomes, ROUNDING, may_flag_censoring};
pub use trial::{Cause, Purpose, TrialSample};
pub use ushape::{Subgroups, Subjects, UShapeSample};
