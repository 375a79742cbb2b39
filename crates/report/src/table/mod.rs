//! One model of a table, written as aligned text, Markdown, HTML, LaTeX or CSV.

mod aligned;
mod cell;
mod csv;
mod html;
mod latex;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use cell::places_for;
pub use cell::{Cell, Format};

/// A wider table is continued below, in the formats that people read.
const MOST_COLUMNS: usize = 14;

/// A table. All of its text is plain, and is escaped as it is written.
///
/// ```
/// use survlab_report::{Cell, Format, Table};
/// let mut table = Table::new("Coefficients", ["Term", "Estimate"]);
/// table.push([Cell::text("age"), Cell::number(0.25, Format::Decimals(3))]);
/// assert!(table.markdown().contains("| age  |    0.250 |"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The caption; it may be empty.
    pub title: String,
    /// Unless it is empty, LaTeX gets the label `tab:NAME`.
    pub name: String,
    /// The headings of each column, outermost first. Neighbours share their common headings.
    pub columns: Vec<Vec<String>>,
    /// How many of the first columns label the rows. A label is not repeated down its group.
    pub labels: usize,
    /// The cells. A short row is empty to its right.
    pub rows: Vec<Vec<Cell>>,
    /// Sentences for below the table. CSV leaves them out.
    pub notes: Vec<String>,
}

impl Table {
    /// A table with one row of headings, whose first column labels the rows.
    pub fn new(
        title: impl Into<String>,
        headings: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            title: title.into(),
            columns: headings.into_iter().map(|h| vec![h.into()]).collect(),
            labels: 1,
            ..Self::default()
        }
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Adds a sentence below the table.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Removes the column with this heading, unless it labels the rows.
    pub(crate) fn remove_column(&mut self, heading: &str) {
        let mut columns = self.labels..self.columns.len();
        if let Some(column) = columns.find(|&column| self.columns[column] == [heading]) {
            self.columns.remove(column);
            for row in self.rows.iter_mut().filter(|row| column < row.len()) {
                row.remove(column);
            }
        }
    }

    /// The rows that are `wanted`, without the columns that are empty in all of them.
    pub(crate) fn with_rows(&self, wanted: impl Fn(&[Cell]) -> bool) -> Self {
        let rows = Vec::from_iter((0..self.rows.len()).filter(|&row| wanted(&self.rows[row])));
        let is_used = |&column: &usize| {
            column < self.labels
                || rows
                    .iter()
                    .any(|&row| *self.cell(row, column) != Cell::Empty)
        };
        let columns = Vec::from_iter((0..self.columns.len()).filter(is_used));
        let cells = |&row: &usize| {
            columns
                .iter()
                .map(|&at| self.cell(row, at).clone())
                .collect()
        };
        Self {
            columns: columns.iter().map(|&at| self.columns[at].clone()).collect(),
            rows: rows.iter().map(cells).collect(),
            ..self.clone()
        }
    }

    fn cell(&self, row: usize, column: usize) -> &Cell {
        self.rows[row].get(column).unwrap_or(&Cell::Empty)
    }

    /// Which columns hold numbers, and so are set to the right.
    fn numeric_columns(&self) -> Vec<bool> {
        self.columns_with(|cell| matches!(cell, Cell::Number { .. }))
    }

    /// For each column, whether `is_such` holds for one of its cells.
    fn columns_with(&self, is_such: fn(&Cell) -> bool) -> Vec<bool> {
        let has = |column| (0..self.rows.len()).any(|row| is_such(self.cell(row, column)));
        (0..self.columns.len()).map(has).collect()
    }

    /// The characters in a row at its widest, with each Monte Carlo SE beside its figure.
    fn length_of_a_line(&self) -> usize {
        let widest = |column| {
            let lengths = (0..self.rows.len()).map(|row| self.cell(row, column).shown_with_error());
            lengths.map(|text| text.chars().count()).max().unwrap_or(0)
        };
        (0..self.columns.len())
            .map(|column| widest(column) + 2)
            .sum()
    }

