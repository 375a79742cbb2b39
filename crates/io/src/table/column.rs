//! One column of a user's table, as text or as numbers.

use std::borrow::Cow;
use std::fmt::Display;

use survlab_core::Column;

use super::cells::{StoredColumn, TextCells};
use super::number::{self, DecimalMark, Reading};
use super::{DataTable, TableError};

/// A cell is cut to this many characters in a message.
const MOST_QUOTED: usize = 60;

#[derive(Clone, Copy, Debug)]
enum Content<'a> {
    Text(&'a TextCells),
    Numbers(&'a [f64]),
}

/// A column of a [`DataTable`].
#[derive(Clone, Copy, Debug)]
pub struct TableColumn<'a> {
    table: &'a DataTable,
    name: &'a str,
    content: Content<'a>,
}

impl<'a> TableColumn<'a> {
    pub(super) fn new(table: &'a DataTable, index: usize) -> Result<Self, TableError> {
        let (name, cells) = &table.columns[index];
        let content = match cells {
            StoredColumn::Text(cells) => Content::Text(cells),
            StoredColumn::Numbers(values) => Content::Numbers(values),
            StoredColumn::Unread(kind) => {
                return Err(table.error(format!(
                    "column `{name}` has the type {kind}; save it as numbers or text"
                )));
            }
        };
        Ok(Self {
            table,
            name,
            content,
        })
    }

