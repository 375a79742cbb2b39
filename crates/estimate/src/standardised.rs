//! A design matrix of an intercept and standardised covariates, on which fits are well
//! conditioned and take the same path whatever the covariates' units.

use nalgebra::DMatrix;
use survlab_core::{Covariates, Failure};

use crate::linalg::{self, Cholesky, DependentColumn, Scaling};
use crate::vector;

/// The columns 1, (x₁ − mean)/spread, …. Coefficients θ on them have the intercept first.
pub(crate) struct Standardised {
    names: Vec<String>,
    columns: Vec<Vec<f64>>,
    scalings: Vec<Scaling>,
}

impl Standardised {
    pub fn new(covariates: &Covariates) -> Self {
        let scalings: Vec<Scaling> = covariates.iter().map(|(_, x)| Scaling::of(x)).collect();
        let mut columns = vec![vec![1.0; covariates.rows()]];
        columns.extend(
            covariates
                .iter()
                .zip(&scalings)
                .map(|((_, x), s)| s.apply(x)),
        );
        Self {
            names: covariates.names().to_vec(),
            columns,
            scalings,
        }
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

    /// The factor of [`gram`](Self::gram), or the name of a covariate that makes it singular.
    pub fn factor(&self, weights: &[f64]) -> Result<Cholesky, Failure> {
        Cholesky::new(self.gram(weights)).map_err(|DependentColumn(column)| match column {
            0 => Failure::new("no row has any weight"),
            _ => Failure::new(format!(
                "`{}` is constant, or collinear with the covariates before it; leave it out",
                self.names[column - 1]
            )),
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
        let mut own = theta.to_vec();
        for (j, scaling) in self.scalings.iter().enumerate() {
            own[j + 1] /= scaling.spread;
            own[0] -= own[j + 1] * scaling.centre;
        }
        own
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

    /// The positions of the covariates that remain once those that are constant or collinear
    /// under `weights` are left out.
    pub fn independent(&self, weights: &[f64]) -> Vec<usize> {
        let mut gram = self.gram(weights);
        let mut kept: Vec<usize> = (0..self.names.len()).collect();
        while let Err(DependentColumn(column @ 1..)) = Cholesky::new(gram.clone()) {
            gram = gram.remove_row(column).remove_column(column);
            kept.remove(column - 1);
        }
        kept
    }

    /// The covariance of [`in_own_units`](Self::in_own_units), from that of θ.
    pub fn covariance_in_own_units(&self, covariance: &DMatrix<f64>) -> DMatrix<f64> {
        let mut jacobian = DMatrix::identity(self.width(), self.width());
        for (j, scaling) in self.scalings.iter().enumerate() {
            jacobian[(0, j + 1)] = -scaling.centre / scaling.spread;
            jacobian[(j + 1, j + 1)] = 1.0 / scaling.spread;
        }
        linalg::sandwich(&jacobian, covariance)
    }
}
