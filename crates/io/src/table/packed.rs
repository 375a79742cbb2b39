//! Packed columns: how data frames cross to and from the R and Python packages, exactly and
//! with no library on their side.
//!
//! The first line is [`MARK`], and the second is a JSON header. Then come the columns in turn,
//! as little-endian doubles with NaN for a missing value. Text is held as positions in the
//! column's `levels`, counted from 0.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use polars_parquet::read::{infer_schema, read_metadata};
use serde::{Deserialize, Serialize};
use survlab_core::{Column, Frame};

use super::cells::{NamedColumn, StoredColumn, TextCells};
use super::{DataTable, ReadFailure, TableError, check_size};

/// The first line of a file of packed columns.
pub const MARK: &[u8] = b"\x01survlab columns\n";

/// A table in packed form, ready to be written.
#[derive(Debug, Serialize, Deserialize)]
pub struct Packed {
    rows: usize,
    columns: Vec<PackedColumn>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct PackedColumn {
    name: String,
    kind: Kind,
    /// A text column's distinct values, a numeric column's value labels, or the name of an
    /// unsupported type.
    levels: Vec<String>,
    /// For a labelled numeric column, the code that each of `levels` labels.
    #[serde(skip_serializing)]
    codes: Vec<f64>,
    #[serde(skip)]
    values: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    Number,
    /// Numbers that may have been stored in single precision.
    Single,
    Integer,
    Flag,
    Text,
    Factor,
    Other,
}

impl Packed {
    /// Packs the columns of `frame`, and declares the columns named in `integers` as integers.
    pub fn of_frame(frame: &Frame, integers: &[&str]) -> Self {
        let column = |(name, column): (&str, &Column)| match column {
            Column::Text(cells) => PackedColumn::text(name, cells.iter().map(Option::as_deref)),
            Column::Numbers(values) if integers.contains(&name) => {
                PackedColumn::numbers(name, Kind::Integer, values)
            }
            Column::Numbers(values) => PackedColumn::numbers(name, Kind::Number, values),
        };
        Self {
            rows: frame.rows(),
            columns: frame.columns().map(column).collect(),
        }
    }

    /// Packs a file that [`ParquetWriter`](crate::ParquetWriter) wrote, keeping its columns' types.
    ///
    /// # Errors
    /// If [`DataTable::read`] would refuse the file.
    pub fn of_parquet(path: &Path) -> Result<Self, TableError> {
        let table = DataTable::read(path)?;
        let mut file = File::open(path).map_err(|error| table.error(error))?;
        let schema = read_metadata(&mut file).and_then(|it| infer_schema(&it));
        let schema = schema.map_err(|error| table.error(error))?;
        let columns = schema.iter_values().zip(table.columns).map(|(field, it)| {
            use polars_arrow::datatypes::ArrowDataType::{Boolean, Int64};
            match (&*it.cells, &field.dtype) {
                (StoredColumn::Text(cells), _) => {
                    let cells = cells
                        .iter()
                        .map(|cell| Some(cell).filter(|it| !it.is_empty()));
                    PackedColumn::text(&field.name, cells)
                }
                (StoredColumn::Numbers(values), dtype) => {
                    let kind = match dtype {
                        Boolean => Kind::Flag,
                        Int64 => Kind::Integer,
                        _ => Kind::Number,
                    };
                    PackedColumn::numbers(&field.name, kind, values)
                }
                (StoredColumn::Unread(_), _) => {
                    PackedColumn::text(&field.name, (0..table.rows).map(|_| None))
                }
            }
        });
        Ok(Self {
            rows: table.rows,
            columns: columns.collect(),
        })
    }

    /// Writes the packed table to `path`.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        file.write_all(MARK)?;
        serde_json::to_writer(&mut file, self)?;
        file.write_all(b"\n")?;
        for value in self.columns.iter().flat_map(|column| &column.values) {
            file.write_all(&value.to_le_bytes())?;
        }
        file.flush()
    }
}

impl PackedColumn {
    fn numbers(name: &str, kind: Kind, values: &[f64]) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            values: values.to_vec(),
            ..Self::default()
        }
    }

    fn text<'a>(name: &str, cells: impl Iterator<Item = Option<&'a str>>) -> Self {
        let mut column = Self::numbers(name, Kind::Text, &[]);
        let mut positions = HashMap::new();
        let mut position = |cell: &'a str| {
            *positions.entry(cell).or_insert_with(|| {
                column.levels.push(cell.to_owned());
                column.levels.len() as f64 - 1.0
            })
        };
        column.values = cells
            .map(|cell| cell.map_or(f64::NAN, &mut position))
            .collect();
        column
    }

    fn unpacked(self, values: impl Iterator<Item = f64>) -> NamedColumn {
        let mut declared = Vec::new();
        let mut is_factor = self.kind == Kind::Factor;
        let cells = match self.kind {
            Kind::Other => StoredColumn::of_type(&self.levels.concat()),
            Kind::Text | Kind::Factor => {
                let mut cells = TextCells::default();
                for value in values {
                    let level = self.levels.get(value as usize).filter(|_| value >= 0.0);
                    cells.push(level.map_or("", String::as_str));
                }
                let levels = self.levels.iter().filter(|_| is_factor);
                declared.extend(levels.map(|level| (level.trim().to_owned(), None)));
                StoredColumn::Text(cells)
            }
            Kind::Number | Kind::Single | Kind::Integer | Kind::Flag => {
                let values = Vec::from_iter(values);
                // A measurement may have a label for a special value, but not for all.
                let is_labelled = |value: &f64| value.is_nan() || self.codes.contains(value);
                is_factor = !self.codes.is_empty() && values.iter().all(is_labelled);
                let labels = self.levels.into_iter().map(Some);
                declared.extend(self.codes.iter().map(f64::to_string).zip(labels));
                match self.kind {
                    Kind::Single => StoredColumn::of_singles(values),
                    _ => StoredColumn::Numbers(values),
                }
            }
        };
        NamedColumn {
            is_factor,
            declared,
            ..NamedColumn::new(&self.name, cells)
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<DataTable, ReadFailure> {
    let damaged = || ReadFailure::new("the packed columns are damaged");
    let mut parts = bytes[MARK.len()..].splitn(2, |&byte| byte == b'\n');
    let header = serde_json::from_slice(parts.next().unwrap_or_default());
    let Packed { rows, columns } = header.map_err(|_| damaged())?;
    check_size(rows, columns.len())?;
    let values = parts.next().unwrap_or_default().as_chunks().0;
    if values.len() != rows * columns.len() {
        return Err(damaged());
    }
    let unpacked = columns.into_iter().enumerate().map(|(at, column)| {
        let values = values[at * rows..][..rows].iter();
        column.unpacked(values.map(|bytes| f64::from_le_bytes(*bytes)))
    });
    Ok(DataTable {
        rows,
        columns: unpacked.collect(),
        separator: b',',
        ..DataTable::default()
    })
}
