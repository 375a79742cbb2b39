//! Writes a Parquet file in batches, so that a study of any size needs little memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use polars::io::parquet::write::BatchedWriter;
use polars::prelude::{self as pl, SchemaExt};
use polars_arrow::array::{
    Array, BooleanArray, DictionaryArray, MutableBinaryViewArray, PrimitiveArray,
};
use polars_arrow::bitmap::Bitmap;
use polars_parquet::write::{
    CompressedPage, CompressionOptions, Compressor, Encoding, ParquetType, StatisticsOptions,
    Version, WriteOptions, array_to_pages, schema_to_metadata_key, to_nested, to_parquet_leaves,
};

use crate::UnfinishedFile;

/// The cells of one column in a batch; `None` is null.
#[derive(Clone, Debug)]
pub enum Cells<'a> {
    /// 64-bit integers.
    Integers(Vec<Option<i64>>),
    /// Doubles, of which NaN is null.
    Numbers(Vec<f64>),
    /// Booleans.
    Flags(Vec<bool>),
    /// Strings.
    Text(Vec<Option<&'a str>>),
    /// A dictionary-encoded column: a few distinct numbers or strings, none null, and each row's
    /// index into them. This form is far quicker to write than the plain one.
    Coded(Box<Self>, Vec<u32>),
}

/// A batch of rows, encoded and ready to append.
struct RowGroup {
    rows: usize,
    /// Each column's pages.
    pages: Vec<Vec<CompressedPage>>,
}

/// A Parquet file that appears under its name only when it is finished.
pub struct ParquetWriter {
    path: PathBuf,
    file: UnfinishedFile,
    types: Vec<ParquetType>,
    sink: Mutex<Sink>,
}

struct Sink {
    writer: BatchedWriter<BufWriter<File>>,
    written: usize,
    /// The batches that arrived before an earlier batch, and wait to be appended, by number.
    early: BTreeMap<usize, RowGroup>,
}

