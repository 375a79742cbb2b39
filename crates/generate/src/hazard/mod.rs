//! Event times from a hazard, or a cumulative hazard H, that is a formula in time.
//!
//! The time T is where H reaches an Exp(1) draw E.
//!
//! # Numerics
//! H(T)/E is within 1e-7 of 1. A time beyond 1e15 is infinite.

mod chebyshev;
mod integrate;
mod kernels;
mod solve;
#[cfg(test)]
mod tests;

use survlab_core::Frame;
use survlab_core::formula::Formula;

use crate::{DesignError, Term};

/// The name of time in a hazard's formula.
pub const TIME: &str = "t";

/// Whoever has no event by then has none.
const NEVER: f64 = 1e15;

/// A hazard, taken apart so that what does not change with time is worked out once.
#[derive(Clone, Debug, PartialEq)]
pub struct Hazard {
    /// The formula as it was given.
    term: Term,
    is_cumulative: bool,
    /// The time from which a subject is at risk, if not 0.
    pub from: Option<Term>,
    /// The time after which they are not.
    pub until: Option<Term>,
    /// What multiplies the hazard at all times.
    factor: Formula,
    /// The rest, in `t` and the `parts`. Subjects who agree on those share its integral.
    shape: Formula,
    parts: Vec<Formula>,
}

/// What the formula needs of each subject, but for its factor.
struct Exposure<'a> {
    hazard: &'a Hazard,
    parts: Frame,
    /// The sign of the factor, whose size is in `target`.
    sign: Vec<f64>,
    from: Vec<f64>,
    until: Vec<f64>,
    /// What the shape must add up to; NaN if that is undefined.
    target: Vec<f64>,
}

impl Hazard {
    /// From h(t).
    pub fn rate(term: Term) -> Self {
        let (factor, shape) = separate(&term.formula);
        let mut parts = Vec::new();
        Self {
            is_cumulative: false,
            from: None,
            until: None,
            shape: shape.hoisting(TIME, &mut parts),
            factor,
            parts,
            term,
        }
    }

    /// From H(t).
    pub fn cumulative(term: Term) -> Self {
        Self {
            is_cumulative: true,
            ..Self::rate(term)
        }
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = &Term> {
        [&self.term]
            .into_iter()
            .chain(&self.from)
            .chain(&self.until)
    }

    /// The time at which each subject's H reaches their entry in `levels`: infinite if it never
    /// does, and NaN if the formula is undefined before then.
    pub(crate) fn times(&self, frame: &Frame, levels: Vec<f64>) -> Result<Vec<f64>, DesignError> {
        let exposure = self.exposure(frame, levels)?;
        match self.is_cumulative {
            true => solve::times(&exposure),
            false if self.term.formula.uses(TIME) => Ok(integrate::walk(&exposure, false)?.times),
            false => exposure.at_constant_rates(),
        }
    }

    /// The integral up to `until` of a rate that uses no variable.
    pub(crate) fn total(&self) -> Result<f64, DesignError> {
        let mut exposure = self.exposure(&Frame::new(1), vec![1.0])?;
        let target = std::mem::replace(&mut exposure.target[0], f64::INFINITY);
        Ok(integrate::walk(&exposure, true)?.totals[0] / target)
    }

    fn exposure(&self, frame: &Frame, mut target: Vec<f64>) -> Result<Exposure<'_>, DesignError> {
        let mut parts = Frame::new(frame.rows());
        for (index, part) in self.parts.iter().enumerate() {
            parts.set(&format!("#{index}"), self.term.evaluate_part(part, frame)?);
        }
        let mut sign = self.term.evaluate_part(&self.factor, frame)?;
        for (target, factor) in target.iter_mut().zip(&mut sign) {
            (*target, *factor) = (*target / factor.abs(), 1.0_f64.copysign(*factor));
        }
        let limit = |term: &Option<Term>, otherwise: f64| {
            let Some(term) = term else {
                return Ok(vec![otherwise; frame.rows()]);
            };
            let times = term.evaluate_any(frame)?;
            term.require(&times, |it| it >= 0.0 || it.is_nan(), "a time is negative")?;
            Ok::<_, DesignError>(times)
        };
        let (from, until) = (limit(&self.from, 0.0)?, limit(&self.until, f64::INFINITY)?);
        for ((target, from), until) in target.iter_mut().zip(&from).zip(&until) {
            if from.is_nan() || until.is_nan() {
                *target = f64::NAN;
            }
        }
        Ok(Exposure {
            hazard: self,
            parts,
            sign,
            from,
            until,
            target,
        })
    }
}

