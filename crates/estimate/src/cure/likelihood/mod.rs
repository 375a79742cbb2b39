//! The log-likelihood and its derivatives, for a vector of subjects at a time.
//!
//! A subject's likelihood is p·G + (1 − p)·c, where c marks censoring and G sums
//! ±w·Su(end − x) over the possible origins x and the two ends of the event interval. For an
//! exact time it sums w times the density instead.

mod block;
mod terms;
#[cfg(test)]
mod tests;
mod totals;

use survlab_core::sample::Interval;

use super::design::Columns;
use super::maximise::Evaluation;
use super::origins::Origins;
use super::sieve::Sieve;
use block::Block;
pub(super) use block::Seen;
use survlab_core::vector::exp;
use survlab_core::vector::{Lanes, Unit, WIDTH, on_lanes};
use terms::TermSums;
use totals::{SubjectLanes, Totals};

/// The likelihood of the incidence coefficients, the latency coefficients and γ, in that order.
pub(super) struct Likelihood<'a> {
    sieve: &'a Sieve,
    blocks: Vec<Block>,
    /// For each block, the incidence columns and then the latency columns.
    columns: Vec<[f64; WIDTH]>,
    incidence: usize,
    coefficients: usize,
}

impl<'a> Likelihood<'a> {
    pub fn new(events: &[Interval], origins: &Origins, sieve: &'a Sieve, design: &Columns) -> Self {
        let blocks = Block::group(events, origins);
        let mut columns = Vec::with_capacity(blocks.len() * design.coefficients());
        for block in &blocks {
            let all = design.incidence.iter().chain(&design.latency);
            columns.extend(all.map(|column| block.rows.map(|row| column[row])));
        }
        Self {
            sieve,
            blocks,
            columns,
            incidence: design.incidence.len(),
            coefficients: design.coefficients(),
        }
    }

    pub fn evaluate(&self, parameters: &[f64]) -> Evaluation {
        on_lanes!(unit => self.evaluate_on(unit, parameters))
    }

    #[inline(always)]
    fn evaluate_on<U: Unit>(&self, unit: U, parameters: &[f64]) -> Evaluation {
        let (psi, gamma) = parameters.split_at(self.coefficients);
        let (zero, one) = (unit.splat(0.0), unit.splat(1.0));
        let mut sums = TermSums::new(unit, self.sieve, gamma);
        let mut totals = Totals::new(unit, parameters.len(), gamma.len());
        let mut columns = vec![zero; psi.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            let (mut log_cure_odds, mut log_risk) = (zero, zero);
            for (j, column) in columns.iter_mut().enumerate() {
                *column = unit.load_array(&self.columns[index * psi.len() + j]);
                match j < self.incidence {
                    true => log_cure_odds = log_cure_odds - *column * psi[j],
                    false => log_risk += *column * psi[j],
                }
            }
            let cure_odds = match self.incidence {
                0 => zero,
                _ => exp(unit, at_most(unit, log_cure_odds, 700.0)),
            };
            let susceptible = one / (cure_odds + 1.0);
            let (incidence, latency) = columns.split_at(self.incidence);
            let subjects = SubjectLanes {
                susceptible,
                cured: cure_odds * susceptible,
                // The Hessian holds the square of the risk, which must not overflow.
                risk: exp(unit, at_most(unit, log_risk, 300.0)),
                incidence,
                latency,
            };
            sums.collect(block, subjects.risk);
            totals.add(block, &subjects, &sums, gamma);
        }
        totals.finish()
    }
}

#[inline(always)]
fn at_most<U: Unit>(unit: U, values: U::Lanes, limit: f64) -> U::Lanes {
    values.if_below(unit.splat(limit), values, unit.splat(limit))
}