    /// How many of a row's labels repeat the row above. The last label is always shown.
    fn repeated_labels(&self, row: usize) -> usize {
        (0..self.labels.saturating_sub(1))
            .take_while(|&column| row > 0 && self.cell(row, column) == self.cell(row - 1, column))
            .count()
    }

    /// Which rows start a group of rows that differ only in their last label.
    fn group_starts(&self) -> Vec<bool> {
        let starts = |row| self.repeated_labels(row) + 1 < self.labels;
        let has_groups = !(0..self.rows.len()).all(starts);
        (0..self.rows.len())
            .map(|row| has_groups && row > 0 && starts(row))
            .collect()
    }

    /// The cells of a row, with repeated labels left out.
    fn visible(&self, row: usize) -> impl Iterator<Item = &Cell> {
        let repeated = self.repeated_labels(row);
        (0..self.columns.len()).map(move |column| match column < repeated {
            true => &Cell::Empty,
            false => self.cell(row, column),
        })
    }

    /// The rows of headings, each with the columns that it spans. Short lists sit at the bottom.
    fn heading_rows(&self) -> Vec<Vec<(&str, Range<usize>)>> {
        let depth = self.columns.iter().map(Vec::len).max().unwrap_or(0);
        let row = |level: usize| {
            let mut spans: Vec<(&[String], Range<usize>)> = Vec::new();
            for (column, headings) in self.columns.iter().enumerate() {
                let path = &headings[..(headings.len() + level + 1).saturating_sub(depth)];
                match spans.last_mut() {
                    Some((last, span)) if *last == path && level + 1 < depth => span.end += 1,
                    _ => spans.push((path, column..column + 1)),
                }
            }
            spans
                .into_iter()
                .map(|(path, span)| (path.last().map_or("", String::as_str), span))
                .collect()
        };
        (0..depth).map(row).collect()
    }

    /// Cuts the table into parts whose columns `fit`, if possible evenly and between outer headings.
    /// Each part repeats the labels; none has the title or the notes.
    fn parts(&self, fit: impl Fn(Range<usize>) -> bool) -> Vec<Cow<'_, Self>> {
        let all = self.labels..self.columns.len();
        if all.is_empty() || fit(all.clone()) {
            return vec![Cow::Borrowed(self)];
        }
        let fullest = self.cuts(&fit);
        let share = all.len().div_ceil(fullest.len());
        let even = self.cuts(&|columns| columns.len() <= share && fit(columns));
        let is_no_longer = even.len() == fullest.len();
        let cuts = if is_no_longer { even } else { fullest }.into_iter();
        cuts.map(|cut| Cow::Owned(self.part(cut))).collect()
    }

    fn cuts(&self, fit: &dyn Fn(Range<usize>) -> bool) -> Vec<Range<usize>> {
        let (mut cuts, mut start, width) = (Vec::new(), self.labels, self.columns.len());
        while start < width {
            let fitting = (start + 2..=width).take_while(|&end| fit(start..end));
            let most = fitting.last().unwrap_or(start + 1);
            let is_break = |&end: &usize| {
                end == width || self.columns[end].first() != self.columns[end - 1].first()
            };
            let end = (start + 1..=most).rfind(is_break).unwrap_or(most);
            cuts.push(start..end);
            start = end;
        }
        cuts
    }

    fn part(&self, columns: Range<usize>) -> Self {
        let kept = || (0..self.labels).chain(columns.clone());
        let has_cells = |&row: &usize| columns.clone().any(|at| *self.cell(row, at) != Cell::Empty);
        let cells = |row| kept().map(|at| self.cell(row, at).clone()).collect();
        Self {
            columns: kept().map(|at| self.columns[at].clone()).collect(),
            labels: self.labels,
            rows: (0..self.rows.len()).filter(has_cells).map(cells).collect(),
            ..Self::default()
        }
    }

    fn page_wide_parts(&self) -> Vec<Cow<'_, Self>> {
        self.parts(|columns| columns.len() <= MOST_COLUMNS)
    }
}
