//! The inner loop: sums of ±w·Su over a block's possible origins.
//!
//! Each stage runs over all the origins. Its iterations are then independent, and it need
//! visit only the few spans that the block's times fall in.

use std::ops::Range;

use super::at_most;
use super::block::{Block, Seen};
use crate::cure::origin_distribution::SLICES;
use crate::cure::sieve::{Sieve, Span, Tail};
use survlab_core::vector::exp;
use survlab_core::vector::{Lanes, Unit};

/// The sums of ±w·Su times M_k, M_k² and M_k·M_(k−1).
#[derive(Clone, Copy)]
struct Moments<L> {
    first: L,
    square: L,
    with_previous: L,
}

/// The working values of one possible origin's term at one end, for each lane.
#[derive(Clone, Copy)]
struct Contribution<L> {
    /// The time from the origin to the end of the interval.
    time: L,
    /// Λ0(`time`), and then ±w·Su(`time`).
    value: L,
}

/// All that the derivatives need from a block's terms.
pub(super) struct TermSums<'a, U: Unit> {
    unit: U,
    sieve: &'a Sieve,
    gamma: &'a [f64],
    /// G = Σ ±w·Su.
    pub survival: U::Lanes,
    moments: Vec<Moments<U::Lanes>>,
    terms: [Contribution<U::Lanes>; SLICES],
    /// M_k at each term, from the first I-spline that is still rising.
    splines: Vec<[U::Lanes; SLICES]>,
}

impl<'a, U: Unit> TermSums<'a, U> {
    #[inline(always)]
    pub fn new(unit: U, sieve: &'a Sieve, gamma: &'a [f64]) -> Self {
        let zero = unit.splat(0.0);
        let moments = Moments {
            first: zero,
            square: zero,
            with_previous: zero,
        };
        let term = Contribution {
            time: zero,
            value: zero,
        };
        Self {
            unit,
            sieve,
            gamma,
            survival: zero,
            moments: vec![moments; gamma.len()],
            terms: [term; SLICES],
            splines: vec![[zero; SLICES]; gamma.len()],
        }
    }

    /// Σ ±w·Su·M_k.
    #[inline(always)]
    pub fn first(&self, k: usize) -> U::Lanes {
        self.moments[k].first
    }

    /// Σ ±w·Su·M_k·M_l for l ≤ k. An I-spline has reached 1 before the next but one starts,
    /// so three sums for each k give them all.
    #[inline(always)]
    pub fn product(&self, k: usize, l: usize) -> U::Lanes {
        match k - l {
            0 => self.moments[k].square,
            1 => self.moments[k].with_previous,
            _ => self.moments[k].first,
        }
    }

    /// Replaces the sums with those of `block`, whose subjects have exp(θ'z) = `risk`.
    #[inline(always)]
    pub fn collect(&mut self, block: &Block, risk: U::Lanes) {
        let (unit, zero) = (self.unit, self.unit.splat(0.0));
        self.survival = zero;
        for sums in &mut self.moments {
            (sums.first, sums.square, sums.with_previous) = (zero, zero, zero);
        }
        let count = block.origins.len();
        for (end, sign) in block.ends().iter().zip([1.0, -1.0]) {
            for (term, origins) in self.terms.iter_mut().zip(&block.origins) {
                term.time = unit.load_array(end) - unit.load_array(origins);
            }
            let (longest, shortest) = (self.terms[0].time, self.terms[count - 1].time);
            if let Some(spans) = self
                .sieve
                .spans_between(&shortest.array(), &longest.array())
            {
                self.set_hazards(&spans, count);
                self.set_survivals(sign / count as f64, risk, count);
                if block.seen == Seen::Exactly {
                    self.set_densities(&spans, risk, count);
                }
                self.add_moments(&spans, count);
            }
        }
    }

