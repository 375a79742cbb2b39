//! A design matrix of an intercept and standardised covariates, on which fits are well
//! conditioned and take the same path whatever the covariates' units.

use nalgebra::DMatrix;
use survlab_core::{Covariates, Failure};

use crate::linalg::{self, Cholesky, DependentColumn};
use crate::vector;

/// A standardised coefficient below this plays no part in a dependence.
const NEGLIGIBLE: f64 = 1e-4;

/// The change of units that gives a column mean 0 and mean square 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scaling {
    /// The mean.
    pub centre: f64,
    /// The root mean square about the mean; 1 for a constant column, which becomes all zero.
    pub spread: f64,
}

impl Scaling {
    /// The scaling of `values`.
    pub fn of(values: &[f64]) -> Self {
        let first = values.first().copied().unwrap_or(0.0);
        if values.iter().all(|&value| value == first) {
            return Self {
                centre: first,
                spread: 1.0,
            };
        }
        let rows = values.len() as f64;
        let centre = vector::sum(values) / rows;
        let spread = (vector::squares_about(centre, values) / rows).sqrt();
        Self { centre, spread }
    }

    /// θ, the intercept first, as coefficients of the columns before their `scalings`.
    pub fn in_own_units(scalings: &[Self], theta: &[f64]) -> Vec<f64> {
        let mut own = theta.to_vec();
        for (j, scaling) in scalings.iter().enumerate() {
            own[j + 1] /= scaling.spread;
            own[0] -= own[j + 1] * scaling.centre;
        }
        own
    }
}

/// A covariate that carries no information of its own.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", match &on[..] {
    [] if name.is_empty() => "no row has any weight".to_owned(),
    [] => format!("the covariate `{name}` is constant; leave it out"),
    _ => format!("the covariate `{name}` is collinear with `{}`; leave one of them out", on.join("` and `")),
})]
pub struct Dependence {
    /// The covariate; empty for the intercept.
    pub name: String,
    /// The covariates of which it is a linear combination; none if it is constant.
    pub on: Vec<String>,
}

impl From<Dependence> for Failure {
    fn from(error: Dependence) -> Self {
        Self(error.to_string())
    }
}

/// Checks that no covariate is constant, or a combination of the others and a constant.
///
/// # Errors
/// Names the first covariate that is constant or collinear.
pub fn check_rank(covariates: &Covariates) -> Result<(), Dependence> {
    Standardised::new(covariates).check()
}

/// The least-squares fit of some values by covariates and a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    /// Each covariate's slope; `None` if it is constant, or collinear with those before it.
    pub slopes: Vec<Option<f64>>,
    /// The mean square of the residuals.
    pub residual_variance: f64,
}

impl Projection {
    /// Regresses `values` on `covariates`; `None` if there are no rows, or a value is not finite.
    pub fn of(values: &[f64], covariates: &Covariates) -> Option<Self> {
        let ones = vec![1.0; covariates.rows()];
        let kept = Standardised::new(covariates).independent(&ones);
        let kept = Vec::from_iter(kept.iter().filter_map(|column| column.checked_sub(1)));
        let design = Standardised::new(&covariates.keep(kept.iter().copied()));
        let theta = design.least_squares(values, &ones).ok()?;
        let mut slopes = vec![None; covariates.names().len()];
        for (&column, &slope) in kept.iter().zip(&design.in_own_units(&theta)[1..]) {
            slopes[column] = Some(slope);
        }
        let fitted = design.index(&theta);
        let squares = values
            .iter()
            .zip(fitted)
            .map(|(y, fit)| (y - fit) * (y - fit));
        let residual_variance = squares.sum::<f64>() / values.len() as f64;
        residual_variance.is_finite().then_some(Self {
            slopes,
            residual_variance,
        })
    }
}

/// The columns 1, (x₁ − mean)/spread, …. Coefficients θ on them have the intercept first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Standardised {
    names: Vec<String>,
    columns: Vec<Vec<f64>>,
    scalings: Vec<Scaling>,
}

impl Standardised {
    pub fn new(covariates: &Covariates) -> Self {
        Self::by_first(covariates, covariates.rows())
    }

    /// All rows, in the units that standardise the first `rows`.
    pub fn by_first(covariates: &Covariates, rows: usize) -> Self {
        let scalings: Vec<Scaling> = covariates
            .iter()
            .map(|(_, x)| Scaling::of(&x[..rows]))
            .collect();
        let mut design = Self {
            names: covariates.names().to_vec(),
            columns: Vec::new(),
            scalings,
        };
        design.columns = design.apply(covariates);
        design
    }

    /// The columns of any rows with the same covariates, in these units.
    pub fn apply(&self, covariates: &Covariates) -> Vec<Vec<f64>> {
        let scaled = |(x, it): (&Vec<f64>, &Scaling)| {
            survlab_core::vector::map(x, |x| (x - it.centre) / it.spread)
        };
        let columns = covariates.columns().iter().zip(&self.scalings).map(scaled);
        [vec![1.0; covariates.rows()]]
            .into_iter()
            .chain(columns)
            .collect()
    }

    /// A column's name.
    pub fn name(&self, column: usize) -> &str {
        column
            .checked_sub(1)
            .map_or("intercept", |j| &self.names[j])
    }

