//! What a truth or a calibration asks of a population.

use crate::{DesignError, Intervention, Term};

/// The mean of a formula in a design's variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Mean {
    /// The formula whose mean is taken.
    pub of: Term,
    /// The intervention under which the mean is taken.
    pub set: Intervention,
    /// A second intervention, whose mean is subtracted.
    pub minus: Option<Intervention>,
    /// Each subject's weight, from their variables under no intervention.
    pub weight: Option<Term>,
    /// If set, the formula is a time with this status, and the result is Cox's log hazard ratio between the
    /// two interventions in place of a mean. The interventions are weighted by the shares of subjects who
    /// naturally have their values, or equally if none has.
    pub event: Option<Event>,
}

/// The status of the time in a marginal hazard ratio.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The time is an event where this formula is 1.
    Stated(Term),
    /// The time is censored as the design's own `time` is, if the design has that variable.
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
