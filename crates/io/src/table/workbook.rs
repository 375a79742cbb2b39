//! A sheet of an Excel or OpenDocument workbook, as rows of text.

use std::collections::HashSet;
use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetType, SheetVisible};
use survlab_core::suggest;
use zip::ZipArchive;

use super::header::TextRow;
use super::{DataTable, MOST_BYTES, ReadFailure, errors, rows, sheet};

/// Reads the sheet called `wanted`, or else the only visible sheet that has any cells.
pub(super) fn read(bytes: &[u8], wanted: Option<&str>) -> Result<DataTable, ReadFailure> {
    let unreadable = |error| {
        ReadFailure::new(format!(
            "this file cannot be read as an Excel workbook ({error}); if it is a zip archive, unpack \
             it, and if it has a password, save it without one"
        ))
    };
    if unpacked_size(bytes) > MOST_BYTES {
        return Err(ReadFailure::new(
            "the workbook unpacks to over 1 GiB; save only the columns that the analysis needs",
        ));
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let all = book.sheets_metadata().to_vec();
    let (mut filled, mut first) = (Vec::new(), None);
    for sheet in all.iter().filter(|it| it.typ == SheetType::WorkSheet) {
        let is_named = |name: &str| name.to_lowercase() == sheet.name.to_lowercase();
        if wanted.map_or(sheet.visible == SheetVisible::Visible, is_named) {
            let cells = book.worksheet_range(&sheet.name).map_err(|error| {
                ReadFailure::new(format!(
                    "the sheet `{}` cannot be read ({error}); choose another with --sheet, or \
                     copy the table alone to a new workbook",
                    sheet.name
                ))
            })?;
            if !cells.is_empty() {
                filled.push(format!("`{}`", sheet.name));
                first.get_or_insert((&sheet.name, cells));
            }
        }
    }
    let problem = match (first, wanted) {
        (Some((name, mut cells)), _) if filled.len() == 1 => {
            sheet::mark_uncalculated(&mut book, bytes, name, &mut cells)?;
            sheet::fill_merged(&mut book, name, &mut cells);
            return table(&cells, &sheet::hidden_rows(bytes, name).unwrap_or_default());
        }
        (None, None) => "the workbook is empty".into(),
        (None, Some(name)) => {
            let hint = suggest(name, all.iter().map(|sheet| sheet.name.as_str()));
            format!("there is no sheet `{name}` with any cells; {hint}")
        }
        _ => format!(
            "the workbook has the sheets {}; choose one with --sheet",
            filled.join(", ")
        ),
    };
    Err(ReadFailure::new(problem))
}

fn table(cells: &Range<Data>, hidden_rows: &HashSet<u32>) -> Result<DataTable, ReadFailure> {
    let top = cells.start().map_or(0, |(row, _)| row);
    let rows = cells.rows().zip(top + 1..);
    let rows = rows.filter(|(cells, _)| cells.iter().any(|cell| *cell != Data::Empty));
    let records = rows.map(|(cells, line)| {
        let cells = cells.iter().map(text).collect();
        TextRow { line, cells }
    });
    // A workbook says no more of the decimal mark of its text than a tab-separated file does.
    let mut table = rows::table(records.filter(TextRow::is_filled), b'\t', |_, _| Ok(()))?;
    let hidden = table.lines.iter().filter(|line| hidden_rows.contains(line));
    let hidden = Vec::from_iter(hidden.copied());
    if !hidden.is_empty() {
        table.notes.push(format!(
            "the sheet hides {} of its rows, as a filter does, and they are read like the others \
             (lines {}); choose rows with --where",
            hidden.len(),
            errors::some_of(&hidden)
        ));
    }
    Ok(table)
}

/// The size of a zipped workbook's parts; 0 for the older format, which is not packed.
fn unpacked_size(bytes: &[u8]) -> u64 {
    ZipArchive::new(Cursor::new(bytes)).map_or(0, |mut zip| {
        let sizes = (0..zip.len()).filter_map(|at| Some(zip.by_index_raw(at).ok()?.size()));
        sizes.fold(0, u64::saturating_add)
    })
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
