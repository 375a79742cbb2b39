//! A formula in time for each of some subjects: its values at points, and its bounds on intervals.

use survlab_core::Frame;
use survlab_core::formula::{Enclosure, IntervalFormula, Workspace};

use super::form::{Integrand, TIME};
use super::kernels::Kernels;
use crate::{DesignError, Term};

/// An integrand, with the sign of each subject's factor.
#[derive(Clone, Copy)]
pub(super) struct Rate<'a> {
    /// The setting that errors point at.
    pub term: &'a Term,
    pub integrand: &'a Integrand,
    /// The integrand's constants, in its order.
    pub parts: &'a Frame,
    pub factor: &'a [f64],
}

/// The bounds of one subject's rate.
pub(super) struct Bounds<'a> {
    formula: &'a IntervalFormula,
    constants: Vec<f64>,
    pub factor: f64,
}

impl<'a> Rate<'a> {
    /// The rate of each of `rows` at its entry in `times`.
    pub fn values(&self, rows: &[usize], times: Vec<f64>) -> Result<Vec<f64>, DesignError> {
        let (formula, mut frame) = (&self.integrand.formula, self.parts.select(rows));
        frame.set(TIME, times);
        let quick = formula.evaluate_with(&frame, Some(&mut Kernels));
        let mut values = quick.or_else(|_| self.term.evaluate_part(formula, &frame))?;
        for (value, &row) in values.iter_mut().zip(rows) {
            *value *= 1.0_f64.copysign(self.factor[row]);
        }
        Ok(values)
    }

    pub fn bounds(&self, row: usize) -> Result<Bounds<'a>, DesignError> {
        let Some(formula) = &self.integrand.bounds else {
            // Evaluating the formula finds its mistake, with the place.
            self.values(&[row], vec![1.0])?;
            return Err(self.error("this formula cannot be integrated"));
        };
        let columns = self.parts.names().flat_map(|name| self.parts.numbers(name));
        Ok(Bounds {
            formula,
            constants: columns.map(|column| column[row]).collect(),
            factor: self.factor[row],
        })
    }

    pub fn error(&self, problem: &str) -> DesignError {
        DesignError::new(&self.term.key, problem)
    }
}

impl Bounds<'_> {
    pub fn over(&self, interval: [f64; 2], workspace: &mut Workspace) -> Enclosure {
        self.signed(self.formula.over(interval, &self.constants, workspace))
    }

    /// As [`IntervalFormula::closely_over`].
    pub fn closely_over(&self, interval: [f64; 2], workspace: &mut Workspace) -> Enclosure {
        self.signed(
            self.formula
                .closely_over(interval, &self.constants, workspace),
        )
    }

    fn signed(&self, mut bounds: Enclosure) -> Enclosure {
        if self.factor.is_sign_negative() {
            (bounds.low, bounds.high) = (-bounds.high, -bounds.low);
        }
        bounds
    }

    /// A time after which the rate repeats itself throughout `interval`, if one is found.
    pub fn period(&self, interval: [f64; 2], workspace: &mut Workspace) -> Option<f64> {
        self.formula.period(interval, &self.constants, workspace)
    }
}
