//! The one reader of users' tables: delimited text as people save it, workbooks and Parquet.
//!
//! Cells are kept as written and become numbers only when asked for, so a stray word in a
//! column that an analysis does not use stops nothing, and an id such as `007` survives.

mod cells;
mod column;
mod date;
mod delimited;
mod errors;
mod filled;
mod format;
mod header;
mod missing;
mod number;
pub mod packed;
mod parquet;
mod parquet_schema;
mod rows;
mod sheet;
mod workbook;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use survlab_core::{Column, Frame, suggest};

use cells::{NamedColumn, StoredColumn, TextCells};
pub use column::TableColumn;
pub use date::iso_day;
pub use format::DECODER_THREAD;
pub use missing::{MissingCode, is_missing};
use number::DecimalMark;

/// The largest file that is read: 1 GiB.
pub const MOST_BYTES: u64 = 1 << 30;
/// The most columns in a table.
pub const MOST_COLUMNS: usize = 50_000;
/// The most cells in a table.
const MOST_CELLS: usize = 200_000_000;

/// A fault in a user's table, with its place and, where there is one, the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TableError(String);

impl TableError {
    /// The error with `words` appended to its message.
    #[must_use]
    pub fn followed_by(self, words: &str) -> Self {
        Self(self.0 + words)
    }
}

/// Why a file cannot be read as a table. The file's name is added later, in a [`TableError`].
struct ReadFailure {
    line: Option<u32>,
    message: String,
}

impl ReadFailure {
    fn new(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }

    fn at(line: u32, message: impl Into<String>) -> Self {
        let (line, message) = (Some(line), message.into());
        Self { line, message }
    }
}

fn check_size(rows: usize, columns: usize) -> Result<(), ReadFailure> {
    let limit = if columns > MOST_COLUMNS {
        format!("{MOST_COLUMNS} columns")
    } else if rows.saturating_mul(columns) > MOST_CELLS {
        format!("{} million cells", MOST_CELLS / 1_000_000)
    } else {
        return Ok(());
    };
    Err(ReadFailure::new(format!(
        "the table has more than {limit}; save only the columns that the analysis needs"
    )))
}

/// A user's table, with at least one row. A clone shares its cells.
#[derive(Clone, Debug, Default)]
pub struct DataTable {
    path: PathBuf,
    rows: usize,
    columns: Vec<NamedColumn>,
    missing: Vec<MissingCode>,
    /// The line on which each row starts, or its row in a sheet. Empty for Parquet, which has no lines.
    lines: Vec<u32>,
    separator: u8,
    notes: Vec<String>,
    /// The decimal mark of the columns whose mark is unambiguous, if they all agree.
    mark: OnceLock<Option<DecimalMark>>,
}

impl DataTable {
    /// Reads the file at `path`, telling its format from its content.
    ///
    /// # Errors
    /// If the file cannot be read, is over a size limit, has no header or no rows, or has a row of
    /// the wrong length.
    pub fn read(path: &Path) -> Result<Self, TableError> {
        Self::read_sheet(path, None)
    }

    /// Reads the file at `path`, taking the named `sheet` if the file is a workbook.
    ///
    /// # Errors
    /// If [`read`](Self::read) would fail, or a workbook has several sheets and none is named.
    pub fn read_sheet(path: &Path, sheet: Option<&str>) -> Result<Self, TableError> {
        let unreadable = |error| TableError(format!("cannot read {}: {error}", path.display()));
        let bytes = crate::read_at_most(path, MOST_BYTES).map_err(unreadable)?;
        Self::named(path, format::read(bytes, sheet))
    }

    /// Reads a table from a file's content; `path` is the name that messages use.
    ///
    /// # Errors
    /// If [`read`](Self::read) would refuse a file with this content.
    pub fn from_bytes(path: &Path, bytes: Vec<u8>) -> Result<Self, TableError> {
        Self::named(path, format::read(bytes, None))
    }

    /// A table of these columns, which messages call `name`. NaN is a missing number.
    ///
    /// # Errors
    /// If the columns have no rows.
    pub fn from_columns(name: &str, columns: &Frame) -> Result<Self, TableError> {
        let cells = |column: &Column| match column {
            Column::Numbers(values) => StoredColumn::Numbers(values.clone()),
            Column::Text(values) => {
                let mut cells = TextCells::default();
                values
                    .iter()
                    .for_each(|it| cells.push(it.as_deref().unwrap_or_default()));
                StoredColumn::Text(cells)
            }
        };
        let named = columns
            .columns()
            .map(|(name, column)| NamedColumn::new(name, cells(column)));
        let table = Self {
            rows: columns.rows(),
            columns: named.collect(),
            separator: b',',
            ..Self::default()
        };
        Self::named(Path::new(name), Ok(table))
    }

