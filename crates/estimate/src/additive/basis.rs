//! The terms that an additive model may use, from the covariates alone.

use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::{Covariates, stats};

use super::function::{Additive, Curve, Product, Scale};
use crate::linalg::Cholesky;
use crate::standardised::{Scaling, Standardised};
use crate::vector;

/// The outer knots, and the quantiles that show skew, are this far from each end.
const MARGIN: f64 = 0.02;
/// A covariate is skewed when one tail reaches this many times as far as the other.
const SKEWED: f64 = 2.0;
/// A value is extreme, as a code for "missing" often is, when it lies this many times the range
/// between those quantiles from the median.
const WILD: f64 = 5.0;
/// Knots are thinned to keep the splines of all covariates within this many columns.
const MOST_SPLINE_COLUMNS: usize = 120;
/// With more covariates than this there are no products.
const MOST_FACTORS: usize = 20;

/// A kind of term. Terms compete for entry with the others of their kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Constant,
    /// All linear terms with one shared ridge weight, which suits many weak effects.
    Dense,
    Linear,
    /// A skewed covariate on its logarithmic scale.
    Log,
    Spline,
    Product,
}

/// The definition of a column that follows the linear ones.
#[derive(Clone)]
enum Term {
    Curve {
        covariate: usize,
        constant: f64,
        curve: Curve,
    },
    Product([usize; 2]),
}

/// The candidate columns of an additive model: 1 and x, standardised, and then the curves and
/// products, with a mean square of about 1 for each group. A spline has n^0.29 knots, from 4 to 10,
/// and no linear part; its ridge penalty is ∫f″².
pub(crate) struct Basis {
    pub columns: Vec<Vec<f64>>,
    /// The columns that share a ridge weight.
    pub(super) groups: Vec<(Kind, Range<usize>)>,
    /// For each covariate, a curve of 0 with its scale and knots.
    flat: Vec<Curve>,
    terms: Vec<Term>,
    scalings: Vec<Scaling>,
    /// Each covariate on its scale.
    pub scaled: Vec<Vec<f64>>,
}

impl Basis {
    pub fn new(covariates: &Covariates, design: &Standardised) -> Self {
        let sorted = |x: &Vec<f64>| {
            let mut sorted = x.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            sorted
        };
        let sorted: Vec<Vec<f64>> = covariates.columns().iter().map(sorted).collect();
        let levels = |x: &[f64]| x.chunk_by(|a, b| a == b).take(3).count();
        let continuous = sorted.iter().filter(|x| levels(x) > 2).count();
        // 4 knots at 100 rows, 6 at 500 and 10 from 2400 on.
        let wanted = libm::pow(covariates.rows() as f64, 0.29).round() as usize;
        let knots = (wanted.clamp(4, 10)).min(2 + (MOST_SPLINE_COLUMNS / continuous.max(1)).max(1));

        let linear = (1..design.width()).map(|j| (Kind::Linear, j..j + 1));
        let mut basis = Self {
            columns: design.columns().to_vec(),
            groups: [(Kind::Constant, 0..1)].into_iter().chain(linear).collect(),
            flat: Vec::new(),
            terms: Vec::new(),
            scalings: design.scalings().to_vec(),
            scaled: Vec::new(),
        };
        for (x, sorted) in covariates.columns().iter().zip(sorted) {
            let is_continuous = levels(&sorted) > 2;
            basis.add_covariate(x, sorted, if is_continuous { knots } else { 0 });
        }
        for k in (0..basis.scaled.len()).filter(|_| covariates.columns().len() <= MOST_FACTORS) {
            for j in 0..k {
                let column = vector::product(&basis.scaled[j], &basis.scaled[k]);
                basis.add_group(Kind::Product, vec![(Term::Product([j, k]), column)]);
            }
        }
        basis
    }

