//! The built-in methods that would fail in most replications, found from the first few.

use std::fmt;
use std::time::{Duration, Instant};

use survlab_core::summary::Status;

use crate::simulator::Simulator;
use crate::{Error, Study};

const MOST_TRIED: u32 = 40;
/// A quick method is tried for this long in each scenario, and a slow one until its failures or its
/// other fits lead by [`LEAD`].
const PATIENCE: Duration = Duration::from_millis(30);
const LEAD: u32 = 2;
/// After this long, no further scenario is tried.
const BUDGET: Duration = Duration::from_secs(3);
/// A method with more resamples is tried with this many.
const RESAMPLES: usize = 20;

/// A method most of whose fits failed, or had a test with no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailingMethod {
    /// The method's label.
    pub label: String,
    /// The numbers of the scenarios, from 0.
    pub scenarios: Vec<usize>,
    /// The reason for the first failure.
    pub reason: String,
}

impl fmt::Display for FailingMethod {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = survlab_core::joined(self.scenarios.iter().map(|at| at + 1), ", ");
        let plural = if self.scenarios.len() > 1 { "s" } else { "" };
        let Self { label, reason, .. } = self;
        write!(
            out,
            "in scenario{plural} {numbers}, most fits of `{label}` will fail: {reason}"
        )
    }
}

impl Study {
    /// Tries each built-in method on the first replications of these `scenarios`.
    ///
    /// # Errors
    /// A mistake in a scenario.
    pub fn failing_methods(&self, scenarios: &[usize]) -> Result<Vec<FailingMethod>, Error> {
        let (mut study, started) = (self.clone(), Instant::now());
        for method in &mut study.methods {
            method.shorten(RESAMPLES);
        }
        let mut found: Vec<FailingMethod> = Vec::new();
        for &scenario in scenarios.iter().take_while(|_| started.elapsed() < BUDGET) {
            let mut simulator = study.simulator(scenario)?;
            simulator.accept_rough_truths();
            let built_in = study
                .methods
                .iter()
                .enumerate()
                .filter(|(_, it)| it.is_built_in());
            for (method, choice) in built_in {
                let Some(reason) = study.usual_failure(&*simulator, method)? else {
                    continue;
                };
                match found.iter_mut().find(|known| known.label == choice.label) {
                    Some(known) => known.scenarios.push(scenario),
                    None => found.push(FailingMethod {
                        label: choice.label.clone(),
                        scenarios: vec![scenario],
                        reason,
                    }),
                }
            }
        }
        Ok(found)
    }

    /// The reason for the first failure, if most of the method's fits fail. Samples that cannot be
    /// drawn do not count.
    fn usual_failure(
        &self,
        simulator: &dyn Simulator,
        method: usize,
    ) -> Result<Option<String>, Error> {
        let (started, mut reasons, mut others) = (Instant::now(), Vec::new(), 0_u32);
        for rep in 0..MOST_TRIED {
            if started.elapsed() > PATIENCE && others.abs_diff(reasons.len() as u32) >= LEAD {
                break;
            }
            let outcome = simulator.replicate(rep, &[method]).next();
            let reason = match outcome.expect("one method was asked for")?.records {
                Err(_) if simulator.frame(rep).is_err() => None,
                Err(reason) => Some(reason),
                Ok(records) => records.into_iter().find_map(|(name, record)| {
                    let is_lost = record.status == Status::Failed && record.p_value.is_none();
                    let is_test = (self.family.role)(&name, &[]).is_test();
                    (is_lost && is_test)
                        .then(|| format!("{} (for `{name}`)", record.message.unwrap_or_default()))
                }),
            };
            others += u32::from(reason.is_none());
            reasons.extend(reason);
        }
        Ok((reasons.len() as u32 > others).then(|| reasons.swap_remove(0)))
    }
}
