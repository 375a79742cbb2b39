//! What a hazard needs to know of each subject.

use survlab_core::Frame;

use super::form::{Form, Integrand};
use super::rate::Rate;
use crate::{DesignError, Term};

/// The time beyond which an event time is taken as infinite.
pub(super) const NEVER: f64 = 1e15;

/// The subjects who are exposed to a hazard, with one entry for each in every list.
pub(super) struct Exposure<'a> {
    pub term: &'a Term,
    pub form: &'a Form,
    /// The values of the form's parts.
    pub parts: Frame,
    pub factor: Vec<f64>,
    pub from: Vec<f64>,
    pub until: Vec<f64>,
    /// The integral that the shape must reach for the event to happen; NaN if that is undefined.
    pub target: Vec<f64>,
}

impl<'a> Exposure<'a> {
    /// The subjects of `frame`, at risk between two `limits`, whose cumulative hazards must reach
    /// these `levels`.
    pub fn new(
        term: &'a Term,
        form: &'a Form,
        limits: [&Option<Term>; 2],
        frame: &Frame,
        levels: Vec<f64>,
    ) -> Result<Self, DesignError> {
        let mut parts = Frame::new(frame.rows());
        for (name, part) in &form.parts {
            parts.set(name, term.evaluate_part(part, frame)?);
        }
        let factor = term.evaluate_part(&form.factor, frame)?;
        let from = Term::times(limits[0].as_ref(), frame, 0.0)?;
        let until = Term::times(limits[1].as_ref(), frame, f64::INFINITY)?;
        let mut target = levels;
        for (row, target) in target.iter_mut().enumerate() {
            *target = match from[row].is_nan() || until[row].is_nan() {
                true => f64::NAN,
                false => *target / factor[row].abs(),
            };
        }
        Ok(Self {
            term,
            form,
            parts,
            factor,
            from,
            until,
            target,
        })
    }

    /// Each subject's hazard without the size of their constant factor.
    pub fn shape(&self) -> Rate<'_> {
        self.rate(&self.form.shape)
    }

    /// As [`shape`](Self::shape), for another `integrand` of the form.
    pub fn rate(&'a self, integrand: &'a Integrand) -> Rate<'a> {
        Rate {
            term: self.term,
            integrand,
            parts: &self.parts,
            factor: &self.factor,
        }
    }
}
