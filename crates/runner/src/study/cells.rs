//! A study's cells, one for each scenario and method: their limits, and the keys that store them.

use super::Study;
use crate::Error;
use crate::digest::{CellKey, Digest};
use crate::outside::{self, Function};

/// The most cells of a study. Each takes a folder, a file, and some kB in memory for the reports.
const MOST_CELLS: u64 = 200_000;
/// The most fits, whose chunks and tables take about 100 GB.
const MOST_FITS: u64 = 1_000_000_000;

impl Study {
    /// Refuses a study with too many cells or fits.
    pub(super) fn check_size(&self) -> Result<(), Error> {
        let (scenarios, methods) = (self.scenarios.len(), self.methods.len());
        if let Some(unknown) = &self.unknown {
            unknown
                .check_size(methods)
                .map_err(|error| self.show(&error))?;
        }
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

    /// The methods of a scenario whose fits `function` is the last user's function to take part in.
    pub(crate) fn methods_decided_by(
        &self,
        function: &'static Function,
        scenario: usize,
    ) -> impl Iterator<Item = usize> {
        let is_decided =
            move |&method: &usize| self.functions(scenario, method).pop() == Some(function);
        (0..self.methods.len()).filter(is_decided)
    }

    /// Each user's function once, the generators first.
    pub(crate) fn all_functions(&self) -> Vec<&'static Function> {
        let scenarios = self.scenarios.iter();
        let generators = scenarios.filter_map(|scenario| outside::generator_of(&scenario.design));
        let methods = self.methods.iter();
        let methods =
            methods.filter_map(|method| outside::function_of(method.entry.name, &method.options));
        let mut all = Vec::new();
        for function in generators.chain(methods) {
            if !all.contains(&function) {
                all.push(function);
            }
        }
        all
    }

    /// The users' functions of a cell, each with its edition.
    pub(crate) fn editions_in(
        &self,
        scenario: usize,
        method: usize,
    ) -> Vec<(&'static Function, Digest)> {
        let edition = |function| self.editions.iter().find(|it| it.0 == function).copied();
        let functions = self.functions(scenario, method).into_iter();
        functions.filter_map(edition).collect()
    }

    /// The key of each method's cell in a scenario: a digest of all that its fits depend on.
    pub(crate) fn cells(&self, scenario: usize) -> Vec<CellKey> {
        let design = &self.scenarios[scenario].design;
        let cells = self.methods.iter().enumerate().map(|(index, method)| {
            let key = CellKey::of(&[
                &self.seed.to_string(),
                self.family.name,
                &self.family.version.to_string(),
                &design.canonical(method.ignores(design)),
                method.entry.name,
                &method.entry.version.to_string(),
                &method.options.canonical(&[]),
            ]);
            let editions = self.editions_in(scenario, index).into_iter();
            editions.fold(key, |key, (_, edition)| Digest::of_json(&(key, edition)))
        });
        cells.collect()
    }
}
