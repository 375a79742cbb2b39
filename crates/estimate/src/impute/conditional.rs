//! The regression of one incomplete column, and draws from its predictive distribution.

use survlab_core::vector::normal_quantiles;
use survlab_core::{Covariates, Stream, open_uniform, standard_normal};

use super::multinomial;
use crate::linalg::{self, Cholesky};
use crate::standardised::Standardised;
use crate::vector::{add_multiple, combine, dot};

/// A fitted regression, with the rows that it is to impute.
#[derive(Clone, Debug)]
pub(super) struct Conditional {
    response: Response,
    /// The estimates; for a categorical column, those of each level but the first in turn.
    coefficients: Vec<f64>,
    /// The Cholesky factor of the coefficients' information, in units of the residual variance if there is
    /// one.
    information: Cholesky,
    /// The standardised predictors of the rows to impute, the intercept first.
    wanted: Vec<Vec<f64>>,
}

#[derive(Clone, Debug)]
enum Response {
    /// The sum of squared residuals, and its degrees of freedom.
    Normal {
        squares: f64,
        freedom: f64,
    },
    Levels(Vec<f64>),
}

impl Conditional {
    /// Fits the regression. The first rows of `predictors` belong to the `observed` values, and the rest
    /// are to be imputed. A column with no `levels` is continuous. The error is the reason for having no
    /// fit.
    pub fn fit(
        observed: &[f64],
        levels: Option<&[f64]>,
        predictors: &Covariates,
    ) -> Result<Self, &'static str> {
        let (count, ones) = (observed.len(), vec![1.0; observed.len()]);
        let design = Standardised::by_first(predictors, count);
        let (known, wanted): (Vec<_>, Vec<_>) = (design.independent(&ones).into_iter())
            .map(|column| design.columns()[column].split_at(count))
            .map(|(known, wanted)| (known.to_vec(), wanted.to_vec()))
            .unzip();
        let no_fit = "its regression has no fit";
        let (response, coefficients, information) = if let Some(levels) = levels {
            let (coefficients, information) =
                multinomial::fit(observed, levels, known).ok_or(no_fit)?;
            (Response::Levels(levels.to_vec()), coefficients, information)
        } else if count <= known.len() {
            return Err("it has too few observed values for its predictors");
        } else {
            let gram = Cholesky::new(linalg::weighted_gram(&known, &ones)).map_err(|_| no_fit)?;
            let mut coefficients = Vec::from_iter(known.iter().map(|column| dot(column, observed)));
            gram.solve(&mut coefficients);
            let mut errors = index(&coefficients, &known);
            add_multiple(&mut errors, -1.0, observed);
            let (squares, freedom) = (dot(&errors, &errors), (count - known.len()) as f64);
            (Response::Normal { squares, freedom }, coefficients, gram)
        };
        Ok(Self {
            response,
            coefficients,
            information,
            wanted,
        })
    }

    /// Draws the parameters from their posterior under a flat prior, which for a categorical column
    /// is taken as normal, and then a value for each row to impute.
    pub fn draw(&self, stream: &mut Stream) -> Vec<f64> {
        let scale = match self.response {
            Response::Normal { squares, freedom } => {
                (squares / chi_squared(freedom, stream)).sqrt()
            }
            Response::Levels(_) => 1.0,
        };
        let mut errors = Vec::from_iter(self.coefficients.iter().map(|_| standard_normal(stream)));
        self.information.back_substitute(&mut errors);
        let mut coefficients = self.coefficients.clone();
        add_multiple(&mut coefficients, scale, &errors);

        let mut chances = Vec::from_iter(self.wanted[0].iter().map(|_| open_uniform(stream)));
        let Response::Levels(levels) = &self.response else {
            let mut values = index(&coefficients, &self.wanted);
            normal_quantiles(&mut chances);
            add_multiple(&mut values, scale, &chances);
            return values;
        };
        let log_odds = multinomial::log_odds(&coefficients, &self.wanted);
        let mut passed = vec![0; chances.len()];
        for probabilities in &multinomial::probabilities(log_odds).0[..levels.len() - 1] {
            add_multiple(&mut chances, -1.0, probabilities);
            for (count, &left) in passed.iter_mut().zip(&chances) {
                *count += usize::from(left > 0.0);
            }
        }
        passed.into_iter().map(|level| levels[level]).collect()
    }
}

/// The linear predictor of each row of `columns`, of which the first is the intercept's.
pub(super) fn index(coefficients: &[f64], columns: &[Vec<f64>]) -> Vec<f64> {
    let mut index = vec![0.0; columns[0].len()];
    combine(
        coefficients[0],
        &coefficients[1..],
        &columns[1..],
        &mut index,
    );
    index
}

/// A χ² draw, by Marsaglia and Tsang's method for a gamma shape of at least 1.
fn chi_squared(freedom: f64, stream: &mut Stream) -> f64 {
    if freedom == 1.0 {
        let root = standard_normal(stream);
        return root * root;
    }
    let shape = freedom / 2.0 - 1.0 / 3.0;
    loop {
        let normal = standard_normal(stream);
        let root = 1.0 + normal / (9.0 * shape).sqrt();
        let cube = root * root * root;
        let log_chance = || normal * normal / 2.0 + shape * (1.0 - cube + libm::log(cube));
        if cube > 0.0 && libm::log(open_uniform(stream)) < log_chance() {
            return 2.0 * shape * cube;
        }
    }
}

#[cfg(test)]
mod tests {
    use survlab_core::{StreamKey, tails};

    use super::*;

    #[test]
    fn chi_squared_draws_follow_their_distribution() {
        // Kolmogorov's distance exceeds 1.95/√n by chance once in a thousand.
        let (count, stream) = (20_000, &mut StreamKey::new(1).stream());
        for freedom in [1, 2, 3, 40] {
            let tail = |_| tails::chi_squared(chi_squared(freedom as f64, stream), freedom);
            let mut tails = Vec::from_iter((0..count).map(tail));
            tails.sort_by(f64::total_cmp);
            let gaps = (0..)
                .zip(tails)
                .map(|(at, tail)| tail - f64::from(at) / f64::from(count));
            let distance = gaps.fold(0.0, |most, gap| gap.abs().max(most));
            assert!(
                distance < 1.95 / f64::from(count).sqrt(),
                "{freedom}: {distance}"
            );
        }
    }
}
