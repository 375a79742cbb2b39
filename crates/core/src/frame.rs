//! Named columns: how formulas, files and outside methods see data.

use std::collections::BTreeMap;
use std::sync::Arc;

/// A frame with more columns than this finds them by an index, and a narrower one by a search.
const MOST_SEARCHED: usize = 16;

/// One column of a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Numbers; NaN is a missing value.
    Numbers(Vec<f64>),
    /// Text; `None` is a missing value.
    Text(Vec<Option<String>>),
}

impl Column {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Text(values) => values.len(),
        }
    }
}

impl From<Vec<f64>> for Column {
    fn from(values: Vec<f64>) -> Self {
        Self::Numbers(values)
    }
}

impl From<&[bool]> for Column {
    fn from(flags: &[bool]) -> Self {
        Self::Numbers(flags.iter().map(|&flag| f64::from(flag)).collect())
    }
}

/// The label at `position` among `levels`, counted from 1.
pub(crate) fn level_at(levels: &[String], position: f64) -> Option<&str> {
    Some(levels.get((position as usize).checked_sub(1)?)?)
}

/// Named columns of one length, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    rows: usize,
    columns: Vec<(String, Column)>,
    /// The position of each column, or nothing if the frame is narrow.
    positions: BTreeMap<String, usize>,
    /// The labels of each column of numbers that is a factor.
    levels: BTreeMap<String, Arc<[String]>>,
}

impl Frame {
    /// A frame of `rows` rows and no columns yet.
    pub fn new(rows: usize) -> Self {
        Self {
            rows,
            ..Self::default()
        }
    }

    /// Appends a column, or replaces the one of that name.
    ///
    /// # Panics
    /// If the column's length is not the frame's.
    pub fn set(&mut self, name: &str, column: impl Into<Column>) {
        let column = column.into();
        assert_eq!(column.rows(), self.rows, "length of column `{name}`");
        if let Some(position) = self.position(name) {
            self.columns[position].1 = column;
            return;
        }
        self.columns.push((name.to_owned(), column));
        if self.columns.len() > MOST_SEARCHED {
            for position in self.positions.len()..self.columns.len() {
                self.positions
                    .insert(self.columns[position].0.clone(), position);
            }
        }
    }

    /// Says that the numbers of the column `name` are positions among `levels`, counted from 1.
    pub fn set_levels(&mut self, name: &str, levels: Arc<[String]>) {
        self.levels.insert(name.to_owned(), levels);
    }

    /// The levels of the column `name`, if it is a factor that is held as numbers.
    pub fn levels(&self, name: &str) -> Option<&Arc<[String]>> {
        self.levels.get(name)
    }

    /// The frame with the labels of each such factor in place of its numbers.
    #[must_use]
    pub fn labelled(mut self) -> Self {
        for (name, levels) in std::mem::take(&mut self.levels) {
            if let Some(positions) = self.numbers(&name) {
                let label = |&position: &f64| level_at(&levels, position).map(String::from);
                self.set(&name, Column::Text(positions.iter().map(label).collect()));
            }
        }
        self
    }

    fn position(&self, name: &str) -> Option<usize> {
        match self.positions.is_empty() {
            true => self.names().position(|known| known == name),
            false => self.positions.get(name).copied(),
        }
    }

    /// Takes out the column called `name`.
    pub fn remove(&mut self, name: &str) -> Option<Column> {
        let position = self.position(name)?;
        self.positions.remove(name);
        for later in self.positions.values_mut() {
            *later -= usize::from(*later > position);
        }
        if self.positions.len() <= MOST_SEARCHED {
            self.positions.clear();
        }
        Some(self.columns.remove(position).1)
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row].clone()).collect()
        }
        let select = |(name, column): &(String, Column)| match column {
            Column::Numbers(values) => (name.clone(), Column::Numbers(pick(values, rows))),
            Column::Text(values) => (name.clone(), Column::Text(pick(values, rows))),
        };
        Self {
            rows: rows.len(),
            columns: self.columns.iter().map(select).collect(),
            positions: self.positions.clone(),
            levels: self.levels.clone(),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns with their names.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.columns.iter().map(|(name, column)| (&**name, column))
    }

    /// The column names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns().map(|(name, _)| name)
    }

    /// The column called `name`.
    pub fn column(&self, name: &str) -> Option<&Column> {
        Some(&self.columns[self.position(name)?].1)
    }

    /// The column called `name`, if it holds numbers.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        match self.column(name)? {
            Column::Numbers(values) => Some(values),
            Column::Text(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_found_by_name_as_a_frame_grows_wide_and_narrow_again() {
        let (mut frame, count) = (Frame::new(1), 2 * MOST_SEARCHED);
        let holds_its_numbers = |frame: &Frame| {
            (frame.names()).all(|name| frame.numbers(name) == Some(&[name.parse().unwrap()][..]))
        };
        for number in 0..count {
            frame.set(&number.to_string(), vec![-1.0]);
            frame.set(&number.to_string(), vec![number as f64]);
            assert!(holds_its_numbers(&frame.select(&[0])));
        }
        for number in (0..count).map(|number| 7 * number % count) {
            assert_eq!(
                frame.remove(&number.to_string()),
                Some(vec![number as f64].into())
            );
            assert!(holds_its_numbers(&frame) && frame.column(&number.to_string()).is_none());
        }
        assert_eq!(frame, Frame::new(1));
    }
}
