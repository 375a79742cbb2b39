//! A maximum that is reached in stages, each of which starts where the last one ended.

use nalgebra::DMatrix;

use crate::maximiser::{Likelihood, Maximum, Unidentified, maximise};

/// The state of a maximisation in stages. A coefficient that headed to infinity has no information left at
/// the start of the next stage, so it stays where it is, and keeps its reason.
#[derive(Clone, Debug)]
pub(super) struct Search {
    held: Vec<usize>,
    unidentified: Vec<Option<Unidentified>>,
    size: f64,
}

impl Search {
    /// A search over `count` parameters, of which one may be `fixed`. `size` is as for [`maximise`].
    pub fn new(count: usize, fixed: Option<usize>, size: f64) -> Self {
        Self {
            held: Vec::from_iter(fixed),
            unidentified: vec![None; count],
            size,
        }
    }

    /// One stage, in which one more parameter may be `paused`. A held parameter has a variance of 0.
    pub fn climb(
        &mut self,
        likelihood: &mut impl Likelihood,
        start: Vec<f64>,
        paused: Option<usize>,
    ) -> Option<Maximum> {
        let held = Vec::from_iter(self.held.iter().copied().chain(paused));
        let mut holding = Holding { likelihood, held };
        let mut top = maximise(&mut holding, start, self.size)?;
        for free in (0..top.parameters.len()).filter(|j| !holding.held.contains(j)) {
            self.unidentified[free] = self.unidentified[free].or(top.unidentified[free]);
            if top.covariance[(free, free)] == 0.0 {
                self.held.push(free);
            }
        }
        top.unidentified.clone_from(&self.unidentified);
        Some(top)
    }
}

/// A likelihood that shows no information in the `held` parameters, so that they do not move.
struct Holding<'a, L> {
    likelihood: &'a mut L,
    held: Vec<usize>,
}

impl<L: Likelihood> Likelihood for Holding<'_, L> {
    fn value(&mut self, parameters: &[f64]) -> f64 {
        self.likelihood.value(parameters)
    }

    fn derivatives(&mut self, at: &[f64], score: &mut [f64], information: &mut DMatrix<f64>) {
        self.likelihood.derivatives(at, score, information);
        for &parameter in &self.held {
            information.fill_row(parameter, 0.0);
            information.fill_column(parameter, 0.0);
        }
    }
}
