//! Parquet, decoded column by column.
//!
//! This goes below polars' data frames, which would refuse a whole file for one column of
//! dates or small integers unless the build carried every type.

use std::collections::HashSet;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;
use jiff::tz::Offset;
use polars::polars_compute::cast::cast_default;
use polars::prelude::{PolarsError, PolarsResult};
use polars_arrow::array::{Array, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::{
    ArrowDataType, DTYPE_CATEGORICAL_LEGACY, DTYPE_CATEGORICAL_NEW, Field, TimeUnit,
};
use polars_arrow::temporal_conversions::{parse_offset, parse_offset_tz, timestamp_to_datetime};
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, PageReader, column_iter_to_arrays,
    read_metadata,
};

use super::cells::{NamedColumn, StoredColumn, TextCells};
use super::{DataTable, MOST_BYTES, ReadFailure, check_size, parquet_schema};

/// An `f64` holds every whole number below this bound exactly.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

const NANOSECONDS_A_DAY: i128 = 86_400_000_000_000;

fn damaged(error: PolarsError) -> ReadFailure {
    ReadFailure::new(format!(
        "the Parquet file is damaged or incomplete ({error}); export it again"
    ))
}

pub(super) fn read(bytes: &[u8]) -> Result<DataTable, ReadFailure> {
    let metadata = read_metadata(&mut Cursor::new(bytes)).map_err(damaged)?;
    let schema = parquet_schema::schema(&metadata).map_err(damaged)?;
    let rows = metadata.row_groups.iter().map(|group| group.num_rows());
    let mut table = DataTable {
        rows: rows.fold(0, usize::saturating_add),
        separator: b',',
        ..DataTable::default()
    };
    check_size(table.rows, schema.len())?;
    let file = File {
        bytes,
        metadata,
        rows: table.rows,
    };
    let mut text_left = Some(MOST_BYTES as usize);
    for field in schema.iter_values() {
        // A column that cannot be decoded, for damage or for a rare encoding, matters only if it is used.
        let column = catch_unwind(AssertUnwindSafe(|| file.column(field, &mut text_left)));
        let column = column
            .unwrap_or_else(|_| Err(cut_short()))
            .unwrap_or_else(|error| {
                let why = format!(
                    "is damaged, or has an unsupported encoding ({error}); export it again"
                );
                NamedColumn::new(&field.name, StoredColumn::Unread(why))
            });
        if text_left.is_none() {
            return Err(ReadFailure::new(
                "the table has over 1 GiB of text; save fewer columns",
            ));
        }
        table.columns.push(column);
    }
    Ok(table)
}

fn cut_short() -> PolarsError {
    PolarsError::ComputeError("the data end early".into())
}

struct File<'a> {
    bytes: &'a [u8],
    metadata: FileMetadata,
    rows: usize,
}

impl File<'_> {
    fn column(&self, field: &Field, text_left: &mut Option<usize>) -> PolarsResult<NamedColumn> {
        use ArrowDataType as Type;
        // An extension, such as a labelled vector of R, is read as the type that stores it.
        let (stored, is_factor) = match field.dtype.to_storage() {
            Type::Dictionary(_, values, _) => (values.to_storage(), true),
            other => (other, false),
        };
        let arrays = || {
            self.decode(&Field::new(
                field.name.clone(),
                stored.clone(),
                field.is_nullable,
            ))
        };
        let cells = match stored {
            Type::Null => StoredColumn::Numbers(vec![f64::NAN; self.rows]),
            Type::Utf8 | Type::LargeUtf8 | Type::Utf8View => text(&arrays()?, text_left)?,
            Type::Boolean | Type::Float64 => StoredColumn::Numbers(numbers(&arrays()?)?),
            Type::Float32 => StoredColumn::of_singles(numbers(&arrays()?)?),
            Type::Decimal(_, scale) => StoredColumn::Numbers(decimals(&arrays()?, *scale)),
            Type::Date32 => dates(ticks(&arrays()?, NANOSECONDS_A_DAY), None)?,
            Type::Date64 => dates(ticks(&arrays()?, nanoseconds(TimeUnit::Millisecond)), None)?,
            Type::Timestamp(unit, zone) => {
                dates(ticks(&arrays()?, nanoseconds(*unit)), zone.as_deref())?
            }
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
                    text(&arrays, text_left)?
                } else {
                    StoredColumn::Numbers(values)
                }
            }
            other => {
                let kind = format!("{other:?}");
                StoredColumn::of_type(&String::from_iter(
                    kind.chars().take_while(char::is_ascii_alphabetic),
                ))
            }
        };
        // The categories of polars have no order, and are stored as they come.
        let mut keys = field.metadata.iter().flat_map(|metadata| metadata.keys());
        let is_unordered =
            keys.any(|key| key == DTYPE_CATEGORICAL_NEW || key == DTYPE_CATEGORICAL_LEGACY);
        let levels = match is_factor && !is_unordered {
            true => self.levels(&field.name)?,
            false => Vec::new(),
        };
        Ok(NamedColumn {
            is_factor,
            declared: levels.into_iter().map(|level| (level, None)).collect(),
            ..NamedColumn::new(&field.name, cells)
        })
    }

    /// The pages of a column in each group of rows.
    fn chunks(
        &self,
        name: &str,
    ) -> impl Iterator<Item = PolarsResult<(&ColumnChunkMetadata, BasicDecompressor)>> {
        let groups = self
            .metadata
            .row_groups
            .iter()
            .filter(|group| group.num_rows() > 0);
        groups.map(move |group| {
            let chunks = group.columns_under_root_iter(name);
            let chunk = (chunks.and_then(|mut chunks| chunks.next())).ok_or_else(cut_short)?;
            let range = chunk.byte_range();
            let pages = self.bytes.get(range.start as usize..range.end as usize);
            let pages = Cursor::new(pages.ok_or_else(cut_short)?.to_vec().into());
            let pages = PageReader::new(pages, chunk, Vec::new(), MOST_BYTES as usize);
            Ok((chunk, BasicDecompressor::new(pages, Vec::new())))
        })
    }

    fn decode(&self, field: &Field) -> PolarsResult<Vec<Box<dyn Array>>> {
        let mut arrays = Vec::new();
        for chunk in self.chunks(&field.name) {
            let (chunk, pages) = chunk?;
            let types = vec![&chunk.descriptor().descriptor.primitive_type];
            arrays.extend(column_iter_to_arrays(vec![pages], types, field.clone(), None)?.0);
        }
        if arrays.iter().map(|array| array.len()).sum::<usize>() != self.rows {
            return Err(cut_short());
        }
        Ok(arrays)
    }

    /// A factor's levels, in the order of its dictionary pages. Each entry of such a page is a
    /// length and then the text.
    fn levels(&self, name: &str) -> PolarsResult<Vec<String>> {
        let mut levels = Vec::new();
        for chunk in self.chunks(name) {
            let dictionary = chunk?.1.read_dict_page()?;
            let mut rest = dictionary.as_ref().map_or(&[][..], |page| &page.buffer);
            while let Some((length, after)) = rest.split_first_chunk() {
                let level;
                (level, rest) = after
                    .split_at_checked(u32::from_le_bytes(*length) as usize)
                    .ok_or_else(cut_short)?;
                levels.push(String::from_utf8_lossy(level).trim().to_owned());
            }
        }
        let mut seen = HashSet::new();
        levels.retain(|level| seen.insert(level.clone()));
        Ok(levels)
    }
}

