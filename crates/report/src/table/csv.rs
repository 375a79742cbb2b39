//! A table as CSV, for spreadsheets and scripts.

use survlab_core::spreadsheet_text;

use super::{Cell, Table};

impl Table {
    /// CSV with one row of headings, every label on every row, all digits, and shares as
    /// fractions. A column of Monte Carlo SEs follows each column that has them.
    pub fn csv(&self) -> String {
        let has_errors = self.columns_with(|it| matches!(it, Cell::Number { mcse: Some(_), .. }));
        let number = |value: Option<f64>| match value {
            Some(value) if !value.is_nan() => value.to_string(),
            _ => String::new(),
        };

        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut write = |fields: Vec<(String, String)>| {
            let fields = fields.into_iter().zip(&has_errors);
            let record =
                fields.flat_map(|((value, error), has)| [Some(value), has.then_some(error)]);
            writer
                .write_record(record.flatten())
                .expect("records of one length can be written to memory");
        };
        let heading = |headings: &Vec<String>| {
            let heading = spreadsheet_text(&headings.join(", ")).into_owned();
            (heading.clone(), heading + " MCSE")
        };
        write(self.columns.iter().map(heading).collect());
        for row in 0..self.rows.len() {
            let field = |column| match self.cell(row, column) {
                Cell::Empty => Default::default(),
                Cell::Text(text) => (spreadsheet_text(text).into_owned(), String::new()),
                Cell::Number { value, mcse, .. } => (number(Some(*value)), number(*mcse)),
            };
            write((0..self.columns.len()).map(field).collect());
        }
        let bytes = writer.into_inner().expect("memory needs no flushing");
        String::from_utf8(bytes).expect("every field is text")
    }
}
