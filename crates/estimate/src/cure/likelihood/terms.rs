//! The inner loop: sums of ±w·Su over a block's possible origins.

use super::at_most;
use super::block::Block;
use crate::cure::origins::Origins;
use crate::cure::sieve::{Sieve, Tail};
use crate::vector::exponential::exp;
use crate::vector::lanes::{Lanes, Unit, WIDTH};

/// M_k at the current term, and the sums of ±w·Su times M_k, M_k² and M_k·M_(k−1).
#[derive(Clone, Copy)]
struct Spline<L> {
    value: L,
    first: L,
    square: L,
    with_previous: L,
}

/// All that the derivatives need from a block's terms.
pub(super) struct TermSums<U: Unit> {
    unit: U,
    /// G = Σ ±w·Su.
    pub survival: U::Lanes,
    splines: Vec<Spline<U::Lanes>>,
}

impl<U: Unit> TermSums<U> {
    #[inline(always)]
    pub fn new(unit: U, splines: usize) -> Self {
        let zero = unit.splat(0.0);
        let spline = Spline {
            value: zero,
            first: zero,
            square: zero,
            with_previous: zero,
        };
        Self {
            unit,
            survival: zero,
            splines: vec![spline; splines],
        }
    }

    /// Σ ±w·Su·M_k.
    #[inline(always)]
    pub fn first(&self, k: usize) -> U::Lanes {
        self.splines[k].first
    }

    /// Σ ±w·Su·M_k·M_l for l ≤ k. An I-spline has reached 1 before the next but one starts,
    /// so a term costs K operations and not K².
    #[inline(always)]
    pub fn product(&self, k: usize, l: usize) -> U::Lanes {
        match k - l {
            0 => self.splines[k].square,
            1 => self.splines[k].with_previous,
            _ => self.splines[k].first,
        }
    }

    /// Replaces the sums with those of `block`, whose subjects have exp(θ'z) = `risk`.
    #[inline(always)]
    pub fn collect(
        &mut self,
        block: &Block,
        origins: &Origins,
        sieve: &Sieve,
        risk: U::Lanes,
        gamma: &[f64],
    ) {
        let (unit, zero) = (self.unit, self.unit.splat(0.0));
        self.survival = zero;
        for spline in &mut self.splines {
            (spline.first, spline.square, spline.with_previous) = (zero, zero, zero);
        }
        let (counts, tau) = (
            unit.load_array(&block.origin_counts),
            unit.splat(sieve.tau()),
        );
        for step in 0..block.origin_counts[WIDTH - 1] as usize {
            let (mut points, mut masses) = ([0.0; WIDTH], [0.0; WIDTH]);
            for lane in 0..WIDTH {
                let at = block.last_origin[lane].min(block.first_origin[lane] + step);
                (points[lane], masses[lane]) = (origins.points[at], origins.masses[at]);
            }
            let masses = unit
                .splat(step as f64)
                .if_below(counts, unit.load_array(&masses), zero);
            for end in block.ends() {
                let time = unit.load_array(&end.times) - unit.load_array(&points);
                let mut weight = masses * unit.load_array(&end.weights);
                if sieve.tail == Tail::Zero {
                    weight = tau.if_below(time, zero, weight);
                }
                let hazard = self.set_splines(sieve, end.spans, time, gamma);
                self.add(weight * exp(unit, zero - hazard * risk), end.spans);
            }
        }
    }

    /// Evaluates the I-splines that the first `spans` spans touch, and returns Λ0(`time`).
    #[inline(always)]
    fn set_splines(
        &mut self,
        sieve: &Sieve,
        spans: usize,
        time: U::Lanes,
        gamma: &[f64],
    ) -> U::Lanes {
        let zero = self.unit.splat(0.0);
        let (mut hazard, mut started) = (zero, zero);
        let splines = self.splines.iter_mut().zip(gamma);
        for (span, (spline, &coefficient)) in sieve.spans[..spans].iter().zip(splines) {
            let passed = (time - span.start) * span.inverse_width;
            let passed = zero.if_below(passed, passed, zero);
            let u = at_most(self.unit, passed, 1.0);
            let mut rise = u * u;
            let mut finish = u + u - rise;
            if span.continues {
                (rise, finish) = (rise + (passed - u), finish + (passed - u));
            }
            spline.value = started + finish * span.finishing;
            hazard += spline.value * coefficient;
            started = rise * span.starting;
        }
        self.splines[spans].value = started;
        hazard + started * gamma[spans]
    }

    #[inline(always)]
    fn add(&mut self, term: U::Lanes, spans: usize) {
        self.survival += term;
        let mut previous = self.unit.splat(0.0);
        for spline in &mut self.splines[..=spans] {
            let product = term * spline.value;
            spline.first += product;
            spline.square += product * spline.value;
            spline.with_previous += product * previous;
            previous = spline.value;
        }
    }
}
