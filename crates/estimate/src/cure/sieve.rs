//! The sieve: Λ0(t) = Σ γ_k M_k(t) with γ_k ≥ 0, over quadratic I-splines M_k.

use std::ops::Range;

use survlab_core::{choice, stats};

choice! {
    /// The survival of susceptible subjects after τ, the longest time to event that the data allow.
    Tail {
        /// Survival is zero: whoever is free of the event after τ is cured.
        Zero = "zero",
        /// Λ0 continues with its mean slope between the last interior knot and τ.
        Linear = "linear",
    }
}

/// The stretch between two knots. With u the share of it that has passed, the I-spline of
/// its first knot gains `finishing`·(2u − u²) and that of its second `starting`·u².
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub start: f64,
    pub inverse_width: f64,
    pub finishing: f64,
    pub starting: f64,
    /// Whether both I-splines go on rising after the span at their mean slopes, as in the linear
    /// tail.
    pub continues: bool,
}

/// A time's place in a sieve.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    /// The number of the span that holds the time. The I-splines before that number are 1, and
    /// those after the next are 0.
    pub span: usize,
    /// The share of the span that has passed.
    pub passed: f64,
    /// The I-splines of the span's two knots.
    pub rising: [f64; 2],
}

impl Place {
    /// The I-spline M_k at this place.
    #[inline]
    pub fn spline(&self, k: usize) -> f64 {
        [1.0, self.rising[0], self.rising[1], 0.0][(k + 1).saturating_sub(self.span).min(3)]
    }
}

/// One I-spline for each knot, 0 and τ included. M_k is the integral of the hat function
/// that peaks at knot k, scaled to rise from 0 at the knot before to 1 at the knot after.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sieve {
    pub knots: Vec<f64>,
    pub spans: Vec<Span>,
    pub tail: Tail,
}

impl Sieve {
    /// Up to `interior` knots at equally spaced quantiles of `times`, which lie in (0, `tau`).
    pub fn at_quantiles(times: &mut [f64], interior: usize, tau: f64, tail: Tail) -> Self {
        let quantile = |k: usize| stats::quantile(times, k as f64 / (interior + 1) as f64);
        // Tied times differ by rounding, so knots this close are one.
        Self::with_knots((1..=interior).map(quantile), |_| 1e-9 * tau, tau, tail)
    }

    /// The sieve with those of the rising `interior` knots that are further than their `least_gap`
    /// from the knot before and from `tau`.
    pub fn with_knots(
        interior: impl Iterator<Item = f64>,
        least_gap: impl Fn(f64) -> f64,
        tau: f64,
        tail: Tail,
    ) -> Self {
        let mut knots = vec![0.0];
        for knot in interior {
            let least_gap = least_gap(knot);
            if knot > knots[knots.len() - 1] + least_gap && knot < tau - least_gap {
                knots.push(knot);
            }
        }
        knots.push(tau);
        let spans = knots.windows(2).enumerate().map(|(k, ends)| Span {
            start: ends[0],
            inverse_width: 1.0 / (ends[1] - ends[0]),
            finishing: (ends[1] - ends[0]) / hat_base(&knots, k),
            starting: (ends[1] - ends[0]) / hat_base(&knots, k + 1),
            continues: tail == Tail::Linear && ends[1] == tau,
        });
        Self {
            spans: spans.collect(),
            knots,
            tail,
        }
    }

    /// ⌊n^(1/5)⌋ but at least 3, the default number of interior knots for n subjects. With
    /// fewer, the model with no cure part cannot follow a falling hazard, which then passes for cure.
    pub fn default_knots(subjects: usize) -> usize {
        (1..)
            .take_while(|m: &usize| m.pow(5) <= subjects)
            .count()
            .max(3)
    }

    /// K, the number of I-splines.
    pub fn size(&self) -> usize {
        self.knots.len()
    }

    pub fn tau(&self) -> f64 {
        self.knots[self.size() - 1]
    }

    /// The spans that the times from the least of `shortest` to the greatest of `longest` fall
    /// in; `None` if survival is zero at all of them.
    #[inline(always)]
    pub fn spans_between(&self, shortest: &[f64], longest: &[f64]) -> Option<Range<usize>> {
        let lesser = |a: f64, &b: &f64| if b < a { b } else { a };
        let greater = |a: f64, &b: &f64| if b > a { b } else { a };
        let shortest = shortest.iter().fold(f64::INFINITY, lesser);
        let longest = longest.iter().fold(0.0, greater);
        let begun = |time: f64| self.spans.iter().filter(|span| span.start < time).count();
        (self.tail == Tail::Linear || shortest <= self.tau())
            .then(|| begun(shortest).saturating_sub(1)..begun(longest))
    }

