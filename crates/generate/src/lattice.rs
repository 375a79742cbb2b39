//! Points that fill the unit cube evenly, so that means over them are close to expectations.
//!
//! Fractions are in 64-bit fixed point, where wrapping takes the fractional part.

use survlab_core::{StreamKey, open_uniform};

/// Column k has this to the power k for its multiplier, as in Korobov's lattices, so any run of
/// neighbouring columns is as even as the first. A search chose it for its worst-case error on
/// functions with square-integrable mixed derivatives: for 2 to 16 columns and 2¹² to 2¹⁷ rows, the
/// square of that error is within 2.4 times the least of any candidate.
const GENERATOR: u64 = 70867;

/// How the columns of a [`Lattice`] are made.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Construction {
    /// Row i of a column is frac(φ(i)·z), where φ mirrors the binary digits of i about the point
    /// and z is the column's multiplier. The first 2ᵏ rows are then a rank-1 lattice, for every k.
    RankOne,
    /// Row i of a column is frac(i·√p), with a new prime p for each. Its first three columns are
    /// nearly dependent, since 7√2 + 6√3 + 3√5 is within 4e-6 of 27, which can bias a share by 0.003.
    Kronecker,
}

/// Evenly spread points, one column at a time.
#[derive(Clone, Debug)]
pub(crate) struct Lattice {
    construction: Construction,
    /// The power of the last column or, in a Kronecker sequence, its prime.
    last: u32,
    /// The root of the random shifts of the columns, modulo 1, if they have any.
    shifts: Option<StreamKey>,
    /// The number of rows that come before these.
    skipped: u64,
}

impl Lattice {
    /// Means under different numbers of the `shift` are independent and unbiased.
    pub fn new(construction: Construction, shift: Option<usize>, skipped: usize) -> Self {
        // The truth is the design's, so the study's seed has no part in it.
        let shifts = |number: usize| StreamKey::new(0).child("population").index(number as u64);
        Self {
            construction,
            last: 1,
            shifts: shift.map(shifts),
            skipped: skipped as u64,
        }
    }

    /// The root of random streams that belong to these rows alone.
    pub fn streams(&self) -> StreamKey {
        self.shifts.unwrap_or(StreamKey::new(0)).index(self.skipped)
    }

    /// The next column, strictly between 0 and 1.
    pub fn column(&mut self, rows: usize) -> Vec<f64> {
        self.last += 1;
        let rows = self.skipped..self.skipped + rows as u64;
        match self.construction {
            Construction::RankOne => {
                let multiplier = GENERATOR.wrapping_pow(self.last);
                self.shifted(rows.map(|row| row.reverse_bits().wrapping_mul(multiplier)))
            }
            Construction::Kronecker => {
                while (2..=self.last.isqrt()).any(|factor| self.last.is_multiple_of(factor)) {
                    self.last += 1;
                }
                let step = fixed(f64::from(self.last).sqrt().fract());
                self.shifted(rows.map(|row| step.wrapping_mul(row + 1)))
            }
        }
    }

    fn shifted(&self, fractions: impl Iterator<Item = u64>) -> Vec<f64> {
        let stream = self.shifts.map(|key| key.index(self.last.into()).stream());
        let shift = stream.map_or(0, |mut stream| fixed(open_uniform(&mut stream)));
        let scale = (1u64 << 52) as f64;
        let point = |fraction: u64| ((fraction.wrapping_add(shift) >> 12) as f64 + 0.5) / scale;
        fractions.map(point).collect()
    }
}

fn fixed(fraction: f64) -> u64 {
    (fraction * (1u128 << 64) as f64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_three_of_the_first_columns_give_a_share_more_closely_than_random_points() {
        const ROWS: usize = 1 << 16;
        let mut lattice = Lattice::new(Construction::RankOne, Some(0), 0);
        let columns = Vec::from_iter((0..8).map(|_| lattice.column(ROWS)));
        for (first, a) in columns.iter().enumerate() {
            for (second, b) in columns[..first].iter().enumerate() {
                for c in &columns[..second] {
                    let inside = (0..ROWS).filter(|&row| a[row] + b[row] + c[row] < 1.0);
                    // The standard error of random points, which a third of their shares would exceed.
                    assert!((inside.count() as f64 / ROWS as f64 - 1.0 / 6.0).abs() < 1.45e-3);
                }
            }
        }
    }
}
