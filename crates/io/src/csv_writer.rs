//! Writes CSV that opens in a spreadsheet, in R and in [`DataTable::read`](crate::DataTable::read).

use std::borrow::Cow;

use survlab_core::{Column, Frame, spreadsheet_text};

/// `frame` as comma-separated text under a header.
///
/// Numbers read back to the same bits, a missing value is an empty cell, and text that a
/// spreadsheet would calculate gets an apostrophe before it.
pub fn to_csv(frame: &Frame) -> String {
    const IN_MEMORY: &str = "rows of one length can be written to memory";
    let mut writer = csv::Writer::from_writer(Vec::new());
    let header = frame.names().map(|name| spreadsheet_text(name).to_string());
    writer.write_record(header).expect(IN_MEMORY);
    for row in 0..frame.rows() {
        for (_, column) in frame.columns() {
            writer.write_field(&*cell(column, row)).expect(IN_MEMORY);
        }
        writer.write_record(None::<&str>).expect(IN_MEMORY);
    }
    String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("every cell is UTF-8")
}

fn cell(column: &Column, row: usize) -> Cow<'_, str> {
    match column {
        Column::Text(cells) => spreadsheet_text(cells[row].as_deref().unwrap_or_default()),
        Column::Numbers(values) => match values[row] {
            missing if missing.is_nan() => "".into(),
            f64::INFINITY => "Inf".into(),
            f64::NEG_INFINITY => "-Inf".into(),
            value if value == 0.0 || (1e-5..1e16).contains(&value.abs()) => {
                value.to_string().into()
            }
            value => format!("{value:e}").into(),
        },
    }
}
