//! The inner loop: sums of ±w·Su over a block's possible origins.
//!
//! Origins are taken in batches, and each stage runs over a whole batch. Its iterations are
//! then independent, and it need visit only the few spans that the batch's times fall in.

use std::ops::Range;

use super::at_most;
use super::block::{Block, End};
use crate::cure::origins::Origins;
use crate::cure::sieve::{Sieve, Tail};
use crate::vector::exponential::exp;
use crate::vector::lanes::{Lanes, Unit, WIDTH};

const BATCH: usize = 16;

/// The sums of ±w·Su times M_k, M_k² and M_k·M_(k−1).
#[derive(Clone, Copy)]
struct Moments<L> {
    first: L,
    square: L,
    with_previous: L,
}

/// One possible origin for each lane, and the working values of its term at one end.
#[derive(Clone, Copy)]
struct Contribution<L> {
    point: L,
    mass: L,
    /// From the origin to the end.
    time: L,
    /// Λ0(`time`), and then ±w·Su(`time`).
    value: L,
}

/// All that the derivatives need from a block's terms.
pub(super) struct TermSums<'a, U: Unit> {
    unit: U,
    origins: &'a Origins,
    sieve: &'a Sieve,
    gamma: &'a [f64],
    /// G = Σ ±w·Su.
    pub survival: U::Lanes,
    moments: Vec<Moments<U::Lanes>>,
    terms: [Contribution<U::Lanes>; BATCH],
    /// M_k at each term, from the first I-spline that is still rising.
    splines: Vec<[U::Lanes; BATCH]>,
}

impl<'a, U: Unit> TermSums<'a, U> {
    #[inline(always)]
    pub fn new(unit: U, origins: &'a Origins, sieve: &'a Sieve, gamma: &'a [f64]) -> Self {
        let zero = unit.splat(0.0);
        let moments = Moments {
            first: zero,
            square: zero,
            with_previous: zero,
        };
        let term = Contribution {
            point: zero,
            mass: zero,
            time: zero,
            value: zero,
        };
        Self {
            unit,
            origins,
            sieve,
            gamma,
            survival: zero,
            moments: vec![moments; gamma.len()],
            terms: [term; BATCH],
            splines: vec![[zero; BATCH]; gamma.len()],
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
        let steps = block.origin_counts[WIDTH - 1] as usize;
        for start in (0..steps).step_by(BATCH) {
            let count = BATCH.min(steps - start);
            self.gather(block, start, count);
            for end in block.ends() {
                let times = unit.load_array(&end.times);
                let longest = (times - self.terms[0].point).array();
                let shortest = (times - self.terms[count - 1].point).array();
                if let Some(spans) = self.sieve.spans_between(&shortest, &longest) {
                    self.set_hazards(times, &spans, count);
                    self.set_survivals(end, risk, count);
                    self.add_moments(&spans, count);
                }
            }
        }
    }

    /// Loads `count` origins from number `start` on. A lane that has run out gets no mass.
    #[inline(always)]
    fn gather(&mut self, block: &Block, start: usize, count: usize) {
        let (unit, counts) = (self.unit, self.unit.load_array(&block.origin_counts));
        for (step, term) in (start..).zip(&mut self.terms[..count]) {
            let (mut points, mut masses) = ([0.0; WIDTH], [0.0; WIDTH]);
            for lane in 0..WIDTH {
                let at = block.last_origin[lane].min(block.first_origin[lane] + step);
                (points[lane], masses[lane]) = (self.origins.points[at], self.origins.masses[at]);
            }
            term.point = unit.load_array(&points);
            let masses = unit.load_array(&masses);
            term.mass = unit
                .splat(step as f64)
                .if_below(counts, masses, unit.splat(0.0));
        }
    }

    /// Evaluates Λ0 and the I-splines that rise in `spans`. Earlier ones are 1, later ones 0.
    #[inline(always)]
    fn set_hazards(&mut self, times: U::Lanes, spans: &Range<usize>, count: usize) {
        let (unit, zero) = (self.unit, self.unit.splat(0.0));
        let risen = spans
            .start
            .checked_sub(1)
            .map_or(0.0, |k| self.sieve.spans[k].starting);
        let base = self.gamma[..spans.start].iter().sum::<f64>() + risen * self.gamma[spans.start];
        let terms = &mut self.terms[..count];
        for (term, spline) in terms.iter_mut().zip(&mut self.splines[spans.start]) {
            (term.time, term.value) = (times - term.point, unit.splat(base));
            *spline = unit.splat(risen);
        }
        for k in spans.clone() {
            let (span, gamma) = (self.sieve.spans[k], [self.gamma[k], self.gamma[k + 1]]);
            let (before, after) = self.splines.split_at_mut(k + 1);
            for ((term, finishing), starting) in
                terms.iter_mut().zip(&mut before[k]).zip(&mut after[0])
            {
                let passed = (term.time - span.start) * span.inverse_width;
                let passed = zero.if_below(passed, passed, zero);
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
    fn set_survivals(&mut self, end: &End, risk: U::Lanes, count: usize) {
        let (unit, zero) = (self.unit, self.unit.splat(0.0));
        let last_time = unit.splat(match self.sieve.tail {
            Tail::Zero => self.sieve.tau(),
            Tail::Linear => f64::INFINITY,
        });
        let (weights, rate) = (unit.load_array(&end.weights), zero - risk);
        for term in &mut self.terms[..count] {
            let weight = last_time.if_below(term.time, zero, term.mass * weights);
            term.value = weight * exp(unit, term.value * rate);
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
