//! Which rows of a table a fit uses, and why it leaves out the others.

use serde::Serialize;
use survlab_core::formula::{Formula, FormulaError};
use survlab_core::{Column, Frame, suggest};
use survlab_io::{Table, TableColumn, TableError};

use super::levels::{fold, typed_key};

/// Rows left out for one reason. A row counts under the first reason that applies.
#[derive(Debug, Serialize)]
pub struct Dropped {
    pub reason: String,
    #[serde(rename = "rows", serialize_with = "count")]
    pub rows: Vec<usize>,
}

fn count<S: serde::Serializer>(rows: &[usize], serializer: S) -> Result<S::Ok, S::Error> {
    rows.len().serialize(serializer)
}

/// The rows still in the analysis, in the file's order.
#[derive(Debug)]
pub struct Selection<'a> {
    table: &'a Table,
    kept: Vec<usize>,
    dropped: Vec<Dropped>,
}

impl<'a> Selection<'a> {
    /// The rows on which the `--where` formula, if there is one, is true.
    pub fn new(table: &'a Table, filter: Option<&str>) -> Result<Self, TableError> {
        let mut selection = Self {
            table,
            kept: (0..table.rows()).collect(),
            dropped: Vec::new(),
        };
        if let Some(filter) = filter {
            let holds = condition(table, "--where", filter)?;
            selection.drop_if("outside --where", |row| holds[row] == Some(false))?;
            selection.drop_if("--where meets a missing value", |row| holds[row].is_none())?;
        }
        Ok(selection)
    }

    pub fn table(&self) -> &'a Table {
        self.table
    }

    /// The table's rows that are left; never empty.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    pub fn dropped(&self) -> &[Dropped] {
        &self.dropped
    }

    /// Drops the rows on which any of `columns` is missing.
    pub fn require(
        &mut self,
        columns: impl IntoIterator<Item = TableColumn<'a>>,
    ) -> Result<(), TableError> {
        columns.into_iter().try_for_each(|column| {
            let reason = format!("`{}` is missing", column.name());
            self.drop_if(&reason, |row| column.is_missing(row))
        })
    }

    /// Drops the table's rows that are `unfit`. It is an error to leave none.
    pub fn drop_if(
        &mut self,
        reason: &str,
        unfit: impl Fn(usize) -> bool,
    ) -> Result<(), TableError> {
        let rows: Vec<usize> = self.kept.extract_if(.., |row| unfit(*row)).collect();
        if !rows.is_empty() {
            let reason = reason.to_owned();
            self.dropped.push(Dropped { reason, rows });
        }
        if self.kept.is_empty() {
            let reasons: Vec<String> = (self.dropped.iter())
                .map(|Dropped { reason, rows }| format!("{reason}: {}", rows.len()))
                .collect();
            let reasons = reasons.join("; ");
            return Err(self.table.error(format!("no row is left ({reasons})")));
        }
        Ok(())
    }

    /// The place and the reason of every dropped row, in the file's order.
    pub fn dropped_frame(&self) -> Frame {
        let mut listed = Vec::new();
        for Dropped { reason, rows } in &self.dropped {
            listed.extend(rows.iter().map(|&row| (row, reason)));
        }
        listed.sort_unstable();
        let (rows, reasons): (Vec<usize>, Vec<&String>) = listed.into_iter().unzip();
        let mut frame = places(self.table, &rows);
        let reasons = reasons.into_iter().cloned().map(Some);
        frame.set("reason", Column::Text(reasons.collect()));
        frame
    }
}

/// A frame that starts a per-row output: `row` counts the table's rows from 1, and `line`,
/// for a text file, is where an editor shows the row.
pub fn places(table: &Table, rows: &[usize]) -> Frame {
    let mut frame = Frame::new(rows.len());
    let numbers: Vec<f64> = rows.iter().map(|&row| (row + 1) as f64).collect();
    frame.set("row", numbers);
    if table.line(0).is_some() {
        let lines = rows.iter().filter_map(|&row| table.line(row));
        frame.set("line", lines.map(f64::from).collect::<Vec<f64>>());
    }
    frame
}

/// The truth of the formula given to `flag` on every row of the table; `None` where it is NA.
pub fn condition(table: &Table, flag: &str, text: &str) -> Result<Vec<Option<bool>>, TableError> {
    let in_formula = |error: FormulaError| table.error(format!("in {flag} '{text}': {error}"));
    let formula = Formula::parse(text).map_err(|mut error| {
        let mut spaced = table.names().filter(|name| name.contains(' '));
        if let Some(name) = spaced.find(|name| text.contains(name) && !text.contains('`')) {
            error.message += &format!("; put backticks around `{name}`");
        }
        in_formula(error)
    })?;
    let mut frame = table.frame(formula.names())?;
    match_quoted_values(&formula, &mut frame)
        .map_err(|problem| table.error(format!("in {flag} '{text}': {problem}")))?;
    let values = formula.evaluate(&frame).map_err(|error| {
        // A stray word makes a column of numbers text; its line is more use than that news.
        let columns = formula.names().filter_map(|name| table.column(name).ok());
        let mut numeric = columns.filter(|column| {
            2 * (0..table.rows())
                .filter(|&row| column.is_number(row))
                .count()
                > table.rows()
        });
        let stray = numeric.find_map(|column| column.numbers().err());
        stray.unwrap_or_else(|| in_formula(error))
    })?;
    let truth = |(row, &value): (usize, &f64)| match value {
        0.0 | 1.0 => Ok(Some(value == 1.0)),
        _ if value.is_nan() => Ok(None),
        _ => Err(table.error(format!(
            "{flag} '{text}' is {value} at {}; it must be true or false, so add a comparison",
            table.place(row)
        ))),
    };
    values.iter().enumerate().map(truth).collect()
}

/// Lets quoted text match in any letter case, and refuses text that no cell has: otherwise
/// `rx != "Levv"` would keep every row without a word.
fn match_quoted_values(formula: &Formula, frame: &mut Frame) -> Result<(), String> {
    let quoted: Vec<(&str, String)> = formula.texts().map(|text| (text, fold(text))).collect();
    let mut found = vec![false; quoted.len()];
    let mut seen: Vec<String> = Vec::new();
    for (name, column) in frame.clone().columns() {
        let Column::Text(cells) = column else {
            continue;
        };
        let mut respell = |cell: &str| {
            let folded = fold(cell);
            let mut spelling = None;
            for ((text, key), found) in quoted.iter().zip(&mut found) {
                if *key == folded {
                    *found = true;
                    spelling.get_or_insert(*text);
                }
            }
            if seen.len() < 100 && !seen.iter().any(|known| known == cell) {
                seen.push(cell.to_owned());
            }
            spelling.unwrap_or(cell).to_owned()
        };
        let cells = cells.iter().map(|cell| cell.as_deref().map(&mut respell));
        frame.set(name, Column::Text(cells.collect()));
    }
    let Some(index) = found.iter().position(|found| !found) else {
        return Ok(());
    };
    let (text, key) = &quoted[index];
    let hint = if ["", "na"].contains(&key.as_str()) {
        "test for a missing value with is.na()".into()
    } else if seen.is_empty() && typed_key(text).parse::<f64>().is_ok() {
        "write a number without quotes".into()
    } else if seen.is_empty() {
        "a column's name is quoted with backticks".into()
    } else {
        suggest(text, seen.iter().map(String::as_str))
    };
    Err(format!("no row has the text \"{text}\"; {hint}"))
}
