//! What is known of one part of a formula over an interval, and the arithmetic of such parts.

use crate::stats;
use crate::vector::all;

/// What a formula can do while its variable runs over an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Enclosure {
    /// No value is below this. It is NaN if the formula is undefined on the whole interval.
    pub low: f64,
    /// No value is above this.
    pub high: f64,
    /// The greatest height of a jump, kink or peak that could lie unseen between a dozen points
    /// spread over the interval. It is 0 if every function in the formula is smooth there, and
    /// its argument moves no further than such points can follow.
    pub hidden: f64,
    /// The first value of the variable at which a straight line in it makes the formula jump, bend
    /// or become infinite. It is infinite if there is none; curves may still cause jumps.
    pub switch: f64,
}

/// The statement that a part equals `intercept + slope * base`.
///
/// Plain interval arithmetic forgets that two parts move together, so it could never tell that
/// `t - pmin(t, 5)` is 0 before 5. Parts with the same base are added exactly instead.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    /// The position in the program of the part that is the base.
    pub base: usize,
    pub slope: f64,
    pub intercept: f64,
}

/// The position of the variable in every program.
pub(super) const VARIABLE: usize = 0;

/// A part of a formula over an interval. The fields are those of an [`Enclosure`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub low: f64,
    pub high: f64,
    pub hidden: f64,
    pub switch: f64,
    pub line: Option<Line>,
    /// A bound on the part's curvature, relative to a gentle curve, whose sharpness is 1.
    pub sharpness: f64,
    /// Whether the part may be undefined on only some of the interval, which its bounds would not
    /// show.
    pub may_have_gaps: bool,
}

impl From<Part> for Enclosure {
    fn from(part: Part) -> Self {
        Self {
            low: part.low,
            high: part.high,
            hidden: part.hidden,
            switch: part.switch,
        }
    }
}

impl Part {
    pub fn constant(value: f64) -> Self {
        Self {
            low: value,
            high: value,
            hidden: 0.0,
            switch: f64::INFINITY,
            line: None,
            sharpness: 1.0,
            may_have_gaps: false,
        }
    }

    /// A part between two bounds, in either order. Nothing higher than their difference can hide
    /// in it, and if only one bound is undefined, it may be anything.
    pub fn between([first, second]: [f64; 2], hidden: f64, switch: f64) -> Self {
        let (low, high) = match (first.is_nan(), second.is_nan()) {
            (true, true) => return Self::constant(f64::NAN),
            (false, false) if first == second => return Self::constant(first),
            (false, false) if first < second => (first, second),
            (false, false) => (second, first),
            _ => return Self::unbounded(switch),
        };
        Self {
            low,
            high,
            hidden: hidden.min(high - low),
            switch,
            line: None,
            sharpness: 1.0,
            may_have_gaps: false,
        }
    }

    /// A part of which nothing is known, as near a pole.
    pub fn unbounded(switch: f64) -> Self {
        Self {
            low: f64::NEG_INFINITY,
            high: f64::INFINITY,
            hidden: f64::INFINITY,
            switch,
            line: None,
            sharpness: 1.0,
            may_have_gaps: false,
        }
    }

    /// The part's value, which may be NaN, if it is constant on the interval.
    pub fn value(&self) -> Option<f64> {
        (self.low == self.high || self.low.is_nan()).then_some(self.low)
    }

    pub fn is_undefined(&self) -> bool {
        self.low.is_nan()
    }

    pub fn width(&self) -> f64 {
        self.high - self.low
    }

    /// The greatest absolute value.
    pub fn largest(&self) -> f64 {
        self.high.max(-self.low)
    }

