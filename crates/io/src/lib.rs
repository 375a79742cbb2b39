//! Users' tables in, Parquet out.

mod csv_writer;
mod table;

pub use csv_writer::to_csv;
pub use table::{MOST_BYTES, MOST_CELLS, MOST_COLUMNS, Table, TableColumn, TableError};
