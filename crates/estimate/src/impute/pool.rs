//! Rubin's rules: one inference from the analyses of several completed samples.

use nalgebra::DMatrix;
use survlab_core::{Estimate, Failure, student, tails, wald_z};

use crate::linalg::Cholesky;
use crate::vector::dot;

/// Beyond this many degrees of freedom in its denominator, F is χ² to within the error of its tail.
const AS_INFINITE: f64 = 1e8;

/// The pooled estimates of m imputations. An estimate that is NaN in any of them stays NaN, and does
/// not affect the others.
///
/// ```
/// use nalgebra::DMatrix;
/// use survlab_estimate::impute::Pooled;
///
/// let estimates = [vec![1.0], vec![2.0], vec![3.0]];
/// let covariances = vec![DMatrix::from_element(1, 1, 4.0 / 3.0); 3];
/// let pooled = Pooled::new(&estimates, &covariances, f64::INFINITY)?;
/// assert_eq!((pooled.estimates[0], pooled.covariance()[(0, 0)]), (2.0, 8.0 / 3.0));
/// assert_eq!(pooled.freedom(0), 8.0);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Pooled {
    /// The mean of the imputations' estimates.
    pub estimates: Vec<f64>,
    /// W, the mean of the imputations' covariance matrices.
    within: DMatrix<f64>,
    /// (1 + 1/m)·B, where B is the covariance of the estimates between imputations.
    added: DMatrix<f64>,
    draws: f64,
    complete_freedom: f64,
}

/// The D₁ test, of Li, Raghunathan and Rubin (1991), that several estimands are all 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointTest {
    /// D₁, which is referred to an F distribution.
    pub statistic: f64,
    /// The denominator's degrees of freedom. The numerator has one for each estimand.
    pub freedom: f64,
    /// The p-value.
    pub p_value: f64,
}

impl Pooled {
    /// Pools each imputation's `estimates` and their `covariances`. `complete_freedom` is the degrees
    /// of freedom with no value missing, which may be infinite; for Cox's model mice takes the number
    /// of events less the number of coefficients.
    ///
    /// # Errors
    /// If there are fewer than two imputations, their sizes differ, or no degrees of freedom are left.
    pub fn new(
        estimates: &[Vec<f64>],
        covariances: &[DMatrix<f64>],
        complete_freedom: f64,
    ) -> Result<Self, Failure> {
        if estimates.len() < 2 {
            return Err(Failure::new("Rubin's rules need at least two imputations"));
        }
        let (size, draws) = (estimates[0].len(), estimates.len() as f64);
        let are_alike = estimates.len() == covariances.len()
            && estimates.iter().all(|own| own.len() == size)
            && covariances.iter().all(|own| own.shape() == (size, size));
        if !are_alike {
            return Err(Failure::new(
                "the imputations do not all give the same estimands",
            ));
        }
        if complete_freedom.is_nan() || complete_freedom <= 0.0 {
            return Err(Failure::new("the analysis leaves no degrees of freedom"));
        }
        let mean = |j: usize| estimates.iter().map(|own| own[j]).sum::<f64>() / draws;
        let means = Vec::from_iter((0..size).map(mean));
        let between = |j: usize, k: usize| {
            let products = estimates
                .iter()
                .map(|own| (own[j] - means[j]) * (own[k] - means[k]));
            products.sum::<f64>() / (draws - 1.0)
        };
        Ok(Self {
            within: covariances.iter().sum::<DMatrix<f64>>() / draws,
            added: DMatrix::from_fn(size, size, |j, k| (1.0 + 1.0 / draws) * between(j, k)),
            estimates: means,
            draws,
            complete_freedom,
        })
    }

    /// The total covariance, W + (1 + 1/m)·B.
    pub fn covariance(&self) -> DMatrix<f64> {
        &self.within + &self.added
    }

    /// The share of the variance of estimate number `index` that is due to the missing values.
    pub fn missing_share(&self, index: usize) -> f64 {
        match self.added[(index, index)] {
            0.0 => 0.0,
            added => added / (added + self.within[(index, index)]),
        }
    }

    /// Barnard and Rubin's (1999) degrees of freedom for estimate number `index`.
    pub fn freedom(&self, index: usize) -> f64 {
        let share = self.missing_share(index);
        self.within_sample((self.draws - 1.0) / (share * share), share)
    }

