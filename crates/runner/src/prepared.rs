//! Scenarios that are set up, kept from the plan to the run: calibration may take seconds.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use crate::simulator::{Chosen, Simulator};
use crate::{Error, Observer, Study, locked};

/// The most scenarios that are kept. Any others are set up again when their turn comes.
const MOST_KEPT: usize = 1024;

#[derive(Default)]
pub(crate) struct Prepared(Mutex<HashMap<usize, Arc<dyn Simulator>>>);

/// A copy of a study is made to be changed, so it starts with no prepared scenario.
impl Clone for Prepared {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Study {
    /// Sets up a scenario afresh.
    pub(crate) fn simulator(&self, scenario: usize) -> Result<Box<dyn Simulator>, Error> {
        let design = &self.scenarios[scenario].design;
        let adapted = self.methods.iter().map(|method| match &design.cohort {
            Some(cohort) => cohort.adapt(&method.options),
            None => Ok(method.options.clone()),
        });
        let prepared = adapted.collect::<Result<Vec<_>, _>>().and_then(|options| {
            let chosen = options.iter().enumerate().map(|(index, options)| Chosen {
                name: self.methods[index].entry.name,
                members: self.members(index),
                options,
            });
            (self.family.prepare)(self.seed, design, &Vec::from_iter(chosen))
        });
        prepared.map_err(|error| self.show(&error))
    }

    pub(crate) fn kept_simulator(&self, scenario: usize) -> Result<Arc<dyn Simulator>, Error> {
        if let Some(kept) = locked(&self.prepared.0).get(&scenario) {
            return Ok(kept.clone());
        }
        let simulator = Arc::<dyn Simulator>::from(self.simulator(scenario)?);
        let mut kept = locked(&self.prepared.0);
        if kept.len() < MOST_KEPT {
            kept.insert(scenario, simulator.clone());
        }
        Ok(simulator)
    }

    /// The simulator that [`Self::kept_simulator`] gives. It is then kept no longer, unless a
    /// precision may need it again.
    pub(crate) fn simulator_for_run(&self, scenario: usize) -> Result<Arc<dyn Simulator>, Error> {
        let simulator = self.kept_simulator(scenario)?;
        if self.target.precision.is_empty() {
            locked(&self.prepared.0).remove(&scenario);
        }
        Ok(simulator)
    }

    /// Sets up as many of `scenarios` as can be kept, side by side.
    pub(crate) fn set_up(&self, scenarios: &[usize], observer: &dyn Observer) -> Result<(), Error> {
        let room = MOST_KEPT - locked(&self.prepared.0).len();
        scenarios.par_iter().take(room).try_for_each(|&scenario| {
            observer.go_on()?;
            self.kept_simulator(scenario).map(drop)
        })
    }
}
