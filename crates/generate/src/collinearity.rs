//! How much of each column the columns before it leave unexplained.

/// A residual this small beside its column is rounding error.
const ROUNDING: f64 = 1e-8;

/// For each column, its residual standard deviation in the least-squares regression on the
/// columns before it, with no intercept unless one is among them. It is exactly 0 for a column
/// that is a linear combination of those, as all are that outnumber the rows.
pub fn residual_sds(columns: impl IntoIterator<Item = Vec<f64>>) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut basis: Vec<Vec<f64>> = Vec::new();
    let residual_sd = |mut column: Vec<f64>| {
        let length = dot(&column, &column).sqrt();
        for unit in &basis {
            let along = dot(&column, unit);
            for (value, unit) in column.iter_mut().zip(unit) {
                *value -= along * unit;
            }
        }
        let (residual, freedom) = (dot(&column, &column).sqrt(), column.len() - basis.len());
        if freedom == 0 || residual <= ROUNDING * length {
            return 0.0;
        }
        basis.push(column.iter().map(|value| value / residual).collect());
        residual / (freedom as f64).sqrt()
    };
    columns.into_iter().map(residual_sd).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The squares 1, 4, 9, 16 lie ±1 from their line, and 4/(4 − 2) is 2.
    #[test]
    fn residuals_match_hand_algebra_and_a_dependent_column_has_none() {
        let columns = [
            [1.0; 4],
            [1.0, 2.0, 3.0, 4.0],
            [0.3, 0.4, 0.5, 0.6],
            [1.0, 4.0, 9.0, 16.0],
        ];
        let sds = residual_sds(columns.map(Vec::from));
        assert_eq!(sds[2], 0.0);
        for (sd, variance) in sds.iter().zip([1.0, 5.0 / 3.0, 0.0, 2.0]) {
            assert!((sd * sd - variance).abs() < 1e-12);
        }
    }
}
