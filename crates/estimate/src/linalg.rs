//! Small symmetric systems, with the same bits on every CPU.
//!
//! nalgebra only stores the matrices here: its product of large ones picks its code by CPU.

use nalgebra::DMatrix;

use crate::vector;

/// The index of the first column that is a combination of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DependentColumn(pub usize);

/// The factor L of a positive definite matrix L L'.
#[derive(Clone, Debug)]
pub struct Cholesky(DMatrix<f64>);

impl Cholesky {
    /// A column is dependent when the others leave less than this share of its sum of squares.
    /// A solution would keep under five digits.
    const TOLERANCE: f64 = 1e-11;

    /// Factors a symmetric matrix, of which only the lower triangle is read.
    ///
    /// # Errors
    /// If the matrix is singular to working precision, indefinite or not finite. The test does
    /// not depend on the scale of the columns.
    pub fn new(mut matrix: DMatrix<f64>) -> Result<Self, DependentColumn> {
        for column in 0..matrix.ncols() {
            let diagonal = matrix[(column, column)];
            for earlier in 0..column {
                let factor = matrix[(column, earlier)];
                for row in column..matrix.nrows() {
                    matrix[(row, column)] -= factor * matrix[(row, earlier)];
                }
            }
            let pivot = matrix[(column, column)];
            if !(pivot.is_finite() && pivot > Self::TOLERANCE * diagonal.abs()) {
                return Err(DependentColumn(column));
            }
            let root = pivot.sqrt();
            for row in column..matrix.nrows() {
                matrix[(row, column)] /= root;
            }
        }
        Ok(Self(matrix))
    }

    /// Replaces `values` with L⁻¹ times them.
    pub(crate) fn whiten(&self, values: &mut [f64]) {
        for row in 0..self.0.nrows() {
            let known: f64 = (0..row).map(|k| self.0[(row, k)] * values[k]).sum();
            values[row] = (values[row] - known) / self.0[(row, row)];
        }
    }

    /// The logarithm of the determinant, for a small matrix.
    pub(crate) fn log_determinant(&self) -> f64 {
        2.0 * libm::log((0..self.0.nrows()).map(|j| self.0[(j, j)]).product())
    }

    /// Replaces the right-hand side `values` with the solution.
    pub fn solve(&self, values: &mut [f64]) {
        self.whiten(values);
        self.back_substitute(values);
    }

    /// Replaces `values` with L'⁻¹ times them. Independent standard normal values then have the
    /// inverse of the factored matrix as their covariance.
    pub(crate) fn back_substitute(&self, values: &mut [f64]) {
        let (factor, size) = (&self.0, self.0.nrows());
        for row in (0..size).rev() {
            let known: f64 = (row + 1..size).map(|k| factor[(k, row)] * values[k]).sum();
            values[row] = (values[row] - known) / factor[(row, row)];
        }
    }

    /// Returns the matrix for reuse, so that a loop need not allocate. Its values are meaningless.
    pub(crate) fn into_storage(self) -> DMatrix<f64> {
        self.0
    }

    /// The inverse of the factored matrix.
    pub(crate) fn inverse(&self) -> DMatrix<f64> {
        let size = self.0.nrows();
        let mut inverse = DMatrix::identity(size, size);
        for column in inverse.as_mut_slice().chunks_mut(size.max(1)) {
            self.solve(column);
        }
        inverse
    }
}

/// X' diag(`weights`) X, over as many leading rows of the columns as there are weights.
pub fn weighted_gram(columns: &[impl AsRef<[f64]>], weights: &[f64]) -> DMatrix<f64> {
    let mut gram = DMatrix::zeros(columns.len(), columns.len());
    let mut weighted = vec![0.0; weights.len()];
    for (j, column) in columns.iter().enumerate() {
        vector::multiply(&mut weighted, weights, column.as_ref());
        vector::dots(&weighted, &columns[j..], |k, sum| {
            (gram[(j, j + k)], gram[(j + k, j)]) = (sum, sum);
        });
    }
    gram
}

/// J V J': the covariance of a function with Jacobian J of estimates with covariance V.
pub fn sandwich(jacobian: &DMatrix<f64>, covariance: &DMatrix<f64>) -> DMatrix<f64> {
    let (rows, inner) = jacobian.shape();
    let half = DMatrix::<f64>::from_fn(rows, inner, |i, j| {
        let terms = (0..inner).map(|k| jacobian[(i, k)] * covariance[(k, j)]);
        terms.sum()
    });
    DMatrix::from_fn(rows, rows, |i, j| {
        (0..inner).map(|k| half[(i, k)] * jacobian[(j, k)]).sum()
    })
}

/// The Euclidean length.
pub fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

/// Scales `values` to unit length.
pub(crate) fn normalise(values: &mut [f64]) {
    let length = norm(values);
    values.iter_mut().for_each(|value| *value /= length);
}

/// Appends to the orthonormal `columns` the part of `column` that is orthogonal to them, if that is more
/// than the share `least` of its sum of squares. Returns whether it did.
pub(crate) fn extend_orthonormal(
    columns: &mut Vec<Vec<f64>>,
    mut column: Vec<f64>,
    least: f64,
) -> bool {
    let before = crate::vector::dot(&column, &column);
    for other in columns.iter() {
        let slope = crate::vector::dot(&column, other);
        crate::vector::add_multiple(&mut column, -slope, other);
    }
    let left = crate::vector::dot(&column, &column);
    let is_new = left > least * before;
    if is_new {
        let scale = 1.0 / left.sqrt();
        columns.push(column.iter().map(|x| x * scale).collect());
    }
    is_new
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_two_by_two_inverse_matches_hand_algebra() {
        let matrix = DMatrix::from_row_slice(2, 2, &[4.0, 2.0, 2.0, 3.0]);
        let expected = DMatrix::from_row_slice(2, 2, &[0.375, -0.25, -0.25, 0.5]);
        assert!((Cholesky::new(matrix).unwrap().inverse() - expected).amax() < 1e-15);
    }

    #[test]
    fn the_dependent_column_is_found_at_any_scale() {
        for scale in [1e-9, 1.0, 1e9] {
            let x = [0.1, 0.7, 0.2, 0.9];
            let columns = [[1.0; 4], x, x.map(|x| scale * (3.0 - x))];
            assert!(Cholesky::new(weighted_gram(&columns[1..], &[1.0; 4])).is_ok());
            let error = Cholesky::new(weighted_gram(&columns, &[1.0; 4])).unwrap_err();
            assert_eq!(error, DependentColumn(2));
        }
    }
}