impl ParquetWriter {
    /// Starts a file with the names and types of `columns`, whose cells are not written.
    ///
    /// # Errors
    /// If the file cannot be created, or two columns have the same name.
    pub fn create<'a>(
        path: &Path,
        columns: impl IntoIterator<Item = (&'a str, Cells<'a>)>,
    ) -> io::Result<Self> {
        let columns = Vec::from_iter(columns);
        let file = UnfinishedFile::create_in(path.parent().unwrap_or(Path::new("")))?;
        let fields = (columns.iter()).map(|(name, it)| pl::Field::new((*name).into(), it.kind()));
        let schema = pl::Schema::from_iter(fields);
        if schema.len() < columns.len() {
            return Err(io::Error::other("two columns have the same name"));
        }
        // Left to itself, polars declares text as Arrow's string views, which R's arrow refuses.
        let declared = schema_to_metadata_key(&schema.to_arrow(pl::CompatLevel::oldest()));
        let mut writer = pl::ParquetWriter::new(BufWriter::new(file.file().try_clone()?))
            .with_key_value_metadata(Some(pl::KeyValueMetadata::Static(vec![declared])))
            .batched(&schema)
            .map_err(io::Error::other)?;
        Ok(Self {
            path: path.to_owned(),
            file,
            types: writer.parquet_schema().fields().to_vec(),
            sink: Mutex::new(Sink {
                writer,
                written: 0,
                early: BTreeMap::new(),
            }),
        })
    }

    /// Writes batch `number`, counted from 0, once all earlier batches have arrived. Several
    /// threads may call this at once. Only one of the `columns` is held in memory at a time.
    ///
    /// # Errors
    /// If writing fails, or the columns differ in length.
    pub fn write<'a>(
        &self,
        number: usize,
        columns: impl IntoIterator<Item = (&'a str, Cells<'a>)>,
    ) -> io::Result<()> {
        let (mut rows, mut all) = (None, Vec::new());
        for ((_, cells), kind) in columns.into_iter().zip(&self.types) {
            let array = cells.into_array().map_err(io::Error::other)?;
            if *rows.get_or_insert(array.len()) != array.len() {
                return Err(io::Error::other("the columns differ in length"));
            }
            all.push(pages(&*array, kind).map_err(io::Error::other)?);
        }
        let batch = RowGroup {
            rows: rows.unwrap_or(0),
            pages: all,
        };
        let sink = &mut *self.sink.lock().expect("writing does not panic");
        sink.early.insert(number, batch);
        while let Some(next) = sink.early.remove(&sink.written) {
            sink.written += 1;
            let written = sink.writer.write_row_group(next.rows as u64, &next.pages);
            written.map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Completes the file and gives it its name.
    ///
    /// # Errors
    /// If writing fails, or a batch is missing. Any earlier file of that name is then untouched.
    pub fn finish(self) -> io::Result<()> {
        let sink = self.sink.into_inner().expect("writing does not panic");
        if !sink.early.is_empty() {
            return Err(io::Error::other("a batch of rows is missing"));
        }
        // This also empties the buffer.
        sink.writer.finish().map_err(io::Error::other)?;
        self.file.finish(&self.path)
    }
}

/// Encodes and compresses one column's pages. Polars' own batches are lazy, and would leave this
/// work to the one thread that appends.
fn pages(array: &dyn Array, kind: &ParquetType) -> pl::PolarsResult<Vec<CompressedPage>> {
    let is_coded = matches!(array.dtype(), pl::ArrowDataType::Dictionary(..));
    let options = WriteOptions {
        // Readers skip row groups by scenario or method. The range of the estimates only costs time.
        statistics: StatisticsOptions {
            min_value: is_coded,
            max_value: is_coded,
            ..StatisticsOptions::default()
        },
        version: Version::V1,
        compression: CompressionOptions::Zstd(None),
        data_page_size: None,
    };
    let encoding = if is_coded {
        Encoding::RleDictionary
    } else {
        Encoding::Plain
    };
    let leaf = to_parquet_leaves(kind.clone()).remove(0);
    let pages = array_to_pages(array, leaf, &to_nested(array, kind)?[0], options, encoding)?;
    let pages: Vec<_> = pages.collect::<Result<_, _>>()?;
    let compressor =
        Compressor::new_from_vec(pages.into_iter().map(Ok), options.compression, Vec::new());
    Ok(compressor.collect::<Result<_, _>>()?)
}

impl Cells<'_> {
    fn kind(&self) -> pl::DataType {
        match self {
            Self::Integers(_) => pl::DataType::Int64,
            Self::Numbers(_) => pl::DataType::Float64,
            Self::Flags(_) => pl::DataType::Boolean,
            Self::Text(_) => pl::DataType::String,
            Self::Coded(values, _) => values.kind(),
        }
    }

    fn into_array(self) -> pl::PolarsResult<Box<dyn Array>> {
        Ok(match self {
            Self::Integers(cells) => PrimitiveArray::from(cells).boxed(),
            Self::Numbers(cells) => {
                let known = Bitmap::from_trusted_len_iter(cells.iter().map(|it| !it.is_nan()));
                let known = Some(known).filter(|it| it.unset_bits() > 0);
                PrimitiveArray::from_vec(cells).with_validity(known).boxed()
            }
            Self::Flags(cells) => BooleanArray::from_slice(cells).boxed(),
            Self::Text(cells) => MutableBinaryViewArray::<str>::from(cells).freeze().boxed(),
            Self::Coded(values, codes) => {
                let keys = PrimitiveArray::from_vec(codes);
                DictionaryArray::try_from_keys(keys, values.into_array()?, false)?.boxed()
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DataTable;

    #[test]
    fn batches_stand_in_the_order_of_their_numbers_and_none_may_be_missing() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, numbers: &[usize]| {
            let column = |cells| [("x", Cells::Numbers(cells))];
            let writer = ParquetWriter::create(&folder.path().join(name), column(vec![]))?;
            for &number in numbers {
                writer.write(number, column(vec![number as f64, f64::NAN]))?;
            }
            writer.finish()
        };
        assert!(write("gap", &[0, 2]).is_err() && !folder.path().join("gap").exists());
        write("x.parquet", &[2, 0, 3, 1]).unwrap();
        let table = DataTable::read(&folder.path().join("x.parquet")).unwrap();
        let cells = table.column("x").unwrap().numbers().unwrap();
        assert_eq!(
            format!("{cells:?}"),
            "[0.0, NaN, 1.0, NaN, 2.0, NaN, 3.0, NaN]"
        );
    }
}
