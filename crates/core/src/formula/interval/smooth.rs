//! Smooth functions of a part.
//!
//! Each has a span of its argument that a dozen points can follow. Over a wider span, anything
//! within its bounds could hide between them. Over a narrower one, only what hides in the
//! argument can, magnified by the function's steepest slope.

use std::f64::consts::{FRAC_PI_2, LN_2, LN_10, PI, TAU};

use super::part::Part;
use crate::{normal, stats};

/// The span that can be followed of a function that turns within one unit, such as a sine.
const SPAN: f64 = 8.0;
/// The span that can be followed of an exponent: ±5.6 SDs of the Gaussian peak exp(−z²/2).
const EXPONENT_SPAN: f64 = 16.0;
/// The ratio that can be followed between the greatest and the least value of a divisor.
const RATIO: f64 = 1e4;
/// A straight line to a power up to this can be followed over any ratio: it is steepest at an end.
const GENTLE_POWER: f64 = 4.0;

/// The sharpness of a function over the whole of its span. That of a function of a function is the
/// product of theirs, and can be followed up to the second of these.
const SHARPNESS_OF_A_SPAN: f64 = 4.0;
const SHARPEST: f64 = 6.0;

/// Where the log of the gamma function is least, for positive arguments.
const LGAMMA_MINIMUM: f64 = 1.461_632_144_968_362_3;

/// A function of one argument that has no jumps or kinks within its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Smooth {
    Exp,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Sqrt,
    Sin,
    Cos,
    Tan,
    Atan,
    Tanh,
    Lgamma,
    Plogis,
    Qlogis,
    Pnorm,
    Dnorm,
    Qnorm,
}

impl Smooth {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "exp" => Self::Exp,
            "expm1" => Self::Expm1,
            "log" => Self::Log,
            "log2" => Self::Log2,
            "log10" => Self::Log10,
            "log1p" => Self::Log1p,
            "sqrt" => Self::Sqrt,
            "sin" => Self::Sin,
            "cos" => Self::Cos,
            "tan" => Self::Tan,
            "atan" => Self::Atan,
            "tanh" => Self::Tanh,
            "lgamma" => Self::Lgamma,
            "plogis" => Self::Plogis,
            "qlogis" => Self::Qlogis,
            "pnorm" => Self::Pnorm,
            "dnorm" => Self::Dnorm,
            "qnorm" => Self::Qnorm,
            _ => return None,
        })
    }

    /// The period of the function, if it has one.
    pub fn period(self) -> Option<f64> {
        match self {
            Self::Sin | Self::Cos => Some(TAU),
            Self::Tan => Some(PI),
            _ => None,
        }
    }

    pub fn of(self, x: &Part) -> Part {
        if x.is_undefined() {
            return *x;
        }
        let ends = |function: fn(f64) -> f64| [function(x.low), function(x.high)];
        match self {
            Self::Exp => {
                let ends = ends(libm::exp);
                bounded(x, ends, ends[1], x.width() / EXPONENT_SPAN)
            }
            Self::Expm1 => {
                let ends = ends(libm::expm1);
                bounded(x, ends, ends[1] + 1.0, x.width() / EXPONENT_SPAN)
            }
            Self::Log => logarithm(x, 0.0, libm::log, 1.0),
            Self::Log2 => logarithm(x, 0.0, libm::log2, LN_2),
            Self::Log10 => logarithm(x, 0.0, libm::log10, LN_10),
            Self::Log1p => logarithm(x, -1.0, libm::log1p, 1.0),
            Self::Sqrt => constant_power(x, 0.5),
            Self::Sin => wave(x, libm::sin, FRAC_PI_2),
            Self::Cos => wave(x, libm::cos, 0.0),
            Self::Tan if x.value().is_none() && passes(x, FRAC_PI_2, PI) => {
                Part::unbounded(x.switch)
            }
            Self::Tan => {
                let ends = ends(libm::tan);
                bounded(x, ends, f64::INFINITY, ratio_strain(ends[1] - ends[0]))
            }
            Self::Atan => {
                let strain = x.width() / (EXPONENT_SPAN * (1.0 + x.smallest()));
                bounded(x, ends(libm::atan), 1.0, strain)
            }
            Self::Tanh => bounded(x, ends(libm::tanh), 1.0, x.width() / SPAN),
            Self::Plogis => {
                let ends = ends(stats::expit);
                bounded(x, ends, ends[1], x.width() / EXPONENT_SPAN)
            }
            Self::Pnorm => {
                let steepest = normal::pdf(x.smallest());
                bounded(x, ends(normal::cdf), steepest, x.width() / SPAN)
            }
            Self::Dnorm => {
                let ends = [x.largest(), x.smallest()].map(normal::pdf);
                bounded(x, ends, ends[1] * x.largest(), x.width() / SPAN)
            }
            Self::Qlogis => quantile(x, |p| libm::log(p / (1.0 - p))),
            Self::Qnorm => quantile(x, normal::quantile),
            Self::Lgamma if x.value().is_none() && x.low <= 0.0 => Part::unbounded(x.crossing(0.0)),
            Self::Lgamma => {
                let [first, last] = ends(libm::lgamma);
                let least = libm::lgamma(LGAMMA_MINIMUM.clamp(x.low, x.high));
                let strain = ratio_strain(x.high / x.low);
                bounded(x, [least, first.max(last)], f64::INFINITY, strain)
            }
        }
    }
}

