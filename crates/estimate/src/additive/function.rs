//! A fitted additive function, in closed form.

use serde::{Deserialize, Serialize};
use survlab_core::Covariates;
use survlab_core::vector::update;

use crate::vector;

/// The scale z on which a covariate x curves and enters products.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The constants [a, b] of a skewed covariate's logarithm: with v = (x − a)/b, t = sign(v)
    /// log(1 + |v|). Without them t = x.
    pub log: Option<[f64; 2]>,
    /// The centre in z = (t − centre)/spread.
    pub centre: f64,
    /// The spread in z = (t − centre)/spread.
    pub spread: f64,
}

impl Scale {
    /// z at each of `values`.
    pub(super) fn of(&self, values: &[f64]) -> Vec<f64> {
        let t = |x: f64| match self.log {
            Some([origin, unit]) => {
                let v = (x - origin) / unit;
                libm::log1p(v.abs()).copysign(v)
            }
            None => x,
        };
        Vec::from_iter(values.iter().map(|&x| (t(x) - self.centre) / self.spread))
    }
}

/// slope · z + Σ weightₖ |z − knotₖ|³: a cubic spline that is a line beyond its knots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// How z comes from the covariate.
    pub scale: Scale,
    /// The coefficient of z.
    pub slope: f64,
    /// The knots, as ascending values of z.
    pub knots: Vec<f64>,
    /// The coefficient of |z − knot|³ for each knot.
    pub weights: Vec<f64>,
}

impl Curve {
    /// Whether the curve is 0 everywhere.
    pub fn is_zero(&self) -> bool {
        self.slope == 0.0 && self.weights.iter().all(|&weight| weight == 0.0)
    }

    /// Adds the curve's value at each of `z` to `sums`.
    pub(super) fn add_to(&self, z: &[f64], sums: &mut [f64]) {
        let (Some(&first), Some(&last)) = (self.knots.first(), self.knots.last()) else {
            return vector::add_multiple(sums, self.slope, z);
        };
        // Far out, the cubes would cancel to a line only in exact arithmetic.
        let terms = || self.knots.iter().zip(&self.weights);
        let outer: f64 = terms().map(|(knot, w)| 3.0 * w * knot * knot).sum();
        let within = survlab_core::vector::map(z, |z| z.max(first).min(last));
        let mut cubes = vec![0.0; z.len()];
        for (&knot, &weight) in terms() {
            update(&mut cubes, &within, |sum, z| {
                sum + weight * (z - knot).abs().powi(3)
            });
        }
        for ((sum, z), (within, cubes)) in sums.iter_mut().zip(z).zip(within.iter().zip(cubes)) {
            *sum += self.slope * z + cubes + outer * (z - within).abs();
        }
    }
}

/// An interaction of two covariates: coefficient · z_j · z_k.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Product {
    /// The positions j and k of two covariates, from 0.
    pub of: [usize; 2],
    /// The product's coefficient.
    pub coefficient: f64,
}

/// β'(1, x), plus a curve in each covariate and products of pairs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Additive {
    /// β, the intercept first, in the covariates' own units.
    pub coefficients: Vec<f64>,
    /// A curve for each covariate, or none for a linear function.
    pub curves: Vec<Curve>,
    /// The products whose coefficients are not 0.
    pub products: Vec<Product>,
}

impl From<Vec<f64>> for Additive {
    fn from(coefficients: Vec<f64>) -> Self {
        Self {
            coefficients,
            ..Self::default()
        }
    }
}

impl Additive {
    /// Whether the function's parts fit together, which those read from a file may not.
    pub fn is_whole(&self) -> bool {
        let is_whole = |curve: &Curve| {
            let Scale { log, spread, .. } = curve.scale;
            let size: f64 = curve.weights.iter().map(|weight| weight.abs()).sum();
            let is_natural = |moment: f64| moment.abs() <= 1e-6 * size + 1e-12;
            curve.knots.len() == curve.weights.len()
                && is_natural(vector::sum(&curve.weights))
                && is_natural(vector::dot(&curve.weights, &curve.knots))
                && curve.knots.is_sorted()
                && spread > 0.0
                && log.is_none_or(|[_, unit]| unit > 0.0)
        };
        let mut factors = self.products.iter().flat_map(|it| it.of);
        (self.curves.is_empty() || self.curves.len() + 1 == self.coefficients.len())
            && self.curves.iter().all(is_whole)
            && factors.all(|j| j < self.curves.len())
    }

