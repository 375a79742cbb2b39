//! A function on (−1, 1) as a Chebyshev series, with its integral and the inverse of that.

use std::f64::consts::PI;
use std::sync::LazyLock;

pub(super) const POINTS: usize = 16;
const HALF: usize = POINTS / 2;
const DEGREE: f64 = (POINTS - 1) as f64;

/// The Chebyshev nodes at which the function is evaluated, from −1 to 1, with both ends.
pub(super) static NODES: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| std::array::from_fn(|j| -libm::cos(PI * j as f64 / DEGREE)));

/// The matrix that turns the values at the nodes into Chebyshev coefficients.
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

/// [`TRANSFORM`] for the even coefficients and for the odd ones, on the first half of the nodes. The second
/// half mirrors it, with the sign changed for odd coefficients.
static FOLDED: LazyLock<[[[f64; HALF]; HALF]; 2]> = LazyLock::new(|| {
    [0, 1].map(|parity| {
        std::array::from_fn(|j| std::array::from_fn(|k| TRANSFORM[j][2 * k + parity]))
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

/// A polynomial, by its even Chebyshev coefficients and its odd ones.
pub(super) struct Series([[f64; HALF]; 2]);

/// The coefficients of a polynomial, each beside that of its integral from −1.
pub(super) struct Integral {
    coefficients: [[f64; 2]; POINTS + 1],
}

impl Series {
    /// The polynomial through these `values` at the [`NODES`].
    pub fn new(values: &[f64; POINTS]) -> Self {
        let [to_even, to_odd] = &*FOLDED;
        let (mut even, mut odd) = ([0.0; HALF], [0.0; HALF]);
        for j in 0..HALF {
            let (value, mirrored) = (values[j], values[POINTS - 1 - j]);
            for k in 0..HALF {
                even[k] += to_even[j][k] * (value + mirrored);
                odd[k] += to_odd[j][k] * (value - mirrored);
            }
        }
        Self([even, odd])
    }

    /// A generous guess at the error of the integral anywhere.
    pub fn error(&self) -> f64 {
        let [even, odd] = &self.0;
        even[HALF - 1].abs() + odd[HALF - 1].abs()
    }

    /// The integral from −1 to 1, to which odd polynomials add nothing.
    pub fn total(&self) -> f64 {
        let [even, _] = &self.0;
        let area = |k: usize| 2.0 / (1.0 - (4 * k * k) as f64);
        (0..HALF).map(|k| even[k] * area(k)).sum()
    }

    pub fn integral(&self) -> Integral {
        let own = |k: usize| self.0[k % 2].get(k / 2).copied().unwrap_or(0.0);
        let mut coefficients = [[own(0), 0.0]; POINTS + 1];
        for k in 1..=POINTS {
            let below = if k == 1 { 2.0 * own(0) } else { own(k - 1) };
            let integral = (below - own(k + 1)) / (2 * k) as f64;
            coefficients[k] = [own(k), integral];
            coefficients[0][1] += if k % 2 == 1 { integral } else { -integral };
        }
        Integral { coefficients }
    }
}

impl Integral {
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
