//! Missing values: the usual spellings, and the user's own codes.

use serde::{Deserialize, Serialize};

use super::DataTable;

#[rustfmt::skip]
const USUAL: [&str; 19] = [
    "", ".", "NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "NULL", "#NULL!",
    // GDC, SEER, and TCGA through cBioPortal.
    "'--", "--", "Blank(s)", "[Not Available]", "[Not Applicable]", "[Not Evaluated]",
    "[Unknown]", "[Pending]", "[Discrepancy]",
];

/// Whether a cell is one of the usual spellings of a missing value, in any letter case.
pub fn is_missing(cell: &str) -> bool {
    !cell.starts_with(|c: char| c.is_ascii_digit())
        && USUAL.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A word or a number that stands for a missing value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingCode {
    /// The column to which the code applies; `None` for every column.
    pub column: Option<String>,
    /// The code, which matches in any letter case; `9999` also matches `9999.0`.
    pub value: String,
}

impl DataTable {
    /// The user's codes for a missing value in this table.
    pub fn missing_codes(&self) -> &[MissingCode] {
        &self.missing
    }

    /// The table with more codes for a missing value.
    #[must_use]
    pub fn with_missing_codes(mut self, codes: &[MissingCode]) -> Self {
        self.missing.extend_from_slice(codes);
        for column in &mut self.columns {
            column.coded.take();
        }
        self
    }

    /// The table with more codes for a missing value, from lists of the form `[COL=]VALUE,VALUE`. A
    /// code that no cell has gets a note.
    #[must_use]
    pub fn with_missing(mut self, lists: &[String]) -> Self {
        let mut codes = Vec::new();
        for list in lists {
            let whole = self.code(list, None);
            if self.has_code(&whole) {
                codes.push(whole);
                continue;
            }
            let mut column = whole.column;
            for item in whole.value.split(',') {
                let code = self.code(item, column);
                if !self.has_code(&code) {
                    let note = format!("--missing names `{}`, which no cell has", code.value);
                    self.notes.push(note);
                }
                column = code.column.clone();
                codes.push(code);
            }
        }
        self.with_missing_codes(&codes)
    }

    fn code(&self, text: &str, column: Option<String>) -> MissingCode {
        let named = text.rmatch_indices('=').find_map(|(at, _)| {
            let column = self.column(text[..at].trim_matches([' ', '`'])).ok()?;
            Some((Some(column.name().to_owned()), &text[at + 1..]))
        });
        let (column, value) = named.unwrap_or((column, text));
        let value = value.trim().to_owned();
        MissingCode { column, value }
    }

    fn has_code(&self, code: &MissingCode) -> bool {
        let mut columns = self.columns();
        columns.any(|column| column.rows_with(std::slice::from_ref(code)).contains(&true))
    }
}
