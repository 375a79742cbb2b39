//! Parquet, decoded column by column.
//!
//! This goes below polars' data frames, which would refuse a whole file for one column of
//! dates or small integers unless the build carried every type.

use std::io::Cursor;

use jiff::Timestamp;
use polars::polars_compute::cast::cast_default;
use polars::prelude::{PolarsError, PolarsResult};
use polars_arrow::array::{Array, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field, TimeUnit};
use polars_parquet::read::{
    BasicDecompressor, FileMetadata, PageReader, column_iter_to_arrays, infer_schema, read_metadata,
};

use super::cells::{NamedColumn, StoredColumn, TextCells};
use super::{DataTable, MOST_BYTES, ReadFailure, check_size};

/// From here on, not every whole number is an `f64`.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

const NANOSECONDS_A_DAY: i128 = 86_400_000_000_000;

fn damaged(error: PolarsError) -> ReadFailure {
    ReadFailure::new(format!(
        "the Parquet file is damaged or incomplete ({error}); export it again"
    ))
}

pub(super) fn read(bytes: &[u8]) -> Result<DataTable, ReadFailure> {
    let metadata = read_metadata(&mut Cursor::new(bytes)).map_err(damaged)?;
    let schema = infer_schema(&metadata).map_err(damaged)?;
    let rows = metadata.row_groups.iter().map(|group| group.num_rows());
    let mut table = DataTable {
        rows: rows.fold(0, usize::saturating_add),
        separator: b',',
        ..DataTable::default()
    };
    check_size(table.rows, schema.len())?;
    let mut text_left = MOST_BYTES as usize;
    for field in schema.iter_values() {
        // An extension, such as a labelled vector of R, is read as the type that stores it.
        let (stored, is_factor) = match field.dtype.to_storage() {
            ArrowDataType::Dictionary(_, values, _) => (values.to_storage(), true),
            other => (other, false),
        };
        let arrays = || {
            let field = Field::new(field.name.clone(), stored.clone(), field.is_nullable);
            decode(bytes, &metadata, &field, table.rows).map_err(damaged)
        };
        use ArrowDataType as Type;
        let cells = match stored {
            Type::Null => StoredColumn::Numbers(vec![f64::NAN; table.rows]),
            Type::Utf8 | Type::LargeUtf8 | Type::Utf8View => text(&arrays()?, &mut text_left)?,
            Type::Boolean | Type::Float32 | Type::Float64 => {
                StoredColumn::Numbers(numbers(&arrays()?)?)
            }
            Type::Decimal(_, scale) => StoredColumn::Numbers(decimals(&arrays()?, *scale)),
            Type::Date32 => dates(ticks(&arrays()?, NANOSECONDS_A_DAY)),
            Type::Date64 => dates(ticks(&arrays()?, nanoseconds(TimeUnit::Millisecond))),
            Type::Timestamp(unit, _) => dates(ticks(&arrays()?, nanoseconds(*unit))),
            Type::Duration(unit) => {
                let per_day = (NANOSECONDS_A_DAY / nanoseconds(*unit)) as f64;
                let days = |ticks: Option<i128>| ticks.map_or(f64::NAN, |it| it as f64 / per_day);
                StoredColumn::Numbers(ticks(&arrays()?, 1).map(days).collect())
            }
            Type::Int8
            | Type::Int16
            | Type::Int32
            | Type::Int64
            | Type::UInt8
            | Type::UInt16
            | Type::UInt32
            | Type::UInt64 => {
                let arrays = arrays()?;
                let values = numbers(&arrays)?;
                if values.iter().any(|value| value.abs() >= EXACT_BELOW) {
                    text(&arrays, &mut text_left)?
                } else {
                    StoredColumn::Numbers(values)
                }
            }
            other => {
                let kind = format!("{other:?}");
                StoredColumn::Unread(kind.chars().take_while(char::is_ascii_alphabetic).collect())
            }
        };
        table.columns.push(NamedColumn {
            is_factor,
            ..NamedColumn::new(&field.name, cells)
        });
    }
    Ok(table)
}

