//! Event times from a hazard, or a cumulative hazard H, that is a formula in time.
//!
//! The time T is where H reaches an Exp(1) draw E.
//!
//! # Numerics
//! H(T)/E is within 1e-7 of 1. A time beyond 1e15 is infinite.
//!
//! A hazard may jump, and may be infinite at 0 or at a jump. The formula is bounded on each interval of
//! time, and the interval is shortened until no window or peak can lie unseen between the points at which
//! it is evaluated. Time is resolved to 12 digits, so a narrower peak is refused. So is a hazard with over
//! about 100,000 jumps or turns between events, unless it is a periodic pattern times a smooth trend. A
//! cumulative hazard is inverted directly, and one subject in 64 is checked for a fall.

mod chebyshev;
mod curve;
mod cycles;
mod exposure;
mod form;
mod guide;
mod integrate;
mod kernels;
#[cfg(test)]
mod random_tests;
mod rate;
mod solve;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use survlab_core::{Frame, vector};

use self::exposure::Exposure;
use self::form::Form;
pub use self::form::TIME;
use self::guide::Guide;
use crate::{DesignError, Term};

/// An exponent is not split if its part without `t` is larger than this for some subject. The two
/// exponentials could overflow and underflow although their product is ordinary.
const LARGEST_SPLIT_EXPONENT: f64 = 200.0;

/// A hazard, taken apart so that what does not change with time is worked out once.
#[derive(Clone, Debug, PartialEq)]
pub struct Hazard {
    /// The formula as it was given.
    term: Term,
    is_cumulative: bool,
    /// The time from which a subject is at risk, if not 0.
    pub from: Option<Term>,
    /// The time at which a subject stops being at risk.
    pub until: Option<Term>,
    separated: Form,
    /// The unsplit formula, which is used where the factor of `separated` would overflow.
    whole: Form,
    /// The guides to a cumulative hazard that all share, for a positive factor and for a negative one.
    guides: [OnceLock<Guide>; 2],
}

impl Hazard {
    /// The hazard whose rate h(t) is `term`.
    pub fn rate(term: Term) -> Self {
        Self {
            is_cumulative: false,
            from: None,
            until: None,
            separated: Form::separated(&term.formula),
            whole: Form::whole(&term.formula),
            guides: Default::default(),
            term,
        }
    }

    /// The hazard whose cumulative hazard H(t) is `term`.
    pub fn cumulative(term: Term) -> Self {
        Self {
            is_cumulative: true,
            ..Self::rate(term)
        }
    }

    pub(crate) fn term(&self) -> &Term {
        &self.term
    }

    /// The time at which each subject's H reaches their entry in `levels`: infinite if it never
    /// does, and NaN if the formula is undefined before then.
    pub(crate) fn times(&self, frame: &Frame, levels: Vec<f64>) -> Result<Vec<f64>, DesignError> {
        let exposure = self.exposure(frame, levels)?;
        match self.is_cumulative {
            true => solve::times(&exposure, self.guide(&exposure)),
            false if self.term.formula.uses(TIME) => Ok(integrate::walk(&exposure, false)?.times),
            false => integrate::at_constant_rates(&exposure),
        }
    }

    /// The guide to the shape, if all the subjects of `exposure` share it and its sign.
    fn guide(&self, exposure: &Exposure<'_>) -> Option<&Guide> {
        let is_shared =
            std::ptr::eq(exposure.form, &self.separated) && self.separated.parts.is_empty();
        let has_sign =
            |sign: f64| is_shared && vector::all(&exposure.factor, |factor| sign * factor > 0.0);
        let (guide, sign) = self
            .guides
            .iter()
            .zip([1.0, -1.0])
            .find(|(_, sign)| has_sign(*sign))?;
        Some(guide.get_or_init(|| Guide::new(exposure, sign)))
    }

    /// The integral up to `until` of a rate that uses no variable.
    pub(crate) fn total(&self) -> Result<f64, DesignError> {
        let exposure = self.exposure(&Frame::new(1), vec![f64::INFINITY])?;
        Ok(integrate::walk(&exposure, true)?.totals[0] * exposure.factor[0].abs())
    }

    fn exposure(&self, frame: &Frame, levels: Vec<f64>) -> Result<Exposure<'_>, DesignError> {
        let mut form = &self.separated;
        for exponent in &self.separated.exponents {
            let overflows = |value: &f64| value.is_finite() && value.abs() > LARGEST_SPLIT_EXPONENT;
            if (self.term.evaluate_part(exponent, frame)?.iter()).any(overflows) {
                form = &self.whole;
            }
        }
        Exposure::new(&self.term, form, [&self.from, &self.until], frame, levels)
    }
}