    /// Evaluates Λ0 and the I-splines that rise in `spans`. Earlier ones are 1, later ones 0.
    #[inline(always)]
    fn set_hazards(&mut self, spans: &Range<usize>, count: usize) {
        let unit = self.unit;
        let risen = spans
            .start
            .checked_sub(1)
            .map_or(0.0, |k| self.sieve.spans[k].starting);
        let base = self.gamma[..spans.start].iter().sum::<f64>() + risen * self.gamma[spans.start];
        let terms = &mut self.terms[..count];
        for (term, spline) in terms.iter_mut().zip(&mut self.splines[spans.start]) {
            term.value = unit.splat(base);
            *spline = unit.splat(risen);
        }
        for k in spans.clone() {
            let (span, gamma) = (self.sieve.spans[k], [self.gamma[k], self.gamma[k + 1]]);
            let (before, after) = self.splines.split_at_mut(k + 1);
            for ((term, finishing), starting) in
                terms.iter_mut().zip(&mut before[k]).zip(&mut after[0])
            {
                let passed = passed(unit, &span, term.time);
                let u = at_most(unit, passed, 1.0);
                let mut rise = u * u;
                let mut finish = u + u - rise;
                if span.continues {
                    (rise, finish) = (rise + (passed - u), finish + (passed - u));
                }
                let (finish, rise) = (finish * span.finishing, rise * span.starting);
                *finishing += finish;
                *starting = rise;
                term.value += finish * gamma[0] + rise * gamma[1];
            }
        }
    }

    #[inline(always)]
    fn set_survivals(&mut self, weight: f64, risk: U::Lanes, count: usize) {
        let (unit, zero) = (self.unit, self.unit.splat(0.0));
        let last_time = unit.splat(match self.sieve.tail {
            Tail::Zero => self.sieve.tau(),
            Tail::Linear => f64::INFINITY,
        });
        let (weight, rate) = (unit.splat(weight), zero - risk);
        for term in &mut self.terms[..count] {
            let weight = last_time.if_below(term.time, zero, weight);
            term.value = weight * exp(unit, term.value * rate);
        }
    }

    /// An exact time's terms are those of a shrinking interval over its width: minus their
    /// derivatives in time. This adds the parts in the I-splines' slopes, and leaves w times the
    /// density for `add_moments`. No exact time is before 0 or after τ.
    #[inline(always)]
    fn set_densities(&mut self, spans: &Range<usize>, risk: U::Lanes, count: usize) {
        let (unit, zero, one) = (self.unit, self.unit.splat(0.0), self.unit.splat(1.0));
        for (index, term) in self.terms[..count].iter_mut().enumerate() {
            let mut hazard = zero;
            let (mut last_u, mut last_spline, mut last_part) = (one, one, zero);
            for k in spans.start..spans.end + 1 {
                let u = match k < spans.end {
                    true => at_most(unit, passed(unit, &self.sieve.spans[k], term.time), 1.0),
                    false => zero,
                };
                let slope = (last_u - u) * self.sieve.steepest(k);
                hazard += slope * self.gamma[k];
                let (spline, part) = (self.splines[k][index], zero - term.value * slope);
                let sums = &mut self.moments[k];
                sums.first += part;
                sums.square += part * spline * 2.0;
                sums.with_previous += part * last_spline + last_part * spline;
                (last_u, last_spline, last_part) = (u, spline, part);
            }
            term.value = term.value * hazard * risk;
        }
    }

    #[inline(always)]
    fn add_moments(&mut self, spans: &Range<usize>, count: usize) {
        let terms = &self.terms[..count];
        let mut total = self.unit.splat(0.0);
        for term in terms {
            total += term.value;
        }
        self.survival += total;
        for sums in &mut self.moments[..spans.start] {
            sums.first += total;
            sums.square += total;
            sums.with_previous += total;
        }
        for k in spans.start..spans.end + 1 {
            let mut sums = self.moments[k];
            for (index, (term, &spline)) in terms.iter().zip(&self.splines[k]).enumerate() {
                let product = term.value * spline;
                sums.first += product;
                sums.square += product * spline;
                sums.with_previous += match k == spans.start {
                    true => product,
                    false => product * self.splines[k - 1][index],
                };
            }
            self.moments[k] = sums;
        }
    }
}

/// How many widths of `span` have passed since its start; 0 before it.
#[inline(always)]
fn passed<U: Unit>(unit: U, span: &Span, time: U::Lanes) -> U::Lanes {
    let (passed, zero) = ((time - span.start) * span.inverse_width, unit.splat(0.0));
    zero.if_below(passed, passed, zero)
}
