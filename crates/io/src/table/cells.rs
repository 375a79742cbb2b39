//! How a column is held in memory.

use std::sync::{Arc, OnceLock};

use super::number::{self, DecimalMark, Reading};
use super::{missing, single_spaced};

#[derive(Clone, Debug)]
pub(super) struct NamedColumn {
    pub(super) name: String,
    pub(super) cells: Arc<StoredColumn>,
    /// Whether the file declares the column to be categorical.
    pub(super) is_factor: bool,
    /// The levels that a data frame declares for the column, in their order, each with any label.
    pub(super) declared: Vec<(String, Option<String>)>,
    /// The names of the columns that this column was computed from; empty for a column of the file.
    pub(super) sources: Vec<String>,
    /// Whether each cell is one of the table's codes for a missing value; empty if none applies.
    pub(super) coded: OnceLock<Vec<bool>>,
}

impl NamedColumn {
    pub(super) fn new(name: &str, cells: StoredColumn) -> Self {
        Self {
            name: single_spaced(name),
            cells: Arc::new(cells),
            is_factor: false,
            declared: Vec::new(),
            sources: Vec::new(),
            coded: OnceLock::new(),
        }
    }
}

/// One column's cells.
#[derive(Debug)]
pub(super) enum StoredColumn {
    Text(TextCells),
    /// Parquet's numbers; NaN is missing.
    Numbers(Vec<f64>),
    /// A column that cannot be read, with the part of a message that says why and what to do.
    Unread(String),
}

impl StoredColumn {
    /// A column of a type that holds neither numbers nor text.
    pub(super) fn of_type(kind: &str) -> Self {
        Self::Unread(format!("has the type {kind}; save it as numbers or text"))
    }

    /// A column of numbers that may have been stored in single precision. Each becomes the decimal
    /// that a text file would show: 0.2, and not 0.200000003. If any number is not exactly an
    /// `f32`, the column is left as it is.
    pub(super) fn of_singles(mut values: Vec<f64>) -> Self {
        if values
            .iter()
            .all(|&value| value.is_nan() || f64::from(value as f32) == value)
        {
            for value in values.iter_mut().filter(|value| value.fract().abs() > 0.0) {
                *value = (*value as f32).to_string().parse().expect("it is a number");
            }
        }
        Self::Numbers(values)
    }

    /// The decimal mark of a wholly numeric column, if its cells show that mark unambiguously.
    pub(super) fn proven_mark(&self) -> Option<DecimalMark> {
        let Self::Text(cells) = self else { return None };
        let mut proven = None;
        for cell in cells.iter().filter(|cell| !missing::is_missing(cell)) {
            if let Reading::Only(mark, _) = number::read(cell)?
                && proven.replace(mark).is_some_and(|other| other != mark)
            {
                return None;
            }
        }
        proven
    }
}

/// Cells end to end in one buffer, which takes a fraction of the memory of a string each.
#[derive(Debug, Default)]
pub(super) struct TextCells {
    text: String,
    ends: Vec<usize>,
}

impl TextCells {
    pub(super) fn push(&mut self, cell: &str) {
        self.text.push_str(cell.trim());
        self.ends.push(self.text.len());
    }

    pub(super) fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |above| self.ends[above]);
        &self.text[start..self.ends[row]]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|row| self.get(row))
    }

    pub(super) fn bytes(&self) -> usize {
        self.text.len()
    }
}
