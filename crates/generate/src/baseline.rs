//! Distributions of event times whose cumulative hazard H₀ and its inverse have closed forms.

use std::f64::consts::LN_2;

use libm::{exp, expm1, log, log1p, pow};
use survlab_core::vector::{exps, logs, normal_quantiles, update};
use survlab_core::{Frame, normal};

use crate::{DesignError, Term, distribution};

/// A call such as `weibull(1.5, 10)`, whose arguments may differ between subjects.
#[derive(Clone, Debug, PartialEq)]
pub struct Baseline {
    key: String,
    name: &'static str,
    arguments: Vec<Term>,
}

/// A distribution with its arguments, each of which has one value or one for each row.
pub(crate) struct Law {
    shape: Shape,
    arguments: Vec<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    /// H₀ = rate · t.
    Exponential,
    /// H₀ = (t/scale)^shape.
    Weibull,
    /// The hazard is rate · exp(shape · t). Below shape 0, some never have the event.
    Gompertz,
    /// log T is normal.
    Lognormal,
    /// H₀ = log(1 + (t/scale)^shape).
    Loglogistic,
    /// The first rate, and then each later piece's start and rate.
    Piecewise,
}

const SHAPES: [(&str, Shape); 6] = [
    ("exponential", Shape::Exponential),
    ("weibull", Shape::Weibull),
    ("gompertz", Shape::Gompertz),
    ("lognormal", Shape::Lognormal),
    ("loglogistic", Shape::Loglogistic),
    ("piecewise", Shape::Piecewise),
];

impl Baseline {
    /// Reads a formula that is one call.
    ///
    /// # Errors
    /// If it is anything else.
    pub fn new(term: &Term) -> Result<Self, DesignError> {
        let call = term.formula.call().and_then(|(name, arguments)| {
            Some((SHAPES.iter().find(|it| it.0 == name)?.0, arguments))
        });
        let Some((name, arguments)) = call else {
            let message = "write one of exponential(rate), weibull(shape, scale), \
                gompertz(shape, rate), lognormal(meanlog, sdlog), loglogistic(shape, scale) and \
                piecewise(rate, time, rate, ...), with nothing around it";
            return Err(DesignError::new(&term.key, message));
        };
        let key = || term.key.clone();
        let arguments = arguments.into_iter().map(|formula| Term {
            key: key(),
            formula,
        });
        Ok(Self {
            key: key(),
            name,
            arguments: arguments.collect(),
        })
    }

    pub(crate) fn arguments(&self) -> &[Term] {
        &self.arguments
    }

    pub(crate) fn law(&self, subjects: &Frame) -> Result<Law, DesignError> {
        let one = Frame::new(1);
        let rows = |term: &Term| {
            if term.formula.names().next().is_some() {
                subjects
            } else {
                &one
            }
        };
        let arguments = self
            .arguments
            .iter()
            .map(|term| term.evaluate_any(rows(term)));
        let law = Law::new(self.name, arguments.collect::<Result<_, _>>()?);
        law.ok_or_else(|| DesignError::new(&self.key, distribution::usage(self.name)))
    }

    /// The shape, if this is one Weibull distribution: the only kind under which proportional
    /// hazards and proportional times are the same thing.
    pub(crate) fn weibull_shape(&self) -> Option<f64> {
        let Law { shape, arguments } = self.law(&Frame::new(1)).ok()?;
        let mut rates = arguments.iter().step_by(2);
        match shape {
            Shape::Weibull => Some(arguments[0][0]),
            Shape::Gompertz if arguments[0][0] == 0.0 => Some(1.0),
            Shape::Exponential | Shape::Piecewise if rates.all(|it| *it == arguments[0]) => {
                Some(1.0)
            }
            _ => None,
        }
    }
}

impl Law {
    /// `None` if the name is not one of these, or the arguments are impossible on some row. A
    /// missing argument gives a missing time.
    pub fn new(name: &str, arguments: Vec<Vec<f64>>) -> Option<Self> {
        let shape = SHAPES.iter().find(|it| it.0 == name)?.1;
        let all =
            |values: &[f64], holds: fn(f64) -> bool| values.iter().all(|&x| x.is_nan() || holds(x));
        let is_rate = |values: &Vec<f64>| all(values, |x| (0.0..f64::INFINITY).contains(&x));
        let is_positive = |values: &Vec<f64>| all(values, |x| x > 0.0 && x < f64::INFINITY);
        let is_possible = match (shape, &arguments[..]) {
            (Shape::Exponential, [rate]) => is_rate(rate),
            (Shape::Weibull | Shape::Loglogistic, [shape, scale]) => {
                is_positive(shape) && is_positive(scale)
            }
            (Shape::Gompertz, [shape, rate]) => all(shape, f64::is_finite) && is_rate(rate),
            (Shape::Lognormal, [mean, sd]) => all(mean, f64::is_finite) && is_positive(sd),
            (Shape::Piecewise, [_, rest @ ..]) if rest.len() % 2 == 0 => {
                let starts = Vec::from_iter(rest.iter().step_by(2));
                let falls = |pair: &[&Vec<f64>]| {
                    (0..pair[0].len().max(pair[1].len()))
                        .any(|row| at(pair[0], row) > at(pair[1], row))
                };
                let is_time = |times: &&Vec<f64>| all(times, |time| time >= 0.0);
                arguments.iter().step_by(2).all(is_rate)
                    && starts.iter().all(is_time)
                    && !starts.windows(2).any(falls)
            }
            _ => false,
        };
        is_possible.then_some(Self { shape, arguments })
    }

