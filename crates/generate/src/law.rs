//! Distributions of event times whose cumulative hazard H₀ and its inverse have closed forms.

use std::f64::consts::LN_2;

use libm::{expm1, log, log1p, pow};
use survlab_core::vector::{all, expm1s, exps, log1ps, logs, map, normal_quantiles, update};
use survlab_core::{normal, on_lanes};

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

impl Law {
    /// The names of the distributions.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SHAPES.iter().map(|(name, _)| *name)
    }

    /// The distribution called `name`; `None` if there is none, or the arguments are impossible on
    /// some row. A missing argument gives a missing time.
    pub fn new(name: &str, arguments: Vec<Vec<f64>>) -> Option<Self> {
        let shape = SHAPES.iter().find(|it| it.0 == name)?.1;
        let within = |values: &[f64], least: f64, most: f64| {
            all(values, |x| x.is_nan() | (x >= least) & (x <= most))
        };
        let is_finite = |values: &Vec<f64>| within(values, f64::MIN, f64::MAX);
        let is_rate = |values: &Vec<f64>| within(values, 0.0, f64::MAX);
        let is_positive = |values: &Vec<f64>| within(values, f64::next_up(0.0), f64::MAX);
        let is_possible = match (shape, &arguments[..]) {
            (Shape::Exponential, [rate]) => is_rate(rate),
            (Shape::Weibull | Shape::Loglogistic, [shape, scale]) => {
                is_positive(shape) && is_positive(scale)
            }
            (Shape::Gompertz, [shape, rate]) => is_finite(shape) && is_rate(rate),
            (Shape::Lognormal, [mean, sd]) => is_finite(mean) && is_positive(sd),
            (Shape::Piecewise, [_, rest @ ..]) if rest.len() % 2 == 0 => {
                let starts = Vec::from_iter(rest.iter().step_by(2));
                let falls = |pair: &[&Vec<f64>]| {
                    (0..pair[0].len().max(pair[1].len()))
                        .any(|row| at(pair[0], row) > at(pair[1], row))
                };
                let is_time = |times: &&Vec<f64>| within(times, 0.0, f64::INFINITY);
                arguments.iter().step_by(2).all(is_rate)
                    && starts.iter().all(is_time)
                    && !starts.windows(2).any(falls)
            }
            _ => false,
        };
        is_possible.then_some(Self { shape, arguments })
    }

    /// The shape parameter of the first row, if its distribution is a Weibull or an exponential.
    pub fn weibull_shape(&self) -> Option<f64> {
        let Law { shape, arguments } = self;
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
        let are_alike = self.arguments.iter().all(|it| it.len() == 1);
        match times.first() {
            Some(first) if are_alike && all(times, |it| it == *first) => {
                vec![own((0, first)); times.len()]
            }
            _ => times.iter().enumerate().map(own).collect(),
        }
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
                    expm1s(&mut levels);
                }
                logs(&mut levels);
                update(&mut levels, first, |log, shape| log / shape);
                exps(&mut levels);
                update(&mut levels, last, |time, scale| time * scale);
            }
            Shape::Gompertz => {
                update(&mut levels, last, |level, rate| level / (rate + 0.0));
                let mut times = levels.clone();
                update(&mut times, first, |at_0, shape| {
                    (shape * at_0).clamp(-1.0, f64::INFINITY)
                });
                log1ps(&mut times);
                update(&mut times, first, |log, shape| log / shape);
                // At shape 0 that is 0/0, and the hazard is constant.
                for (row, (level, time)) in levels.iter_mut().zip(times).enumerate() {
                    *level = if at(first, row) == 0.0 { *level } else { time };
                }
            }
            Shape::Lognormal => {
                let mut normals = map(&levels, |level| -level);
                let mut survival = normals.clone();
                expm1s(&mut normals);
                exps(&mut survival);
                // The smaller tail keeps its digits.
                update(&mut normals, &survival, |lost, left| left.min(-lost));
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
            Shape::Piecewise => return self.times_in_pieces(levels),
        }
        levels
    }

    /// The first argument and the last.
    #[inline]
    fn pair(&self, row: usize) -> [f64; 2] {
        [0, self.arguments.len() - 1].map(|it| at(&self.arguments[it], row))
    }

    /// The start, the end and the rate of each piece of a piecewise constant hazard.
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

    fn times_in_pieces(&self, mut levels: Vec<f64>) -> Vec<f64> {
        let rows = levels.len();
        let column = |place: usize, beyond: f64| match self.arguments.get(place) {
            Some(values) if values.len() == rows => values.clone(),
            values => vec![values.map_or(beyond, |it| it[0]); rows],
        };
        // A row is at −∞ until its piece comes.
        let (mut times, mut starts) = (vec![f64::NEG_INFINITY; rows], vec![0.0; rows]);
        for place in (0..self.arguments.len()).step_by(2) {
            let [rates, ends] = [place, place + 1].map(|it| column(it, f64::INFINITY));
            let pieces = starts.iter().zip(&ends).zip(&rates);
            let own = times.iter_mut().zip(&mut levels).zip(pieces);
            on_lanes!(_unit => for ((time, level), ((start, &end), rate)) in own {
                let within = start + *level / (rate + 0.0);
                let is_here = (*time == f64::NEG_INFINITY) & ((within <= end) | within.is_nan());
                *time = if is_here { within } else { *time };
                *level -= rate * (end - start);
            });
            starts = ends;
        }
        times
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
