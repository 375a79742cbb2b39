//! What a truth or a calibration asks of a population.

use crate::{DesignError, Intervention, Term};

/// The mean of a formula in a design's variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Mean {
    /// The formula.
    pub of: Term,
    /// What is set before it is taken.
    pub set: Intervention,
    /// The mean under this other intervention is taken from it.
    pub minus: Option<Intervention>,
    /// Each subject's weight, from their variables as they are with nothing set.
    pub weight: Option<Term>,
    /// If set, the formula is a time and this says whether it is an event's. What is taken is then
    /// no mean, but Cox's log hazard ratio between the two interventions. They are weighted by
    /// the shares of subjects who have their values with nothing set, or equally if none has.
    pub event: Option<Event>,
}

/// Whether the time of a hazard ratio is an event's or a censoring's.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// It is an event's where this formula is 1.
    Stated(Term),
    /// It is censored as the design's own `time` is, if the design has that variable.
    AsFollowed,
}

impl Mean {
    /// Refuses a `value` of this mean that the subjects could not give.
    pub(crate) fn check(&self, value: f64) -> Result<(), DesignError> {
        let message = match self.event {
            Some(_) => "too few subjects have events for a hazard ratio",
            None => "no subject has a `weight` above 0",
        };
        self.of.require(&[value], f64::is_finite, message)
    }
}
