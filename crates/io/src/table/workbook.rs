//! A sheet of an Excel or OpenDocument workbook, as rows of text.

use std::io::Cursor;

use calamine::{Data, Reader, SheetType, SheetVisible};
use survlab_core::{joined, suggest};

use super::header::TextRow;
use super::{DataTable, ReadFailure, rows};

/// The sheet called `wanted`, or else the only visible one that has any cells.
pub(super) fn read(bytes: &[u8], wanted: Option<&str>) -> Result<DataTable, ReadFailure> {
    let unreadable = |error| {
        ReadFailure::new(format!(
            "this is no Excel workbook that can be read ({error}); if it is a zip archive, unpack \
             it, and if it has a password, save it without"
        ))
    };
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let all = book.sheets_metadata().to_vec();
    let mut sheets = Vec::new();
    for sheet in all.iter().filter(|it| it.typ == SheetType::WorkSheet) {
        let is_named = |name: &str| name.to_lowercase() == sheet.name.to_lowercase();
        if wanted.map_or(sheet.visible == SheetVisible::Visible, is_named) {
            let cells = book.worksheet_range(&sheet.name).map_err(unreadable)?;
            sheets.extend(cells.start().map(|(top, _)| (&sheet.name, top, cells)));
        }
    }
    let problem = match (&sheets[..], wanted) {
        ([(_, top, cells)], _) => {
            let records = cells.rows().zip(top + 1..).map(|(cells, line)| {
                let cells = cells.iter().map(text).collect();
                TextRow { line, cells }
            });
            return rows::table(records.filter(TextRow::is_filled), b',', |_, _| Ok(()));
        }
        ([], None) => "the workbook is empty".into(),
        ([], Some(name)) => {
            let hint = suggest(name, all.iter().map(|sheet| sheet.name.as_str()));
            format!("there is no sheet `{name}` with any cells; {hint}")
        }
        _ => format!(
            "the workbook has the sheets {}; choose one with --sheet",
            joined(sheets.iter().map(|sheet| format!("`{}`", sheet.0)), ", ")
        ),
    };
    Err(ReadFailure::new(problem))
}

/// A cell's value, whatever its display format. Dates are ISO 8601, and durations are days.
fn text(cell: &Data) -> String {
    let number = match cell {
        Data::Float(number) => *number,
        Data::DateTime(time) if time.is_duration() => time.as_f64(),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let text = format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}");
            return text.trim_end_matches("T00:00:00").into();
        }
        other => return other.to_string(),
    };
    let text = number.to_string();
    match text.as_bytes() {
        // So that the point cannot be taken for a mark of thousands.
        [.., b'.', _, _, _] => text + "0",
        _ => text,
    }
}
