//! The summaries that people work out below a spreadsheet's patients, which can pass for one.

use survlab_io::{DataTable, TableError};

/// So many rows from the end may be summaries.
const FOOT: usize = 12;
#[rustfmt::skip]
const LABELS: [&str; 11] = [
    "total", "totals", "sum", "mean", "average", "median", "mode", "min", "minimum", "max", "maximum",
];

/// The refusal, if one of the `kept` rows at the foot has a summary's label that no other row has
/// in that column, as a level of a covariate would.
pub fn find(table: &DataTable, kept: &[usize]) -> Option<TableError> {
    let foot = &kept[kept.partition_point(|&row| row + FOOT < table.rows())..];
    let mut cells = (foot.iter()).flat_map(|&row| table.columns().map(move |it| (row, it)));
    let (row, column) = cells.find(|&(row, column)| {
        let cell = column.written(row);
        let is_same = |other| other != row && column.written(other) == cell;
        LABELS.contains(&&*cell.trim_end_matches([':', '.']).to_lowercase())
            && !(0..table.rows()).any(is_same)
    })?;
    let label = column.quoted(row);
    let message =
        format!("{label} looks like a summary of the rows above, not a patient; remove that row");
    Some(column.error(row, message))
}
