//! Newton's method for any smooth log-likelihood, in which some parameters may have no estimate.
//!
//! A parameter that the data do not determine is held where it is, and the others go on to their
//! maximum. So an aliased or a separating covariate costs only its own coefficient.
//!
//! # Numerics
//! Parameters should be on comparable scales, as the coefficients of standardised covariates are.
//! Where the likelihood is not concave, a negative pivot of the information is taken as positive.

use nalgebra::DMatrix;

/// The most Newton steps. A coefficient that diverges loses a factor e of its information at each.
const MOST_STEPS: usize = 200;
const MOST_HALVINGS: i32 = 60;
/// The error left after a step this short is about its square.
const LAST_STEP: f64 = 1e-7;
/// A parameter is aliased if those before it leave less than this share of its information.
const ALIASED: f64 = 1e-11;
/// A parameter heads to infinity if it keeps less than this share of its information at the start.
const VANISHED: f64 = 1e-9;
/// A parameter heads to infinity if its variance has grown by this factor.
const INFLATED: f64 = 1e7;
/// A parameter heads to infinity if it moves at least this fast beside another that does.
const CARRIED_ALONG: f64 = 1e-4;

/// A log-likelihood with two derivatives.
pub trait Likelihood {
    /// The log-likelihood at `parameters`; NaN or −∞ where they are impossible.
    fn value(&mut self, parameters: &[f64]) -> f64;

    /// The gradient and minus the Hessian at the `parameters` of the last [`value`](Self::value).
    fn derivatives(
        &mut self,
        parameters: &[f64],
        score: &mut [f64],
        information: &mut DMatrix<f64>,
    );
}

/// Why a parameter has no estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unidentified {
    /// The likelihood does not depend on the parameter, given the parameters before it.
    Aliased,
    /// The likelihood is monotone in the parameter, so its estimate is infinite.
    Infinite,
}

/// The maximum of a likelihood.
#[derive(Clone, Debug, PartialEq)]
pub struct Maximum {
    /// The estimates. One that is unidentified is where the search left it.
    pub parameters: Vec<f64>,
    /// A generalised inverse of the information, which is right for the identified parameters.
    pub covariance: DMatrix<f64>,
    /// The log-likelihood at the maximum.
    pub value: f64,
    /// For each parameter, why it has no estimate, if it has none.
    pub unidentified: Vec<Option<Unidentified>>,
}

/// Maximises `likelihood` from `start`. `size` is about the information in a well-determined parameter,
/// such as the number of events. On success the likelihood and its derivatives were last evaluated at the
/// maximum. `None` if there is no likelihood at the start, or the search does not converge.
///
/// ```
/// use nalgebra::DMatrix;
/// use survlab_estimate::maximiser::{Likelihood, maximise};
///
/// /// The log rate of 5 events in 20 person-years.
/// struct Poisson;
/// impl Likelihood for Poisson {
///     fn value(&mut self, at: &[f64]) -> f64 {
///         5.0 * at[0] - 20.0 * at[0].exp()
///     }
///     fn derivatives(&mut self, at: &[f64], score: &mut [f64], information: &mut DMatrix<f64>) {
///         information[(0, 0)] = 20.0 * at[0].exp();
///         score[0] = 5.0 - information[(0, 0)];
///     }
/// }
/// let top = maximise(&mut Poisson, vec![0.0], 5.0).expect("it has a maximum");
/// assert!((top.parameters[0].exp() - 0.25).abs() < 1e-12);
/// assert!((top.covariance[(0, 0)] - 0.2).abs() < 1e-12);
/// ```
pub fn maximise(likelihood: &mut impl Likelihood, start: Vec<f64>, size: f64) -> Option<Maximum> {
    let (count, mut parameters) = (start.len(), start);
    let (mut score, mut information) = (vec![0.0; count], DMatrix::zeros(count, count));
    let mut value = Some(likelihood.value(&parameters)).filter(|value| value.is_finite())?;
    likelihood.derivatives(&parameters, &mut score, &mut information);
    let first = Factor::new(&information, |j| {
        ALIASED * size.max(information[(j, j)].abs())
    });
    let least_pivot = |j: usize| match first.is_held(j) {
        true => f64::INFINITY,
        false => VANISHED * first.pivots[j],
    };

    let mut has_arrived = false;
    for _ in 0..MOST_STEPS {
        let factor = Factor::new(&information, least_pivot);
        if has_arrived {
            let covariance = factor.inverse();
            return factor.is_concave.then(|| Maximum {
                unidentified: unidentified(&first, &factor, &information, &covariance),
                parameters,
                covariance,
                value,
            });
        }
        let step = factor.solved(&score);
        has_arrived = step.iter().all(|length| length.abs() < LAST_STEP);
        // Rounding can hide a last, tiny gain.
        let floor = value - 1e-11 * (value.abs() + size);
        (parameters, value) = (0..MOST_HALVINGS).find_map(|halvings| {
            let moved = |(from, &step): (&f64, &f64)| from + libm::ldexp(step, -halvings);
            let trial = Vec::from_iter(parameters.iter().zip(&step).map(moved));
            let value = likelihood.value(&trial);
            (value.is_finite() && value >= floor).then_some((trial, value))
        })?;
        likelihood.derivatives(&parameters, &mut score, &mut information);
    }
    None
}

