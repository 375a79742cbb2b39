//! The model frame: from named columns and formulas to a checked sample.
//!
//! It is the only code that codes factors and expands splines. A [`Coding`] remembers their levels
//! and knots, so that new subjects are coded as the fitted ones were.
//!
//! ```
//! use survlab_core::{Frame, formula::Formula};
//! use survlab_estimate::frame::{Model, ModelFrame, Response, Role, Term};
//!
//! let mut table = Frame::new(4);
//! table.set("days", vec![5.0, 8.0, 12.0, 20.0]);
//! table.set("stage", vec![1.0, 3.0, 2.0, f64::NAN]);
//! let roles = vec![(Role::Time, Formula::parse("days")?), (Role::Event, Formula::parse("days < 10")?)];
//! let terms = vec![Term::parse("factor(stage)", &table)?];
//! let model = Model::new(roles, terms, &table)?;
//! let frame = ModelFrame::new(Response::RiskSets, model.columns(&table)?, None)?;
//! assert_eq!(frame.sample.regressors().names(), ["stage=2", "stage=3"]);
//! assert_eq!(frame.sample.outcomes().rows(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod coding;
mod in_time;
mod model;
mod polynomial;
mod recomputed;
mod role;
mod sample;
mod term;

pub use coding::{Basis, Coded, Coding, CodingError, MOST_COLUMNS, MOST_LEVELS, Variable};
pub use in_time::{TIME, exit_times, standing_for};
pub use model::Model;
pub use polynomial::Polynomial;
pub(crate) use recomputed::replacing;
pub use recomputed::{Recomputed, Source};
pub use role::{Response, Role};
pub use sample::{Columns, ModelFrame, SharedOutcomes, is_ever_at_risk, latest_tied};
pub use term::{Expansion, Headings, Part, Term, TermError};
