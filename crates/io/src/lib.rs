//! Reads users' tables, and writes Parquet, CSV and other files atomically.

mod atomic;
mod csv_writer;
mod digest;
mod leftover;
mod limited;
mod parquet_writer;
mod table;

pub use atomic::{UNFINISHED_PREFIX, UnfinishedFile, remove_abandoned, write_atomically};
pub use csv_writer::to_csv;
pub use digest::digest_of;
pub use leftover::remove_leftover;
pub use limited::read_at_most;
pub use parquet_writer::{Cells, ParquetWriter};
pub use table::packed;
pub use table::{
    DECODER_THREAD, DataTable, MOST_BYTES, MOST_COLUMNS, MissingCode, TableColumn, TableError,
    is_missing, iso_day,
};
