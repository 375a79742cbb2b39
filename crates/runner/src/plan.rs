//! What a study asks for, in a form that is stored with its results and needs no config to read.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use survlab_core::summary::{Figure, Level, Measure, MethodInfo, ScenarioSummary, StudySummary};

use crate::config::Settings;
use crate::config::grid::{factor_keys, factor_name};
use crate::digest::{CellKey, Digest};
use crate::family::Estimand;
use crate::outside::{self, Function};
use crate::performance::Role;
use crate::{Error, MOST_REPLICATIONS, Study, catalogue};

/// Raise this when the same fits give other tables, so that finished studies get new ones.
pub(crate) const TABLES_VERSION: u32 = 4;

/// The most cells of a study. Each takes a folder, a file, and some kB in memory for the reports.
const MOST_CELLS: u64 = 200_000;
/// The most fits, whose chunks and tables take about 100 GB.
const MOST_FITS: u64 = 1_000_000_000;

/// How many replications each scenario gets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The count or, with a precision, the most.
    pub replications: u32,
    /// For each measure, the Monte Carlo SE at which a scenario stops.
    pub precision: Vec<(Measure, f64)>,
}

impl Target {
    /// The replications before a precision is first checked.
    pub const FIRST_CHECK: u32 = 200;

    /// Whether `figure` needs no more replications. A standard error from few usable fits is
    /// not believed, and a figure with none is given up.
    pub fn is_met_by(&self, figure: &Figure) -> bool {
        let enough = figure.n_used >= Self::FIRST_CHECK.into();
        let mut bounds = self.precision.iter().filter(|it| it.0 == figure.measure);
        figure.n_used == 0 || bounds.all(|&(_, most)| enough && figure.mcse <= Some(most))
    }

    /// The counts at which a scenario may stop. They are fixed in advance, so that threads and
    /// shards cannot change where it does: steps of 100, and of about a tenth beyond 2000.
    pub(crate) fn stops(&self) -> impl Iterator<Item = u32> {
        let most = self.replications;
        let first = if self.precision.is_empty() {
            most
        } else {
            Self::FIRST_CHECK
        };
        std::iter::successors(Some(first), move |&count| {
            (count < most).then(|| most.min(count + 100 * (count / 1000).max(1)))
        })
    }
}

/// A study's scenarios and methods, and the keys under which their results are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The study's summary, with no results in it yet.
    pub outline: StudySummary,
    /// How many replications each scenario gets.
    pub target: Target,
    /// For each scenario, a cell for each method.
    pub(crate) cells: Vec<Vec<CellKey>>,
    /// For each scenario, its estimands.
    pub(crate) estimands: Vec<Vec<Estimand>>,
}

impl Plan {
    /// For each scenario, the methods whose cell no earlier scenario or method shares.
    pub fn distinct_fits(&self) -> Vec<Vec<usize>> {
        let mut seen = HashSet::new();
        let fresh = |cells: &Vec<CellKey>| {
            (0..cells.len())
                .filter(|&method| seen.insert(cells[method]))
                .collect()
        };
        self.cells.iter().map(fresh).collect()
    }

    /// The position of the method that `method` is compared with.
    pub(crate) fn reference_of(&self, method: usize) -> Option<usize> {
        let methods = &self.outline.methods;
        let label = methods[method].reference.as_ref()?;
        methods.iter().position(|it| it.label == *label)
    }

    /// This plan with the facts, truths and oracle marks of `other`, if that has the same cells.
    pub(crate) fn calibrated_as(mut self, other: &Self) -> Option<Self> {
        (self.cells == other.cells).then(|| {
            self.estimands.clone_from(&other.estimands);
            let (own, other) = (&mut self.outline, &other.outline);
            for (own, other) in own.scenarios.iter_mut().zip(&other.scenarios) {
                own.facts.clone_from(&other.facts);
            }
            for (own, other) in own.methods.iter_mut().zip(&other.methods) {
                own.oracle = other.oracle;
            }
            self
        })
    }

    /// Whether its parts fit together, as those of an edited file may not.
    pub(crate) fn is_consistent(&self) -> bool {
        let StudySummary {
            scenarios,
            methods,
            factors,
            ..
        } = &self.outline;
        !scenarios.is_empty()
            && !methods.is_empty()
            && [self.cells.len(), self.estimands.len()] == [scenarios.len(); 2]
            && self.cells.iter().all(|cells| cells.len() == methods.len())
            && scenarios.iter().all(|it| it.levels.len() == factors.len())
            && (1..=MOST_REPLICATIONS).contains(&self.target.replications)
    }

    /// What `estimand` is in a scenario.
    pub(crate) fn role(&self, scenario: usize, estimand: &Estimand) -> Role {
        let name = self.outline.design.iter().find(|(key, _)| key == "family");
        let mut families = catalogue::families().iter();
        let family = families.find(|it| name.is_some_and(|(_, name)| name == it.name));
        let is_listed = self.estimands[scenario].contains(estimand);
        let by_family = || family.map_or(Role::Effect, |it| (it.role)(&estimand.name, is_listed));
        estimand.score.map_or_else(by_family, Role::Score)
    }

    /// A hash of the plan and the program's version.
    pub fn fingerprint(&self) -> String {
        Digest::of_json(&(env!("CARGO_PKG_VERSION"), TABLES_VERSION, self)).to_string()
    }

