//! Delimited text: from bytes to rows, each with its line.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use super::header::{Header, TextRow};
use super::rows::{self, SAMPLED_ROWS};
use super::{DataTable, MOST_COLUMNS, ReadFailure, check_size, missing, number};

/// The most bytes that are examined to detect the separator.
const SAMPLED_BYTES: usize = 1 << 22;

pub(super) fn read(bytes: Vec<u8>) -> Result<DataTable, ReadFailure> {
    let (text, separator) = {
        let text = decode(&bytes)?;
        let separator = separator(&text);
        (without_padding(&text, separator)?, separator)
    };
    drop(bytes);
    rows::table(records(&text, separator), separator, |header, record| {
        let start = record.cells.position().map_or(0, |it| it.byte() as usize);
        // A decimal comma adds a cell to each row too. R's quoted row names tell the two apart.
        let is_quoted = || text[start..].trim_ascii_start().starts_with(b"\"");
        let problem = if header.is_short && separator == b',' && !is_quoted() {
            "the rows have one more cell than the header has names: name every column, and put \
             quotes around numbers with a decimal comma"
        } else if swallows_rows(record, separator) {
            "a quote (\") opens here and closes in a later row, which it would hide; remove both"
        } else {
            return Ok(());
        };
        Err(ReadFailure::at(record.line, problem))
    })
}

/// Whether a quoted cell contains whole rows, as when a ditto mark is typed in two rows of one
/// column.
fn swallows_rows(record: &TextRow, separator: u8) -> bool {
    let per_row = record.cells.len() - 1;
    let holds_rows = |cell: &str| {
        let count = |wanted: u8| cell.bytes().filter(|&byte| byte == wanted).count();
        cell.contains('\n') && count(separator) == per_row * count(b'\n')
    };
    per_row > 1 && record.cells.as_slice().contains('\n') && record.cells.iter().any(holds_rows)
}

/// The file's text, with `\n` for every line end.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadFailure> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let text = str::from_utf8(bytes).map(Cow::from).unwrap_or_else(|_| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Deny).decode(bytes).0
    });
    if text.contains('\0') {
        return Err(ReadFailure::new(
            "this is not a text file; save the table as CSV (UTF-8) or Parquet",
        ));
    }
    Ok(match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text,
    })
}

/// The separator that splits the header as it splits the rows. A space is any run of blanks.
///
/// Judging by the rows alone, as sniffers do, takes decimal commas for separators.
fn separator(text: &str) -> u8 {
    let lines = text.split_inclusive('\n').take(SAMPLED_ROWS);
    let length = lines.map(str::len).sum::<usize>().min(SAMPLED_BYTES);
    let sample = &text[..text.floor_char_boundary(length)];
    if is_one_column_with_commas(sample) {
        return b';';
    }
    let merit = |&separator: &u8| {
        let tidy = without_padding(sample, separator).unwrap_or_else(|_| sample.into());
        let top: Vec<TextRow> = records(&tidy, separator).collect();
        let splits = |record: &TextRow| record.cells.len() > 1;
        // One that is only inside the cells takes the first row for a header, and explains fewer.
        let explained = Header::find(&top).ok().and_then(|header| {
            let (names, body) = (&top[header.index], &top[header.index + 1..]);
            let fits = |record: &TextRow| header.check(record).is_ok();
            let cuts_quotes = names.cells.as_slice().contains('"');
            let count = body.iter().filter(|record| fits(record)).count();
            (splits(names) && most(body, &fits)).then_some((count, !cuts_quotes))
        });
        (explained, most(&top, &splits))
    };
    // Among equals the last wins: the less common a character is inside cells, the later.
    b" |,;\t".iter().copied().max_by_key(merit).unwrap_or(b',')
}

/// Whether the file is a single column of numbers with decimal commas, such as `2,5`.
fn is_one_column_with_commas(sample: &str) -> bool {
    let (name, cells) = sample.split_once('\n').unwrap_or_default();
    let is_cell = |cell: &str| missing::is_missing(cell) || number::read(cell).is_some();
    !name.contains([',', ';', '\t', '|'])
        && cells.contains(',')
        && cells
            .lines()
            .all(|cell| !cell.contains(' ') && is_cell(cell))
}

fn most(records: &[TextRow], holds: &dyn Fn(&TextRow) -> bool) -> bool {
    let rows = records.iter().filter(|record| !record.is_comment());
    2 * rows.clone().filter(|record| holds(record)).count() >= rows.count()
}

/// Removes the blanks before each cell, so that `a, "b"` and aligned columns split properly.
///
/// Also refuses a quote that never closes, which would swallow the rows below it.
fn without_padding(text: &str, separator: u8) -> Result<Vec<u8>, ReadFailure> {
    let mut tidy = Vec::with_capacity(text.len());
    let (mut line, mut separators) = (1, 0);
    let mut at_cell_start = true;
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        let byte = match (byte, separator) {
            (b'\t', b' ') => b' ',
            _ => *byte,
        };
        rest = after;
        match byte {
            b' ' if at_cell_start => continue,
            b'"' if at_cell_start => {
                let length = quoted_length(rest, separator).ok_or_else(|| {
                    ReadFailure::at(line, "a quote (\") opens here and is not closed; remove it")
                })?;
                let (cell, after) = rest.split_at(length);
                line += cell.iter().filter(|&&byte| byte == b'\n').count() as u32;
                tidy.push(byte);
                tidy.extend_from_slice(cell);
                (rest, at_cell_start) = (after, false);
                continue;
            }
            b'\n' => {
                if separator == b' ' && tidy.last() == Some(&b' ') {
                    tidy.pop();
                }
                (line, separators) = (line + 1, 0);
            }
            _ => separators += usize::from(byte == separator),
        }
        if separators > MOST_COLUMNS {
            check_size(1, separators)?;
        }
        tidy.push(byte);
        at_cell_start = byte == separator || byte == b'\n';
    }
    Ok(tidy)
}

/// The length of a quoted cell after its opening quote.
fn quoted_length(text: &[u8], separator: u8) -> Option<usize> {
    let mut length = 0;
    loop {
        length += match text[length..] {
            [] => return None,
            [b'"', b'"', ..] => 2,
            // R's write.table escapes a quote with a backslash.
            [b'\\', _, ..] if separator == b' ' => 2,
            [b'"', next, ..] if next != separator && !next.is_ascii_whitespace() => {
                // Lines away, this is the opening quote of some other cell.
                return (!text[..length].contains(&b'\n')).then_some(length + 1);
            }
            [b'"', ..] => return Some(length + 1),
            _ => 1,
        };
    }
}

/// The rows that are not blank.
fn records(text: &[u8], separator: u8) -> impl Iterator<Item = TextRow> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .escape((separator == b' ').then_some(b'\\'))
        .from_reader(text);
    let records = reader.into_records().map(move |record| {
        let cells = record.expect("the text is UTF-8, in memory, and rows may differ in length");
        let position = cells.position().expect("a record read has a position");
        // The position is that of the empty lines before the record.
        let after = text[position.byte() as usize..].iter();
        let empty_lines = after.take_while(|&&byte| byte == b'\n').count();
        let line = position.line() as u32 + empty_lines as u32;
        TextRow { line, cells }
    });
    records.filter(TextRow::is_filled)
}
