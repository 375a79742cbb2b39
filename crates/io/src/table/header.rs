//! Finds the column names below any titles and comments, and checks each row's number of cells.

use std::collections::HashSet;

use super::{ReadFailure, errors, missing, number, single_spaced};

/// One row of a text file.
pub(super) struct TextRow {
    pub(super) line: u32,
    pub(super) cells: csv::StringRecord,
}

impl TextRow {
    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        let cells = self.cells.iter().map(str::trim);
        cells.filter(|cell| !cell.is_empty())
    }

    pub(super) fn is_filled(&self) -> bool {
        self.filled().next().is_some()
    }

    /// Whether the row looks like a comment or a code fence.
    pub(super) fn is_comment(&self) -> bool {
        let first = &self.cells[0];
        let is_cell = missing::is_missing(first) || errors::is_error(first);
        (first.starts_with('#') || first.starts_with("```")) && !is_cell
    }

    fn numbers(&self) -> usize {
        self.filled().filter_map(number::read).count()
    }

    fn distinct_words(&self) -> usize {
        let is_word = |cell: &&str| {
            !missing::is_missing(cell) && !errors::is_error(cell) && number::read(cell).is_none()
        };
        self.filled().filter(is_word).collect::<HashSet<_>>().len()
    }
}

/// The row of column names.
pub(super) struct Header {
    /// The header's index among the file's rows.
    pub(super) index: usize,
    /// A name for each cell of a row; some may be empty.
    pub(super) names: Vec<String>,
    /// Whether the header is one name short, so that each row's first cell is taken as its row
    /// name.
    pub(super) is_short: bool,
    pub(super) notes: Vec<String>,
}

impl Header {
    /// Finds the header. It is the row with the most filled cells, among those that are as wide as
    /// the data and lie above the first row that looks like data.
    pub(super) fn find(top: &[TextRow]) -> Result<Self, ReadFailure> {
        let rows: Vec<(usize, &TextRow)> = (top.iter().enumerate())
            .filter(|(_, record)| !record.is_comment())
            .collect();
        // Titles come first, so the later rows show what data look like.
        let typical = |count: &dyn Fn(&TextRow) -> usize| {
            let later = rows[rows.len() / 2..].iter();
            let mut counts: Vec<usize> = later.map(|(_, record)| count(record)).collect();
            counts.sort_unstable();
            counts.get(counts.len() / 2).copied()
        };
        let width = typical(&|record| record.cells.len())
            .ok_or_else(|| ReadFailure::new("the file holds no table; is it empty?"))?;
        let filled = typical(&|record| record.filled().count()).unwrap_or_default();
        let numbers = typical(&TextRow::numbers).unwrap_or_default();
        let is_full = |record: &TextRow| 2 * record.filled().count() > filled;
        let is_data = |record: &TextRow| is_full(record) && 2 * record.numbers() > numbers;
        let first_data = match numbers {
            0 => (rows.iter().position(|(_, record)| is_full(record))).map(|header| header + 1),
            _ => rows.iter().position(|(_, record)| is_data(record)),
        };
        let (above, data) = rows.split_at(first_data.unwrap_or(rows.len()));

        let fits = |record: &TextRow| record.cells.len().abs_diff(width) <= 1;
        let candidates = above.iter().rev().filter(|(_, record)| is_full(record));
        let blank_lines_above = |&(index, record): &(usize, &TextRow)| record.line as usize - index;
        let best = candidates.max_by_key(|row| {
            let adjoins = data.first().map(blank_lines_above) == Some(blank_lines_above(row));
            (fits(row.1), adjoins, row.1.distinct_words())
        });
        let index = match (best, data.first()) {
            (Some(&(index, _)), _) => index,
            // As NumPy writes it: `# time,event`. Or the ids are `#1`, `#2` and so on.
            (None, Some(&(index @ 1.., _))) if top[index - 1].cells.len() >= width => index - 1,
            // Some of the names are numbers, such as years.
            (None, Some(&(index, record))) if record.numbers() < numbers => index,
            (None, _) => {
                return Err(ReadFailure::at(
                    data.first().unwrap_or(&rows[0]).1.line,
                    "the data start with no header; put a row of column names above this line",
                ));
            }
        };
        Ok(Self::new(top, index, width))
    }

    fn new(top: &[TextRow], index: usize, width: usize) -> Self {
        let header = &top[index];
        let mut names: Vec<String> = header.cells.iter().map(single_spaced).collect();
        if header.is_comment() && names[0] != "#" {
            names[0] = names[0].trim_start_matches(['#', ' ']).to_owned();
        } else if names[0] == "#" && names.len() > width {
            names.remove(0);
        }
        let mut notes = Vec::new();
        if top[..index].iter().any(|record| !record.is_comment()) {
            notes.push(format!(
                "the column names are taken from line {}, and the lines above it are skipped",
                header.line
            ));
        }
        let body: Vec<&TextRow> = (top[index + 1..].iter())
            .filter(|record| !record.is_comment())
            .collect();
        let is_short = has_row_names(&body, names.len());
        if is_short {
            names.insert(0, String::new());
            notes.push(
                "the header is one name short, so the first column is taken as R's row names"
                    .into(),
            );
        }
        Self {
            index,
            names,
            is_short,
            notes,
        }
    }

    /// Refuses a row that lacks a cell for some name, or has a value beyond the last column.
    pub(super) fn check(&self, record: &TextRow) -> Result<(), ReadFailure> {
        let named = self.names.iter().rposition(|name| !name.is_empty());
        let (named, cells) = (named.map_or(0, |last| last + 1), record.cells.len());
        let mut beyond = record.cells.iter().skip(self.names.len());
        let problem = if cells < named {
            format!(
                "it ends before column `{}`; write NA for a missing value, or delete the row if \
                 it is not data",
                self.names[cells]
            )
        } else if beyond.any(|cell| !cell.trim().is_empty()) {
            "name every column, and put quotes around any cell that contains the separator".into()
        } else {
            return Ok(());
        };
        let plural = if cells == 1 { "" } else { "s" };
        let message = format!("the row has {cells} cell{plural} for {named} columns: {problem}");
        Err(ReadFailure::at(record.line, message))
    }
}

/// Whether the rows are as R's `write.table` leaves them: with a distinct, unnamed first cell.
fn has_row_names(body: &[&TextRow], names: usize) -> bool {
    let longer = body.iter().filter(|record| record.cells.len() == names + 1);
    let longer: Vec<&csv::StringRecord> = longer.map(|record| &record.cells).collect();
    let first_cells: HashSet<&str> = longer.iter().map(|cells| &cells[0]).collect();
    names > 1
        && 10 * longer.len() >= 9 * body.len()
        && first_cells.len() == longer.len()
        && longer.iter().any(|cells| !cells[names].trim().is_empty())
}
