//! A user's table as the model frame reads it, where terms are worked out again.

use survlab_core::Failure;
use survlab_estimate::frame::{Coded, Headings, Source, TIME};
use survlab_io::DataTable;

use crate::read::coding;
use crate::read::formulas::formula_values;

/// Some rows of a table.
pub struct Rows<'a> {
    pub table: &'a DataTable,
    pub rows: &'a [usize],
}

impl Headings for Rows<'_> {
    fn has(&self, name: &str) -> bool {
        let is_own = |column: survlab_io::TableColumn<'_>| column.sources().is_empty();
        name != TIME && self.table.has(name) && self.table.column(name).is_ok_and(is_own)
    }

    fn is_categorical(&self, _: &str) -> bool {
        false
    }
}

impl Source for Rows<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn evaluate(&self, text: &str) -> Result<Vec<f64>, Failure> {
        let values =
            formula_values(self.table, text).map_err(|error| Failure(error.to_string()))?;
        Ok(self.rows.iter().map(|&row| values[row]).collect())
    }

    fn values(&self, part: &Coded) -> Result<Vec<f64>, Failure> {
        coding::values(part, self.table, self.rows).map_err(|error| Failure(error.to_string()))
    }
}