impl Exposure<'_> {
    /// A formula in `t` and the parts, for each of `rows` at its entry in `times`.
    fn evaluate(
        &self,
        formula: &Formula,
        rows: &[usize],
        times: Vec<f64>,
    ) -> Result<Vec<f64>, DesignError> {
        let mut frame = self.parts.select(rows);
        frame.set(TIME, times);
        let quick = formula.evaluate_with(&frame, Some(&mut kernels::Kernels));
        quick.or_else(|_| self.hazard.term.evaluate_part(formula, &frame))
    }

    fn shape(&self, rows: &[usize], times: Vec<f64>) -> Result<Vec<f64>, DesignError> {
        let mut values = self.evaluate(&self.hazard.shape, rows, times)?;
        values
            .iter_mut()
            .zip(rows)
            .for_each(|(value, &row)| *value *= self.sign[row]);
        Ok(values)
    }

    /// The times where the hazard is all in its factor.
    fn at_constant_rates(&self) -> Result<Vec<f64>, DesignError> {
        let mut times = Vec::with_capacity(self.target.len());
        for (row, (&from, &wait)) in self.from.iter().zip(&self.target).enumerate() {
            let until = self.until[row].min(NEVER);
            if self.sign[row] < 0.0 && wait.is_finite() && from < until {
                return Err(self.error(integrate::NEGATIVE));
            }
            let time = from + wait;
            times.push(if time >= until { f64::INFINITY } else { time });
        }
        Ok(times)
    }

    fn error(&self, problem: &str) -> DesignError {
        DesignError::new(&self.hazard.term.key, problem)
    }
}

/// A factor without `t` and a shape, whose product is `formula`. Proportional hazards leave a
/// shape that everyone shares.
fn separate(formula: &Formula) -> (Formula, Formula) {
    let mut products = [None, None];
    let mut include = |part: Formula, is_inverse: bool| {
        let product = &mut products[usize::from(part.uses(TIME))];
        *product = Some(match (product.take(), is_inverse) {
            (None, false) => part,
            (Some(so_far), false) => formula.applying("*", vec![so_far, part]),
            (so_far, true) => formula.applying("/", vec![so_far.unwrap_or_else(one), part]),
        });
    };
    for (part, is_inverse) in operands(formula, ["*", "/"]) {
        let call = part
            .call()
            .map(|(name, it)| (name, <[Formula; 1]>::try_from(it)));
        let Some(("exp", Ok([exponent]))) = call else {
            include(part, is_inverse);
            continue;
        };
        let mut sums = [Formula::constant(0.0), Formula::constant(0.0)];
        for (term, is_negative) in operands(&exponent, ["+", "-"]) {
            let sum = &mut sums[usize::from(term.uses(TIME))];
            *sum = formula.applying(if is_negative { "-" } else { "+" }, vec![sum.clone(), term]);
        }
        for sum in sums.into_iter().filter(|sum| sum.call().is_some()) {
            include(formula.applying("exp", vec![sum]), is_inverse);
        }
    }
    products.map(|it| it.unwrap_or_else(one)).into()
}

fn one() -> Formula {
    Formula::constant(1.0)
}

/// The operands of a chain of an operator and its inverse, each with whether it is inverted.
/// A part without `t` stays whole.
fn operands(formula: &Formula, operators: [&str; 2]) -> Vec<(Formula, bool)> {
    let (mut open, mut found) = (vec![(formula.clone(), false)], Vec::new());
    while let Some((part, is_inverted)) = open.pop() {
        match part
            .call()
            .map(|(name, it)| (name, <[Formula; 2]>::try_from(it)))
        {
            Some((name, Ok([first, second]))) if operators.contains(&name) && part.uses(TIME) => {
                open.push((second, is_inverted != (name == operators[1])));
                open.push((first, is_inverted));
            }
            _ => found.push((part, is_inverted)),
        }
    }
    found
}
