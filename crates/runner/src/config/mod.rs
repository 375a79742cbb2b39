//! Reading TOML against declared keys: grids, settings, and errors that give a line and a column.

pub(crate) mod axes;
mod derived;
mod error;
pub(crate) mod grid;
pub(crate) mod read;
pub(crate) mod report;
mod settings;

pub(crate) use derived::{ACCRUAL, SAMPLE_SIZE, STUDY_END};
pub(crate) use error::ConfigError;
pub(crate) use settings::{CALIBRATE, GENERATOR, HORIZON, PARAMETERS, Settings, TRUTH};
