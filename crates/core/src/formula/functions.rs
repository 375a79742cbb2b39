//! The operators and functions that every formula knows. NaN is R's `NA`.

use super::Operand;
use crate::vector::{map, rounded_exps, rounded_logs, rounded_powers};
use crate::{normal, on_lanes};

type Unary = fn(&Operand<'_>) -> Vec<f64>;

/// Each has a loop of its own, which takes vector instructions where there are any for it.
const UNARY: [(&str, Unary); 25] = [
    ("abs", |x| x.map(f64::abs)),
    ("sqrt", |x| x.map(f64::sqrt)),
    ("exp", |x| rounded_exps(x.values())),
    ("expm1", |x| x.map(libm::expm1)),
    ("log", |x| rounded_logs(x.values())),
    ("log2", |x| x.map(libm::log2)),
    ("log10", |x| x.map(libm::log10)),
    ("log1p", |x| x.map(libm::log1p)),
    ("sin", |x| x.map(libm::sin)),
    ("cos", |x| x.map(libm::cos)),
    ("tan", |x| x.map(libm::tan)),
    ("atan", |x| x.map(libm::atan)),
    ("tanh", |x| x.map(libm::tanh)),
    ("lgamma", |x| x.map(libm::lgamma)),
    ("trunc", |x| x.map(f64::trunc)),
    ("floor", |x| x.map(f64::floor)),
    ("ceiling", |x| x.map(f64::ceil)),
    ("round", |x| x.map(f64::round_ties_even)),
    ("sign", |x| {
        x.map(|x| if x == 0.0 { 0.0 } else { x.signum() })
    }),
    ("plogis", |x| {
        map(&rounded_exps(&x.map(|x| -x)), |odds| 1.0 / (1.0 + odds))
    }),
    ("qlogis", |p| rounded_logs(&p.map(|p| p / (1.0 - p)))),
    ("pnorm", |x| x.map(normal::cdf)),
    ("dnorm", |x| x.map(normal::pdf)),
    ("qnorm", |x| x.map(normal::quantile)),
    ("is.na", |x| x.map(|x| f64::from(x.is_nan()))),
];

/// Every function's name, for suggestions.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let others = ["ifelse", "coalesce", "pmin", "pmax", "min", "max"];
    UNARY.iter().map(|(name, _)| *name).chain(others)
}

/// Applies `name` row by row, or gives `None` if it is not built in.
pub(super) fn apply(name: &str, operands: &[Operand<'_>]) -> Option<Result<Vec<f64>, String>> {
    let unary = || UNARY.iter().find(|(known, _)| *known == name);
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
        ("ifelse", [test, yes, no]) => {
            let [mut values, yes, no] =
                [test, yes, no].map(|it| it.column(Operand::common_length(operands)));
            on_lanes!(_unit => for (test, (&yes, &no)) in values.iter_mut().zip(yes.iter().zip(&no)) {
                let chosen = if *test == 0.0 { no } else { yes };
                *test = if test.is_nan() { *test } else { chosen };
            });
            values
        }
        ("pmin" | "min", [_, _, ..]) => Operand::fold(operands, |a, b| extreme(a < b, a, b)),
        ("pmax" | "max", [_, _, ..]) => Operand::fold(operands, |a, b| extreme(a > b, a, b)),
        ("coalesce", [_, _, ..]) => Operand::fold(operands, |a, b| if a.is_nan() { b } else { a }),
        ("log", [_, _]) => Operand::fold(operands, |x, base| match base {
            10.0 => libm::log10(x),
            2.0 => libm::log2(x),
            _ => libm::log(x) / libm::log(base),
        }),
        ("round", [_, _]) => Operand::fold(operands, round),
        (_, [x]) if let Some((_, function)) = unary() => function(x),
        _ => {
            let expected = match name {
                "ifelse" => "3 arguments",
                "pmin" | "pmax" | "min" | "max" | "coalesce" => {
                    "2 or more arguments, and works row by row"
                }
                "log" | "round" => "1 or 2 arguments",
                _ => unary().map(|_| "1 argument")?,
            };
            return Some(Err(format!("`{name}` takes {expected}")));
        }
    }))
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

/// `a` if it wins, and missing if either is.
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

/// The whole number that goes with [`modulo`]: 0.1 is a little over a tenth, so 1 holds 9 of them.
pub(super) fn whole_quotient(a: f64, b: f64) -> f64 {
    let (quotient, rest) = (a / b, libm::fmod(a, b));
    if rest.is_nan() || !quotient.is_finite() {
        return quotient;
    }
    let is_short = rest != 0.0 && (rest < 0.0) != (b < 0.0);
    ((a - rest) / b).round() - f64::from(is_short) + 0.0
}

/// The nearer of the two numbers with these `digits` about `x`, and at a tie the even one.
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
