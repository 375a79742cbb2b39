//! Columns whose first rows are one group and whose other rows are another.

use survlab_core::{Failure, stats};

use crate::linalg::{Cholesky, weighted_gram};

/// Centres each group of each column on its own mean, and factors the sums of their products.
pub(super) fn centre_and_pool(columns: &mut [Vec<f64>], first: usize) -> Result<Cholesky, Failure> {
    let rows = columns.first().map_or(0, Vec::len);
    if first < 2 || rows < first + 2 || rows < columns.len() + 3 {
        return Err(Failure::new("a group has too few rows"));
    }
    for column in columns.iter_mut() {
        let (labelled, unlabelled) = column.split_at_mut(first);
        centre(labelled);
        centre(unlabelled);
    }
    factor(columns, rows)
}

/// Subtracts the mean, and returns it.
pub(super) fn centre(values: &mut [f64]) -> f64 {
    // A constant must become exactly 0, or its rounding error would pass for spread.
    let is_constant = values.iter().all(|&value| value == values[0]);
    let mean = if is_constant {
        values[0]
    } else {
        stats::mean(values)
    };
    values.iter_mut().for_each(|value| *value -= mean);
    mean
}

/// The sums of products of the first `rows` rows, factored.
pub(super) fn factor(columns: &[Vec<f64>], rows: usize) -> Result<Cholesky, Failure> {
    Cholesky::new(weighted_gram(columns, &vec![1.0; rows]))
        .map_err(|_| Failure::new("a column is constant or collinear within the groups"))
}
