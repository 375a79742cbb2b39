//! Study files: their keys, their grids, and errors that give a line and a column.

mod error;
mod grid;
mod key;
mod methods;
mod read;
mod report;
mod settings;
mod study;

pub(crate) use error::ConfigError;
pub use grid::{MOST_SCENARIOS, PARAMETERS};
pub(crate) use grid::{factor_keys, factor_name};
pub use key::{Key, Kind, Presence};
pub use report::REPORT_KEYS;
pub(crate) use settings::{Settings, Value};
pub use study::{MOST_REPLICATIONS, Overrides, STUDY_KEYS, Study};