    fn named(path: &Path, table: Result<Self, ReadFailure>) -> Result<Self, TableError> {
        let (name, path) = (path.display(), path.to_owned());
        match table {
            Ok(table) if table.rows > 0 => Ok(Self { path, ..table }),
            Ok(_) => Err(format!("{name}: the table has column names but no rows")),
            Err(ReadFailure { line, message }) => Err(match line {
                Some(line) => format!("{name}, line {line}: {message}"),
                None => format!("{name}: {message}"),
            }),
        }
        .map_err(TableError)
    }

    /// The path of the table's file, or the name that messages use for the table.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of rows, not counting the header, comments or blank rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The column names, as written.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Every column whose type can be read.
    pub fn columns(&self) -> impl Iterator<Item = TableColumn<'_>> {
        (0..self.columns.len()).filter_map(|index| TableColumn::new(self, index).ok())
    }

    /// Adds a column of numbers that were computed from the columns `sources`.
    pub fn derive(&mut self, name: &str, values: Vec<f64>, sources: Vec<String>) {
        assert_eq!(values.len(), self.rows, "a column has a value for each row");
        self.columns.push(NamedColumn {
            name: name.to_owned(),
            sources,
            ..NamedColumn::new(name, StoredColumn::Numbers(values))
        });
    }

    /// Notes for the user on how the file was read, such as which lines were skipped.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The line of the file on which `row` starts; `None` for Parquet.
    pub fn line(&self, row: usize) -> Option<u32> {
        self.lines.get(row).copied()
    }

    /// Where to find `row`: `line 7` in a text file, `row 6` in Parquet.
    pub fn place(&self, row: usize) -> String {
        match self.line(row) {
            Some(line) => format!("line {line}"),
            None => format!("row {}", row + 1),
        }
    }

    /// An error about the table as a whole.
    pub fn error(&self, message: impl std::fmt::Display) -> TableError {
        TableError(format!("{}: {message}", self.path.display()))
    }

    /// Whether some column is called `name`, in any letter case.
    pub fn has(&self, name: &str) -> bool {
        !self.matches(name).is_empty()
    }

    /// The column called `name`, in that letter case or else in any.
    ///
    /// # Errors
    /// If no column or several columns have the name, or the column has a Parquet type that cannot
    /// be read.
    pub fn column(&self, name: &str) -> Result<TableColumn<'_>, TableError> {
        match self.matches(name)[..] {
            [] => Err(self.error(format!(
                "there is no column `{name}`; {}",
                suggest(name, self.names())
            ))),
            [index] => TableColumn::new(self, index),
            [first, second, ..] => Err(self.error(format!(
                "`{name}` could be column {} or column {}; rename one of them",
                first + 1,
                second + 1
            ))),
        }
    }

    /// The named columns, each under the spelling given here, typed by
    /// [`TableColumn::to_column`].
    ///
    /// # Errors
    /// If a column cannot be found or read, or [`TableColumn::to_column`] refuses it.
    pub fn frame<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Frame, TableError> {
        let mut frame = Frame::new(self.rows);
        for name in names {
            if frame.column(name).is_none() {
                frame.set(name, self.column(name)?.to_column()?);
            }
        }
        Ok(frame)
    }

    fn matches(&self, name: &str) -> Vec<usize> {
        let indices = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let names = self.names().enumerate();
            let found = names.filter(|(_, known)| same(known));
            found.map(|(index, _)| index).collect()
        };
        let exact = indices(&|known| known == name);
        if !exact.is_empty() {
            return exact;
        }
        let folded = single_spaced(name).to_lowercase();
        indices(&|known| known.to_lowercase() == folded)
    }

    fn decimal_mark(&self) -> Option<DecimalMark> {
        *self.mark.get_or_init(|| {
            let columns = self.columns.iter();
            let mut marks = columns.filter_map(|column| column.cells.proven_mark());
            let first = marks.next()?;
            marks.all(|mark| mark == first).then_some(first)
        })
    }
}

fn single_spaced(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}
