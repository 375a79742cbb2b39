//! Polynomials that are orthonormal on a sample, as R's `poly` makes them.

use serde::{Deserialize, Serialize};

/// A polynomial whose sum of squares is below this share of its bound is rounding error.
const NEGLIGIBLE: f64 = 1e-20;

/// The recurrence p₀ = 1, pₖ₊₁ = (x − aₖ)·pₖ − (sₖ/sₖ₋₁)·pₖ₋₁, where sₖ is the sum of squares of pₖ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Polynomial {
    /// s₀, the number of values that it was made from.
    count: f64,
    /// aₖ and sₖ₊₁, for k = 0, 1, ….
    steps: Vec<(f64, f64)>,
}

impl Polynomial {
    /// The polynomials of `values` up to `degree`, or as far as there are distinct values for.
    pub fn of(values: &[f64], degree: usize) -> Self {
        let (count, mut steps) = (values.len() as f64, Vec::new());
        let (mut before, mut current) = (vec![0.0; values.len()], vec![1.0; values.len()]);
        let (mut squares, mut ratio, mut variance) = (count, 0.0, None);
        for _ in 0..degree {
            let moment: f64 = values.iter().zip(&current).map(|(x, p)| x * p * p).sum();
            let centre = moment / squares;
            raise(values, centre, ratio, &mut before, &mut current);
            let next: f64 = current.iter().map(|p| p * p).sum();
            ratio = next / squares;
            if !(ratio > NEGLIGIBLE * *variance.get_or_insert(ratio) && next.is_normal()) {
                break;
            }
            squares = next;
            steps.push((centre, squares));
        }
        // A constant still has a column, which a fit then finds aliased.
        if steps.is_empty() {
            steps.push((0.0, 1.0));
        }
        Self { count, steps }
    }

    /// The highest degree.
    pub fn size(&self) -> usize {
        self.steps.len()
    }

    /// Each polynomial of degree 1 and up, at each of `values`.
    pub fn columns(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let (mut before, mut current) = (vec![0.0; values.len()], vec![1.0; values.len()]);
        let (mut squares, mut ratio) = (self.count, 0.0);
        let column = |&(centre, next): &(f64, f64)| {
            raise(values, centre, ratio, &mut before, &mut current);
            (ratio, squares) = (next / squares, next);
            current.iter().map(|p| p / next.sqrt()).collect()
        };
        self.steps.iter().map(column).collect()
    }
}

/// One step of the recurrence.
fn raise(values: &[f64], centre: f64, ratio: f64, before: &mut [f64], current: &mut [f64]) {
    for ((x, before), current) in values.iter().zip(before).zip(current) {
        (*before, *current) = (*current, (x - centre) * *current - ratio * *before);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On −1, 0 and 1 they are x/√2 and (3x² − 2)/√6, and there is no cubic.
    #[test]
    fn three_points_give_the_polynomials_of_hand_algebra() {
        let columns = Polynomial::of(&[9.0, 10.0, 11.0], 3).columns(&[12.0]);
        assert_eq!(columns.len(), 2);
        assert!((columns[0][0] - 2.0 / 2.0_f64.sqrt()).abs() < 1e-14);
        assert!((columns[1][0] - 10.0 / 6.0_f64.sqrt()).abs() < 1e-14);
    }
}
