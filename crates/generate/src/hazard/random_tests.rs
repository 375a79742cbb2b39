//! Random hazards with windows, cycles and peaks, against an integration that shares no code with
//! ours but the evaluation of a formula at given times.

use survlab_core::{Frame, Stream, StreamKey, open_uniform};

use super::{Hazard, TIME};
use crate::Term;

const HAZARDS: u64 = 150;
const END: f64 = 64.0;
/// The cells of the reference. Each window and peak below lasts for several of them at least.
const CELLS: usize = 1 << 15;

/// Smooth hazards. `A` and `B` stand for random numbers from 0.5 to 1.5, and `x` is a covariate.
const TRENDS: [&str; 6] = [
    "0.01*A",
    "0.002*A*t^B",
    "0.01*exp(0.02*A*x*t)",
    "0.05*A*exp(-x*log(1 + t))",
    "0.03*plogis((t - 20*A)/(5*B))",
    "0.02*A*t/(10*B + t)",
];

/// Functions from 0 to 1 that are mostly near 0. `C` is a random time, and `W` a short duration.
const FEATURES: [&str; 26] = [
    "t %% (9*A) < W",
    "(t + 3*x) %% 7 > 7 - W",
    "t - 11*floor(t/11) < W",
    "floor(t/A) %% 9 == 4",
    "floor(t) == floor(C)",
    "round(t, 1) == round(C + x, 1)",
    "ceiling(t*x) %in% c(3, 17, 18)",
    "t %/% W == C %/% W",
    "t > C*x & t < C*x + W",
    "!(t < C | t > C + W)",
    "abs(log(t/C)) < W/C",
    "(t - C)^2 < W^2",
    "sin(A*t + x) > 0.99",
    "ifelse(sqrt(t) > sqrt(C), t^2 < (C + W)^2, 0)",
    "(sign(t - C) - sign(t - C - W))/2",
    "dnorm((t - C - x)/W)",
    "dnorm(log(t/C)*C/W)",
    "exp(-((t - C)/W)^2)",
    "1/(1 + ((t - C*x)/W)^2)",
    "plogis((t - C)/W)*plogis((C - t)/W)",
    "pnorm((t - C)/W) - pnorm((t - C)/W - 2)",
    "pmax(0, 1 - ((t - C)/W)^2)",
    "cos(A*t/3)^200",
    "exp(15*(cos(A*t/3)^16 - 1))",
    "t^2 + C^2 < 2*t*C + W^2",
    "exp(30*(sin(A*t) - 1))",
];

/// Ways to join a hazard `H` and a feature `F`.
const JOINS: [&str; 5] = [
    "H + A*(F)",
    "H + 0.001*A*(F)",
    "(H)*(1 + 20*A*(F))",
    "(H)*exp(3*A*(F))",
    "pmax(H, A*(F))",
];

fn random_hazard(stream: &mut Stream) -> String {
    let mut pick = |options: &[&str]| {
        let mut uniform = || open_uniform(stream);
        let text = options[(uniform() * options.len() as f64) as usize];
        let numbers = [
            ('A', 0.5 + uniform()),
            ('B', 0.5 + uniform()),
            ('C', 2.0 + 40.0 * uniform()),
            ('W', 0.01 * libm::pow(50.0, uniform())),
        ];
        let filled = |text: String, (name, value)| text.replace(name, &format!("{value:.4}"));
        numbers.into_iter().fold(text.to_owned(), filled)
    };
    let mut hazard = pick(&TRENDS);
    for _ in 0..2 {
        hazard = (pick(&JOINS).replace('H', &hazard)).replace('F', &pick(&FEATURES));
    }
    hazard
}

/// The integral of the hazard at `x` over each of `cells`, by Simpson's rule. A cell is halved
/// until the rule agrees with itself on the two halves.
fn integrals(hazard: &Term, x: f64, cells: &[[f64; 2]]) -> Vec<f64> {
    let mut sums = vec![0.0; cells.len()];
    let mut open = Vec::from_iter(cells.iter().copied().enumerate());
    while !open.is_empty() {
        let mut frame = Frame::new(5 * open.len());
        let points = |&(_, [start, end]): &(usize, [f64; 2])| {
            [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| (start + share * (end - start)).max(1e-20))
        };
        frame.set(TIME, Vec::from_iter(open.iter().flat_map(points)));
        frame.set("x", vec![x; frame.rows()]);
        let values = hazard.evaluate(&frame).unwrap();
        let cells = std::mem::take(&mut open).into_iter();
        for ((cell, [start, end]), [a, b, c, d, e]) in cells.zip(values.as_chunks().0) {
            let coarse = (end - start) * (a + 4.0 * c + e) / 6.0;
            let fine = (end - start) * (a + 4.0 * b + 2.0 * c + 4.0 * d + e) / 12.0;
            if (fine - coarse).abs() < 1e-13 || end - start < 1e-13 {
                sums[cell] += fine;
            } else {
                let middle = start.midpoint(end);
                open.extend([(cell, [start, middle]), (cell, [middle, end])]);
            }
        }
    }
    sums
}

#[test]
fn the_times_of_random_hazards_agree_with_a_fine_integration() {
    let width = END / CELLS as f64;
    let cells = Vec::from_iter((0..CELLS).map(|k| [k, k + 1].map(|end| end as f64 * width)));
    for number in 0..HAZARDS {
        let mut stream = StreamKey::new(24).index(number).stream();
        let text = random_hazard(&mut stream);
        let term = Term::parse("death", &text).unwrap();
        let x = 0.5 + open_uniform(&mut stream);
        let mut cumulative = vec![0.0];
        for own in integrals(&term, x, &cells) {
            cumulative.push(cumulative[cumulative.len() - 1] + own);
        }
        // The last level is just beyond the whole integral.
        let shares = [0.02, 0.2, 0.4, 0.6, 0.8, 0.9, 0.999_999, 1.000_001];
        let levels = shares.map(|share| share * cumulative[CELLS]);
        let hazard = Hazard {
            until: Some(Term::parse("until", &END.to_string()).unwrap()),
            ..Hazard::rate(term.clone())
        };
        let times_of = |levels: &[f64]| {
            let mut frame = Frame::new(levels.len());
            frame.set("x", vec![x; levels.len()]);
            let times = hazard.times(&frame, levels.to_vec());
            times.unwrap_or_else(|error| panic!("{text}: {error}"))
        };
        // A subject alone has a looser tolerance than among others, and leaps further.
        let alone = levels.chunks(1).flat_map(times_of);
        for (time, level) in alone.chain(times_of(&levels)).zip(levels.repeat(2)) {
            assert_eq!(time.is_infinite(), level > cumulative[CELLS], "{text}");
            if time.is_finite() {
                let cell = (time / width) as usize;
                let reached = cumulative[cell] + integrals(&term, x, &[[cells[cell][0], time]])[0];
                let error = reached / level - 1.0;
                assert!(error.abs() < 1e-7, "{text} at x = {x}: {error:e} at {time}");
            }
        }
    }
}