    /// The name, as the file has it.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The table that holds the column.
    pub fn table(&self) -> &'a DataTable {
        self.table
    }

    /// Whether the cell is empty or marked as missing.
    pub fn is_missing(&self, row: usize) -> bool {
        match self.content {
            Content::Text(cells) => number::is_missing(cells.get(row)),
            Content::Numbers(values) => values[row].is_nan(),
        }
    }

    /// Whether the cell can be read as a number.
    pub fn is_number(&self, row: usize) -> bool {
        match self.content {
            Content::Text(cells) => number::read(cells.get(row)).is_some(),
            Content::Numbers(values) => !values[row].is_nan(),
        }
    }

    /// The cell as it is written, without surrounding spaces, even if that is `NA`.
    pub fn written(&self, row: usize) -> Cow<'a, str> {
        match self.content {
            Content::Text(cells) => cells.get(row).into(),
            Content::Numbers(values) if values[row].is_nan() => "".into(),
            Content::Numbers(values) => values[row].to_string().into(),
        }
    }

    /// The cell as it is written, unless it is missing.
    pub fn text(&self, row: usize) -> Option<Cow<'a, str>> {
        (!self.is_missing(row)).then(|| self.written(row))
    }

    /// The cell for a message: in backticks, on one line, and cut if it is long.
    pub fn quoted(&self, row: usize) -> String {
        let cell = self.written(row);
        let characters = cell.chars().map(|c| if c.is_control() { ' ' } else { c });
        let start: String = characters.take(MOST_QUOTED).collect();
        let cut = cell.chars().nth(MOST_QUOTED).map_or("", |_| "…");
        format!("`{start}{cut}`")
    }

    /// An error that names the file, the place of `row` and this column.
    pub fn error(&self, row: usize, message: impl Display) -> TableError {
        let (file, place) = (self.table.path.display(), self.table.place(row));
        TableError(format!(
            "{file}, {place}, column `{}`: {message}",
            self.name
        ))
    }

    /// Every cell as a number, NaN where it is missing. `Inf` is a number.
    ///
    /// # Errors
    /// At the first cell that is not a number, or whose decimal mark is in doubt.
    pub fn numbers(&self) -> Result<Vec<f64>, TableError> {
        self.read_numbers(&mut (0..self.table.rows))
    }

    /// [`numbers`](Self::numbers) for the given rows; other rows may hold words.
    ///
    /// # Errors
    /// As for `numbers`.
    pub fn numbers_at(&self, rows: &[usize]) -> Result<Vec<f64>, TableError> {
        self.read_numbers(&mut rows.iter().copied())
    }

    /// Numbers if every cell is a number or missing, and text otherwise. Codes with leading
    /// zeros, such as `007`, and whole numbers of over 15 digits are text.
    ///
    /// # Errors
    /// If the decimal mark is in doubt.
    pub fn to_column(&self) -> Result<Column, TableError> {
        let is_code = |cell: &str| {
            (cell.len() > 15 || cell.len() > 1 && cell.starts_with('0'))
                && cell.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_text =
            |cell: &str| is_code(cell) || !number::is_missing(cell) && number::read(cell).is_none();
        match self.content {
            Content::Text(cells) if cells.iter().any(is_text) => {
                let cells = (0..self.table.rows).map(|row| self.text(row).map(String::from));
                Ok(Column::Text(cells.collect()))
            }
            _ => self.numbers().map(Column::Numbers),
        }
    }

    fn read_numbers(&self, rows: &mut dyn Iterator<Item = usize>) -> Result<Vec<f64>, TableError> {
        let cells = match self.content {
            Content::Numbers(values) => return Ok(rows.map(|row| values[row]).collect()),
            Content::Text(cells) => cells,
        };
        let mut values = Vec::with_capacity(rows.size_hint().0);
        // Settled only when a cell needs it, since that takes a pass over the column.
        let mut settled = None;
        for row in rows {
            let cell = cells.get(row);
            values.push(match number::read(cell) {
                Some(Reading::Plain(value) | Reading::Only(_, value)) => value,
                Some(Reading::Either { point, comma }) => {
                    match settled.get_or_insert_with(|| self.decimal_mark(cells)) {
                        Some(DecimalMark::Point) => point,
                        Some(DecimalMark::Comma) => comma,
                        None => return Err(self.in_doubt(row, point, comma)),
                    }
                }
                None if number::is_missing(cell) => f64::NAN,
                None => return Err(self.not_a_number(row)),
            });
        }
        Ok(values)
    }

    /// The mark under which to read a cell such as `1,234`: the one that the rest of the column
    /// proves, else the rest of the table.
    fn decimal_mark(&self, cells: &TextCells) -> Option<DecimalMark> {
        let (mut points, mut commas, mut hundreds, mut any_comma) = (false, false, false, false);
        for reading in cells.iter().filter_map(number::read) {
            match reading {
                Reading::Only(DecimalMark::Point, _) => points = true,
                Reading::Only(DecimalMark::Comma, _) => commas = true,
                Reading::Plain(value) => hundreds |= value.abs() >= 100.0,
                Reading::Either { point, comma } => any_comma |= point.abs() > comma.abs(),
            }
        }
        match (points, commas, self.table.separator) {
            (true, true, _) => None,
            (true, false, _) => Some(DecimalMark::Point),
            (false, true, _) => Some(DecimalMark::Comma),
            (false, false, b',') if !any_comma => Some(DecimalMark::Point),
            (false, false, separator) => self.table.decimal_mark().or_else(|| {
                // 1.234 is ordinary, except among semicolons or beside numbers such as 403.
                (!any_comma && !hundreds && separator != b';').then_some(DecimalMark::Point)
            }),
        }
    }

    fn in_doubt(&self, row: usize, point: f64, comma: f64) -> TableError {
        let message = format!(
            "{} could be {point} or {comma}, and the other cells do not settle it; save the \
             numbers with a decimal point and no thousands separator, with commas between columns",
            self.quoted(row)
        );
        self.error(row, message)
    }

    fn not_a_number(&self, row: usize) -> TableError {
        let below_header = row == 0 && self.table.rows > 1 && self.is_number(1);
        let remedy = if self.written(row).eq_ignore_ascii_case(self.name) {
            "delete this second copy of the header"
        } else if below_header {
            "correct it, or delete the row if it holds units or labels"
        } else {
            "correct it, or write NA if the value is unknown"
        };
        let cell = self.quoted(row);
        self.error(row, format!("{cell} is not a number; {remedy}"))
    }
}
