//! The operators and functions that every formula knows. NaN is R's `NA`.

use std::ops::RangeInclusive;

use super::{Operand, Usage};
use crate::vector::{map, rounded_exps, rounded_logs, rounded_powers};
use crate::{normal, on_lanes};

type Unary = fn(&Operand<'_>) -> Vec<f64>;

/// The functions of one argument, each with its help. Each has a loop of its own, so that it can
/// use vector instructions.
const UNARY: [(&str, &str, Unary); 25] = [
    ("abs", "The absolute value.", |x| x.map(f64::abs)),
    ("sqrt", "The square root.", |x| x.map(f64::sqrt)),
    ("exp", "The exponential function.", |x| {
        rounded_exps(x.values())
    }),
    ("expm1", "exp(x) − 1, accurate near 0.", |x| {
        x.map(libm::expm1)
    }),
    ("log", "The natural logarithm.", |x| {
        rounded_logs(x.values())
    }),
    ("log2", "The logarithm to base 2.", |x| x.map(libm::log2)),
    ("log10", "The logarithm to base 10.", |x| x.map(libm::log10)),
    ("log1p", "log(1 + x), accurate near 0.", |x| {
        x.map(libm::log1p)
    }),
    ("sin", "The sine of x radians.", |x| x.map(libm::sin)),
    ("cos", "The cosine of x radians.", |x| x.map(libm::cos)),
    ("tan", "The tangent of x radians.", |x| x.map(libm::tan)),
    ("atan", "The inverse tangent.", |x| x.map(libm::atan)),
    ("tanh", "The hyperbolic tangent.", |x| x.map(libm::tanh)),
    ("lgamma", "The logarithm of the gamma function.", |x| {
        x.map(libm::lgamma)
    }),
    ("trunc", "x rounded towards 0.", |x| x.map(f64::trunc)),
    ("floor", "x rounded down.", |x| x.map(f64::floor)),
    ("ceiling", "x rounded up.", |x| x.map(f64::ceil)),
    (
        "round",
        "The nearest whole number, and at a tie the even one.",
        |x| x.map(f64::round_ties_even),
    ),
    ("sign", "−1, 0 or 1.", |x| {
        x.map(|x| if x == 0.0 { 0.0 } else { x.signum() })
    }),
    ("plogis", "The inverse logit, 1/(1 + exp(−x)).", |x| {
        map(&rounded_exps(&x.map(|x| -x)), |odds| 1.0 / (1.0 + odds))
    }),
    ("qlogis", "The logit, log(x/(1 − x)).", |p| {
        rounded_logs(&p.map(|p| p / (1.0 - p)))
    }),
    ("pnorm", "The standard normal distribution function.", |x| {
        x.map(normal::cdf)
    }),
    ("dnorm", "The standard normal density.", |x| {
        x.map(normal::pdf)
    }),
    ("qnorm", "The standard normal quantile function.", |x| {
        x.map(normal::quantile)
    }),
    ("is.na", "Whether x is missing.", |x| {
        x.map(|x| f64::from(x.is_nan()))
    }),
];

/// A function of several arguments.
struct Function {
    name: &'static str,
    /// The arguments as the reference shows them.
    arguments: &'static str,
    /// How many arguments it takes.
    count: RangeInclusive<usize>,
    help: &'static str,
    apply: fn(&[Operand<'_>]) -> Vec<f64>,
}

const PMIN: Function = Function {
    name: "pmin",
    arguments: "a, b, ...",
    count: 2..=usize::MAX,
    help: "The least argument in each row.",
    apply: |operands| Operand::fold(operands, |a, b| extreme(a < b, a, b)),
};

const PMAX: Function = Function {
    name: "pmax",
    help: "The greatest argument in each row.",
    apply: |operands| Operand::fold(operands, |a, b| extreme(a > b, a, b)),
    ..PMIN
};

static SEVERAL: [Function; 8] = [
    Function {
        name: "log",
        arguments: "x, base",
        count: 2..=2,
        help: "The logarithm to any base.",
        apply: |operands| Operand::fold(operands, logarithm),
    },
    Function {
        name: "round",
        arguments: "x, digits",
        count: 2..=2,
        help: "x rounded to this number of decimal places.",
        apply: |operands| Operand::fold(operands, round),
    },
    Function {
        name: "ifelse",
        arguments: "test, yes, no",
        count: 3..=3,
        help: "`yes` in the rows where `test` is true, and `no` in the others.",
        apply: if_else,
    },
    Function {
        name: "coalesce",
        help: "The first argument that is not missing.",
        apply: |operands| Operand::fold(operands, |a, b| if a.is_nan() { b } else { a }),
        ..PMIN
    },
    PMIN,
    PMAX,
    Function {
        name: "min",
        help: "Another name for `pmin`. Unlike R's `min`, it works row by row.",
        ..PMIN
    },
    Function {
        name: "max",
        help: "Another name for `pmax`. Unlike R's `max`, it works row by row.",
        ..PMAX
    },
];

/// Every function that any formula may call, for the reference.
pub fn functions() -> Vec<Usage> {
    let unary = UNARY.iter().map(|&(name, help, _)| (name, "x", help));
    let several = SEVERAL
        .iter()
        .map(|own| (own.name, own.arguments, own.help));
    let usage = |(name, arguments, help)| Usage::new([format!("{name}({arguments})")], help);
    unary.chain(several).map(usage).collect()
}

/// Every function's name, for suggestions.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let unary = UNARY.iter().map(|(name, ..)| *name);
    crate::distinct(unary.chain(SEVERAL.iter().map(|function| function.name))).into_iter()
}

/// Calls the function `name`, or gives `None` if it is not built in.
fn call(name: &str, operands: &[Operand<'_>]) -> Option<Result<Vec<f64>, String>> {
    let unary = UNARY.iter().find(|(known, ..)| *known == name);
    let several = SEVERAL.iter().find(|function| function.name == name);
    let expected = match (unary, several, operands) {
        (Some((.., function)), _, [x]) => return Some(Ok(function(x))),
        (_, Some(function), _) if function.count.contains(&operands.len()) => {
            return Some(Ok((function.apply)(operands)));
        }
        (None, None, _) => return None,
        (Some(_), None, _) => "1 argument".to_owned(),
        (Some(_), Some(function), _) => format!("1 or {} arguments", function.count.end()),
        (None, Some(function), _) => match (function.count.start(), *function.count.end()) {
            (least, usize::MAX) => format!("{least} or more arguments, and works row by row"),
            (count, _) => format!("{count} arguments"),
        },
    };
    Some(Err(format!("`{name}` takes {expected}")))
}

/// Applies the operator or function `name` row by row, or gives `None` if it is not built in.
pub(super) fn apply(name: &str, operands: &[Operand<'_>]) -> Option<Result<Vec<f64>, String>> {
    Some(Ok(match (name, operands) {
        ("-", [x]) => x.map(|x| -x),
        ("!", [x]) => x.map(|x| truth(x == 0.0, x, x)),
        ("+", [_, _]) => Operand::fold(operands, |a, b| a + b),
        ("-", [_, _]) => Operand::fold(operands, |a, b| a - b),
        ("*", [_, _]) => Operand::fold(operands, |a, b| a * b),
        ("/", [_, _]) => Operand::fold(operands, |a, b| a / b),
        ("^", [x, power]) if power.values() == [2.0] => x.map(|x| x * x),
        ("^", [x, power]) => {
            let [x, power] = [x, power].map(|it| it.column(Operand::common_length(operands)));
            rounded_powers(&x, &power)
        }
        ("%%", [_, _]) => Operand::fold(operands, modulo),
        ("%/%", [_, _]) => Operand::fold(operands, whole_quotient),
        ("==", [_, _]) => Operand::fold(operands, |a, b| truth(a == b, a, b)),
        ("!=", [_, _]) => Operand::fold(operands, |a, b| truth(a != b, a, b)),
        ("<", [_, _]) => Operand::fold(operands, |a, b| truth(a < b, a, b)),
        ("<=", [_, _]) => Operand::fold(operands, |a, b| truth(a <= b, a, b)),
        (">", [_, _]) => Operand::fold(operands, |a, b| truth(a > b, a, b)),
        (">=", [_, _]) => Operand::fold(operands, |a, b| truth(a >= b, a, b)),
        ("&", [_, _]) => Operand::fold(operands, and),
        ("|", [_, _]) => Operand::fold(operands, or),
        ("%in%", [x, set @ ..]) => by_row(operands, |row| {
            let same = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan());
            f64::from(set.iter().any(|member| same(member.at(row), x.at(row))))
        }),
        _ => return call(name, operands),
    }))
}

fn if_else(operands: &[Operand<'_>]) -> Vec<f64> {
    let rows = Operand::common_length(operands);
    let [mut values, yes, no] = [0, 1, 2].map(|at| operands[at].column(rows));
    on_lanes!(_unit => for (test, (&yes, &no)) in values.iter_mut().zip(yes.iter().zip(&no)) {
        let chosen = if *test == 0.0 { no } else { yes };
        *test = if test.is_nan() { *test } else { chosen };
    });
    values
}

fn logarithm(x: f64, base: f64) -> f64 {
    match base {
        10.0 => libm::log10(x),
        2.0 => libm::log2(x),
        _ => libm::log(x) / libm::log(base),
    }
}

/// `holds` as 0 or 1, or missing if either operand is.
fn truth(holds: bool, a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() {
        f64::NAN
    } else {
        f64::from(holds)
    }
}

fn and(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 {
        0.0
    } else {
        truth(true, a, b)
    }
}

fn or(a: f64, b: f64) -> f64 {
    if a.abs() > 0.0 || b.abs() > 0.0 {
        1.0
    } else {
        truth(false, a, b)
    }
}

fn by_row(operands: &[Operand<'_>], value: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..Operand::common_length(operands)).map(value).collect()
}

/// `a` if `a_wins`, and otherwise `b`; missing if either is missing.
fn extreme(a_wins: bool, a: f64, b: f64) -> f64 {
    if a_wins || a.is_nan() { a } else { b }
}

/// The exact remainder, with the sign of `b`.
pub(super) fn modulo(a: f64, b: f64) -> f64 {
    match libm::fmod(a, b) {
        rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest + 0.0,
    }
}

/// The integer quotient that matches [`modulo`]. The double 0.1 exceeds a tenth, so 1 %/% 0.1 is 9.
pub(super) fn whole_quotient(a: f64, b: f64) -> f64 {
    let (quotient, rest) = (a / b, libm::fmod(a, b));
    if rest.is_nan() || !quotient.is_finite() {
        return quotient;
    }
    let is_short = rest != 0.0 && (rest < 0.0) != (b < 0.0);
    ((a - rest) / b).round() - f64::from(is_short) + 0.0
}

/// `x` rounded to `digits` decimal places, and at a tie to the even digit.
pub(super) fn round(x: f64, digits: f64) -> f64 {
    let digits = (digits + 0.5).floor();
    let scale = libm::pow(10.0, digits.clamp(-308.0, 400.0));
    let (size, scaled) = (x.abs(), x.abs() * scale);
    if x == 0.0 || scaled >= 1e15 {
        return if digits.is_nan() { digits } else { x };
    }
    let (down, up) = (scaled.floor() / scale, scaled.ceil() / scale);
    let is_down =
        size - down < up - size || (size - down == up - size && scaled.floor() % 2.0 == 0.0);
    if is_down { down } else { up }.copysign(x)
}
