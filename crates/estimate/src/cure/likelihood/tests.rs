//! The vector kernel against the likelihood as written, and against its own differences.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use survlab_core::sample::CureSample;
use survlab_core::{Covariates, StreamKey, open_uniform};

use super::*;
use crate::cure::{CureOptions, Tail};
use survlab_core::vector::at_every_level;

/// A small problem with known, overlapping and wide origins and some exact events, at a random point.
struct Case {
    events: Vec<Interval>,
    origins: Origins,
    sieve: Sieve,
    design: Columns,
    parameters: Vec<f64>,
}

impl Case {
    fn new(
        seed: u64,
        rows: usize,
        knots: usize,
        cure: bool,
        linear: bool,
        sizes: [usize; 2],
    ) -> Self {
        let mut stream = StreamKey::new(seed).stream();
        let mut draw = |low: f64, high: f64| low + (high - low) * open_uniform(&mut stream);
        let (mut origin, mut event) = (Vec::new(), Vec::new());
        for row in 0..rows {
            let left = draw(0.0, 2.0);
            origin.push(Interval::new(left, left + draw(-0.5, 2.0).max(0.0)));
            let seen = left + draw(0.0, 3.0);
            event.push(match row % 4 {
                1 => Interval::new(seen, seen),
                2 => Interval::new(seen + draw(0.0, 4.0), f64::INFINITY),
                _ => Interval::new(seen, seen + draw(0.5, 1.0)),
            });
        }
        let covariates = Covariates::new(rows);
        let sample = CureSample::new(origin, event, covariates).unwrap();
        let mut columns = |count: usize| -> Vec<Vec<f64>> {
            let column = |_| (0..rows).map(|_| draw(-1.0, 1.0)).collect();
            (0..count).map(column).collect()
        };
        let design = Columns {
            incidence: columns(if cure { 1 + sizes[0] } else { 0 }),
            latency: columns(sizes[1]),
        };
        let tail = if cure && !linear {
            Tail::Zero
        } else {
            Tail::Linear
        };
        let mut times: Vec<f64> = (0..20).map(|_| draw(0.1, 3.5)).collect();
        let sieve = Sieve::at_quantiles(&mut times, knots, 4.0, tail);
        let mut parameters: Vec<f64> = (0..design.coefficients())
            .map(|_| draw(-0.7, 0.7))
            .collect();
        parameters.extend(
            sieve
                .constant_hazard(1.0)
                .map(|gamma| gamma * draw(0.2, 1.0)),
        );
        Self {
            origins: Origins::new(&sample, &CureOptions::default()),
            events: sample.event().to_vec(),
            sieve,
            design,
            parameters,
        }
    }

    fn evaluate(&self, parameters: &[f64]) -> Evaluation {
        Likelihood::new(&self.events, &self.origins, &self.sieve, &self.design).evaluate(parameters)
    }

    /// Λ0 from sums of B-splines, by de Boor's recursion.
    fn plain_hazard(&self, gamma: &[f64], time: f64) -> f64 {
        fn b_spline(knots: &[f64], time: f64) -> f64 {
            let last = knots.len() - 1;
            if last == 1 {
                return f64::from(knots[0] < time && time <= knots[1]);
            }
            let ramp = |rise: f64, run: f64| if run > 0.0 { rise / run } else { 0.0 };
            ramp(time - knots[0], knots[last - 1] - knots[0]) * b_spline(&knots[..last], time)
                + ramp(knots[last] - time, knots[last] - knots[1]) * b_spline(&knots[1..], time)
        }
        let (knots, tau) = (&self.sieve.knots, self.sieve.tau());
        let clamped = [&[0.0; 2], &knots[..], &[tau; 2]].concat();
        let within = |time: f64| -> f64 {
            let splines: Vec<f64> = clamped.windows(4).map(|k| b_spline(k, time)).collect();
            let term = |k: usize| gamma[k] * splines[k + 1..].iter().sum::<f64>();
            (0..gamma.len()).map(term).sum()
        };
        let knot = knots[knots.len() - 2];
        match self.sieve.tail {
            _ if time <= tau => within(time),
            Tail::Zero => f64::INFINITY,
            Tail::Linear => {
                within(tau) + (time - tau) * (within(tau) - within(knot)) / (tau - knot)
            }
        }
    }

    fn plain_log_likelihood(&self) -> f64 {
        let (psi, gamma) = self.parameters.split_at(self.design.coefficients());
        let (beta, theta) = psi.split_at(self.design.incidence.len());
        let subject = |(row, event): (usize, &Interval)| {
            let predictor = |columns: &[Vec<f64>], slopes: &[f64]| -> f64 {
                columns
                    .iter()
                    .zip(slopes)
                    .map(|(column, b)| column[row] * b)
                    .sum()
            };
            let p = match beta.is_empty() {
                true => 1.0,
                false => 1.0 / (1.0 + libm::exp(-predictor(&self.design.incidence, beta))),
            };
            let risk = libm::exp(predictor(&self.design.latency, theta));
            let survival = |time: f64| libm::exp(-risk * self.plain_hazard(gamma, time));
            let term = |x: &f64| {
                let (left, right) = (event.left - x, event.right - x);
                if !event.is_exact() {
                    return survival(left) - survival(right);
                }
                // Λ0 is quadratic between knots, so only rounding limits a central difference.
                let knots = self.sieve.knots.iter();
                let step = knots.fold(1.0, |step, knot| (left - knot).abs().min(step)) / 2.0;
                let [up, down] = [step, -step].map(|it| self.plain_hazard(gamma, left + it));
                survival(left) * risk * (up - down) / (2.0 * step)
            };
            let origins = self.origins.of(row);
            let g = origins.iter().map(term).sum::<f64>() / origins.len() as f64;
            libm::log(p * g + (1.0 - p) * f64::from(event.is_censored()))
        };
        self.events.iter().enumerate().map(subject).sum()
    }
}

fn cases() -> impl Strategy<Value = (u64, usize, usize, bool, bool, [usize; 2])> {
    (
        any::<u64>(),
        1..150usize,
        0..6usize,
        any::<bool>(),
        any::<bool>(),
        [0..3usize, 0..3usize],
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_kernel_gives_the_likelihood_as_written_with_the_same_bits_at_every_level(c in cases()) {
        let case = Case::new(c.0, c.1, c.2, c.3, c.4, c.5);
        let results = at_every_level(|| {
            let found = case.evaluate(&case.parameters);
            (found.value, found.gradient, found.information)
        });
        prop_assert!(results.iter().all(|result| result == &results[0]));
        prop_assert!((results[0].0 - case.plain_log_likelihood()).abs() < 1e-9);
    }

    #[test]
    fn derivatives_match_central_differences(c in cases()) {
        let case = Case::new(c.0, c.1, c.2, c.3, c.4, c.5);
        let centre = case.evaluate(&case.parameters);
        let close = |found: f64, expected: f64| (found - expected).abs() < 1e-5 * (1.0 + expected.abs());
        for k in 0..case.parameters.len() {
            let [up, down] = [1e-6, -1e-6].map(|shift| {
                let mut moved = case.parameters.clone();
                moved[k] += shift;
                case.evaluate(&moved)
            });
            prop_assert!(close(centre.gradient[k], (up.value - down.value) / 2e-6));
            for l in 0..case.parameters.len() {
                let difference = (up.gradient[l] - down.gradient[l]) / 2e-6;
                prop_assert!(close(-centre.information[(k, l)], difference), "at {k}, {l}");
            }
        }
    }
}
