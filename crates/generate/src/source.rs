//! Where a design's uniform numbers come from.

use survlab_core::formula::{Extension, Operand};
use survlab_core::{Frame, StreamKey, open_uniform};

use crate::distribution::{self, minus_logs};
use crate::{DesignError, Term, usage};

/// Lattice rows that stand for the population. They calibrate censoring rates to about 0.1%.
pub const POPULATION_ROWS: usize = 1 << 16;

/// A truth is a mean over this many randomly shifted lattices, whose spread gives its error.
pub(crate) const LATTICES: usize = 16;
/// They grow by blocks of this many rows.
pub(crate) const BLOCK_ROWS: usize = 4096;
/// They stop when the error is this share of the SD between subjects, as that of a random sample
/// of 6 million is.
pub(crate) const TOLERANCE: f64 = 4e-4;
/// So large a population reaches tails where a formula may be undefined, such as the logarithm
/// of a normal age. This many blocks are passed over for that.
pub(crate) const MOST_UNDEFINED: usize = 8;

/// Uniform columns for the draws of a design.
///
/// Each column has its own stream, so the first rows do not depend on how many are drawn.
#[derive(Clone, Debug)]
pub struct Source(Points);

#[derive(Clone, Debug)]
enum Points {
    Random(StreamKey),
    Lattice {
        last_prime: u32,
        shifts: Option<StreamKey>,
        skipped: u64,
    },
}

impl Source {
    /// Random numbers from the streams below `key`.
    pub fn random(key: StreamKey) -> Self {
        Self(Points::Random(key))
    }

    /// The points frac(i·√p), with a new prime p for each column. They fill the unit cube
    /// evenly, so means over them are far closer to expectations than random means are.
    pub fn lattice() -> Self {
        Self(Points::Lattice {
            last_prime: 1,
            shifts: None,
            skipped: 0,
        })
    }

    /// The lattice after its first `skipped` rows, with each column shifted at random, modulo 1.
    /// Means under different numbers are independent and unbiased.
    pub(crate) fn shifted_lattice(number: usize, skipped: usize) -> Self {
        // The truth is the design's, so the study's seed has no part in it.
        let shifts = StreamKey::new(0).child("population").index(number as u64);
        Self(Points::Lattice {
            last_prime: 1,
            shifts: Some(shifts),
            skipped: skipped as u64,
        })
    }

    /// Whether its rows stand for the population, and are no sample.
    pub(crate) fn is_lattice(&self) -> bool {
        matches!(self.0, Points::Lattice { .. })
    }

    /// The root of random streams for draws too many to give each a column of the lattice.
    pub(crate) fn streams(&self, label: &str) -> StreamKey {
        match self.0 {
            Points::Random(key) => key.child(label),
            Points::Lattice {
                shifts, skipped, ..
            } => shifts
                .unwrap_or(StreamKey::new(0))
                .index(skipped)
                .child(label),
        }
    }

    /// A column of Exp(1) draws.
    pub(crate) fn exponentials(&mut self, label: &str, rows: usize) -> Vec<f64> {
        let mut values = self.uniforms(label, rows);
        minus_logs(&mut values);
        values
    }

    /// A column strictly between 0 and 1. Give each use its own `label`.
    pub(crate) fn uniforms(&mut self, label: &str, rows: usize) -> Vec<f64> {
        match &mut self.0 {
            Points::Random(key) => key.child(label).uniforms(rows),
            Points::Lattice {
                last_prime,
                shifts,
                skipped,
            } => {
                *last_prime += 1;
                while (2..=last_prime.isqrt()).any(|factor| *last_prime % factor == 0) {
                    *last_prime += 1;
                }
                // The fraction in 64-bit fixed point, where wrapping takes the fractional part.
                let fixed = |fraction: f64| (fraction * (1u128 << 64) as f64) as u64;
                let step = fixed(f64::from(*last_prime).sqrt().fract());
                let stream = shifts.map(|key| key.index((*last_prime).into()).stream());
                let shift = stream.map_or(0, |mut it| fixed(open_uniform(&mut it)));
                let start = step.wrapping_mul(*skipped).wrapping_add(shift);
                let point = |row| (step.wrapping_mul(row).wrapping_add(start) >> 12) as f64 + 0.5;
                let scale = (1u64 << 52) as f64;
                (1..=rows as u64).map(|row| point(row) / scale).collect()
            }
        }
    }

    /// The values of `term` on the rows of `frame`, with a fresh draw for each distribution in it.
    ///
    /// # Errors
    /// On a mistake in the formula, an impossible parameter, or a value that is not finite.
    pub fn draw(&mut self, term: &Term, frame: &Frame) -> Result<Vec<f64>, DesignError> {
        term.finite(self.draw_any(term, frame)?)
    }

    /// The same, but the values may be missing or infinite.
    pub(crate) fn draw_any(&mut self, term: &Term, frame: &Frame) -> Result<Vec<f64>, DesignError> {
        let mut draws = Draws {
            source: self,
            key: &term.key,
            columns: 0,
        };
        term.formula
            .evaluate_with(frame, Some(&mut draws))
            .map_err(|mut error| {
                let name = &term.formula.text()[error.span.clone()];
                let usage = usage::of(name);
                if !usage.is_empty() && usage::names().all(|ours| ours != name) {
                    error.message = format!("`{name}` is not known here; {usage}");
                }
                DesignError::in_formula(&term.key, error)
            })
    }
}

struct Draws<'a> {
    source: &'a mut Source,
    key: &'a str,
    columns: usize,
}

impl Extension for Draws<'_> {
    fn names(&self) -> Vec<&'static str> {
        usage::names().collect()
    }

    fn call(
        &mut self,
        name: &str,
        arguments: &[Operand<'_>],
        rows: usize,
    ) -> Result<Vec<f64>, String> {
        distribution::draw(name, arguments, || {
            self.columns += 1;
            let label = format!("{}#{}", self.key, self.columns);
            self.source.uniforms(&label, rows)
        })
    }
}