    /// The function's value for each row. Columns are matched by position.
    ///
    /// # Panics
    /// If there is not one column for each coefficient after the intercept.
    pub fn at(&self, covariates: &Covariates) -> Vec<f64> {
        let (columns, beta) = (covariates.columns(), &self.coefficients);
        assert_eq!(columns.len() + 1, beta.len(), "terms of the function");
        let mut values = vec![0.0; covariates.rows()];
        vector::combine(beta[0], &beta[1..], columns, &mut values);
        for (curve, x) in self.curves.iter().zip(columns) {
            if !curve.is_zero() {
                curve.add_to(&curve.scale.of(x), &mut values);
            }
        }
        for product in &self.products {
            vector::add_multiple(&mut values, 1.0, &self.product(product, covariates));
        }
        values
    }

    /// What the covariate at `position` adds by itself at each of `values`, up to a constant.
    pub fn part(&self, position: usize, values: &[f64]) -> Vec<f64> {
        let slope = self.coefficients[position + 1];
        let mut part: Vec<f64> = values.iter().map(|x| slope * x).collect();
        if let Some(curve) = self.curves.get(position) {
            curve.add_to(&curve.scale.of(values), &mut part);
        }
        part
    }

    /// The contribution of one `product` to the function, for each row.
    pub fn product(&self, product: &Product, covariates: &Covariates) -> Vec<f64> {
        let z = |j: usize| self.curves[j].scale.of(&covariates.columns()[j]);
        let [first, second] = product.of.map(z);
        let pairs = first.iter().zip(second);
        pairs.map(|(a, b)| product.coefficient * a * b).collect()
    }

    /// This function as one of `width` covariates, among which its own have these `positions`.
    pub(crate) fn widened(self, positions: &[usize], width: usize) -> Self {
        let flat = Curve {
            scale: Scale {
                log: None,
                centre: 0.0,
                spread: 1.0,
            },
            slope: 0.0,
            knots: Vec::new(),
            weights: Vec::new(),
        };
        let mut wide = Self {
            coefficients: vec![0.0; width + 1],
            curves: vec![flat; if self.curves.is_empty() { 0 } else { width }],
            products: self.products,
        };
        wide.coefficients[0] = self.coefficients[0];
        for (&position, &slope) in positions.iter().zip(&self.coefficients[1..]) {
            wide.coefficients[position + 1] = slope;
        }
        for (&position, curve) in positions.iter().zip(self.curves) {
            wide.curves[position] = curve;
        }
        for product in &mut wide.products {
            product.of = product.of.map(|own| positions[own]);
        }
        wide
    }

    /// This function multiplied by `factor`.
    pub(crate) fn times(&self, factor: f64) -> Self {
        let mut scaled = self.clone();
        let of_curves = (scaled.curves.iter_mut())
            .flat_map(|curve| curve.weights.iter_mut().chain([&mut curve.slope]));
        let of_products = scaled
            .products
            .iter_mut()
            .map(|product| &mut product.coefficient);
        for coefficient in scaled
            .coefficients
            .iter_mut()
            .chain(of_curves)
            .chain(of_products)
        {
            *coefficient *= factor;
        }
        scaled
    }

    /// This function plus `factor` times `other`. If both have curves, they must come from one
    /// [`Basis`].
    ///
    /// [`Basis`]: super::Basis
    pub(crate) fn plus(mut self, factor: f64, other: &Self) -> Self {
        vector::add_multiple(&mut self.coefficients, factor, &other.coefficients);
        for (own, curve) in self.curves.iter_mut().zip(&other.curves) {
            own.slope += factor * curve.slope;
            vector::add_multiple(&mut own.weights, factor, &curve.weights);
        }
        for &Product { of, coefficient } in &other.products {
            let coefficient = factor * coefficient;
            match self.products.iter_mut().find(|own| own.of == of) {
                Some(own) => own.coefficient += coefficient,
                None => self.products.push(Product { of, coefficient }),
            }
        }
        self.products.retain(|it| it.coefficient != 0.0);
        self
    }
}