    /// H₀ at each row's time.
    pub fn cumulative_hazards(&self, times: &[f64]) -> Vec<f64> {
        let own = |(row, &time): (usize, &f64)| match (self.shape, self.pair(row)) {
            (Shape::Exponential, [rate, _]) | (Shape::Gompertz, [0.0, rate]) => rate * time,
            (Shape::Weibull, [shape, scale]) => pow(time / scale, shape),
            (Shape::Loglogistic, [shape, scale]) => log1p(pow(time / scale, shape)),
            (Shape::Gompertz, [shape, rate]) => rate * expm1(shape * time) / shape,
            (Shape::Lognormal, [mean, sd]) => match (log(time) - mean) / sd {
                z @ ..0.0 => -log1p(-normal::cdf(z)),
                z => -log(normal::cdf(-z)),
            },
            (Shape::Piecewise, _) => {
                let within =
                    |(start, end, rate): (f64, f64, f64)| rate * (time.min(end) - start).max(0.0);
                self.pieces(row).map(within).sum()
            }
        };
        times.iter().enumerate().map(own).collect()
    }

    /// The time at which each row's H₀ reaches its level, which is positive; infinite if it
    /// never does.
    pub fn times_at(&self, mut levels: Vec<f64>) -> Vec<f64> {
        let (first, last) = (
            &self.arguments[0],
            &self.arguments[self.arguments.len() - 1],
        );
        match self.shape {
            // Adding zero turns a rate of −0 into 0.
            Shape::Exponential => update(&mut levels, first, |level, rate| level / (rate + 0.0)),
            Shape::Weibull | Shape::Loglogistic => {
                if self.shape == Shape::Loglogistic {
                    levels.iter_mut().for_each(|level| *level = expm1(*level));
                }
                logs(&mut levels);
                update(&mut levels, first, |log, shape| log / shape);
                exps(&mut levels);
                update(&mut levels, last, |time, scale| time * scale);
            }
            Shape::Gompertz => {
                for (row, level) in levels.iter_mut().enumerate() {
                    *level = match self.pair(row) {
                        [0.0, rate] => *level / (rate + 0.0),
                        [shape, rate] => {
                            log1p((shape * *level / rate).clamp(-1.0, f64::INFINITY)) / shape
                        }
                    };
                }
            }
            Shape::Lognormal => {
                // The smaller tail keeps its digits.
                let tail = |&level: &f64| {
                    if level < LN_2 {
                        -expm1(-level)
                    } else {
                        exp(-level)
                    }
                };
                let mut normals = Vec::from_iter(levels.iter().map(tail));
                normal_quantiles(&mut normals);
                update(
                    &mut levels,
                    &normals,
                    |level, z| if level < LN_2 { z } else { -z },
                );
                update(&mut levels, last, |z, sd| sd * z);
                update(&mut levels, first, |spread, mean| mean + spread);
                exps(&mut levels);
            }
            Shape::Piecewise => {
                let rows = levels.iter_mut().enumerate();
                rows.for_each(|(row, level)| *level = self.time_in_pieces(row, *level));
            }
        }
        levels
    }

    /// The first argument and the last.
    #[inline]
    fn pair(&self, row: usize) -> [f64; 2] {
        [0, self.arguments.len() - 1].map(|it| at(&self.arguments[it], row))
    }

    /// The start, the end and the rate of each.
    fn pieces(&self, row: usize) -> impl Iterator<Item = (f64, f64, f64)> {
        (0..self.arguments.len()).step_by(2).map(move |place| {
            let start = place
                .checked_sub(1)
                .map_or(0.0, |it| at(&self.arguments[it], row));
            let end = self
                .arguments
                .get(place + 1)
                .map_or(f64::INFINITY, |it| at(it, row));
            (start, end, at(&self.arguments[place], row))
        })
    }

    fn time_in_pieces(&self, row: usize, mut level: f64) -> f64 {
        for (start, end, rate) in self.pieces(row) {
            let time = start + level / (rate + 0.0);
            if time <= end || time.is_nan() {
                return time;
            }
            level -= rate * (end - start);
        }
        f64::NAN
    }
}

#[inline]
fn at(values: &[f64], row: usize) -> f64 {
    if let [value] = values {
        *value
    } else {
        values[row]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn law(text: &str) -> Result<Law, DesignError> {
        Baseline::new(&Term::parse("baseline", text).unwrap())?.law(&Frame::new(1))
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
            ("loglogistic(3, 2)", LN_2),
            ("piecewise(1, 0.5, 0, 1, 3, 4, 0.1)", 3.5),
            ("piecewise(9, 0, 1)", 2.0),
        ] {
            let law = law(text).unwrap();
            assert!(
                (law.cumulative_hazards(&[2.0])[0] - at_two).abs() < 1e-14,
                "{text}"
            );
            for time in [0.01, 0.4, 1.5, 2.0, 7.0] {
                let back = law.times_at(law.cumulative_hazards(&[time]))[0];
                assert!((back / time - 1.0).abs() < 1e-11, "{text} at {time}");
            }
        }
    }

    #[test]
    fn a_hazard_that_dies_out_leaves_some_without_an_event() {
        for text in ["gompertz(-1, 1)", "piecewise(1, 1, 0)", "exponential(0)"] {
            assert_eq!(law(text).unwrap().times_at(vec![1.5]), [f64::INFINITY]);
        }
    }

    #[test]
    fn anything_but_one_possible_call_is_answered_with_the_usage() {
        for text in [
            "0.1",
            "2*exponential(1)",
            "pmin(weibull(1.5, 10), 5)",
            "weibull(0, 1)",
            "exponential(1/0)",
            "piecewise(1, 2)",
            "piecewise(1, 2, 1, 1, 1)",
        ] {
            assert!(
                law(text).err().unwrap().message.starts_with("write "),
                "{text}"
            );
        }
    }
}
