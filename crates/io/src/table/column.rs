//! One column of a user's table, as text or as numbers.

use std::borrow::Cow;
use std::fmt::Display;

use survlab_core::Column;

use super::cells::{NamedColumn, StoredColumn, TextCells};
use super::number::{self, DecimalMark, Reading};
use super::{DataTable, MissingCode, TableError, date, missing};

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
    stored: &'a NamedColumn,
    content: Content<'a>,
    coded: &'a [bool],
}

impl<'a> TableColumn<'a> {
    pub(super) fn new(table: &'a DataTable, index: usize) -> Result<Self, TableError> {
        let stored = &table.columns[index];
        let content = match &*stored.cells {
            StoredColumn::Text(cells) => Content::Text(cells),
            StoredColumn::Numbers(values) => Content::Numbers(values),
            StoredColumn::Unread(why) => {
                return Err(table.error(format!("column `{}` {why}", stored.name)));
            }
        };
        let plain = Self {
            table,
            stored,
            content,
            coded: &[],
        };
        let coded = stored.coded.get_or_init(|| plain.rows_with(&table.missing));
        Ok(Self { coded, ..plain })
    }

    /// Whether each cell matches one of the missing-value `codes`; empty if no code applies to this
    /// column.
    pub(super) fn rows_with(&self, codes: &[MissingCode]) -> Vec<bool> {
        let is_own = |name: &String| name.to_lowercase() == self.name().to_lowercase();
        let codes = codes
            .iter()
            .filter(|it| it.column.as_ref().is_none_or(is_own));
        let words: Vec<String> = codes.map(|code| code.value.to_lowercase()).collect();
        if words.is_empty() || !self.sources().is_empty() {
            return Vec::new();
        }
        let numbers: Vec<f64> = words.iter().filter_map(|word| word.parse().ok()).collect();
        let mut mark = None;
        let is_code = |row| {
            words.contains(&self.written(row).to_lowercase())
                || self.is_number(row)
                    && (self.number(row, &mut mark)).is_ok_and(|it| numbers.contains(&it))
        };
        (0..self.table.rows).map(is_code).collect()
    }

    /// The column's name, as the file spells it.
    pub fn name(&self) -> &'a str {
        &self.stored.name
    }

    /// Whether the file says that the column holds categories, as Parquet does of a factor.
    pub fn is_factor(&self) -> bool {
        self.stored.is_factor
    }

    /// The cell's position among the levels that a data frame declares, and that level's label, if
    /// any.
    pub fn declared(&self, row: usize) -> Option<(usize, Option<&'a str>)> {
        let (levels, cell) = (&self.stored.declared, self.written(row));
        let position = levels.iter().position(|level| level.0 == cell)?;
        Some((position, levels[position].1.as_deref()))
    }

    /// The names of the columns that this column was [derived](DataTable::derive) from; empty for a
    /// column of the file.
    pub fn sources(&self) -> &'a [String] {
        &self.stored.sources
    }

    /// The table that holds the column.
    pub fn table(&self) -> &'a DataTable {
        self.table
    }

    /// Whether the cell is empty or marked as missing.
    pub fn is_missing(&self, row: usize) -> bool {
        match self.content {
            _ if self.coded.get(row) == Some(&true) => true,
            Content::Text(cells) => missing::is_missing(cells.get(row)),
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

    /// The unit that follows the number in a cell such as `67 years` or `12%`.
    pub fn unit(&self, row: usize) -> Option<String> {
        let cell = self.written(row);
        let start = cell.find(|c: char| c.is_alphabetic() || "%°".contains(c))?;
        let has_unit = number::read(cell[..start].trim_end()).is_some()
            && !self.is_number(row)
            && date::remedy(&cell).is_none();
        has_unit.then(|| cell[start..].to_owned())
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
            self.name()
        ))
    }

    /// Every cell as a number, NaN where it is missing. `Inf` is a number.
    ///
    /// # Errors
    /// If a cell is not a number, or its decimal mark is ambiguous.
    pub fn numbers(&self) -> Result<Vec<f64>, TableError> {
        let mut mark = None;
        (0..self.table.rows)
            .map(|row| self.number(row, &mut mark))
            .collect()
    }

    /// The cells of `rows` as numbers, NaN where missing. Other rows may hold text.
    ///
    /// # Errors
    /// If one of these cells is not a number, or its decimal mark is ambiguous.
    pub fn numbers_at(&self, rows: &[usize]) -> Result<Vec<f64>, TableError> {
        let mut mark = None;
        rows.iter()
            .map(|&row| self.number(row, &mut mark))
            .collect()
    }

    /// The whole column: as numbers if every cell is a number or missing, and otherwise as text.
    /// Codes with leading zeros, such as `007`, and whole numbers of over 15 digits are text.
    ///
    /// # Errors
    /// If the decimal mark is ambiguous, or a cell is a spreadsheet's error.
    pub fn to_column(&self) -> Result<Column, TableError> {
        let is_code = |cell: &str| {
            (cell.len() > 15 || cell.len() > 1 && cell.starts_with('0'))
                && cell.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_text = |row: usize| {
            !self.is_missing(row) && (!self.is_number(row) || is_code(&self.written(row)))
        };
        match self.content {
            Content::Text(_) if (0..self.table.rows).any(is_text) => {
                (0..self.table.rows).try_for_each(|row| self.refuse_error(row))?;
                let cells = (0..self.table.rows).map(|row| self.text(row).map(String::from));
                Ok(Column::Text(cells.collect()))
            }
            _ => self.numbers().map(Column::Numbers),
        }
    }

    /// One cell as a number. The decimal `mark` is worked out only when a cell needs it, since that
    /// takes a pass over the column.
    fn number(
        &self,
        row: usize,
        mark: &mut Option<Option<DecimalMark>>,
    ) -> Result<f64, TableError> {
        let cells = match self.content {
            _ if self.is_missing(row) => return Ok(f64::NAN),
            Content::Numbers(values) => return Ok(values[row]),
            Content::Text(cells) => cells,
        };
        match number::read(cells.get(row)) {
            Some(Reading::Plain(value) | Reading::Only(_, value)) => Ok(value),
            Some(Reading::Either { point, comma }) => {
                match mark.get_or_insert_with(|| self.decimal_mark(cells)) {
                    Some(DecimalMark::Point) => Ok(point),
                    Some(DecimalMark::Comma) => Ok(comma),
                    None => Err(self.in_doubt(row, point, comma)),
                }
            }
            None => self
                .refuse_error(row)
                .and_then(|()| Err(self.not_a_number(row))),
        }
    }

    /// The decimal mark for an ambiguous cell such as `1,234`. The column's other cells decide, and
    /// then the other columns. Failing that, `1.234` has a decimal point in a comma-separated file,
    /// and in any other file without semicolons unless the column has whole numbers of 100 or more.
    /// Every other case gives `None`, and is refused.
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
        let written = self.written(row);
        let remedy = if written.eq_ignore_ascii_case(self.name()) {
            "delete this second copy of the header"
        } else if let Some(remedy) = date::remedy(&written) {
            remedy
        } else if self.unit(row).is_some() {
            "if that is a number with a unit, remove the unit from the cells"
        } else if below_header {
            "correct it, name it with --missing, or delete the row if it holds units or labels"
        } else {
            "correct it or, if the value is unknown, write NA or name it with --missing"
        };
        let cell = self.quoted(row);
        self.error(row, format!("{cell} is not a number; {remedy}"))
    }
}