/// A function of `x` between these `ends`, with this `steepest` slope. `strain` is the share that
/// `x` covers of the span that can be followed.
fn bounded(x: &Part, ends: [f64; 2], steepest: f64, strain: f64) -> Part {
    let sharpness = x.sharpness * (SHARPNESS_OF_A_SPAN * strain).max(1.0);
    match strain <= 1.0 && sharpness <= SHARPEST {
        true => Part::between(ends, x.hidden_through(steepest), x.switch).as_sharp_as(sharpness),
        false => Part::between(ends, f64::INFINITY, x.switch),
    }
}

/// The strain of a divisor that varies by this `ratio`. It is in proportion to the span of z in the
/// peak 1/(1 + z²).
fn ratio_strain(ratio: f64) -> f64 {
    (ratio / RATIO).sqrt()
}

/// Whether `x` passes `point`, or a point that is a whole number of `period`s from it.
fn passes(x: &Part, point: f64, period: f64) -> bool {
    x.width() >= period || point + period * ((x.low - point) / period).ceil() <= x.high
}

/// A sine or a cosine, which has a `crest` there.
fn wave(x: &Part, function: fn(f64) -> f64, crest: f64) -> Part {
    if let Some(value) = x.value() {
        return Part::constant(function(value));
    }
    let ends = match (passes(x, crest + PI, TAU), passes(x, crest, TAU)) {
        (true, true) => [-1.0, 1.0],
        (true, false) => [-1.0, function(x.low).max(function(x.high))],
        (false, true) => [function(x.low).min(function(x.high)), 1.0],
        (false, false) => [function(x.low), function(x.high)],
    };
    bounded(x, ends, 1.0, x.width() / SPAN)
}

/// A logarithm that is infinite at `pole`. The natural log of its base is `unit`.
fn logarithm(x: &Part, pole: f64, function: fn(f64) -> f64, unit: f64) -> Part {
    if x.low <= pole && pole < x.high {
        let ends = [f64::NEG_INFINITY, function(x.high)];
        return Part::between(ends, f64::INFINITY, x.crossing(pole));
    }
    let (nearest, furthest) = (x.low - pole, x.high - pole);
    let strain = x
        .straight()
        .map_or(ratio_strain(furthest / nearest), |_| 0.0);
    let ends = [function(x.low), function(x.high)];
    bounded(x, ends, 1.0 / (unit * nearest), strain)
}

/// A rising function of a probability, which is infinite at 0 and 1.
fn quantile(p: &Part, function: fn(f64) -> f64) -> Part {
    let ends = [function(p.low), function(p.high)];
    bounded(p, ends, f64::INFINITY, (ends[1] - ends[0]) / SPAN)
}

pub(super) fn quotient(dividend: &Part, divisor: &Part) -> Part {
    match (dividend.value(), divisor.value()) {
        (Some(dividend), Some(divisor)) => Part::constant(dividend / divisor),
        _ => dividend.times(&constant_power(divisor, -1.0)),
    }
}

pub(super) fn power(base: &Part, exponent: &Part) -> Part {
    match (base.value(), exponent.value()) {
        (_, Some(exponent)) => constant_power(base, exponent),
        (Some(0.0), _) if exponent.low > 0.0 => Part::constant(0.0),
        // A negative number has a power at whole exponents only, which take up no time.
        _ => Smooth::Exp.of(&exponent.times(&Smooth::Log.of(base))),
    }
}

fn constant_power(x: &Part, exponent: f64) -> Part {
    let raised = |base: f64| match exponent {
        -1.0 => 1.0 / base,
        0.5 => base.sqrt(),
        2.0 => base * base,
        _ => libm::pow(base, exponent),
    };
    match x.value() {
        Some(value) => return Part::constant(raised(value)),
        None if exponent == 0.0 || exponent.is_nan() => return Part::constant(raised(2.0)),
        None if exponent == 1.0 => return *x,
        None => {}
    }
    let is_whole = exponent.fract() == 0.0;
    let mut ends = [raised(x.low), raised(x.high)];
    if x.low <= 0.0 && x.high >= 0.0 {
        match (is_whole, exponent > 0.0) {
            (true, true) if exponent % 2.0 == 0.0 => ends = [0.0, ends[0].max(ends[1])],
            (true, true) => {}
            (true, false) if x.low < 0.0 => return Part::unbounded(x.crossing(0.0)),
            _ => return Part::between([raised(0.0), ends[1]], f64::INFINITY, x.crossing(0.0)),
        }
    }
    let (smallest, largest) = (x.smallest(), x.largest());
    let highest = ends[0].abs().max(ends[1].abs());
    let lowest = ends[0].abs().min(ends[1].abs());
    let strain = match exponent > 0.0 {
        true => exponent * x.width() / (EXPONENT_SPAN * largest),
        false if x.straight().is_some() && -exponent <= GENTLE_POWER => 0.0,
        false => ratio_strain((largest / smallest).max(highest / lowest)),
    };
    let steepest = exponent.abs() * highest / if exponent > 1.0 { largest } else { smallest };
    bounded(x, ends, steepest, strain)
}