fn decode(
    bytes: &[u8],
    metadata: &FileMetadata,
    field: &Field,
    rows: usize,
) -> PolarsResult<Vec<Box<dyn Array>>> {
    let cut_short = || PolarsError::ComputeError("a column is cut short".into());
    let mut arrays = Vec::new();
    for group in metadata.row_groups.iter().filter(|g| g.num_rows() > 0) {
        let chunks = group.columns_under_root_iter(&field.name);
        let chunk = (chunks.and_then(|mut chunks| chunks.next())).ok_or_else(cut_short)?;
        let range = chunk.byte_range();
        let pages = bytes.get(range.start as usize..range.end as usize);
        let pages = Cursor::new(pages.ok_or_else(cut_short)?.to_vec().into());
        let pages = PageReader::new(pages, chunk, Vec::new(), MOST_BYTES as usize);
        let pages = vec![BasicDecompressor::new(pages, Vec::new())];
        let types = vec![&chunk.descriptor().descriptor.primitive_type];
        arrays.extend(column_iter_to_arrays(pages, types, field.clone(), None)?.0);
    }
    if arrays.iter().map(|array| array.len()).sum::<usize>() != rows {
        return Err(cut_short());
    }
    Ok(arrays)
}

fn numbers(arrays: &[Box<dyn Array>]) -> Result<Vec<f64>, ReadFailure> {
    let mut values = Vec::new();
    for array in arrays {
        let array = cast_default(array.as_ref(), &ArrowDataType::Float64).map_err(damaged)?;
        let array: &PrimitiveArray<f64> = array.as_any().downcast_ref().expect("it was cast");
        values.extend(array.iter().map(|value| value.map_or(f64::NAN, |&x| x)));
    }
    Ok(values)
}

fn nanoseconds(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

/// The whole numbers that store times, each multiplied by `scale`.
fn ticks(arrays: &[Box<dyn Array>], scale: i128) -> impl Iterator<Item = Option<i128>> {
    let ticks = arrays.iter().flat_map(|array| -> Vec<Option<i64>> {
        let array = array.as_any();
        let Some(days) = array.downcast_ref::<PrimitiveArray<i32>>() else {
            let ticks: &PrimitiveArray<i64> = array.downcast_ref().expect("times are integers");
            return ticks.iter().map(|it| it.copied()).collect();
        };
        days.iter().map(|it| it.map(|&it| it.into())).collect()
    });
    ticks.map(move |ticks| Some(i128::from(ticks?) * scale))
}

/// Nanoseconds since 1970, as a text file would have the dates.
fn dates(instants: impl Iterator<Item = Option<i128>>) -> StoredColumn {
    let mut cells = TextCells::default();
    for instant in instants {
        let [first, last] = [Timestamp::MIN, Timestamp::MAX].map(Timestamp::as_nanosecond);
        let instant = instant.map(|it| it.clamp(first, last));
        let instant = instant.and_then(|it| Timestamp::from_nanosecond(it).ok());
        let text = instant.map(|it| it.to_string()).unwrap_or_default();
        cells.push(text.trim_end_matches("T00:00:00Z"));
    }
    StoredColumn::Text(cells)
}

fn decimals(arrays: &[Box<dyn Array>], scale: usize) -> Vec<f64> {
    let arrays = arrays.iter().map(|array| array.as_any().downcast_ref());
    let digits = arrays.flat_map(|array: Option<&PrimitiveArray<i128>>| {
        array.expect("decimals are decoded as i128").iter()
    });
    let values = digits.map(|digits| format!("{}e-{scale}", digits?).parse().ok());
    values.map(|value| value.unwrap_or(f64::NAN)).collect()
}

/// `bytes_left` bounds the text of the whole table, which a small file can repeat many times.
fn text(arrays: &[Box<dyn Array>], bytes_left: &mut usize) -> Result<StoredColumn, ReadFailure> {
    let mut cells = TextCells::default();
    for array in arrays {
        let array = cast_default(array.as_ref(), &ArrowDataType::Utf8View).map_err(damaged)?;
        let array: &Utf8ViewArray = array.as_any().downcast_ref().expect("it was cast");
        *bytes_left = bytes_left
            .checked_sub(array.total_bytes_len())
            .ok_or_else(|| {
                ReadFailure::new("the table has over 1 GiB of text; save fewer columns")
            })?;
        for cell in array.iter() {
            cells.push(cell.unwrap_or_default());
        }
    }
    Ok(StoredColumn::Text(cells))
}
