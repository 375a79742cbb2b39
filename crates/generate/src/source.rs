//! Where a design's uniform numbers come from.

use survlab_core::formula::{Extension, Operand};
use survlab_core::{Frame, StreamKey};

use crate::distribution::{self, minus_logs};
use crate::lattice::{Construction, Lattice};
use crate::{DesignError, Term, usage};

/// Lattice rows that stand for the population. They calibrate censoring rates to about 0.1%.
pub const POPULATION_ROWS: usize = 1 << 16;

/// A truth is a mean over this many randomly shifted lattices, whose spread gives its error.
pub(crate) const LATTICES: usize = 16;
/// The number of rows by which the lattices grow at a time.
pub(crate) const BLOCK_ROWS: usize = 4096;
/// The lattices stop growing when the error is this share of the SD between subjects, which is the error of
/// a random sample of 6 million.
pub(crate) const TOLERANCE: f64 = 4e-4;
/// The most blocks that may be skipped because a formula is undefined in them. So large a population
/// reaches tails where that happens, as with the logarithm of a normal age.
pub(crate) const MOST_UNDEFINED: usize = 8;

/// Uniform columns for the draws of a design.
///
/// Each column has its own stream, so the first rows do not depend on how many are drawn.
#[derive(Clone, Debug)]
pub struct Source(Points);

#[derive(Clone, Debug)]
enum Points {
    Random(StreamKey),
    Lattice(Lattice),
}

impl Source {
    /// Random numbers from the streams below `key`.
    pub fn random(key: StreamKey) -> Self {
        Self(Points::Random(key))
    }

    /// Points that fill the unit cube evenly, so that means over them are far closer to
    /// expectations than random means are. They do so best in a power of 2 of rows.
    pub fn lattice() -> Self {
        Self::shifted_lattice(0, 0)
    }

    /// The lattice after its first `skipped` rows, with each column shifted at random, modulo 1.
    /// Means under different numbers are independent and unbiased.
    pub(crate) fn shifted_lattice(number: usize, skipped: usize) -> Self {
        let lattice = Lattice::new(Construction::RankOne, Some(number), skipped);
        Self(Points::Lattice(lattice))
    }

    /// As [`shifted_lattice`](Self::shifted_lattice), with a Kronecker sequence, which may have no `shift`.
    /// The families `itr`, `ushape` and `cure` set up their own censoring and truths on it, and their
    /// reference tables rest on that.
    pub fn kronecker(shift: Option<usize>, skipped: usize) -> Self {
        let lattice = Lattice::new(Construction::Kronecker, shift, skipped);
        Self(Points::Lattice(lattice))
    }

    /// Whether the source is a lattice that represents the population, and not a random sample.
    pub(crate) fn is_lattice(&self) -> bool {
        matches!(self.0, Points::Lattice(_))
    }

    /// The root of random streams for draws too many to give each a column of the lattice.
    pub(crate) fn streams(&self, label: &str) -> StreamKey {
        match &self.0 {
            Points::Random(key) => key.child(label),
            Points::Lattice(lattice) => lattice.streams().child(label),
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
            Points::Lattice(lattice) => lattice.column(rows),
        }
    }

    /// The values of `term` on the rows of `frame`, with a fresh draw for each distribution in it.
    ///
    /// # Errors
    /// On a mistake in the formula, an impossible parameter, or a value that is not finite.
    pub fn draw(&mut self, term: &Term, frame: &Frame) -> Result<Vec<f64>, DesignError> {
        term.finite(self.draw_any(term, frame)?)
    }

    /// As [`draw`](Self::draw), but the values may be missing or infinite.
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