    /// The slope of M_k at knot `k`, from which it falls in a line to 0 at the knots either side.
    #[inline(always)]
    pub fn steepest(&self, k: usize) -> f64 {
        2.0 / hat_base(&self.knots, k)
    }

    /// Where `time`, which is from 0 to τ, lies among the I-splines.
    #[inline]
    pub fn locate(&self, time: f64) -> Place {
        let k = self.spans[1..].partition_point(|span| span.start < time);
        let span = &self.spans[k];
        let u = ((time - span.start) * span.inverse_width).min(1.0);
        let finishing = 1.0 - span.finishing * (1.0 - u) * (1.0 - u);
        Place {
            span: k,
            passed: u,
            rising: [finishing, span.starting * u * u],
        }
    }

    /// The γ for which Λ0(t) = `hazard`·t.
    pub fn constant_hazard(&self, hazard: f64) -> impl Iterator<Item = f64> {
        (0..self.size()).map(move |k| hazard / self.steepest(k))
    }

    /// The γ of `finer` that keep the hazard which `gamma` gives here at each of its knots. The two
    /// hazards are the same throughout if `finer` has all of these knots.
    pub fn carry_over(&self, gamma: &[f64], finer: &Self) -> Vec<f64> {
        let hazard = |time: f64| {
            let k = self.spans[1..].partition_point(|span| span.start <= time);
            let u = ((time - self.spans[k].start) * self.spans[k].inverse_width).min(1.0);
            (1.0 - u) * gamma[k] * self.steepest(k) + u * gamma[k + 1] * self.steepest(k + 1)
        };
        let knots = finer.knots.iter().enumerate();
        Vec::from_iter(knots.map(|(k, &knot)| hazard(knot) / finer.steepest(k)))
    }

    /// Λ0(`time`); infinite beyond τ under the zero tail.
    pub fn cumulative_hazard(&self, gamma: &[f64], time: f64) -> f64 {
        let (mut total, mut last_gain, mut passed) = (0.0, 0.0, 0.0);
        for (span, pair) in self.spans.iter().zip(gamma.windows(2)) {
            passed = (time - span.start) * span.inverse_width;
            let u = passed.clamp(0.0, 1.0);
            last_gain = pair[0] * span.finishing * u * (2.0 - u) + pair[1] * span.starting * u * u;
            total += last_gain;
        }
        match self.tail {
            _ if time <= self.tau() => total,
            Tail::Zero => f64::INFINITY,
            Tail::Linear => total + last_gain * (passed - 1.0),
        }
    }
}

/// The width of the hat function that peaks at knot `k`.
fn hat_base(knots: &[f64], k: usize) -> f64 {
    knots[(k + 1).min(knots.len() - 1)] - knots[k.saturating_sub(1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tied_quantiles_give_one_knot() {
        let sieve = Sieve::at_quantiles(&mut [1.0, 1.0, 1.0, 1.0 + 1e-15, 4.0], 3, 5.0, Tail::Zero);
        assert_eq!(sieve.knots, [0.0, 1.0, 5.0]);
    }

    #[test]
    fn a_constant_hazard_continues_under_the_linear_tail_only() {
        for (tail, beyond) in [(Tail::Linear, 3.5), (Tail::Zero, f64::INFINITY)] {
            let sieve = Sieve::at_quantiles(&mut [0.5, 1.0, 3.0, 4.5], 2, 5.0, tail);
            let gamma: Vec<f64> = sieve.constant_hazard(0.5).collect();
            for (time, expected) in [
                (-1.0, 0.0),
                (0.4, 0.2),
                (2.0, 1.0),
                (5.0, 2.5),
                (7.0, beyond),
            ] {
                let found = sieve.cumulative_hazard(&gamma, time);
                assert!(found == expected || (found - expected).abs() < 1e-14);
            }
        }
    }

    #[test]
    fn a_hazard_carries_over_to_a_sieve_with_more_knots() {
        let mut times = [0.5, 1.0, 3.0, 3.5, 4.5];
        let coarse = Sieve::at_quantiles(&mut times, 1, 5.0, Tail::Linear);
        let finer = Sieve::at_quantiles(&mut times, 3, 5.0, Tail::Linear);
        let gamma = [0.7, 0.0, 1.9];
        let carried = coarse.carry_over(&gamma, &finer);
        for time in [0.3, 1.0, 2.2, 3.2, 4.0, 5.0] {
            let before = coarse.cumulative_hazard(&gamma, time);
            assert!((finer.cumulative_hazard(&carried, time) - before).abs() < 1e-14);
        }
    }

    #[test]
    fn the_number_of_knots_steps_up_at_fifth_powers() {
        assert_eq!(
            [1, 1023, 1024, 3124, 3125].map(Sieve::default_knots),
            [3, 3, 4, 4, 5]
        );
    }
}
