//! Penalised maximum likelihood, with ridge weights learned between the fits.

use std::borrow::Cow;
use std::ops::Range;

use super::basis::{Basis, Kind};
use super::evidence;
use super::likelihood::Likelihood;
use crate::linalg::Cholesky;
use crate::vector;

/// The ridge weights are learned at most this often. After that only marginal terms change.
const MOST_ROUNDS: usize = 3;
/// The limit on Newton steps. It suffices even for a coefficient that only a slight ridge keeps
/// finite.
const MOST_STEPS: usize = 40;

/// The ridge weight λ of a group of columns, whose penalty is λ Σθ²/2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Penalty {
    /// A fixed weight, which is infinite for a term that is left out.
    Fixed(f64),
    /// A weight that is learned from the data. Each degree of freedom costs this much χ², plus
    /// log(m) among m terms of its kind, and at least 1. A cost of 1 is empirical Bayes.
    Learned(f64),
}

impl Penalty {
    /// A negligible penalty, which keeps a coefficient finite when a group has no events.
    pub const SLIGHT: Self = Self::Fixed(0.01);
    pub const ABSENT: Self = Self::Fixed(f64::INFINITY);
}

/// Columns with one ridge weight.
pub(super) struct Group {
    pub columns: Range<usize>,
    pub kind: Kind,
    /// The price of a degree of freedom, if the weight is learned.
    pub price: Option<f64>,
    /// The sum of the columns' mean squares, if the weight is learned.
    pub size: f64,
}

/// The columns of a predictor, with their penalties.
#[derive(Default)]
pub(crate) struct Terms<'a> {
    pub(super) columns: Vec<Cow<'a, [f64]>>,
    pub(super) groups: Vec<Group>,
    /// The ridge weight of each column.
    pub(super) ridges: Vec<f64>,
    /// Linear terms, of which a second copy will have one weight for all.
    shared: Vec<(Range<usize>, Penalty)>,
    /// The log-likelihood gains this times the logarithm of the first coefficient.
    jacobian: f64,
    /// No learned weight is below this.
    pub(super) least_ridge: f64,
}

/// The ridge weights that a fit learned and its coefficients, for a refit to a resample.
#[derive(Clone, Default)]
pub(crate) struct Tuned {
    ridges: Vec<f64>,
    theta: Vec<f64>,
    /// The linear terms that had a second copy. A resample might choose others for itself.
    shared: Vec<(Range<usize>, Penalty)>,
}

/// The maximum of a penalised likelihood.
pub(crate) struct Solution {
    /// The coefficient of each column, in the order in which they were added; 0 if it is not in
    /// use.
    pub theta: Vec<f64>,
    pub predictor: Vec<f64>,
    pub tuned: Tuned,
    /// The penalised log-likelihood.
    value: f64,
}

impl<'a> Terms<'a> {
    /// For a location model with `events` observed responses: the predictor is the standardised
    /// residual, and its first column the response, with the coefficient 1/σ.
    pub fn of_residual(response: &'a [f64], events: usize) -> Self {
        Self {
            jacobian: events as f64,
            ..Self::default().with(response)
        }
    }

    /// Keeps every learned weight at or above `least_ridge`.
    pub fn with_least_ridge(self, least_ridge: f64) -> Self {
        Self {
            least_ridge,
            ..self
        }
    }

    /// Adds one column with a slight penalty.
    pub fn with(mut self, column: &'a [f64]) -> Self {
        self.push(Kind::Constant, vec![column.into()], Penalty::SLIGHT, 1);
        self
    }