    /// This basis on these `rows`, of which some may repeat.
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |column: &Vec<f64>| rows.iter().map(|&row| column[row]).collect();
        Self {
            columns: self.columns.iter().map(select).collect(),
            groups: self.groups.clone(),
            flat: self.flat.clone(),
            terms: self.terms.clone(),
            scalings: self.scalings.clone(),
            scaled: self.scaled.iter().map(select).collect(),
        }
    }

    fn add_group(&mut self, kind: Kind, terms: Vec<(Term, Vec<f64>)>) {
        let first = self.columns.len();
        self.groups.push((kind, first..first + terms.len()));
        for (term, column) in terms {
            self.terms.push(term);
            self.columns.push(column);
        }
    }

    fn add_covariate(&mut self, x: &[f64], mut sorted: Vec<f64>, knots: usize) {
        let mut scale = Scale {
            log: symmetrising_log(&sorted).filter(|_| knots > 0),
            centre: 0.0,
            spread: 1.0,
        };
        let Scaling { centre, spread } = Scaling::of(&scale.of(x));
        (scale.centre, scale.spread) = (centre, spread);
        // Quantiles of the distinct values, so that ties cost no knots.
        sorted.dedup();
        let share = |k: usize| MARGIN + (1.0 - 2.0 * MARGIN) * k as f64 / (knots - 1) as f64;
        let knots = (0..knots).map(|k| order_statistic(&sorted, share(k)));
        let mut knots = scale.of(&Vec::from_iter(knots));
        knots.dedup_by(|next, kept| *next - *kept < 1e-3);

        let (z, covariate) = (scale.of(x), self.flat.len());
        let flat = Curve {
            scale,
            slope: 0.0,
            weights: vec![0.0; knots.len()],
            knots,
        };
        let term = |(constant, curve, column)| {
            let term = Term::Curve {
                covariate,
                constant,
                curve,
            };
            (term, column)
        };
        if scale.log.is_some() {
            let slope = 1.0;
            let curve = Curve {
                slope,
                ..flat.clone()
            };
            self.add_group(Kind::Log, vec![term((0.0, curve, z.clone()))]);
        }
        if let Some(splines) = splines(&flat, &z) {
            self.add_group(Kind::Spline, splines.into_iter().map(term).collect());
        }
        self.flat.push(flat);
        self.scaled.push(z);
    }

    /// The square of each continuous covariate's scale, held constant beyond the outer knots.
    pub fn squares(&self) -> Vec<Vec<f64>> {
        let square = |(curve, z): (&Curve, &Vec<f64>)| {
            let [first, _, .., last] = curve.knots[..] else {
                return None;
            };
            Some(z.iter().map(|z| z.clamp(first, last).powi(2)).collect())
        };
        let pairs = self.flat.iter().zip(&self.scaled);
        pairs.filter_map(square).collect()
    }

    /// The columns of products.
    pub fn products(&self) -> &[Vec<f64>] {
        let count = self.groups.iter().filter(|it| it.0 == Kind::Product);
        &self.columns[self.columns.len() - count.count()..]
    }

    /// Σ θ_j · column_j, for any values of the covariates.
    pub fn function(&self, theta: &[f64]) -> Additive {
        let (linear, others) = theta.split_at(self.scalings.len() + 1);
        let mut function = Additive {
            coefficients: Scaling::in_own_units(&self.scalings, linear),
            curves: self.flat.clone(),
            products: Vec::new(),
        };
        for (term, &coefficient) in self.terms.iter().zip(others).filter(|it| *it.1 != 0.0) {
            match term {
                &Term::Product(of) => function.products.push(Product { of, coefficient }),
                Term::Curve {
                    covariate,
                    constant,
                    curve,
                } => {
                    let own = &mut function.curves[*covariate];
                    function.coefficients[0] += coefficient * constant;
                    own.slope += coefficient * curve.slope;
                    vector::add_multiple(&mut own.weights, coefficient, &curve.weights);
                }
            }
        }
        function
    }
}

fn order_statistic(sorted: &[f64], share: f64) -> f64 {
    sorted[(share * (sorted.len() - 1) as f64).round() as usize]
}

/// The shifted logarithm that puts the median halfway between the outer quantiles. For a
/// lognormal covariate that is its logarithm. One with a wild value gets a scale that is
/// nearly linear but for that value.
fn symmetrising_log(sorted: &[f64]) -> Option<[f64; 2]> {
    let [low, median, high] = [MARGIN, 0.5, 1.0 - MARGIN].map(|it| order_statistic(sorted, it));
    let (near, far) = match high - median > median - low {
        true => (low, high),
        false => (high, low),
    };
    let ratio = ((far - median) / (median - near)).abs();
    let (range, reach) = (
        high - low,
        (median - sorted[0]).max(sorted[sorted.len() - 1] - median),
    );
    // Where most values are equal, the ratio is infinite.
    match ratio > SKEWED {
        true => Some([near, range / (ratio.min(100.0).powi(2) - 1.0)]),
        false => (range > 0.0 && reach > WILD * range).then_some([median, range]),
    }
}

/// The natural cubic splines on the knots of `flat` that are uncorrelated with `z`, each as a
/// constant, a curve and their sum at `z`. The squares of their coefficients add up to a
/// multiple of ∫f″².
fn splines(flat: &Curve, z: &[f64]) -> Option<Vec<(f64, Curve, Vec<f64>)>> {
    let knots = &flat.knots;
    let count = knots.len().checked_sub(2).filter(|&count| count > 0)?;
    // The second derivative of the spline with these weights is a hat on three knots.
    let gap = |k: usize| knots[k + 1] - knots[k];
    let weight = |k: usize, hat: usize| match k.checked_sub(hat) {
        Some(0) => 1.0 / gap(hat),
        Some(1) => -1.0 / gap(hat) - 1.0 / gap(hat + 1),
        Some(2) => 1.0 / gap(hat + 1),
        _ => 0.0,
    };
    let overlap = |j: usize, k: usize| match j.abs_diff(k) {
        0 => (gap(j) + gap(j + 1)) / 3.0,
        1 => gap(j.max(k)) / 6.0,
        _ => 0.0,
    };
    let roughness = Cholesky::new(DMatrix::from_fn(count, count, overlap)).ok()?;
    let whitened = |k: usize| {
        let mut weights: Vec<f64> = (0..count).map(|hat| weight(k, hat)).collect();
        roughness.whiten(&mut weights);
        weights
    };
    let weights: Vec<Vec<f64>> = (0..knots.len()).map(whitened).collect();
    let spline = |j: usize| {
        let mut curve = flat.clone();
        curve.weights = weights.iter().map(|at_knot| at_knot[j]).collect();
        let mut column = vec![0.0; z.len()];
        curve.add_to(z, &mut column);
        let constant = -stats::mean(&column);
        curve.slope = -vector::dot(&column, z) / z.len() as f64;
        for (value, z) in column.iter_mut().zip(z) {
            *value += constant + curve.slope * z;
        }
        (constant, curve, column)
    };
    let mut splines: Vec<_> = (0..count).map(spline).collect();
    let squares: f64 = splines.iter().map(|it| vector::dot(&it.2, &it.2)).sum();
    let size = (squares / z.len() as f64).sqrt();
    for (constant, curve, column) in &mut splines {
        let numbers = [constant, &mut curve.slope].into_iter();
        let numbers = numbers.chain(&mut curve.weights).chain(column);
        numbers.for_each(|number| *number /= size);
    }
    size.is_normal().then_some(splines)
}