    /// Estimate number `index`, with its standard error, its 95% t interval and the two-sided p-value
    /// of the t test that the estimand is 0.
    pub fn estimate(&self, index: usize, name: &str) -> Estimate {
        let (value, freedom) = (self.estimates[index], self.freedom(index));
        let se = (self.within[(index, index)] + self.added[(index, index)]).sqrt();
        if !(se.is_finite() && freedom > 0.0) {
            return Estimate::new(name, value);
        }
        let half_width = student::critical_value(0.05, freedom) * se;
        let t = Some(wald_z(value, se)).filter(|t| !t.is_nan());
        Estimate {
            p_value: t.map(|t| student::two_sided_p(t, freedom)),
            ..(Estimate::new(name, value).with_se(se))
                .with_interval(value - half_width, value + half_width)
        }
    }

    /// The test that the estimands at these `indices` are all 0. With finite degrees of freedom in
    /// complete data, the denominator's are Reiter's (2007).
    ///
    /// # Errors
    /// If there are none, or their covariance is singular.
    pub fn joint_test(&self, indices: &[usize]) -> Result<JointTest, Failure> {
        let among = |matrix: &DMatrix<f64>| matrix.select_rows(indices).select_columns(indices);
        let within = (Cholesky::new(among(&self.within)).ok())
            .filter(|_| !indices.is_empty())
            .ok_or_else(|| Failure::new("the estimates to be tested have a singular covariance"))?;
        let count = indices.len() as f64;
        // The mean relative increase in variance: the trace of (1 + 1/m)·B·W⁻¹, over the count.
        let increase = dot(among(&self.added).as_slice(), within.inverse().as_slice()) / count;
        let mut whitened = Vec::from_iter(indices.iter().map(|&index| self.estimates[index]));
        within.whiten(&mut whitened);
        let statistic = dot(&whitened, &whitened) / (count * (1.0 + increase));
        let freedom = self.joint_freedom(count, increase);
        Ok(JointTest {
            statistic,
            freedom,
            p_value: match freedom > AS_INFINITE {
                true => tails::chi_squared(count * statistic, indices.len()),
                false => tails::fisher(statistic, count, freedom),
            },
        })
    }

    fn joint_freedom(&self, count: f64, increase: f64) -> f64 {
        let square = |x: f64| x * x;
        // The letters are those of Reiter's equations 1 and 2.
        let t = count * (self.draws - 1.0);
        let a = increase * t / (t - 2.0);
        let [c1, c2] = [2.0, 4.0].map(|times| self.adjusted_freedom() - times * (1.0 + a));
        if t > 4.0 && c2 > 0.0 && c2.is_finite() {
            let terms = c1 / (square(1.0 + a) * c2)
                + 8.0 * c1 / ((1.0 + a) * square(c2))
                + 4.0 / ((1.0 + a) * c2)
                + 4.0 / (c1 * c2)
                + 16.0 * c1 / (c2 * square(c2))
                + 8.0 / square(c2);
            return 4.0 + 1.0 / (1.0 / c2 + square(a) * terms / (t - 4.0));
        }
        // Where that series does not hold, the large-sample value is cut down as for one estimand.
        let large_sample = match t > 4.0 {
            true => 4.0 + (t - 4.0) * square(1.0 + 1.0 / a),
            false => t * (1.0 + 1.0 / count) * square(1.0 + 1.0 / increase) / 2.0,
        };
        self.within_sample(large_sample, increase / (1.0 + increase))
    }

    /// ν(ν + 1)/(ν + 3), for ν degrees of freedom in complete data.
    fn adjusted_freedom(&self) -> f64 {
        self.complete_freedom * (1.0 - 2.0 / (self.complete_freedom + 3.0))
    }

    /// Combines `large_sample` degrees of freedom with those that the observed data have.
    fn within_sample(&self, large_sample: f64, missing_share: f64) -> f64 {
        let observed = match self.complete_freedom.is_finite() {
            true => self.adjusted_freedom() * (1.0 - missing_share),
            false => f64::INFINITY,
        };
        1.0 / (1.0 / large_sample + 1.0 / observed)
    }
}
