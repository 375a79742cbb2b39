//! From a folder's chunks to its Parquet files and its summary, a few scenarios at a time.

mod parquet;
mod scenario;
mod write;

pub(crate) use parquet::FIXED_COLUMNS;
pub use parquet::write_summary;
pub(crate) use scenario::ScenarioResults;
pub(crate) use write::FILES;
pub use write::write_results;