    /// The least absolute value.
    pub fn smallest(&self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// The part's line, if the part is linear in the variable.
    pub fn straight(&self) -> Option<Line> {
        self.line.filter(|line| line.base == VARIABLE)
    }

    /// The first switch of a function of this part that changes its branch at `level`.
    pub fn crossing(&self, level: f64) -> f64 {
        let root = |line: Line| (level - line.intercept) / line.slope;
        self.straight().map_or(self.switch, root)
    }

    /// What can hide in a function of this part whose slope is at most `steepest`.
    pub fn hidden_through(&self, steepest: f64) -> f64 {
        times(self.hidden, steepest)
    }

    /// This part multiplied by a constant.
    pub fn scaled(&self, factor: f64) -> Self {
        let ends = [self.low, self.high].map(|end| times(end, factor));
        let line = self.line.map(|line| Line {
            slope: line.slope * factor,
            intercept: line.intercept * factor,
            ..line
        });
        Self::between(ends, self.hidden_through(factor.abs()), self.switch)
            .along(line)
            .as_sharp_as(self.sharpness)
    }

    /// This part plus a constant.
    pub fn shifted(&self, shift: f64) -> Self {
        let line = self.line.map(|line| Line {
            intercept: line.intercept + shift,
            ..line
        });
        let ends = [self.low + shift, self.high + shift];
        Self::between(ends, self.hidden, self.switch)
            .along(line)
            .as_sharp_as(self.sharpness)
    }

    pub fn as_sharp_as(self, sharpness: f64) -> Self {
        Self { sharpness, ..self }
    }

    /// Narrows the bounds to those that its `values` at evenly spaced points allow. Between two
    /// points a smooth curve strays from their chord by about an eighth of its second difference,
    /// and the whole of the largest is allowed for.
    pub fn narrowed(self, values: &[f64]) -> Self {
        if self.line.is_some() || self.value().is_some() || !all(values, f64::is_finite) {
            return self;
        }
        let bends = values
            .windows(3)
            .map(|row| (row[0] - 2.0 * row[1] + row[2]).abs());
        let (margin, (least, most)) = (
            bends.fold(0.0, f64::max) + self.hidden,
            stats::range(values),
        );
        let ends = [self.low.max(least - margin), self.high.min(most + margin)];
        Self::between(ends, self.hidden, self.switch).as_sharp_as(self.sharpness)
    }

    fn along(self, line: Option<Line>) -> Self {
        let is_usable = |line: &Line| (line.slope + line.intercept).is_finite();
        Self {
            line: line.filter(is_usable).filter(|_| self.value().is_none()),
            ..self
        }
    }

    /// The sum. `earlier` holds the parts that may be the bases of their lines.
    pub fn plus(&self, other: &Self, earlier: &[Self]) -> Self {
        match (self.value(), other.value(), self.line.zip(other.line)) {
            (_, Some(shift), _) => self.shifted(shift),
            (Some(shift), ..) => other.shifted(shift),
            (.., Some((own, theirs))) if own.base == theirs.base => earlier[own.base]
                .scaled(own.slope + theirs.slope)
                .shifted(own.intercept + theirs.intercept),
            _ => Self::between(
                [self.low + other.low, self.high + other.high],
                self.hidden + other.hidden,
                self.switch.min(other.switch),
            )
            .as_sharp_as(self.sharpness.max(other.sharpness)),
        }
    }

    pub fn minus(&self, other: &Self, earlier: &[Self]) -> Self {
        self.plus(&other.scaled(-1.0), earlier)
    }

    pub fn times(&self, other: &Self) -> Self {
        match (self.value(), other.value()) {
            (_, Some(factor)) => self.scaled(factor),
            (Some(factor), _) => other.scaled(factor),
            _ => {
                let [a, b] = [other.low, other.high].map(|end| times(self.low, end));
                let [c, d] = [other.low, other.high].map(|end| times(self.high, end));
                Self::between(
                    [a.min(b).min(c.min(d)), a.max(b).max(c.max(d))],
                    self.hidden_through(other.largest()) + other.hidden_through(self.largest()),
                    self.switch.min(other.switch),
                )
                .as_sharp_as(self.sharpness.max(other.sharpness))
            }
        }
    }
}

/// The product, in which 0 outweighs an infinite number.
fn times(a: f64, b: f64) -> f64 {
    match a * b {
        product if product.is_nan() && !a.is_nan() && !b.is_nan() => 0.0,
        product => product,
    }
}
