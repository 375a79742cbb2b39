//! Parquet, decoded column by column.
//!
//! This goes below polars' data frames, which would refuse a whole file for one column of
//! dates or small integers unless the build carried every type.

use std::io::Cursor;
use std::thread;

use polars::polars_compute::cast::cast_default;
use polars::prelude::{PolarsError, PolarsResult};
use polars_arrow::array::{Array, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::read::{
    BasicDecompressor, FileMetadata, PageReader, column_iter_to_arrays, infer_schema, read_metadata,
};

use super::cells::{StoredColumn, TextCells};
use super::{DataTable, MOST_BYTES, ReadFailure, check_size, single_spaced};

/// The thread that decodes Parquet. It panics on some damaged pages, which becomes an ordinary
/// error; a program's panic hook may keep quiet about it.
pub const DECODER_THREAD: &str = "parquet decoder";

/// From here on, not every whole number is an `f64`.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    // A text file's first column could be called PAR1, but it would not go on with a control byte.
    matches!(bytes, [b'P', b'A', b'R', b'1', 0x15..=0x1F, ..])
}

pub(super) fn read(bytes: Vec<u8>) -> Result<DataTable, ReadFailure> {
    let decoder = thread::Builder::new()
        .name(DECODER_THREAD.into())
        .spawn(move || read_table(&bytes));
    let table = decoder
        .map_err(|error| ReadFailure::new(error.to_string()))?
        .join();
    table.unwrap_or_else(|_| Err(damaged(PolarsError::ComputeError("bad page".into()))))
}

fn damaged(error: PolarsError) -> ReadFailure {
    ReadFailure::new(format!(
        "the Parquet file is damaged or incomplete ({error}); export it again"
    ))
}

fn read_table(bytes: &[u8]) -> Result<DataTable, ReadFailure> {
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
        let stored = match &field.dtype {
            ArrowDataType::Dictionary(_, values, _) => values.as_ref(),
            other => other,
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
        table.columns.push((single_spaced(&field.name), cells));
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