/// Finds the parameters that have no estimate, from the factors of the information at the start and at the
/// end.
fn unidentified(
    first: &Factor,
    last: &Factor,
    information: &DMatrix<f64>,
    covariance: &DMatrix<f64>,
) -> Vec<Option<Unidentified>> {
    let (count, at_start) = (first.pivots.len(), first.inverse());
    // The direction of no information in which each held parameter moves by 1.
    let vanished = (0..count).filter(|&j| last.is_held(j) && !first.is_held(j));
    let rays = Vec::from_iter(vanished.map(|j| last.solved(information.column(j).as_slice())));
    let fault = |j: usize| {
        let diverges = last.is_held(j)
            || covariance[(j, j)] > INFLATED * at_start[(j, j)]
            || rays.iter().any(|ray| ray[j].abs() > CARRIED_ALONG);
        match first.is_held(j) {
            true => Some(Unidentified::Aliased),
            false => diverges.then_some(Unidentified::Infinite),
        }
    };
    (0..count).map(fault).collect()
}

/// L·D·L' for the parameters that are not held.
struct Factor {
    lower: DMatrix<f64>,
    /// D, with 0 for a held parameter.
    pivots: Vec<f64>,
    is_concave: bool,
}

impl Factor {
    /// Factors `information`. A parameter is held fixed if its pivot is not above its `least`.
    fn new(information: &DMatrix<f64>, least: impl Fn(usize) -> f64) -> Self {
        let (count, mut lower) = (information.nrows(), information.clone());
        let (mut pivots, mut is_concave) = (vec![0.0; count], true);
        for column in 0..count {
            for earlier in 0..column {
                let factor = lower[(column, earlier)] * pivots[earlier];
                for row in column..count {
                    lower[(row, column)] -= factor * lower[(row, earlier)];
                }
            }
            let (pivot, mut entries) = (lower[(column, column)], lower.column_mut(column));
            if pivot.abs() > least(column) {
                is_concave &= pivot > 0.0;
                pivots[column] = pivot.abs();
                entries /= pivot.abs();
            } else {
                entries.fill(0.0);
            }
        }
        Self {
            lower,
            pivots,
            is_concave,
        }
    }

    fn is_held(&self, parameter: usize) -> bool {
        self.pivots[parameter] == 0.0
    }