    /// Whether this plan's tables hold everything that those of `older` did.
    pub(crate) fn extends(&self, older: &Self) -> bool {
        let own: HashSet<_> = self.cells.iter().flatten().collect();
        let still_compared = |old: &MethodInfo| {
            let same = |it: &MethodInfo| it.label == old.label && it.reference == old.reference;
            old.reference.is_none() || self.outline.methods.iter().any(same)
        };
        older.cells.iter().flatten().all(|cell| own.contains(cell))
            && older.outline.methods.iter().all(still_compared)
            && self.outline.alpha == older.outline.alpha
            && self.target.precision == older.target.precision
            && self.target.replications >= older.target.replications
    }

    /// Whether this is `other`, perhaps with more replications.
    pub(crate) fn is_at_least(&self, other: &Self) -> bool {
        self.outline == other.outline && self.cells == other.cells && self.extends(other)
    }

    pub(crate) fn shares_a_cell_with(&self, other: &Self) -> bool {
        let own: HashSet<_> = self.cells.iter().flatten().collect();
        other.cells.iter().flatten().any(|cell| own.contains(cell))
    }
}

impl Study {
    /// Calibrates every scenario and tries every method's options on it.
    ///
    /// # Errors
    /// [`Error::Input`] for the first scenario with a mistake, with its line and column.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.plan_while(&|| Ok(()))
    }

    /// As [`Study::plan`], until `go_on` gives an error.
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

    /// A hash of what it asks for, which an upgrade or an edited helper file leaves alone.
    pub fn fingerprint(&self) -> String {
        let mut study = self.clone();
        study.editions.clear();
        study.uncalibrated_plan().fingerprint()
    }

    pub(crate) fn check_size(&self) -> Result<(), Error> {
        let (scenarios, methods) = (self.scenarios.len(), self.methods.len());
        let cells = (scenarios * methods) as u64;
        let reps = self.target.stops().next().unwrap_or(1);
        let excess = match cells * u64::from(reps) {
            _ if cells > MOST_CELLS => format!("are over the limit of {MOST_CELLS} pairs"),
            fits if fits > MOST_FITS => {
                format!("× {reps} replications are over the limit of {MOST_FITS} fits")
            }
            _ => return Ok(()),
        };
        Err(Error::Input(format!(
            "{scenarios} scenarios × {methods} methods {excess}; split the study into several"
        )))
    }

    /// The users' functions that take part in the fits of a cell.
    fn functions(&self, scenario: usize, method: usize) -> Vec<&'static Function> {
        let method = &self.methods[method];
        let generator = outside::generator_of(&self.scenarios[scenario].design);
        Vec::from_iter(
            generator
                .into_iter()
                .chain(outside::function_of(method.entry.name, &method.options)),
        )
    }

    /// Each user's function once, with the scenario and the method of a cell that it is part of.
    pub(crate) fn all_functions(&self) -> Vec<(&'static Function, usize, usize)> {
        let mut all: Vec<(&Function, _, _)> = Vec::new();
        for scenario in 0..self.scenarios.len() {
            for method in 0..self.methods.len() {
                for function in self.functions(scenario, method) {
                    if all.iter().all(|it| it.0 != function) {
                        all.push((function, scenario, method));
                    }
                }
            }
        }
        all
    }

    /// Those of a cell with their editions.
    pub(crate) fn editions_in(
        &self,
        scenario: usize,
        method: usize,
    ) -> Vec<(&'static Function, Digest)> {
        let edition = |function| self.editions.iter().find(|it| it.0 == function).copied();
        let functions = self.functions(scenario, method).into_iter();
        functions.filter_map(edition).collect()
    }

    pub(crate) fn cells(&self, scenario: usize) -> Vec<CellKey> {
        let design = &self.scenarios[scenario].design;
        let cells = self.methods.iter().enumerate().map(|(index, method)| {
            let key = CellKey::of(&[
                &self.seed.to_string(),
                self.family.name,
                &self.family.version.to_string(),
                &design.canonical(method.entry.ignores),
                method.entry.name,
                &method.entry.version.to_string(),
                &method.options.canonical(&[]),
            ]);
            let editions = self.editions_in(scenario, index).into_iter();
            editions.fold(key, |key, (_, edition)| Digest::of_json(&(key, edition)))
        });
        cells.collect()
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
        let family = ("family".to_owned(), self.family.name.to_owned());
        let methods = (0..self.methods.len()).map(|index| self.method_info(index));
        StudySummary {
            title: self.title.clone(),
            seed: Some(self.seed),
            alpha: self.alpha,
            design: [family].into_iter().chain(shared).collect(),
            factors: factors.iter().map(|key| factor_name(key).into()).collect(),
            methods: methods.collect(),
            scenarios: scenarios.collect(),
            layout: self.layout.clone(),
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
        MethodInfo {
            label: method.label.clone(),
            method: method.entry.name.to_owned(),
            about: method.entry.about.to_owned(),
            options: options.collect(),
            reference: reference.filter(compares),
            oracle: false,
            ignores: method.entry.ignores.iter().map(|&key| key.into()).collect(),
        }
    }
}

fn level(design: &Settings, key: &str) -> Level {
    design.get(key).map_or(Level::Unset, |it| it.level.clone())
}
