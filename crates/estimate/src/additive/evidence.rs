//! The ridge weight of each group, from the evidence for it given the others.
//!
//! Near a solution the log-likelihood is b'θ − θ'Hθ/2. With the other groups integrated out, a
//! group has a score h and an information P, and its weight λ maximises
//! h'(P + λ)⁻¹h − c log det(1 + P/λ). At the price c = 1 that is the marginal likelihood. The
//! maximum is often at λ = ∞, which leaves the group out: a linear truth gets a linear fit.
//! Only the rows of H that belong to columns in use are ever computed.

use std::ops::Range;

use nalgebra::DMatrix;

use super::basis::Kind;
use super::fit::{Group, Solution, Terms};
use super::likelihood::Likelihood;
use crate::linalg::Cholesky;
use crate::vector::{add_multiple, dot, dots};

/// Passes over the groups. A second lets a term leave that a later one has made needless.
const PASSES: usize = 2;

/// The updated ridge weight of each column. `likelihood` must have been evaluated at the
/// `solution`.
pub(super) fn ridges(
    terms: &Terms,
    likelihood: &mut impl Likelihood,
    solution: &Solution,
) -> Vec<f64> {
    let mut ridges = terms.ridges.clone();
    let mut slopes = solution.predictor.clone();
    likelihood.slopes(&mut slopes);
    let groups = contenders(terms, &slopes);
    let columns = groups.iter().flat_map(|it| it.columns.clone()).collect();
    let mut posterior = Posterior::new(terms, columns, likelihood, solution, slopes);
    posterior.add_all(0..ridges.len(), &ridges);
    let learned = groups.into_iter().filter(|it| it.price.is_some());
    let mut groups: Vec<(&Group, DMatrix<f64>)> =
        Vec::from_iter(learned.map(|it| (it, posterior.block(it.columns.clone()))));
    // The strongest of a kind goes first, so that the order of the covariates does not matter.
    let strength = |(group, block): &(&Group, DMatrix<f64>)| {
        let linear = &posterior.linear[group.columns.clone()];
        dot(linear, linear) / block.trace()
    };
    groups.sort_by(|a, b| (a.0.kind.cmp(&b.0.kind)).then(strength(b).total_cmp(&strength(a))));
    for (group, block) in groups.iter().cycle().take(PASSES * groups.len()) {
        let columns = group.columns.clone();
        columns.clone().for_each(|column| posterior.remove(column));
        let (score, information) = posterior.given_the_rest(columns.start, block);
        // A group that the others explain to within rounding error is left out.
        let ridge = match group.price {
            Some(price) if information.trace() > 1e-7 * block.trace().max(1.0) => {
                best_ridge(&score, &information, price).max(terms.least_ridge)
            }
            _ => f64::INFINITY,
        };
        ridges[columns.clone()].fill(ridge);
        posterior.add_all(columns, &ridges);
    }
    ridges
}

/// The groups that are in use, or might enter. Curves and products are many, and nearly
/// uncorrelated with the rest, so one whose own score is far short of its price is passed over.
fn contenders<'a>(terms: &'a Terms, slopes: &[f64]) -> Vec<&'a Group> {
    let variance = dot(slopes, slopes);
    let contends = |group: &&Group| match group.price {
        _ if terms.ridges[group.columns.start].is_finite() => true,
        Some(price) if group.kind >= Kind::Spline => {
            let columns = terms.columns[group.columns.clone()].iter();
            let score: f64 = columns.map(|x| dot(slopes, x).powi(2)).sum();
            score > (price - 1.0) / 3.0 * variance * group.size
        }
        price => price.is_some(),
    };
    terms.groups.iter().filter(contends).collect()
}

/// The ridge weight that maximises the evidence. It is exact for one column. For several it is the
/// best on a grid, since there may be two maxima.
fn best_ridge(score: &[f64], information: &DMatrix<f64>, price: f64) -> f64 {
    let (size, trace) = (score.len(), information.trace());
    if let [score] = score {
        return price * trace / (score * score / trace - price).max(0.0);
    }
    let evidence = |ridge: f64| {
        let scaled = |j, k| information[(j, k)] / ridge + f64::from(j == k);
        let factor = Cholesky::new(DMatrix::from_fn(size, size, scaled)).ok()?;
        let mut whitened = score.to_vec();
        factor.whiten(&mut whitened);
        let gain = dot(&whitened, &whitened) / ridge - price * factor.log_determinant();
        Some((gain, ridge))
    };
    let grid = (0..14).map(|step| 3.0 * trace / 3.0_f64.powi(step));
    let better = |best: (f64, f64), next: (f64, f64)| if next.0 > best.0 { next } else { best };
    let best = grid.filter_map(evidence).fold((0.0, f64::INFINITY), better);
    best.1
}

fn select<'a>(terms: &'a Terms, columns: impl Iterator<Item = usize>) -> Vec<&'a [f64]> {
    columns.map(|column| &*terms.columns[column]).collect()
}

/// The normal posterior of the coefficients in use, under the quadratic log-likelihood.
struct Posterior<'a, L> {
    terms: &'a Terms<'a>,
    likelihood: &'a mut L,
    /// The columns for which b and H are worked out.
    columns: Vec<usize>,
    /// The linear term b of the quadratic log-likelihood.
    linear: Vec<f64>,
    /// The rows of H; empty until needed.
    rows: Vec<Vec<f64>>,
    /// What the Jacobian adds to H's first element.
    first: f64,
    used: Vec<usize>,
    mean: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

