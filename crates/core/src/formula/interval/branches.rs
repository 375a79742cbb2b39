//! Functions of parts that jump or bend: comparisons, choices and rounding.
//!
//! Each either keeps to one branch on the whole interval, or says how much its change of branch
//! could hide. `earlier` holds the parts that may be the bases of lines.

use super::part::Part;
use super::smooth::quotient;
use crate::formula::functions;

/// The signs of a difference at which a comparison holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Comparison {
    below: bool,
    equal: bool,
    above: bool,
}

impl Comparison {
    const BELOW: Self = Self::holding(true, false, false);
    const EQUAL: Self = Self::holding(false, true, false);
    const UNEQUAL: Self = Self::holding(true, false, true);

    const fn holding(below: bool, equal: bool, above: bool) -> Self {
        Self {
            below,
            equal,
            above,
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "<" => Self::BELOW,
            "<=" => Self::holding(true, true, false),
            ">" => Self::holding(false, false, true),
            ">=" => Self::holding(false, true, true),
            "==" => Self::EQUAL,
            "!=" => Self::UNEQUAL,
            _ => return None,
        })
    }

    /// The comparison of two parts with this [`gap`].
    pub fn of(self, gap: &Part) -> Part {
        if gap.is_undefined() {
            return *gap;
        }
        let cases = [
            (gap.low < 0.0, self.below),
            (gap.low <= 0.0 && gap.high >= 0.0, self.equal),
            (gap.high > 0.0, self.above),
        ];
        let can_be = |answer: bool| cases.contains(&(true, answer));
        let ends = [f64::from(!can_be(false)), f64::from(can_be(true))];
        Part::between(ends, 1.0, gap.crossing(0.0))
    }
}

/// The difference, which is 0 between equal infinities.
pub(super) fn gap(left: &Part, right: &Part, earlier: &[Part]) -> Part {
    match (left.value(), right.value()) {
        (Some(left), Some(right)) if left == right => Part::constant(0.0),
        _ => left.minus(right, earlier),
    }
}

/// 1 where `x` counts as true, and 0 where it does not.
fn truth(x: &Part) -> Part {
    Comparison::UNEQUAL.of(x)
}

pub(super) fn not(x: &Part) -> Part {
    Comparison::EQUAL.of(x)
}

pub(super) fn and(left: &Part, right: &Part) -> Part {
    let (left, right) = (truth(left), truth(right));
    match (left.value(), right.value()) {
        (Some(0.0), _) | (_, Some(0.0)) => Part::constant(0.0),
        (None, _) | (_, None) => Part::between([0.0, 1.0], 1.0, left.switch.min(right.switch)),
        _ => left.times(&right),
    }
}

pub(super) fn or(left: &Part, right: &Part) -> Part {
    not(&and(&not(left), &not(right)))
}

pub(super) fn if_else(test: &Part, yes: &Part, no: &Part) -> Part {
    let test = truth(test);
    match test.value() {
        Some(0.0) => *no,
        Some(1.0) => *yes,
        Some(_) => test,
        None => either(yes, no, test.switch),
    }
}

/// A part that passes between two others at an unknown point.
fn either(first: &Part, second: &Part, switch: f64) -> Part {
    if first.is_undefined() != second.is_undefined() {
        return Part::unbounded(switch);
    }
    let ends = [first.low.min(second.low), first.high.max(second.high)];
    Part::between(ends, f64::INFINITY, switch)
}

pub(super) fn is_missing(x: &Part) -> Part {
    match x.may_have_gaps || x.hidden > 0.0 {
        true => Part::between([0.0, 1.0], 1.0, x.switch),
        false => Part::constant(f64::from(x.is_undefined())),
    }
}

/// Whether `x` equals `member`, where missing values equal each other.
pub(super) fn matches(x: &Part, member: &Part, earlier: &[Part]) -> Part {
    match x.is_undefined() || member.is_undefined() {
        true => and(&is_missing(x), &is_missing(member)),
        false => Comparison::EQUAL.of(&gap(x, member, earlier)),
    }
}

/// The greater of two parts with this [`gap`].
pub(super) fn greater(left: &Part, right: &Part, gap: &Part) -> Part {
    match gap {
        _ if gap.is_undefined() => *gap,
        _ if gap.low >= 0.0 => *left,
        _ if gap.high <= 0.0 => *right,
        _ => Part::between(
            [left.low.max(right.low), left.high.max(right.high)],
            gap.high.min(-gap.low) + left.hidden.max(right.hidden),
            gap.crossing(0.0),
        ),
    }
}

pub(super) fn lesser(left: &Part, right: &Part, gap: &Part) -> Part {
    greater(&left.scaled(-1.0), &right.scaled(-1.0), &gap.scaled(-1.0)).scaled(-1.0)
}

pub(super) fn absolute(x: &Part) -> Part {
    match x {
        _ if x.is_undefined() || x.low >= 0.0 => *x,
        _ if x.high <= 0.0 => x.scaled(-1.0),
        _ => Part::between([0.0, x.largest()], f64::INFINITY, x.crossing(0.0)),
    }
}

pub(super) fn sign(x: &Part) -> Part {
    let sign = |x: f64| if x == 0.0 { 0.0 } else { x.signum() };
    Part::between([sign(x.low), sign(x.high)], f64::INFINITY, x.crossing(0.0))
}

/// A rising `function` that jumps at whole numbers, such as `floor`.
pub(super) fn whole(x: &Part, function: fn(f64) -> f64) -> Part {
    let ends = [function(x.low), function(x.high)];
    stairs(x, ends, [x.low.floor() + 1.0, x.high.ceil() - 1.0])
}

pub(super) fn rounded(x: &Part, digits: &Part) -> Part {
    let Some(digits) = digits.value() else {
        return Part::unbounded(digits.switch);
    };
    let ends = [x.low, x.high].map(|end| functions::round(end, digits));
    let half_step = 0.5 * libm::pow(10.0, -(digits + 0.5).floor());
    stairs(x, ends, [ends[0] + half_step, ends[1] - half_step])
}

/// A staircase in `x`, whose first step is at one level if `x` rises and at the other if it falls.
fn stairs(x: &Part, ends: [f64; 2], [rising, falling]: [f64; 2]) -> Part {
    let falls = x.straight().is_some_and(|line| line.slope < 0.0);
    let switch = x.crossing(if falls { falling } else { rising });
    Part::between(ends, f64::INFINITY, switch)
}

pub(super) fn whole_quotient(dividend: &Part, divisor: &Part) -> Part {
    match (dividend.value(), divisor.value()) {
        (Some(a), Some(b)) => Part::constant(functions::whole_quotient(a, b)),
        _ => whole(&quotient(dividend, divisor), f64::floor),
    }
}

pub(super) fn modulo(dividend: &Part, divisor: &Part, earlier: &[Part]) -> Part {
    if let (Some(a), Some(b)) = (dividend.value(), divisor.value()) {
        return Part::constant(functions::modulo(a, b));
    }
    if let Some(infinity) = divisor.value().filter(|value| value.is_infinite()) {
        let is_opposed = Comparison::BELOW.of(&dividend.scaled(infinity.signum()));
        return if_else(&is_opposed, divisor, dividend);
    }
    let cycles = whole_quotient(dividend, divisor);
    match cycles.value() {
        Some(cycles) => dividend.minus(&divisor.scaled(cycles), earlier),
        None => {
            let ends = [divisor.low.min(0.0), divisor.high.max(0.0)];
            Part::between(ends, f64::INFINITY, cycles.switch)
        }
    }
}
