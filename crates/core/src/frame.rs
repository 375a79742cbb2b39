//! Named columns: how formulas, files and outside methods see data.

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

/// Named columns of one length, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    rows: usize,
    columns: Vec<(String, Column)>,
}

impl Frame {
    /// A frame of `rows` rows and no columns yet.
    pub fn new(rows: usize) -> Self {
        Self {
            rows,
            columns: Vec::new(),
        }
    }

    /// Appends a column, or replaces the one of that name.
    ///
    /// # Panics
    /// If the column's length is not the frame's.
    pub fn set(&mut self, name: &str, column: impl Into<Column>) {
        let column = column.into();
        assert_eq!(column.rows(), self.rows, "length of column `{name}`");
        match self.columns.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = column,
            None => self.columns.push((name.to_owned(), column)),
        }
    }

    /// Takes out the column called `name`.
    pub fn remove(&mut self, name: &str) -> Option<Column> {
        let position = self.names().position(|known| known == name)?;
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
        self.columns()
            .find_map(|(known, column)| (known == name).then_some(column))
    }

    /// The column called `name`, if it holds numbers.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        match self.column(name)? {
            Column::Numbers(values) => Some(values),
            Column::Text(_) => None,
        }
    }
}
