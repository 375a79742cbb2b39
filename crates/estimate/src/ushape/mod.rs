//! The biomarker value of lowest risk, by the maximum C-index estimator of Fu, Wang, Du and Zhu.
//!
//! The model is T = G(−H + ε), with G increasing and unknown, and H the U-shaped [`Index`].
//! [`Mce::fit`] estimates it, and [`Comparator`] holds the Cox models that it is compared with.

mod bootstrap;
mod bulk;
mod claims;
mod columns;
mod comparators;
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
mod two_line;

pub use bootstrap::Resampling;
pub use bulk::{FENCE, bulk_rows, in_long_tails};
pub use claims::Withheld;
pub use comparators::{Comparator, Curve};
pub use evolution::Search;
pub use identifiable::{MOST_PARAMETERS, MOST_SUBGROUPS};
pub use index::{Index, Lines};
pub use mce::Mce;
pub use options::{Interval, MceOptions};
pub use questions::{EMPTY_REGION, Questions, RiskLimit, supports};
pub use resolution::Resolution;
pub use risk_curve::{Bandwidth, KernelKaplanMeier, RiskCurve};
pub use screen::{Arm, Screen};
