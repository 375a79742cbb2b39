//! Dates of entry to a study.

use survlab_core::Frame;
use survlab_core::formula::Formula;
use survlab_core::vector::update;

use crate::{DesignError, Hazard, Source, Term};

/// The first n arrivals of a Poisson process, or n that arrive by a given date, in random order.
///
/// Given the cumulative rate at arrival n + 1, which is a gamma variable, or at the last date,
/// those at the first n are independent and uniform below it.
#[derive(Clone, Debug, PartialEq)]
pub struct Arrivals {
    /// The expected arrivals in each unit of time; 1 if unset.
    rate: Option<Hazard>,
    /// The cumulative rate below which all arrive, which is drawn once for a sample.
    span: Term,
}

impl Arrivals {
    /// Arrivals that are uniform from 0 `until` a date.
    pub fn even(until: f64) -> Self {
        Self {
            rate: None,
            span: span(Formula::constant(until)),
        }
    }

    /// Arrivals at a `rate` that is a formula in `t`, until all `subjects` have come. With a last date,
    /// they all come by then, and only the shape of the rate matters.
    ///
    /// # Errors
    /// On a mistake in the formula, or a rate that does not bring in everyone.
    pub fn at_rate(rate: Term, until: Option<f64>, subjects: usize) -> Result<Self, DesignError> {
        let key = rate.key.clone();
        let mut rate = Hazard::rate(rate);
        rate.until = until.map(|date| Term {
            key: key.clone(),
            formula: Formula::constant(date),
        });
        let formula = match until {
            Some(_) => match rate.total()? {
                total if total > 0.0 && total.is_finite() => Formula::constant(total),
                _ => return Err(DesignError::new(&key, "no one arrives at this rate")),
            },
            None => Term::parse(&key, &format!("gamma({}, 1)", subjects + 1))?.formula,
        };
        Ok(Self {
            rate: Some(rate),
            span: span(formula),
        })
    }

    pub(crate) fn draw(
        &self,
        key: &str,
        source: &mut Source,
        rows: usize,
    ) -> Result<Vec<f64>, DesignError> {
        let mut levels = source.uniforms(key, rows);
        // Each subject of the population is from a sample of their own.
        let spans = source.draw(
            &self.span,
            &Frame::new(if source.is_lattice() { rows } else { 1 }),
        )?;
        update(&mut levels, &spans, |level, span| level * span);
        let Some(rate) = &self.rate else {
            return Ok(levels);
        };
        let mut dates = rate.times(&Frame::new(rows), levels)?;
        if let Some(until) = &rate.until {
            // The integral's error could leave the very last just out.
            let last = until.evaluate(&Frame::new(1))?[0];
            dates
                .iter_mut()
                .filter(|date| **date > last)
                .for_each(|date| *date = last);
        }
        let message =
            "at this rate some subjects never arrive; keep the rate above 0 at late times";
        let term = rate.term();
        term.require(&dates, |date| !date.is_infinite(), message)?;
        Ok(dates)
    }
}

fn span(formula: Formula) -> Term {
    Term {
        key: "arrivals".into(),
        formula,
    }
}
