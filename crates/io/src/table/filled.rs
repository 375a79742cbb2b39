//! A table in which one column's missing cells have been filled in.

use std::sync::{Arc, OnceLock};

use super::cells::{StoredColumn, TextCells};
use super::{DataTable, TableError};

impl DataTable {
    /// Replaces each cell of the column `name` by the cell of that row's donor, which is the row
    /// `donors[row]`.
    ///
    /// # Errors
    /// If [`column`](Self::column) cannot find or read the column.
    pub fn copy_cells(&mut self, name: &str, donors: &[usize]) -> Result<(), TableError> {
        self.replace_cells(name, |own| match own {
            StoredColumn::Text(own) => {
                let mut cells = TextCells::default();
                donors.iter().for_each(|&row| cells.push(own.get(row)));
                StoredColumn::Text(cells)
            }
            StoredColumn::Numbers(own) => {
                StoredColumn::Numbers(donors.iter().map(|&row| own[row]).collect())
            }
            StoredColumn::Unread(kind) => StoredColumn::Unread(kind.clone()),
        })
    }

    /// Gives the column `name` these `values`, one for each row.
    ///
    /// # Errors
    /// If [`column`](Self::column) cannot find or read the column.
    pub fn set_numbers(&mut self, name: &str, values: Vec<f64>) -> Result<(), TableError> {
        assert_eq!(values.len(), self.rows, "a column has a value for each row");
        self.replace_cells(name, |_| StoredColumn::Numbers(values))
    }

    fn replace_cells(
        &mut self,
        name: &str,
        cells: impl FnOnce(&StoredColumn) -> StoredColumn,
    ) -> Result<(), TableError> {
        self.column(name)?;
        let index = self.matches(name)[0];
        let column = &mut self.columns[index];
        column.cells = Arc::new(cells(&column.cells));
        column.coded = OnceLock::new();
        Ok(())
    }
}
