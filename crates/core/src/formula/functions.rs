//! The operators and functions that every formula knows. NaN is R's `NA`.

use super::Operand;
use crate::normal;

type Unary = fn(f64) -> f64;

const UNARY: [(&str, Unary); 20] = [
    ("abs", f64::abs),
    ("sqrt", f64::sqrt),
    ("exp", libm::exp),
    ("log", libm::log),
    ("log2", libm::log2),
    ("log10", libm::log10),
    ("log1p", libm::log1p),
    ("sin", libm::sin),
    ("cos", libm::cos),
    ("tan", libm::tan),
    ("tanh", libm::tanh),
    ("floor", f64::floor),
    ("ceiling", f64::ceil),
    ("round", f64::round_ties_even),
    ("sign", |x| if x == 0.0 { 0.0 } else { x.signum() }),
    ("plogis", crate::stats::expit),
    ("qlogis", |p| libm::log(p / (1.0 - p))),
    ("pnorm", normal::cdf),
    ("qnorm", normal::quantile),
    ("is.na", |x| f64::from(x.is_nan())),
];

/// Every function's name, for suggestions.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let others = ["ifelse", "pmin", "pmax", "min", "max"];
    UNARY.iter().map(|(name, _)| *name).chain(others)
}

/// Applies `name` row by row, or gives `None` if it is not built in.
pub(super) fn apply(name: &str, operands: &[Operand<'_>]) -> Option<Result<Vec<f64>, String>> {
    let unary = UNARY.iter().find(|(known, _)| *known == name);
    Some(Ok(match (name, operands) {
        ("-", [x]) => x.map(|x| -x),
        ("!", [x]) => x.map(|x| truth(x == 0.0, x, x)),
        ("+", [a, b]) => a.zip(b, |a, b| a + b),
        ("-", [a, b]) => a.zip(b, |a, b| a - b),
        ("*", [a, b]) => a.zip(b, |a, b| a * b),
        ("/", [a, b]) => a.zip(b, |a, b| a / b),
        ("^", [a, b]) => a.zip(b, |a, b| if b == 2.0 { a * a } else { libm::pow(a, b) }),
        ("%%", [a, b]) => a.zip(b, |a, b| a - b * (a / b).floor()),
        ("%/%", [a, b]) => a.zip(b, |a, b| (a / b).floor()),
        ("==", [a, b]) => a.zip(b, |a, b| truth(a == b, a, b)),
        ("!=", [a, b]) => a.zip(b, |a, b| truth(a != b, a, b)),
        ("<", [a, b]) => a.zip(b, |a, b| truth(a < b, a, b)),
        ("<=", [a, b]) => a.zip(b, |a, b| truth(a <= b, a, b)),
        (">", [a, b]) => a.zip(b, |a, b| truth(a > b, a, b)),
        (">=", [a, b]) => a.zip(b, |a, b| truth(a >= b, a, b)),
        ("&", [a, b]) => a.zip(b, and),
        ("|", [a, b]) => a.zip(b, or),
        ("%in%", [x, set @ ..]) => by_row(operands, |row| {
            let same = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan());
            f64::from(set.iter().any(|member| same(member.at(row), x.at(row))))
        }),
        ("ifelse", [test, yes, no]) => by_row(operands, |row| match test.at(row) {
            missing if missing.is_nan() => missing,
            0.0 => no.at(row),
            _ => yes.at(row),
        }),
        ("pmin" | "min", [_, _, ..]) => extreme(operands, f64::min),
        ("pmax" | "max", [_, _, ..]) => extreme(operands, f64::max),
        ("log", [x, base]) => x.zip(base, |x, base| libm::log(x) / libm::log(base)),
        ("round", [x, digits]) => x.zip(digits, |x, digits| {
            let scale = libm::pow(10.0, digits.round());
            (x * scale).round_ties_even() / scale
        }),
        (_, [x]) if unary.is_some() => x.map(unary?.1),
        _ => {
            let expected = match name {
                "ifelse" => "3 arguments",
                "pmin" | "pmax" | "min" | "max" => "2 or more arguments, and works row by row",
                "log" | "round" => "1 or 2 arguments",
                _ => unary.map(|_| "1 argument")?,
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

fn extreme(operands: &[Operand<'_>], pick: fn(f64, f64) -> f64) -> Vec<f64> {
    let keep_missing = |a: f64, b: f64| match a.is_nan() || b.is_nan() {
        true => f64::NAN,
        false => pick(a, b),
    };
    by_row(operands, |row| {
        let values = operands.iter().map(|operand| operand.at(row));
        values.reduce(keep_missing).unwrap_or(f64::NAN)
    })
}
