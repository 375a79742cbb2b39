//! Writes a Parquet file in batches, so that a study of any size needs little memory.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use polars::io::parquet::write::BatchedWriter;
use polars::prelude::{self as pl, NamedFrom, SchemaExt};
use polars_parquet::write::{
    CompressedPage, CompressionOptions, Compressor, Encoding, ParquetType, StatisticsOptions,
    Version, WriteOptions, array_to_columns, schema_to_metadata_key,
};
use tempfile::NamedTempFile;

use crate::atomic::unfinished;

/// The cells of one column in a batch; `None` is null.
#[derive(Clone, Debug)]
pub enum Cells<'a> {
    /// 64-bit integers.
    Integers(Vec<Option<i64>>),
    /// Doubles.
    Numbers(Vec<Option<f64>>),
    /// Booleans.
    Flags(Vec<bool>),
    /// Strings.
    Text(Vec<Option<&'a str>>),
}

/// A batch of rows, encoded and ready to append.
pub struct RowGroup {
    rows: usize,
    /// Each column's pages.
    pages: Vec<Vec<CompressedPage>>,
}

/// A Parquet file that appears under its name only when it is finished.
pub struct ParquetWriter {
    path: PathBuf,
    file: NamedTempFile,
    writer: BatchedWriter<File>,
    types: Vec<ParquetType>,
}

impl ParquetWriter {
    /// Starts a file with the names and types of `columns`, whose cells are not written.
    ///
    /// # Errors
    /// Those of the file system, or if a name repeats.
    pub fn create(path: &Path, columns: &[(&str, Cells<'_>)]) -> io::Result<Self> {
        let file = unfinished(path)?;
        let schema = data_frame(columns)?.schema().clone();
        // Left to itself, polars declares text as Arrow's string views, which R's arrow refuses.
        let declared = schema_to_metadata_key(&schema.to_arrow(pl::CompatLevel::oldest()));
        let mut writer = pl::ParquetWriter::new(file.as_file().try_clone()?)
            .with_key_value_metadata(Some(pl::KeyValueMetadata::Static(vec![declared])))
            .batched(&schema)
            .map_err(io::Error::other)?;
        Ok(Self {
            path: path.to_owned(),
            file,
            types: writer.parquet_schema().fields().to_vec(),
            writer,
        })
    }

    /// Encodes a batch with the file's columns. Several threads may do so at once.
    ///
    /// # Errors
    /// If the columns differ in length.
    pub fn encode(&self, columns: &[(&str, Cells<'_>)]) -> io::Result<RowGroup> {
        let batch = data_frame(columns)?;
        let columns = batch.columns().iter().zip(&self.types);
        let pages = columns.map(|(column, kind)| pages(column, kind));
        Ok(RowGroup {
            rows: batch.height(),
            pages: pages.collect::<Result<_, _>>().map_err(io::Error::other)?,
        })
    }

    /// Appends an encoded batch.
    ///
    /// # Errors
    /// Those of the file system.
    pub fn append(&mut self, batch: RowGroup) -> io::Result<()> {
        self.writer
            .write_row_group(batch.rows as u64, &batch.pages)
            .map_err(io::Error::other)
    }

    /// Completes the file and gives it its name.
    ///
    /// # Errors
    /// Those of the file system; whatever the name held is then untouched.
    pub fn finish(self) -> io::Result<()> {
        self.writer.finish().map_err(io::Error::other)?;
        self.file.as_file().sync_all()?;
        self.file.persist(self.path)?;
        Ok(())
    }
}

/// Polars' own batches are lazy, and would leave this work to the one thread that appends.
fn pages(column: &pl::Column, kind: &ParquetType) -> pl::PolarsResult<Vec<CompressedPage>> {
    let options = WriteOptions {
        statistics: StatisticsOptions::default(),
        version: Version::V1,
        compression: CompressionOptions::Zstd(None),
        data_page_size: None,
    };
    // Estimates seldom repeat, so looking for a dictionary of them only costs time.
    let encoding = match column.dtype() {
        pl::DataType::Float64 | pl::DataType::Boolean => Encoding::Plain,
        _ => Encoding::RleDictionary,
    };
    let array = column
        .as_materialized_series()
        .to_arrow(0, pl::CompatLevel::newest());
    let pages = array_to_columns(array, kind.clone(), options, &[encoding])?;
    let pages: Vec<_> = pages.into_iter().flatten().collect::<Result<_, _>>()?;
    let compressor =
        Compressor::new_from_vec(pages.into_iter().map(Ok), options.compression, Vec::new());
    Ok(compressor.collect::<Result<_, _>>()?)
}

fn data_frame(columns: &[(&str, Cells<'_>)]) -> io::Result<pl::DataFrame> {
    let columns = columns.iter().map(|(name, cells)| {
        let name = (*name).into();
        pl::Column::from(match cells {
            Cells::Integers(cells) => pl::Series::new(name, cells),
            Cells::Numbers(cells) => pl::Series::new(name, cells),
            Cells::Flags(cells) => pl::Series::new(name, cells),
            Cells::Text(cells) => pl::Series::new(name, cells),
        })
    });
    pl::DataFrame::new_infer_height(columns.collect()).map_err(io::Error::other)
}
