//! From rows of text to a table's columns.

use super::cells::{NamedColumn, StoredColumn, TextCells};
use super::header::{Header, TextRow};
use super::{DataTable, ReadFailure, check_size};

/// The number of top rows that are examined to detect the separator and the header.
pub(super) const SAMPLED_ROWS: usize = 200;

/// The table below the header of `records`, each of whose rows must pass `check`.
pub(super) fn table(
    mut records: impl Iterator<Item = TextRow>,
    separator: u8,
    check: impl Fn(&Header, &TextRow) -> Result<(), ReadFailure>,
) -> Result<DataTable, ReadFailure> {
    let top: Vec<TextRow> = records.by_ref().take(SAMPLED_ROWS).collect();
    let header = Header::find(&top)?;
    let mut table = DataTable {
        separator,
        notes: header.notes.clone(),
        ..DataTable::default()
    };
    let mut columns: Vec<TextCells> = header.names.iter().map(|_| TextCells::default()).collect();
    let mut hash_noted = false;
    for record in top.into_iter().skip(header.index + 1).chain(records) {
        let line = record.line;
        match (header.check(&record), record.is_comment()) {
            (Err(_), true) => continue,
            (Err(fault), false) => return Err(fault),
            (Ok(()), true) if !hash_noted => {
                hash_noted = true;
                table.notes.push(format!(
                    "line {line} starts with # but has a cell for every column, so it is read as \
                     data, and so are others like it"
                ));
            }
            (Ok(()), _) => {}
        }
        check(&header, &record)?;
        table.rows += 1;
        check_size(table.rows, columns.len())?;
        table.lines.push(line);
        for (index, column) in columns.iter_mut().enumerate() {
            column.push(record.cells.get(index).unwrap_or_default());
        }
    }
    for (index, (name, cells)) in header.names.into_iter().zip(columns).enumerate() {
        let name = match (name.is_empty(), index) {
            (false, _) => name,
            (true, _) if cells.bytes() == 0 => continue,
            (true, 0) => "row.names".into(),
            (true, _) => format!("column {}", index + 1),
        };
        let column = NamedColumn::new(&name, StoredColumn::Text(cells));
        table.columns.push(column);
    }
    Ok(table)
}