fn numbers(arrays: &[Box<dyn Array>]) -> PolarsResult<Vec<f64>> {
    let mut values = Vec::new();
    for array in arrays {
        let array = cast_default(array.as_ref(), &ArrowDataType::Float64)?;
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

/// Converts nanoseconds since 1970 to dates written as text, in the local time of `zone`.
fn dates(
    instants: impl Iterator<Item = Option<i128>>,
    zone: Option<&str>,
) -> PolarsResult<StoredColumn> {
    let offset_at = offsets(zone.unwrap_or("UTC"))?;
    let [first, last] = [Timestamp::MIN, Timestamp::MAX].map(Timestamp::as_nanosecond);
    let clock = |instant: i128| {
        let instant = Timestamp::from_nanosecond(instant.clamp(first, last)).ok()?;
        let offset = Offset::from_seconds(offset_at(instant.as_second())).ok()?;
        Some(offset.to_datetime(instant).to_string())
    };
    let mut cells = TextCells::default();
    for instant in instants {
        cells.push(
            instant
                .and_then(clock)
                .unwrap_or_default()
                .trim_end_matches("T00:00:00"),
        );
    }
    Ok(StoredColumn::Text(cells))
}

/// A function that gives the offset of `zone` from UTC, in seconds, at a Unix time. `zone` is a
/// name or a fixed offset.
fn offsets(zone: &str) -> PolarsResult<Box<dyn Fn(i64) -> i32>> {
    if zone == "UTC" || zone.starts_with(['+', '-']) {
        let offset = parse_offset(zone)?.local_minus_utc();
        return Ok(Box::new(move |_| offset));
    }
    let zone = parse_offset_tz(zone)?;
    Ok(Box::new(move |second| {
        let time = timestamp_to_datetime(second, TimeUnit::Second, &zone);
        time.fixed_offset().offset().local_minus_utc()
    }))
}

fn decimals(arrays: &[Box<dyn Array>], scale: usize) -> Vec<f64> {
    let arrays = arrays.iter().map(|array| array.as_any().downcast_ref());
    let digits = arrays.flat_map(|array: Option<&PrimitiveArray<i128>>| {
        array.expect("decimals are decoded as i128").iter()
    });
    let values = digits.map(|digits| format!("{}e-{scale}", digits?).parse().ok());
    values.map(|value| value.unwrap_or(f64::NAN)).collect()
}

/// Decodes a text column. `bytes_left` bounds the text of the whole table, since a small file can
/// repeat a string many times; it becomes `None` at the limit.
fn text(arrays: &[Box<dyn Array>], bytes_left: &mut Option<usize>) -> PolarsResult<StoredColumn> {
    let mut cells = TextCells::default();
    for array in arrays {
        let array = cast_default(array.as_ref(), &ArrowDataType::Utf8View)?;
        let array: &Utf8ViewArray = array.as_any().downcast_ref().expect("it was cast");
        *bytes_left = bytes_left.and_then(|left| left.checked_sub(array.total_bytes_len()));
        bytes_left.ok_or_else(cut_short)?;
        for cell in array.iter() {
            cells.push(cell.unwrap_or_default());
        }
    }
    Ok(StoredColumn::Text(cells))
}