impl<'a, L: Likelihood> Posterior<'a, L> {
    /// The posterior at a solution, where `slopes` is the gradient in the predictor.
    fn new(
        terms: &'a Terms<'a>,
        columns: Vec<usize>,
        likelihood: &'a mut L,
        solution: &Solution,
        mut slopes: Vec<f64>,
    ) -> Self {
        let mut scratch = slopes.clone();
        likelihood.times_negative_hessian(&solution.predictor, &mut scratch);
        add_multiple(&mut slopes, 1.0, &scratch);
        let mut linear = vec![0.0; terms.columns.len()];
        let chosen = select(terms, columns.iter().copied());
        dots(&slopes, &chosen, |at, sum| linear[columns[at]] = sum);
        let [slope, first] = terms.of_jacobian(&solution.theta);
        linear[0] += slope + first * solution.theta[0];
        Self {
            rows: vec![Vec::new(); linear.len()],
            used: Vec::new(),
            mean: Vec::new(),
            covariance: Vec::new(),
            terms,
            columns,
            likelihood,
            linear,
            first,
        }
    }

    /// The diagonal block of H for a group's `columns`.
    fn block(&mut self, columns: Range<usize>) -> DMatrix<f64> {
        let (first, rows) = (columns.start, &self.rows[columns.clone()]);
        match rows.iter().any(Vec::is_empty) {
            true => self.likelihood.information(&select(self.terms, columns)),
            false => DMatrix::from_fn(rows.len(), rows.len(), |j, k| rows[k][first + j]),
        }
    }

    /// A column's elements of H with those in use, and its regression on them.
    fn regress(&self, column: usize) -> [Vec<f64>; 2] {
        let cross: Vec<f64> = self.used.iter().map(|&j| self.rows[j][column]).collect();
        let slopes = self.covariance.iter().map(|row| dot(row, &cross)).collect();
        [cross, slopes]
    }

    /// h, and the lower triangle of P, for a group not in use that starts at the column `first`.
    fn given_the_rest(&self, first: usize, block: &DMatrix<f64>) -> (Vec<f64>, DMatrix<f64>) {
        let size = block.nrows();
        let regressions: Vec<_> = (first..first + size).map(|j| self.regress(j)).collect();
        let score = |j: usize| self.linear[first + j] - dot(&regressions[j][0], &self.mean);
        let information = |j: usize, k: usize| match j < k {
            true => 0.0,
            false => block[(j, k)] - dot(&regressions[j][0], &regressions[k][1]),
        };
        let information = DMatrix::from_fn(size, size, information);
        ((0..size).map(score).collect(), information)
    }

    /// Adds to the posterior each of `columns` whose entry in `ridges` is finite.
    fn add_all(&mut self, columns: Range<usize>, ridges: &[f64]) {
        let columns = columns.filter(|&column| ridges[column].is_finite());
        let new = Vec::from_iter(columns.clone().filter(|&it| self.rows[it].is_empty()));
        if !new.is_empty() {
            let [own, others] =
                [&new, &self.columns].map(|it| select(self.terms, it.iter().copied()));
            let cross = self.likelihood.cross(&own, &others);
            for (&column, sums) in new.iter().zip(cross.column_iter()) {
                let row = &mut self.rows[column];
                row.resize(self.linear.len(), 0.0);
                (self.columns.iter().zip(&sums)).for_each(|(&other, &sum)| row[other] = sum);
                row[0] += if column == 0 { self.first } else { 0.0 };
            }
        }
        columns.for_each(|column| self.add(column, ridges[column]));
    }

    fn add(&mut self, column: usize, ridge: f64) {
        let [cross, mut slopes] = self.regress(column);
        let precision = (self.rows[column][column] - dot(&cross, &slopes)).max(0.0) + ridge;
        let mean = (self.linear[column] - dot(&cross, &self.mean)) / precision;
        slopes.push(-1.0);
        self.used.push(column);
        self.mean.push(0.0);
        self.covariance.push(Vec::new());
        for row in &mut self.covariance {
            row.resize(slopes.len(), 0.0);
        }
        self.update(&slopes, -mean, 1.0 / precision);
    }

    /// Conditions on a coefficient being 0, and forgets it.
    fn remove(&mut self, column: usize) {
        let Some(at) = self.used.iter().position(|&it| it == column) else {
            return;
        };
        let row = self.covariance[at].clone();
        self.update(&row, -self.mean[at] / row[at], -1.0 / row[at]);
        self.used.swap_remove(at);
        self.mean.swap_remove(at);
        self.covariance.swap_remove(at);
        for row in &mut self.covariance {
            row.swap_remove(at);
        }
    }

    /// Adds `shift` · v to the mean, and `stretch` · vv' to the covariance.
    fn update(&mut self, vector: &[f64], shift: f64, stretch: f64) {
        add_multiple(&mut self.mean, shift, vector);
        for (row, value) in self.covariance.iter_mut().zip(vector) {
            add_multiple(row, stretch * value, vector);
        }
    }
}
