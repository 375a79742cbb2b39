//! A function on (−1, 1) as a Chebyshev series, with its integral and the inverse of that.

use std::f64::consts::PI;
use std::sync::LazyLock;

use survlab_core::on_lanes;

pub(super) const POINTS: usize = 16;
const DEGREE: f64 = (POINTS - 1) as f64;

/// Where the function is needed, from −1 to 1. The ends are among them.
pub(super) static NODES: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| std::array::from_fn(|j| -libm::cos(PI * j as f64 / DEGREE)));

/// What the value at each node adds to each coefficient.
static TRANSFORM: LazyLock<[[f64; POINTS]; POINTS]> = LazyLock::new(|| {
    let half_at_ends = |at: usize| {
        if at.is_multiple_of(POINTS - 1) {
            0.5
        } else {
            1.0
        }
    };
    std::array::from_fn(|j| {
        std::array::from_fn(|k| {
            let polynomial = libm::cos(PI * (k * (POINTS - 1 - j)) as f64 / DEGREE);
            2.0 / DEGREE * half_at_ends(j) * half_at_ends(k) * polynomial
        })
    })
});

/// The weight that the value at each node has in the interpolating polynomial at `x`.
pub(super) fn interpolation_weights(x: f64) -> [f64; POINTS] {
    let mut polynomials = [1.0; POINTS];
    polynomials[1] = x;
    for k in 2..POINTS {
        polynomials[k] = 2.0 * x * polynomials[k - 1] - polynomials[k - 2];
    }
    TRANSFORM.map(|weights| weights.iter().zip(&polynomials).map(|(a, b)| a * b).sum())
}

pub(super) struct Series {
    /// The coefficients of the function, and of its integral from −1.
    coefficients: [[f64; 2]; POINTS + 1],
}

impl Series {
    /// The polynomial through these `values` at the [`NODES`].
    pub fn new(values: &[f64; POINTS]) -> Self {
        let (transform, mut sums) = (&*TRANSFORM, [0.0; POINTS]);
        on_lanes!(_unit => for (value, weights) in values.iter().zip(transform) {
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum += weight * value;
            }
        });
        let mut own = [0.0; POINTS + 2];
        own[..POINTS].copy_from_slice(&sums);
        let mut coefficients = [[own[0], 0.0]; POINTS + 1];
        for k in 1..=POINTS {
            let below = if k == 1 { 2.0 * own[0] } else { own[k - 1] };
            let integral = (below - own[k + 1]) * (0.5 / k as f64);
            coefficients[k] = [own[k], integral];
            coefficients[0][1] += if k % 2 == 1 { integral } else { -integral };
        }
        Self { coefficients }
    }

    /// A generous guess at the error of the integral anywhere.
    pub fn error(&self) -> f64 {
        self.coefficients[POINTS - 2][0].abs() + self.coefficients[POINTS - 1][0].abs()
    }

    /// The integral from −1 to 1.
    pub fn total(&self) -> f64 {
        self.coefficients.iter().map(|it| it[1]).sum()
    }

    /// The x from `low` on at which the integral is `level`, by Newton's method in a bracket.
    pub fn reaching(&self, level: f64, mut low: f64) -> f64 {
        let (mut high, mut x) = (1.0, if low > -1.0 { low } else { 0.5 });
        for _ in 0..100 {
            let [slope, integral] = self.at(x);
            *(if integral < level {
                &mut low
            } else {
                &mut high
            }) = x;
            let next = x + (level - integral) / slope;
            if !(low..=high).contains(&next) {
                x = (low + high) / 2.0;
            } else if (level - integral).abs() < 1e-5 * level && (next - x).abs() < 1e-5 {
                return next;
            } else {
                x = next;
            }
        }
        x
    }

    /// The function and its integral, by Clenshaw's recurrence.
    fn at(&self, x: f64) -> [f64; 2] {
        let (mut next, mut after) = ([0.0; 2], [0.0; 2]);
        for it in self.coefficients[1..].iter().rev() {
            (next, after) = ([0, 1].map(|k| 2.0 * x * next[k] + (it[k] - after[k])), next);
        }
        [0, 1].map(|k| self.coefficients[0][k] + x * next[k] - after[k])
    }
}
