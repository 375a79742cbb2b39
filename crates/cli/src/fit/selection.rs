//! Which rows of a table a fit uses, and why it leaves out the others.

use serde::Serialize;
use survlab_core::{Column, Frame};
use survlab_io::{Table, TableColumn, TableError};

use super::columns;
use super::condition::condition;

/// Rows left out for one reason. A row counts under the first reason that applies.
#[derive(Debug, Serialize)]
pub struct Dropped {
    pub reason: String,
    #[serde(rename = "rows", serialize_with = "count")]
    pub rows: Vec<usize>,
}

impl Dropped {
    /// The refusal for when these rows lack a time or an event and all the others are events.
    /// Tables often leave those blank for the censored, and dropping them would keep only the
    /// patients who did badly. `flag` is the option that leaves rows out on purpose.
    pub fn blank_for_censored(&self, columns: [TableColumn<'_>; 2], flag: &str) -> TableError {
        let row = self.rows[0];
        let [time, event] = columns.map(|column| columns::in_formula(column.name()));
        let message = format!(
            "{} (rows: {}), and every complete row is an event; if these patients are censored, \
             give each a follow-up time and a status, and if their outcome is unknown, add {flag} {}",
            self.reason,
            self.rows.len(),
            columns::in_shell(&format!("!is.na({time}) & !is.na({event})"))
        );
        columns[usize::from(columns[1].is_missing(row))].error(row, message)
    }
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
