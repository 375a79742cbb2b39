//! Bounds on a formula while one of its variables runs over an interval.
//!
//! Whoever samples a formula at a few points can miss a narrow window or peak between them. An
//! [`Enclosure`] says how large such a feature could be, so that they know when to look closer.
//!
//! ```
//! use survlab_core::formula::{Formula, IntervalFormula, Workspace};
//! let formula = Formula::parse("1 + 5*(t %% 28 < days)")?;
//! let bounded = IntervalFormula::new(&formula, "t", &["days"]).unwrap();
//! let mut workspace = Workspace::default();
//! let cycle = bounded.over([29.0, 50.0], &[3.0], &mut workspace);
//! assert_eq!([cycle.low, cycle.high, cycle.switch], [1.0, 6.0, 31.0]);
//! assert_eq!(bounded.over([32.0, 50.0], &[3.0], &mut workspace).hidden, 0.0);
//! # Ok::<(), survlab_core::formula::FormulaError>(())
//! ```
//!
//! # Numerics
//! Bounds are rounded to the nearest number, not outwards, so they hold to within rounding error.
//! A product of 0 and an infinite number is taken as 0.

mod branches;
mod part;
mod program;
mod smooth;
#[cfg(test)]
mod tests;

pub use part::Enclosure;
pub use program::{IntervalFormula, Workspace};