    /// The covariates' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The covariates' changes of unit.
    pub fn scalings(&self) -> &[Scaling] {
        &self.scalings
    }

    /// The number of coefficients.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The columns, the intercept first.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    /// θ'x for each row.
    pub fn index(&self, theta: &[f64]) -> Vec<f64> {
        let mut index = vec![0.0; self.columns[0].len()];
        vector::combine(theta[0], &theta[1..], &self.columns[1..], &mut index);
        index
    }

    /// Σ vᵢ xᵢ.
    pub fn moments(&self, values: &[f64]) -> Vec<f64> {
        let sums = self.columns.iter().map(|x| vector::dot(values, x));
        sums.collect()
    }

    /// Σ wᵢ xᵢ xᵢ', over as many leading rows as there are weights.
    pub fn gram(&self, weights: &[f64]) -> DMatrix<f64> {
        linalg::weighted_gram(&self.columns, weights)
    }

    /// As [`check_rank`].
    pub fn check(&self) -> Result<(), Dependence> {
        self.factor(&self.columns[0]).map(drop)
    }

    /// The factor of [`gram`](Self::gram), or the covariate that makes it singular.
    pub fn factor(&self, weights: &[f64]) -> Result<Cholesky, Dependence> {
        Cholesky::new(self.gram(weights)).map_err(|DependentColumn(column)| {
            let gram = self.gram(weights);
            let mut slopes: Vec<f64> = (0..column).map(|j| gram[(column, j)]).collect();
            if let Ok(earlier) = Cholesky::new(gram.view((0, 0), (column, column)).into()) {
                earlier.solve(&mut slopes);
            }
            let involved = (1..column).filter(|&j| slopes[j].abs() > NEGLIGIBLE);
            Dependence {
                name: if column == 0 { "" } else { self.name(column) }.to_owned(),
                on: involved.map(|j| self.names[j - 1].clone()).collect(),
            }
        })
    }

    /// The θ that minimises Σ wᵢ (vᵢ − θ'xᵢ)², over as many leading rows as there are weights.
    pub fn least_squares(&self, values: &[f64], weights: &[f64]) -> Result<Vec<f64>, Failure> {
        let weighted: Vec<f64> = values.iter().zip(weights).map(|(v, w)| v * w).collect();
        let mut theta = self.moments(&weighted);
        self.factor(weights)?.solve(&mut theta);
        Ok(theta)
    }

    /// θ as coefficients of the covariates as they were given.
    pub fn in_own_units(&self, theta: &[f64]) -> Vec<f64> {
        Scaling::in_own_units(&self.scalings, theta)
    }

    /// The inverse of [`in_own_units`](Self::in_own_units).
    pub fn in_standard_units(&self, own: &[f64]) -> Vec<f64> {
        let mut theta = own.to_vec();
        for (j, scaling) in self.scalings.iter().enumerate() {
            theta[0] += own[j + 1] * scaling.centre;
            theta[j + 1] *= scaling.spread;
        }
        theta
    }

    /// The positions of the coefficients, in the covariates' own units, that a `step` of θ moves
    /// by a visible amount.
    pub fn moved_by(&self, step: &[f64]) -> Vec<usize> {
        let moved = |j: usize| step[j].abs() > 1e-3;
        let slopes = (1..self.width()).filter(|&j| moved(j));
        let shift = |j: usize| step[j] * self.scalings[j - 1].centre / self.scalings[j - 1].spread;
        let intercept = step[0] - slopes.clone().map(shift).sum::<f64>();
        (intercept.abs() > 1e-3)
            .then_some(0)
            .into_iter()
            .chain(slopes)
            .collect()
    }

    /// The positions of the columns, the intercept's too, that remain once those that are
    /// constant or collinear under `weights` are left out.
    pub fn independent(&self, weights: &[f64]) -> Vec<usize> {
        let mut gram = self.gram(weights);
        let mut kept: Vec<usize> = (0..self.width()).collect();
        while let Err(DependentColumn(column @ 1..)) = Cholesky::new(gram.clone()) {
            gram = gram.remove_row(column).remove_column(column);
            kept.remove(column);
        }
        kept
    }

    /// A coefficient for every column, from those of the columns `kept`; the others are 0.
    pub fn widen(&self, coefficients: &[f64], kept: &[usize]) -> Vec<f64> {
        let of = |column| {
            kept.iter()
                .position(|&it| it == column)
                .map_or(0.0, |at| coefficients[at])
        };
        (0..self.width()).map(of).collect()
    }

    /// The covariance of [`in_own_units`](Self::in_own_units), from that of θ.
    pub fn covariance_in_own_units(&self, covariance: &DMatrix<f64>) -> DMatrix<f64> {
        linalg::sandwich(&self.jacobian(), covariance)
    }

    /// The matrix of [`in_own_units`](Self::in_own_units).
    pub fn jacobian(&self) -> DMatrix<f64> {
        let mut jacobian = DMatrix::identity(self.width(), self.width());
        for (j, scaling) in self.scalings.iter().enumerate() {
            jacobian[(0, j + 1)] = -scaling.centre / scaling.spread;
            jacobian[(j + 1, j + 1)] = 1.0 / scaling.spread;
        }
        jacobian
    }
}
