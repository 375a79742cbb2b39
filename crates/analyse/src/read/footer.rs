//! Detects summary rows, such as totals, below the patients in a spreadsheet.

use survlab_io::{DataTable, TableColumn, TableError};

/// The number of rows at the end of a table that are checked for being summaries.
const FOOT: usize = 12;
#[rustfmt::skip]
const LABELS: [&str; 9] = [
    "total", "totals", "sum", "mean", "average", "median", "mode", "minimum", "maximum",
];

/// An error, if one of the last `kept` rows has a summary's label. No other row may have that label
/// in the same column, since a repeated label is a level of a covariate.
pub fn find(table: &DataTable, kept: &[usize]) -> Option<TableError> {
    let foot = &kept[kept.partition_point(|&row| row + FOOT < table.rows())..];
    let mut cells = (foot.iter()).flat_map(|&row| table.columns().map(move |it| (row, it)));
    let (row, column) = cells.find(|&(row, column)| {
        let cell = column.written(row);
        let is_same = |other| other != row && column.written(other) == cell;
        let is_label = match &*cell.trim_end_matches([':', '.']).to_lowercase() {
            // These two are also people's names.
            "max" => is_extreme(table, row, 1.0),
            "min" => is_extreme(table, row, -1.0),
            word => LABELS.contains(&word),
        };
        is_label && !(0..table.rows()).any(is_same)
    })?;
    let label = column.quoted(row);
    let message =
        format!("{label} looks like a summary of the rows above, not a patient; remove that row");
    Some(column.error(row, message))
}

/// Whether most of the numbers in `row` are in the outer tenth of their columns, on the side of
/// `sign`. A summary need not be the very extreme: it may be rounded, or leave out codes.
fn is_extreme(table: &DataTable, row: usize, sign: f64) -> bool {
    let is_outer = |column: TableColumn<'_>| {
        let rows = Vec::from_iter((0..table.rows()).filter(|&it| column.is_number(it)));
        let numbers = column.numbers_at(&rows).ok()?;
        let own = numbers[rows.binary_search(&row).ok()?];
        let beyond = numbers.iter().filter(|&it| sign * it > sign * own);
        Some(beyond.count() <= numbers.len().div_ceil(10))
    };
    let verdicts = Vec::from_iter(table.columns().filter_map(is_outer));
    2 * verdicts.iter().filter(|&&it| it).count() > verdicts.len()
}