    /// The solution for the right-hand side `values`, with 0 for each held parameter.
    fn solved(&self, values: &[f64]) -> Vec<f64> {
        let (count, mut solution) = (values.len(), values.to_vec());
        for row in 0..count {
            let known: f64 = (0..row).map(|k| self.lower[(row, k)] * solution[k]).sum();
            solution[row] -= known;
        }
        for row in (0..count).rev() {
            let later = (row + 1..count).map(|k| self.lower[(k, row)] * solution[k]);
            solution[row] = match self.is_held(row) {
                true => 0.0,
                false => solution[row] / self.pivots[row] - later.sum::<f64>(),
            };
        }
        solution
    }

    fn inverse(&self) -> DMatrix<f64> {
        let count = self.pivots.len();
        let unit = |j: usize| Vec::from_iter((0..count).map(|k| f64::from(j == k)));
        DMatrix::from_iterator(count, count, (0..count).flat_map(|j| self.solved(&unit(j))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Poisson counts in one unit of time each, whose log rates are `design` times the parameters.
    struct Counts<const N: usize> {
        design: Vec<[f64; N]>,
        counts: Vec<f64>,
    }

    impl<const N: usize> Likelihood for Counts<N> {
        fn value(&mut self, at: &[f64]) -> f64 {
            let logs = self.design.iter().map(|x| crate::vector::dot(x, at));
            let terms = logs
                .zip(&self.counts)
                .map(|(eta, y)| y * eta - libm::exp(eta));
            terms.sum()
        }

        fn derivatives(&mut self, at: &[f64], score: &mut [f64], information: &mut DMatrix<f64>) {
            score.fill(0.0);
            information.fill(0.0);
            for (x, y) in self.design.iter().zip(&self.counts) {
                let mean = libm::exp(crate::vector::dot(x, at));
                (0..N).for_each(|j| score[j] += (y - mean) * x[j]);
                *information += DMatrix::from_fn(N, N, |j, k| mean * x[j] * x[k]);
            }
        }
    }

    /// The first group has no events, so the intercept falls for ever and the second parameter rises
    /// with it. The third is the log ratio 12/4, of variance 1/12 + 1/4, and the fourth repeats it.
    #[test]
    fn parameters_with_no_estimate_leave_the_others_at_their_limit() {
        let mut counts = Counts {
            design: vec![
                [1.0, 0.0, 0.0, 0.0],
                [1.0, 1.0, 0.0, 0.0],
                [1.0, 1.0, 1.0, 2.0],
            ],
            counts: vec![0.0, 4.0, 12.0],
        };
        let top = maximise(&mut counts, vec![0.0; 4], 16.0).unwrap();
        let (infinite, aliased) = (Some(Unidentified::Infinite), Some(Unidentified::Aliased));
        assert_eq!(top.unidentified, [infinite, infinite, None, aliased]);
        assert!((top.parameters[2] - libm::log(3.0)).abs() < 1e-8);
        assert!((top.covariance[(2, 2)] - 1.0 / 3.0).abs() < 1e-8);
    }

    /// The Cauchy log density of one observation at 3 is convex more than 1 away from it.
    #[test]
    fn a_start_where_the_likelihood_is_convex_still_leads_to_the_top() {
        struct Cauchy;
        impl Likelihood for Cauchy {
            fn value(&mut self, at: &[f64]) -> f64 {
                -libm::log1p((at[0] - 3.0) * (at[0] - 3.0))
            }

            fn derivatives(&mut self, at: &[f64], score: &mut [f64], curvature: &mut DMatrix<f64>) {
                let (gap, spread) = (at[0] - 3.0, 1.0 + (at[0] - 3.0) * (at[0] - 3.0));
                score[0] = -2.0 * gap / spread;
                curvature[(0, 0)] = 2.0 * (1.0 - gap * gap) / (spread * spread);
            }
        }
        let top = maximise(&mut Cauchy, vec![-4.0], 1.0).unwrap();
        assert!((top.parameters[0] - 3.0).abs() < 1e-10);
        assert!((top.covariance[(0, 0)] - 0.5).abs() < 1e-10);
    }
}
