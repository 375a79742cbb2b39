//! From a folder's chunks to its tables, in memory that does not grow with the study.

mod cell;
mod gathered;
mod parquet;
mod precision;
mod rare;
mod scenario;
mod solved;
mod write;

pub(crate) use cell::check_estimand_count;
pub use parquet::write_summary;
pub(crate) use precision::{Need, need};
pub(crate) use solved::stored_series;
pub use write::write_tables;
