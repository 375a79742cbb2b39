//! The biomarker value of lowest risk.
//!
//! [`Averaged::fit`] weighs a V and smooth curves by their fit. [`Mce::fit`] is the maximum
//! C-index estimator of Fu, Wang, Du and Zhu, for T = G(−H + ε) with G increasing and unknown, and
//! H the V-shaped [`Index`]. [`Comparator`] holds the Cox models that they are compared with.

mod adjustment;
mod averaged;
mod bootstrap;
mod bulk;
mod claims;
mod climb;
mod columns;
mod comparators;
mod cox;
mod dose_response;
mod evolution;
mod identifiable;
mod index;
mod mce;
mod options;
mod questions;
mod resolution;
mod risk_curve;
pub mod scan;
mod screen;
mod smooth;
mod two_line;

pub use adjustment::Adjustment;
pub use averaged::{Averaged, Candidate, Curves};
pub use bootstrap::Resampling;
pub use bulk::{FENCE, bulk_rows, in_long_tails};
pub use claims::{Answers, Withheld};
pub use comparators::{Comparator, Curve};
pub use dose_response::DoseResponse;
pub use evolution::Search;
pub use identifiable::{MOST_PARAMETERS, MOST_SUBGROUPS};
pub use index::{Index, Lines, RiskIndex};
pub use mce::{AT_BOUND, Mce};
pub use options::{Interval, Method, UShapeOptions};
pub use questions::{AT_EDGE, EMPTY_REGION, Questions, RiskLimit, supports};
pub use resolution::Resolution;
pub use risk_curve::{Bandwidth, KernelKaplanMeier, RiskCurve};
pub use screen::{Arm, Screen};
