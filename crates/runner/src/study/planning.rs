//! Makes a study's plan, by setting up each of its scenarios.

use rayon::prelude::*;
use survlab_core::summary::{Level, MethodInfo, ScenarioSummary, StudySummary};

use super::Study;
use super::session::{with_label, with_numbered_generators};
use crate::config::Settings;
use crate::config::grid::{factor_keys, factor_name};
use crate::{Error, Plan};

impl Study {
    /// Calibrates every scenario and tries every method's options on it.
    ///
    /// # Errors
    /// [`Error::Input`] for the first scenario with a mistake, with its line and column.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.plan_while(&|| Ok(()))
    }

    /// Makes the plan as [`Study::plan`] does, but stops if `go_on` gives an error.
    pub(crate) fn plan_while(
        &self,
        go_on: &(dyn Fn() -> Result<(), Error> + Sync),
    ) -> Result<Plan, Error> {
        let mut plan = self.uncalibrated_plan();
        let indices: Vec<usize> = (0..self.scenarios.len()).collect();
        // Batches make a mistake in a large grid show at once, and always the same one.
        for batch in indices.chunks(64) {
            let overview =
                |&index: &usize| go_on().and_then(|()| Ok(self.kept_simulator(index)?.overview()));
            let overviews: Vec<Result<_, Error>> = batch.par_iter().map(overview).collect();
            for (&index, overview) in batch.iter().zip(overviews) {
                let overview = overview?;
                plan.outline.scenarios[index].facts = overview.facts;
                plan.estimands[index] = overview.estimands;
                for (method, oracle) in plan.outline.methods.iter_mut().zip(overview.oracles) {
                    method.oracle |= oracle;
                }
                for (method, declared) in plan.outline.methods.iter_mut().zip(overview.declared) {
                    let reasons = declared.truths.into_iter();
                    let reasons =
                        reasons.filter_map(|(name, truth)| Some((name, truth.err()?.into())));
                    add_new(&mut method.without_truth, reasons);
                    add_new(&mut method.estimands, declared.estimands);
                }
            }
        }
        Ok(plan)
    }

    /// The plan without facts, truths and oracle marks: enough to see what is stored.
    pub fn uncalibrated_plan(&self) -> Plan {
        let cells = (0..self.scenarios.len()).map(|scenario| self.cells(scenario));
        Plan {
            outline: self.outline(),
            target: self.target.clone(),
            cells: cells.collect(),
            estimands: vec![Vec::new(); self.scenarios.len()],
        }
    }

    /// A hash of what the study asks for, which an upgrade or an edited helper file leaves alone.
    pub fn fingerprint(&self) -> String {
        let mut study = self.clone();
        study.editions.clear();
        study.uncalibrated_plan().fingerprint()
    }

    fn outline(&self) -> StudySummary {
        let factors = factor_keys(&self.scenarios, &self.family.keys);
        let scenarios = self.scenarios.iter().map(|scenario| ScenarioSummary {
            id: scenario.id.clone(),
            name: scenario.name.clone(),
            levels: Vec::from_iter(factors.iter().map(|key| level(&scenario.design, key))),
            ..ScenarioSummary::default()
        });
        let shared = self.scenarios[0].design.iter();
        let shared = shared.filter(|setting| !factors.contains(&setting.key.as_str()));
        let shared = shared.map(|setting| (setting.key.clone(), setting.level.to_string()));
        let shared = with_label(shared.collect(), "generator.", "from the session");
        let family = ("family".to_owned(), self.family.name.to_owned());
        let methods = (0..self.methods.len()).map(|index| self.method_info(index));
        StudySummary {
            title: self.title.clone(),
            seed: Some(self.seed),
            alpha: self.alpha,
            design: [family].into_iter().chain(shared).collect(),
            factors: factors.iter().map(|key| factor_name(key).into()).collect(),
            methods: methods.collect(),
            scenarios: with_numbered_generators(scenarios.collect(), &self.scenarios, &factors),
            layout: self.layout.clone(),
            solved: self.solved.clone(),
        }
    }

    pub(crate) fn method_info(&self, index: usize) -> MethodInfo {
        let method = &self.methods[index];
        let options = method.options.iter().filter(|option| !option.is_default);
        let compares = |label: &String| {
            *label != method.label && self.methods.iter().any(|other| other.label == *label)
        };
        let options = options.map(|it| (it.key.clone(), it.level.to_string()));
        let reference = method.reference.clone().map(|it| it.into_inner());
        let ignored = self
            .scenarios
            .iter()
            .map(|scenario| method.ignores(&scenario.design));
        let ignored = ignored.min_by_key(|keys| keys.len()).unwrap_or_default();
        MethodInfo {
            label: method.label.clone(),
            method: method.entry.name.to_owned(),
            about: method.entry.about.to_owned(),
            options: with_label(options.collect(), "", &method.label),
            reference: reference.filter(compares),
            ignores: ignored.iter().map(|&key| key.into()).collect(),
            ..MethodInfo::default()
        }
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn level(design: &Settings, key: &str) -> Level {
    design.get(key).map_or(Level::Unset, |it| it.level.clone())
}
