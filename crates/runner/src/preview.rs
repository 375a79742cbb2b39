//! A first look at what a scenario's samples are like.

use survlab_core::{Failure, Frame, distinct, stats};
use survlab_estimate::catalogue::is_same_name;

use crate::family::at_any_look;
use crate::{Error, Plan, Study};

/// Samples are drawn until they hold this many rows.
const ENOUGH_ROWS: usize = 5000;
const MOST_SAMPLES: usize = 50;

/// What the first few replications of a scenario give.
#[derive(Clone, Debug)]
pub struct Preview {
    /// The first sample that can be drawn, as methods see it.
    pub sample: Option<Frame>,
    /// The means of the samples' statistics, such as the share of each kind of event.
    pub statistics: Vec<(String, f64)>,
    /// The truths that a [`Plan`] does not hold: that sample's own, a method's own, and those that are costly.
    pub truths: Vec<(String, f64)>,
    /// Sentences about the scenario.
    pub remarks: Vec<String>,
    /// Why a sample could not be drawn, if one could not.
    pub failure: Option<Failure>,
}

impl Study {
    /// Draws a few samples of scenario number `scenario`, which runs any generator. Costly truths
    /// are worked out only if it `is_thorough`.
    ///
    /// # Errors
    /// A mistake in the scenario.
    pub fn preview(&self, scenario: usize, is_thorough: bool) -> Result<Preview, Error> {
        let mut simulator = self.simulator(scenario)?;
        if !is_thorough {
            simulator.accept_rough_truths();
        }
        let rows: usize = self.scenarios[scenario].design.value("n");
        let (mut first, mut failure, mut seen) = (None, None, Vec::new());
        for rep in 0..ENOUGH_ROWS.div_ceil(rows).clamp(1, MOST_SAMPLES) as u32 {
            match simulator.statistics(rep) {
                Ok([statistics, truths]) => {
                    seen.extend(statistics);
                    first = first.or(Some((rep, truths)));
                }
                Err(reason) => failure = failure.or(Some(reason)),
            }
        }
        let mean = |name: &String| {
            let values = Vec::from_iter(seen.iter().filter(|it| it.0 == *name).map(|it| it.1));
            (name.clone(), stats::mean(&values))
        };
        let (rep, truths) = first.unzip();
        let (mut truths, overview) = (truths.unwrap_or_default(), simulator.overview());
        for (method, declared) in self.methods.iter().zip(overview.declared) {
            let is_usual = |name: &str, truth| {
                (overview.estimands.iter()).any(|it| it.name == name && it.truth == Some(truth))
            };
            let own = declared
                .truths
                .into_iter()
                .filter_map(|(name, truth)| Some((name, truth.ok()?)));
            let own = own.filter(|(name, truth)| !is_usual(name, *truth));
            truths
                .extend(own.map(|(name, truth)| (format!("{name}, for {}", method.label), truth)));
        }
        Ok(Preview {
            sample: rep.and_then(|rep| simulator.frame(rep).ok()),
            statistics: distinct(seen.iter().map(|it| &it.0))
                .into_iter()
                .map(mean)
                .collect(),
            truths,
            remarks: overview.remarks,
            failure,
        })
    }

    /// The truths that the first scenario states and that nothing uses, and the estimands that its
    /// methods do give. None if a user's function takes part, or a fit fails, since anything might
    /// then come out.
    ///
    /// # Errors
    /// A mistake in the scenario.
    pub fn idle_truths(&self) -> Result<(Vec<String>, Vec<String>), Error> {
        let design = &self.scenarios[0].design;
        let mut idle = design.names("truth");
        idle.retain(|name| {
            design
                .table("truth")
                .flat_map(|it| it.formulas())
                .all(|it| !it.uses(name))
        });
        if idle.is_empty() || !self.commands().is_empty() || !self.generators().is_empty() {
            return Ok(Default::default());
        }
        let (simulator, methods) = (self.simulator(0)?, Vec::from_iter(0..self.methods.len()));
        let fits = simulator
            .replicate(0, &methods)
            .map(|it| it.ok()?.records.ok());
        let Some(fits) = fits.collect::<Option<Vec<_>>>() else {
            return Ok(Default::default());
        };
        let given = distinct(fits.into_iter().flatten().map(|it| it.0.into_owned()));
        idle.retain(|name| {
            given
                .iter()
                .all(|it| !is_same_name(it, name) && !is_same_name(at_any_look(it), name))
        });
        Ok((idle.into_iter().map(String::from).collect(), given))
    }
}

impl Plan {
    /// The truths that scenario number `scenario` fixes.
    pub fn truths(&self, scenario: usize) -> impl Iterator<Item = (&str, f64)> {
        self.estimands[scenario]
            .iter()
            .filter_map(|it| Some((it.name.as_str(), it.truth?)))
    }
}
