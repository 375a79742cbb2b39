//! The distribution of the event time where every effect is 0.

use std::f64::consts::LN_2;

use libm::{exp, expm1, log, log1p, pow};
use survlab_core::formula::{Extension, Operand};
use survlab_core::{Frame, normal};

use crate::{DesignError, Term};

/// Each name with how it is called.
const USAGE: [(&str, &str); 5] = [
    ("exponential", "exponential(rate) with rate > 0"),
    ("weibull", "weibull(shape, scale) with both > 0"),
    ("gompertz", "gompertz(shape, rate) with rate > 0"),
    ("lognormal", "lognormal(meanlog, sdlog) with sdlog > 0"),
    (
        "piecewise",
        "piecewise(rate, time, rate, ...) with rates ≥ 0, not all 0, and rising times > 0",
    ),
];

/// A cumulative hazard H₀, so that P(T > t) = exp(−H₀(t)).
#[derive(Clone, Debug, PartialEq)]
pub struct Baseline(Shape);

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    /// H₀ = rate · t.
    Exponential { rate: f64 },
    /// H₀ = (t/scale)^shape.
    Weibull { shape: f64, scale: f64 },
    /// The hazard is rate · exp(shape · t). Below shape 0, some never have the event.
    Gompertz { shape: f64, rate: f64 },
    /// log T is normal.
    Lognormal { mean: f64, sd: f64 },
    /// The first piece starts at 0.
    Piecewise(Vec<Piece>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Piece {
    start: f64,
    /// H₀(start).
    cumulative: f64,
    rate: f64,
}

impl Baseline {
    /// Reads a formula that is one call, such as `weibull(1.5, 10)`.
    ///
    /// # Errors
    /// If it is anything else, or its parameters are impossible.
    pub fn new(term: &Term) -> Result<Self, DesignError> {
        let mut calls = Calls(Vec::new());
        let value = term.formula.evaluate_with(&Frame::new(1), Some(&mut calls));
        match (term.checked(value)?[0], calls.0.pop()) {
            (Calls::MARK, Some(shape)) if calls.0.is_empty() => Ok(Self(shape)),
            _ => Err(DesignError::new(
                &term.key,
                "write one of exponential(rate), weibull(shape, scale), gompertz(shape, rate), \
                 lognormal(meanlog, sdlog) and piecewise(rate, time, rate, ...)",
            )),
        }
    }

    /// H₀(`time`).
    pub fn cumulative_hazard(&self, time: f64) -> f64 {
        match self.0 {
            Shape::Exponential { rate } => rate * time,
            Shape::Weibull { shape, scale } => pow(time / scale, shape),
            Shape::Gompertz { shape, rate } => rate * expm1(shape * time) / shape,
            Shape::Lognormal { mean, sd } => match (log(time) - mean) / sd {
                z @ ..0.0 => -log1p(-normal::cdf(z)),
                z => -log(normal::cdf(-z)),
            },
            Shape::Piecewise(ref pieces) => {
                let piece = pieces[pieces[1..].partition_point(|it| it.start < time)];
                piece.cumulative + piece.rate * (time - piece.start)
            }
        }
    }

    /// The time at which H₀ reaches `hazard`, which is positive; infinite if it never does.
    pub(crate) fn time_at(&self, hazard: f64) -> f64 {
        match self.0 {
            Shape::Exponential { rate } => hazard / rate,
            Shape::Weibull { shape, scale } => scale * pow(hazard, 1.0 / shape),
            Shape::Gompertz { shape, rate } => log1p((shape * hazard / rate).max(-1.0)) / shape,
            Shape::Lognormal { mean, sd } if hazard < LN_2 => {
                exp(mean + sd * normal::quantile(-expm1(-hazard)))
            }
            Shape::Lognormal { mean, sd } => exp(mean - sd * normal::quantile(exp(-hazard))),
            Shape::Piecewise(ref pieces) => {
                let piece = pieces[pieces[1..].partition_point(|it| it.cumulative < hazard)];
                piece.start + (hazard - piece.cumulative) / piece.rate
            }
        }
    }

    /// The shape, if this is a Weibull distribution: the only kind under which proportional
    /// hazards and proportional times are the same thing.
    pub(crate) fn weibull_shape(&self) -> Option<f64> {
        match self.0 {
            Shape::Exponential { .. } => Some(1.0),
            Shape::Weibull { shape, .. } => Some(shape),
            _ => None,
        }
    }
}

/// The baselines that a formula calls.
struct Calls(Vec<Shape>);

impl Calls {
    /// The value of a call. A formula that does arithmetic on a call has another.
    const MARK: f64 = 0.739_085_133_215_160_7;
}

impl Extension for Calls {
    fn names(&self) -> Vec<&'static str> {
        USAGE.iter().map(|(name, _)| *name).collect()
    }

    fn call(&mut self, name: &str, operands: &[Operand<'_>], _: usize) -> Result<Vec<f64>, String> {
        let arguments: Vec<f64> = operands.iter().map(|operand| operand.at(0)).collect();
        let shape = match (name, &arguments[..]) {
            _ if !arguments.iter().all(|value| value.is_finite()) => None,
            ("exponential" | "piecewise", &[rate]) | ("gompertz", &[0.0, rate]) => {
                (rate > 0.0).then_some(Shape::Exponential { rate })
            }
            ("weibull", &[shape, scale]) => {
                (shape > 0.0 && scale > 0.0).then_some(Shape::Weibull { shape, scale })
            }
            ("gompertz", &[shape, rate]) => (rate > 0.0).then_some(Shape::Gompertz { shape, rate }),
            ("lognormal", &[mean, sd]) => (sd > 0.0).then_some(Shape::Lognormal { mean, sd }),
            ("piecewise", [first, rest @ ..]) => pieces(*first, rest).map(Shape::Piecewise),
            _ => None,
        };
        self.0.push(shape.ok_or_else(|| {
            let usage = USAGE.iter().find(|(known, _)| *known == name);
            format!("write {}", usage.map_or(name, |(_, usage)| usage))
        })?);
        Ok(vec![Self::MARK])
    }
}

/// From the first rate, and then each later piece's start and rate.
fn pieces(first: f64, rest: &[f64]) -> Option<Vec<Piece>> {
    let (pairs, []) = rest.as_chunks() else {
        return None;
    };
    let mut pieces = vec![Piece {
        start: 0.0,
        cumulative: 0.0,
        rate: first,
    }];
    for &[start, rate] in pairs {
        let last = pieces.last().filter(|last| last.start < start)?;
        pieces.push(Piece {
            start,
            cumulative: last.cumulative + last.rate * (start - last.start),
            rate,
        });
    }
    let rates = || pieces.iter().map(|piece| piece.rate);
    (rates().all(|rate| rate >= 0.0) && rates().any(|rate| rate > 0.0)).then_some(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn baseline(text: &str) -> Result<Baseline, DesignError> {
        Baseline::new(&Term::parse("baseline", text).unwrap())
    }

    #[test]
    fn cumulative_hazards_match_hand_algebra_and_invert() {
        for (text, at_two) in [
            ("exponential(log(2)/4)", LN_2 / 2.0),
            ("weibull(3, 4)", 0.125),
            ("gompertz(log(2), 1)", 3.0 / LN_2),
            ("gompertz(-log(2), 1)", 0.75 / LN_2),
            ("gompertz(0, 3)", 6.0),
            ("lognormal(log(2), 5)", LN_2),
            // −log(1 − Φ(1)), from R.
            ("lognormal(0, log(2))", 1.841_021_645_009_263_6),
            ("piecewise(1, 0.5, 0, 1, 3, 4, 0.1)", 3.5),
        ] {
            let baseline = baseline(text).unwrap();
            assert!(
                (baseline.cumulative_hazard(2.0) - at_two).abs() < 1e-14,
                "{text}"
            );
            for time in [0.01, 0.4, 1.5, 2.0, 7.0] {
                let back = baseline.time_at(baseline.cumulative_hazard(time));
                assert!((back / time - 1.0).abs() < 1e-11, "{text} at {time}");
            }
        }
    }

    #[test]
    fn a_hazard_that_dies_out_leaves_some_without_an_event() {
        for text in ["gompertz(-1, 1)", "piecewise(1, 1, 0)"] {
            assert_eq!(baseline(text).unwrap().time_at(1.5), f64::INFINITY);
        }
    }

    #[test]
    fn anything_but_one_possible_call_is_answered_with_the_usage() {
        for text in [
            "0.1",
            "2*exponential(1)",
            "weibull(exponential(1), 1)",
            "weibull(0, 1)",
            "exponential(1/0)",
            "piecewise(1, 2)",
            "piecewise(1, 2, 1, 2, 1)",
            "piecewise(0, 2, 0)",
        ] {
            assert!(
                baseline(text).unwrap_err().message.starts_with("write "),
                "{text}"
            );
        }
    }
}
