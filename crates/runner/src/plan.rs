//! What a study asks for, in a form that is stored with its results and needs no config to read.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use survlab_core::summary::{MethodInfo, Solution, StudySummary};

use crate::catalogue;
use crate::digest::{CellKey, Digest};
use crate::family::Estimand;
use crate::performance::Role;
use crate::target::{MOST_REPLICATIONS, Target};

/// Raise this when the same fits give other tables, so that finished studies get new ones.
pub(crate) const TABLES_VERSION: u32 = 9;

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
                own.estimands.clone_from(&other.estimands);
                own.without_truth.clone_from(&other.without_truth);
            }
            self
        })
    }

    /// Whether the plan's parts fit together, which they may not in an edited file.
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
            && self.outline.solved.iter().all(|solved| {
                let is_placed =
                    |own: &Solution| own.scenario < scenarios.len() && own.method < methods.len();
                solved.factor < factors.len() && solved.solutions.iter().all(is_placed)
            })
            && (1..=MOST_REPLICATIONS).contains(&self.target.replications)
    }

    /// The role of `estimand` in a scenario, for a method whose estimands are `given`.
    pub(crate) fn role(
        &self,
        (scenario, method): (usize, usize),
        estimand: &Estimand,
        given: &[String],
    ) -> Role {
        if self.outline.methods[method].method == MethodInfo::HYPOTHESES {
            return Role::Test;
        }
        let name = self.outline.design.iter().find(|(key, _)| key == "family");
        let mut families = catalogue::families().iter();
        let family = families.find(|it| name.is_some_and(|(_, name)| name == it.name));
        let listed = self.estimands[scenario].iter().map(|it| &it.name);
        let listed = Vec::from_iter(listed.chain(given).cloned());
        let by_family = || family.map_or(Role::Effect, |it| (it.role)(&estimand.name, &listed));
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
            && (older.outline.solved.is_none() || self.outline.solved == older.outline.solved)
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
