//! What a sheet means beyond its cells' stored values: merged cells, formulas that were never
//! calculated, and hidden rows.

use std::collections::HashSet;
use std::io::{BufReader, Cursor};

use calamine::{Data, Range, Reader, Sheets};
use quick_xml::events::Event;
use zip::ZipArchive;

use super::errors::UNCALCULATED;
use super::{ReadFailure, check_size};

pub(super) type Book<'a> = Sheets<Cursor<&'a [u8]>>;

/// The part of an `.xlsx` file that lists its sheets.
const WORKBOOK: &str = "xl/workbook.xml";

/// Copies a merged region's value to each of its rows. A region that spans columns fills only its
/// first column, since titles and headings are merged that way. calamine does not report merged
/// regions in OpenDocument files.
pub(super) fn fill_merged(book: &mut Book<'_>, name: &str, cells: &mut Range<Data>) {
    let regions = match book {
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name).ok(),
        Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(name).ok(),
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(name).ok(),
        Sheets::Ods(_) => None,
    };
    let bottom = cells.end().map_or(0, |(row, _)| row);
    for region in regions.into_iter().flatten() {
        let (top, column) = region.start;
        if let Some(value) = cells.get_value(region.start).cloned() {
            for row in top + 1..=region.end.0.min(bottom) {
                cells.set_value((row, column), value.clone());
            }
        }
    }
}

/// Marks each formula that has no value. Programs that write workbooks calculate nothing: they store
/// no value, or store 0 for a whole column of formulas and ask for it to be calculated on opening.
pub(super) fn mark_uncalculated(
    book: &mut Book<'_>,
    bytes: &[u8],
    name: &str,
    cells: &mut Range<Data>,
) -> Result<(), ReadFailure> {
    let formulas = book.worksheet_formula(name).unwrap_or_default();
    let (Some(start), Some(end)) = (formulas.start(), formulas.end()) else {
        return Ok(());
    };
    let settings = elements(bytes, WORKBOOK, "calcPr", ["fullCalcOnLoad"]);
    let awaits_calculation = settings.iter().any(|[flag]| is_true(flag));
    let is_empty = |place| matches!(cells.get_value(place), None | Some(Data::Empty));
    let is_placeholder = |place| match cells.get_value(place) {
        Some(Data::Float(number)) => awaits_calculation && *number == 0.0,
        Some(Data::DateTime(time)) => awaits_calculation && time.as_f64() == 0.0,
        Some(Data::String(text)) => awaits_calculation && text.is_empty(),
        _ => is_empty(place),
    };
    let places = formulas.used_cells();
    let places = places.map(|(row, column, _)| (start.0 + row as u32, start.1 + column as u32));
    let calculated = places.clone().filter(|&place| !is_placeholder(place));
    let calculated = HashSet::<u32>::from_iter(calculated.map(|(_, column)| column));
    // Only `.xlsx` tells a formula with no value from one whose value is empty text.
    let is_exact = matches!(book, Sheets::Xlsx(_));
    let uncalculated = Vec::from_iter(
        places.filter(|&place| !calculated.contains(&place.1) || (is_exact && is_empty(place))),
    );
    if uncalculated.is_empty() {
        return Ok(());
    }

    let (first, last) = (cells.start().unwrap_or(start), cells.end().unwrap_or(end));
    let first = (first.0.min(start.0), first.1.min(start.1));
    let last = (last.0.max(end.0), last.1.max(end.1));
    check_size(
        (last.0 - first.0) as usize + 1,
        (last.1 - first.1) as usize + 1,
    )?;
    *cells = cells.range(first, last);
    for place in uncalculated {
        cells.set_value(place, Data::String(UNCALCULATED.into()));
    }
    Ok(())
}

/// The numbers of the hidden rows of a sheet in an `.xlsx` file, which calamine does not give.
pub(super) fn hidden_rows(bytes: &[u8], name: &str) -> Option<HashSet<u32>> {
    let sheets = elements(bytes, WORKBOOK, "sheet", ["name", "id"]);
    let [_, id] = sheets.iter().find(|[sheet, _]| sheet == name)?;
    let links = elements(
        bytes,
        "xl/_rels/workbook.xml.rels",
        "Relationship",
        ["Id", "Target"],
    );
    let [_, target] = links.iter().find(|[link, _]| link == id)?;
    let part = target
        .strip_prefix('/')
        .map_or(format!("xl/{target}"), String::from);
    let rows = elements(bytes, &part, "row", ["hidden", "r"]);
    let hidden = rows.iter().filter(|[hidden, _]| is_true(hidden));
    Some(
        hidden
            .filter_map(|[_, number]| number.parse().ok())
            .collect(),
    )
}

fn is_true(flag: &str) -> bool {
    matches!(flag, "1" | "true")
}

/// The `attributes` of each XML element called `name`, in one part of a zipped workbook. An element
/// that lacks the first attribute is skipped, and a missing part gives no elements.
fn elements<const COUNT: usize>(
    bytes: &[u8],
    part: &str,
    name: &str,
    attributes: [&str; COUNT],
) -> Vec<[String; COUNT]> {
    let mut zip = ZipArchive::new(Cursor::new(bytes));
    let Some(part) = zip.as_mut().ok().and_then(|zip| zip.by_name(part).ok()) else {
        return Vec::new();
    };
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
    let (mut found, mut buffer) = (Vec::new(), Vec::new());
    loop {
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element) | Event::Empty(element))
                if element.local_name().as_ref() == name =>
            {
                let value = |wanted: &str| {
                    let mut all = element.attributes().flatten();
                    let attribute =
                        all.find(|attribute| attribute.key.local_name().as_ref() == wanted)?;
                    Some(
                        attribute
                            .normalized_value(Default::default())
                            .ok()?
                            .into_owned(),
                    )
                };
                let values = attributes.map(|wanted| value(wanted).unwrap_or_default());
                found.extend(Some(values).filter(|values| !values[0].is_empty()));
            }
            Ok(Event::Eof) | Err(_) => return found,
            Ok(_) => {}
        }
        buffer.clear();
    }
}
