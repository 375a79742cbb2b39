//! Names the covariate that carries no information of its own.

use survlab_core::Covariates;
use survlab_estimate::linalg::{Cholesky, DependentColumn, Scaling, weighted_gram};

/// A standardised coefficient below this plays no part in a dependence.
const NEGLIGIBLE: f64 = 1e-4;

/// Refuses a covariate that is constant, or a linear combination of the others and a constant.
/// `rows` says which rows these are, as in "treated rows".
pub fn check_rank(covariates: &Covariates, rows: &str) -> Result<(), String> {
    let (count, names) = (covariates.rows(), covariates.names());
    if count <= names.len() {
        return Err(format!(
            "{count} {rows} are too few for {} covariates and an intercept; choose fewer",
            names.len()
        ));
    }
    for (name, values) in covariates.iter() {
        if values.iter().all(|&value| value == values[0]) {
            let merge = match name.contains('=') {
                true => ", or merge its rare levels",
                false => "",
            };
            return Err(format!(
                "the covariate `{name}` is constant: it is {} on all {count} {rows}; leave it \
                 out{merge}",
                values[0]
            ));
        }
    }
    let standardised: Vec<Vec<f64>> = (covariates.columns().iter())
        .map(|values| Scaling::of(values).apply(values))
        .collect();
    let gram = weighted_gram(&standardised, &vec![1.0; count]);
    let Err(DependentColumn(dependent)) = Cholesky::new(gram.clone()) else {
        return Ok(());
    };
    let mut slopes: Vec<f64> = (0..dependent).map(|j| gram[(dependent, j)]).collect();
    if let Ok(earlier) = Cholesky::new(gram.view((0, 0), (dependent, dependent)).into()) {
        earlier.solve(&mut slopes);
    }
    let involved: Vec<String> = (names.iter().zip(slopes))
        .filter(|(_, slope)| slope.abs() > NEGLIGIBLE)
        .map(|(name, _)| format!("`{name}`"))
        .collect();
    Err(format!(
        "the covariate `{}` is collinear with {} on the {count} {rows}; leave one of them out",
        names[dependent],
        involved.join(" and ")
    ))
}