    /// Adds every column of `basis`, times `factor` if there is one. The penalties are those of
    /// the constant, of the linear terms and of the rest.
    pub fn with_basis(
        mut self,
        basis: &'a Basis,
        factor: Option<&[f64]>,
        [constant, linear, curved]: [Penalty; 3],
    ) -> Self {
        for (kind, columns) in &basis.groups {
            let penalty = match kind {
                Kind::Constant => constant,
                Kind::Linear => linear,
                _ => curved,
            };
            // The values of a column that is left out are never read.
            let column = |x: &'a Vec<f64>| match factor.filter(|_| penalty != Penalty::ABSENT) {
                Some(factor) => vector::product(x, factor).into(),
                None => Cow::from(x),
            };
            let rivals = basis.groups.iter().filter(|it| it.0 == *kind).count();
            let columns = basis.columns[columns.clone()].iter().map(column);
            self.push(*kind, columns.collect(), penalty, rivals);
        }
        let count = basis.scaled.len();
        if matches!(linear, Penalty::Learned(_)) && count > 1 {
            let first = self.columns.len() - basis.columns.len() + 1;
            self.shared.push((first..first + count, linear));
        }
        self
    }

    fn push(&mut self, kind: Kind, columns: Vec<Cow<'a, [f64]>>, penalty: Penalty, rivals: usize) {
        let (ridge, price) = match penalty {
            Penalty::Fixed(ridge) => (ridge, None),
            Penalty::Learned(extra) => {
                let price = (extra + libm::log(rivals as f64)).max(1.0);
                (f64::INFINITY, Some(price))
            }
        };
        let size = columns
            .iter()
            .filter(|_| price.is_some())
            .map(|x| vector::dot(x, x) / x.len() as f64)
            .sum();
        let first = self.columns.len();
        self.columns.extend(columns);
        self.ridges.resize(self.columns.len(), ridge);
        let columns = first..self.columns.len();
        self.groups.push(Group {
            columns,
            kind,
            price,
            size,
        });
    }

    /// Learns the ridge weights and maximises. `likelihood` is left at the solution.
    pub fn fit(self, likelihood: &mut impl Likelihood) -> Solution {
        self.fit_from(None, likelihood)
    }

    /// As [`fit`](Self::fit), but with the weights of an `earlier` fit of the same terms, if any.
    pub fn fit_from(
        mut self,
        earlier: Option<&Tuned>,
        likelihood: &mut impl Likelihood,
    ) -> Solution {
        let (width, own) = (self.columns.len(), std::mem::take(&mut self.shared));
        let shared = earlier.map_or(own, |tuned| tuned.shared.clone());
        for (columns, penalty) in shared.iter().cloned() {
            self.push(Kind::Dense, self.columns[columns].to_vec(), penalty, 1);
        }
        let theta = match earlier {
            Some(Tuned { ridges, theta, .. }) => {
                self.ridges.clone_from(ridges);
                theta.clone()
            }
            None => self.learn_ridges(likelihood),
        };
        let mut solution = self.maximise(likelihood, theta, 1e-7);
        solution.tuned = Tuned {
            ridges: self.ridges,
            theta: solution.theta.clone(),
            shared: shared.clone(),
        };
        let copies = solution.theta.split_off(width);
        for (column, copy) in shared.into_iter().flat_map(|it| it.0).zip(copies) {
            solution.theta[column] += copy;
        }
        solution
    }

    /// Sets the ridge weights, and gives coefficients from which to maximise under them.
    fn learn_ridges(&mut self, likelihood: &mut impl Likelihood) -> Vec<f64> {
        let mut theta = self.origin();
        for _ in 0..MOST_ROUNDS {
            let solution = self.maximise(likelihood, theta, 0.05);
            let before = self.in_use();
            self.ridges = evidence::ridges(self, likelihood, &solution);
            let pairs = solution.theta.iter().zip(&self.ridges);
            let kept = |(&theta, ridge): (&f64, &f64)| if ridge.is_finite() { theta } else { 0.0 };
            theta = pairs.map(kept).collect();
            if self.in_use() == before {
                break;
            }
        }
        theta
    }

    /// The coefficients at which no term has an effect.
    fn origin(&self) -> Vec<f64> {
        let mut theta = vec![0.0; self.columns.len()];
        theta[0] = f64::from(self.jacobian > 0.0);
        theta
    }

    fn in_use(&self) -> Vec<usize> {
        let all = 0..self.ridges.len();
        all.filter(|&j| self.ridges[j].is_finite()).collect()
    }

    /// The first derivative of the Jacobian's term, and minus its second derivative.
    pub(super) fn of_jacobian(&self, theta: &[f64]) -> [f64; 2] {
        match self.jacobian > 0.0 {
            true => [self.jacobian / theta[0], self.jacobian / theta[0].powi(2)],
            false => [0.0; 2],
        }
    }

    /// Newton's method at the present weights, until a step would gain less than `tolerance`.
    fn maximise(
        &self,
        likelihood: &mut impl Likelihood,
        start: Vec<f64>,
        tolerance: f64,
    ) -> Solution {
        let used = self.in_use();
        let columns: Vec<&[f64]> = used.iter().map(|&j| &*self.columns[j]).collect();
        let mut scratch = vec![0.0; self.columns[0].len()];
        let mut solution = self.evaluate(likelihood, &used, start);
        // Large terms may have balanced each other, and a risk set underflows once one has left.
        if !solution.value.is_finite() {
            solution = self.evaluate(likelihood, &used, self.origin());
        }
        let mut last: Option<Cholesky> = None;
        for _ in 0..MOST_STEPS {
            likelihood.slopes(&mut scratch);
            let slope = |&j: &usize| {
                vector::dot(&scratch, &self.columns[j]) - self.ridges[j] * solution.theta[j]
            };
            let mut gradient: Vec<f64> = used.iter().map(slope).collect();
            let [slope, curvature] = self.of_jacobian(&solution.theta);
            gradient.iter_mut().take(1).for_each(|it| *it += slope);
            let worthwhile_step = |information: &Cholesky| {
                let mut step = gradient.clone();
                information.solve(&mut step);
                (vector::dot(&step, &gradient) >= tolerance).then_some(step)
            };
            // The information is costly, so convergence is first judged by that of the last step.
            if last.is_some_and(|last| worthwhile_step(&last).is_none()) {
                break;
            }
            let mut information = likelihood.information(&columns);
            (used.iter().enumerate()).for_each(|(at, &j)| information[(at, at)] += self.ridges[j]);
            information
                .iter_mut()
                .take(1)
                .for_each(|it| *it += curvature);
            // The information loses its rank only as probabilities reach 0 or 1.
            last = Cholesky::new(information).ok();
            let Some(step) = last.as_ref().and_then(worthwhile_step) else {
                break;
            };
            let moved = |halvings: i32| {
                let mut theta = solution.theta.clone();
                for (&j, &length) in used.iter().zip(&step) {
                    theta[j] += libm::ldexp(length, -halvings);
                }
                self.evaluate(likelihood, &used, theta)
            };
            match (0..30).map(moved).find(|next| next.value > solution.value) {
                Some(next) => solution = next,
                None => return self.evaluate(likelihood, &used, solution.theta),
            }
        }
        solution
    }

    fn evaluate(
        &self,
        likelihood: &mut impl Likelihood,
        used: &[usize],
        theta: Vec<f64>,
    ) -> Solution {
        let mut predictor = vec![0.0; self.columns[0].len()];
        let mut value = 0.0;
        for &j in used {
            vector::add_multiple(&mut predictor, theta[j], &self.columns[j]);
            value -= self.ridges[j] * theta[j] * theta[j] / 2.0;
        }
        if self.jacobian > 0.0 {
            value += self.jacobian * libm::log(theta[0]);
        }
        Solution {
            value: value + likelihood.value(&predictor),
            theta,
            predictor,
            tuned: Tuned::default(),
        }
    }
}
