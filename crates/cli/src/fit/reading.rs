//! The flags of every command that reads a user's table.

use std::path::Path;

use survlab_analyse::{DataTable, TableError};

#[derive(Debug, clap::Args, serde::Serialize)]
pub struct Reading {
    /// Further codes for a missing value, in all columns or in one, as in Unknown,.a or time=9999
    #[arg(long, value_name = "[COL=]A,B", allow_hyphen_values = true)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    missing: Vec<String>,
    /// The sheet to read, if a workbook has several
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    sheet: Option<String>,
}

impl Reading {
    /// Reads a second table, with the same codes for missing values.
    pub fn read_another(&self, path: &Path) -> Result<DataTable, TableError> {
        Ok(DataTable::read(path)?.with_missing(&self.missing))
    }

    pub fn read(&self, path: &Path) -> Result<DataTable, TableError> {
        let table = DataTable::read_sheet(path, self.sheet.as_deref())?;
        Ok(table.with_missing(&self.missing))
    }
}
