//! A complete numeric matrix with named columns.

use crate::{Column, Frame};

/// Named numeric columns of one length, each contiguous in memory. No intercept is implied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Covariates {
    rows: usize,
    names: Vec<String>,
    columns: Vec<Vec<f64>>,
}

impl Covariates {
    /// `rows` rows and no columns yet.
    pub fn new(rows: usize) -> Self {
        Self {
            rows,
            ..Self::default()
        }
    }

    /// Appends a column.
    ///
    /// # Panics
    /// If its length is not the number of rows.
    pub fn push(&mut self, name: &str, column: Vec<f64>) {
        assert_eq!(column.len(), self.rows, "length of covariate `{name}`");
        self.names.push(name.to_owned());
        self.columns.push(column);
    }

    /// [`push`](Self::push), for chaining.
    #[must_use]
    pub fn with(mut self, name: &str, column: Vec<f64>) -> Self {
        self.push(name, column);
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The column names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The columns, in the order of their names.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    /// The columns with their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let names = self.names.iter().map(String::as_str);
        names.zip(self.columns.iter().map(Vec::as_slice))
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        self.map_columns(rows.len(), |_, column| {
            rows.iter().map(|&row| column[row]).collect()
        })
    }

    /// The columns at these positions.
    #[must_use]
    pub fn keep(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        let with = |kept: Self, j: usize| kept.with(&self.names[j], self.columns[j].clone());
        columns.into_iter().fold(Self::new(self.rows), with)
    }

    /// The column called `name`.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.iter()
            .find_map(|(known, column)| (known == name).then_some(column))
    }

    /// The first `rows` rows.
    #[must_use]
    pub fn head(&self, rows: usize) -> Self {
        self.map_columns(rows, |_, column| column[..rows].to_vec())
    }

    /// The rows of `self` followed by the rows of `below`, which has the same columns.
    #[must_use]
    pub fn stack(&self, below: &Self) -> Self {
        self.map_columns(self.rows + below.rows, |index, column| {
            [column, &below.columns[index]].concat()
        })
    }

    /// Σ_j `coefficients[j]` · column j, for every row.
    pub fn linear_predictor(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut predictor = vec![0.0; self.rows];
        for (column, coefficient) in self.columns.iter().zip(coefficients) {
            for (sum, value) in predictor.iter_mut().zip(column) {
                *sum += coefficient * value;
            }
        }
        predictor
    }

    /// The covariates as a frame.
    pub fn to_frame(&self) -> Frame {
        self.appended_to(Frame::new(self.rows))
    }

    /// `frame`, and then these columns.
    pub fn appended_to(&self, mut frame: Frame) -> Frame {
        for (name, column) in self.iter() {
            frame.set(name, column.to_vec());
        }
        frame
    }

    fn map_columns(&self, rows: usize, map: impl Fn(usize, &[f64]) -> Vec<f64>) -> Self {
        let columns = self.columns.iter().enumerate();
        Self {
            rows,
            names: self.names.clone(),
            columns: columns.map(|(index, column)| map(index, column)).collect(),
        }
    }
}

impl From<&Frame> for Covariates {
    /// The frame's numeric columns.
    fn from(frame: &Frame) -> Self {
        let mut covariates = Self::new(frame.rows());
        for (name, column) in frame.columns() {
            if let Column::Numbers(values) = column {
                covariates.push(name, values.clone());
            }
        }
        covariates
    }
}
