//! Users' tables in, Parquet out.
