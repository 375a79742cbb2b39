//! A cohort as part of a scenario: its digest, and its factors in the study's formulas.

use std::path::Path;
use std::sync::Arc;

use survlab_core::formula::{Formula, FormulaError};
use survlab_core::options::Value;
use survlab_core::summary::Fact;
use survlab_generate::{Cohort, CohortColumn, DesignError, Domain, Recipe, Variable};
use xxhash_rust::xxh3::Xxh3;

use super::reading::{KEY, Request};
use crate::config::grid::{self, Scenario};
use crate::config::{CALIBRATE, ConfigError, PARAMETERS, Settings};

/// A scenario's cohort.
#[derive(Debug)]
pub(crate) struct AttachedCohort {
    patients: Arc<Cohort>,
    factors: Vec<Factor>,
    digest: u128,
}

#[derive(Debug)]
struct Factor {
    name: String,
    levels: Arc<[String]>,
    /// The indicator columns that stand for the factor, in a family whose methods take only
    /// numbers.
    indicators: Option<Vec<String>>,
}

/// Reads the cohort of each of `scenarios` that has one. Paths start at `folder`, and data frames are
/// among `data_frames`. Unless the family `takes_factors`, a factor becomes indicators.
///
/// The patients' digest then stands for all the keys of `cohort`, so the same patients give the same
/// samples from any file or data frame.
pub(crate) fn attach(
    scenarios: &mut [Scenario],
    folder: &Path,
    data_frames: Option<&Path>,
    takes_factors: bool,
) -> Result<(), ConfigError> {
    let mut known: Vec<(Request, Arc<AttachedCohort>)> = Vec::new();
    for Scenario { design, .. } in &mut *scenarios {
        if !design.has(KEY.name) {
            continue;
        }
        let request = Request::of(design, folder, data_frames)?;
        let (key, path) = (request.key, request.path.clone());
        let position = known.iter().position(|(other, _)| *other == request);
        if position.is_none() {
            let cohort = AttachedCohort::new(request.read(design)?, takes_factors);
            let cohort =
                cohort.ok_or_else(|| design.error(key, "the cohort's columns are constant"));
            known.push((request, Arc::new(cohort?)));
        }
        let cohort = &known[position.unwrap_or(known.len() - 1)].1;
        cohort.check_names(design)?;
        *design = cohort.adapt(design)?;
        let own = design.entries.iter_mut();
        for setting in own.filter(|setting| setting.root() == KEY.name) {
            let setting = Arc::make_mut(setting);
            // Reports still show a default, but no key holds one.
            setting.is_default = setting.key != key;
            if setting.key == key {
                let (path, digest) = (path.clone(), cohort.digest);
                setting.value = Value::File { path, digest };
                (setting.key, setting.path) = (KEY.name.into(), vec![KEY.name.into()]);
            }
        }
        design.cohort = Some(cohort.clone());
    }
    match known.is_empty() {
        true => Ok(()),
        false => grid::identify(scenarios),
    }
}

impl AttachedCohort {
    /// The cohort of the columns that were `read`; `None` if no column is left, as when all are
    /// factors with one level.
    fn new(read: Vec<CohortColumn>, takes_factors: bool) -> Option<Self> {
        let (mut columns, mut factors) = (Vec::new(), Vec::new());
        for column in read {
            let Some(levels) = column.levels.clone() else {
                columns.push(column);
                continue;
            };
            let indicator = |(level, position): (&String, u32)| CohortColumn {
                name: format!("{}={level}", column.name),
                values: (column.values.iter())
                    .map(|&own| f64::from(own == f64::from(position)))
                    .collect(),
                levels: None,
            };
            let (name, first) = (column.name.clone(), columns.len());
            match takes_factors {
                true => columns.push(column),
                false => columns.extend(levels.iter().zip(1..).skip(1).map(indicator)),
            }
            let names = columns[first..].iter().map(|own| own.name.clone());
            factors.push(Factor {
                name,
                levels,
                indicators: (!takes_factors).then(|| names.collect()),
            });
        }
        let patients = (!columns.is_empty()).then(|| Cohort::new(columns))?;
        let mut hasher = Xxh3::new();
        for column in patients.columns() {
            let heading = (&column.name, column.levels.as_deref(), column.values.len());
            hasher.update(&serde_json::to_vec(&heading).expect("plain data can be encoded"));
            hasher
                .update(survlab_core::vector::map(&column.values, f64::to_le_bytes).as_flattened());
        }
        Some(Self {
            patients: Arc::new(patients),
            factors,
            digest: hasher.digest128(),
        })
    }

    /// The variable that draws all the cohort's columns.
    pub fn variable(&self) -> Variable {
        Variable::new(
            KEY.name,
            Recipe::Cohort(self.patients.clone()),
            Domain::Finite,
        )
    }

    /// The names of the columns that the cohort gives a sample.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let columns = self.patients.columns().iter();
        columns.map(|column| column.name.as_str())
    }

    /// The levels of the factor `name`, if it is one.
    pub fn levels(&self, name: &str) -> Option<Arc<[String]>> {
        let factor = self.factors.iter().find(|factor| factor.name == name)?;
        Some(factor.levels.clone())
    }

    /// The number of patients in the cohort, for reports.
    pub fn fact(&self) -> Fact {
        Fact::new("cohort size", self.patients.rows() as f64)
    }

    /// `formula`, rewritten in the columns that a sample has for the factors.
    pub fn coded(&self, formula: &Formula) -> Result<Formula, FormulaError> {
        let mut formula = formula.clone();
        for factor in &self.factors {
            formula = formula.with_positions(&factor.name, &factor.levels)?;
            if let Some(indicators) = &factor.indicators {
                formula = formula.with_indicators(&factor.name, indicators);
            }
        }
        Ok(formula)
    }

    /// A design, or a method's options, in the columns that a sample has for the factors. In a list
    /// of covariates, a factor's name stands for all its indicators.
    pub fn adapt(&self, settings: &Settings) -> Result<Settings, ConfigError> {
        let mut adapted = settings.clone();
        let entries = adapted.entries.iter_mut();
        for setting in entries.filter(|own| own.root() != KEY.name && !self.factors.is_empty()) {
            let value = self.adapted(&setting.value).map_err(|error| {
                settings.locate()(DesignError {
                    span: Some(error.span),
                    ..DesignError::new(&setting.key, error.message)
                })
            })?;
            Arc::make_mut(setting).value = value;
        }
        Ok(adapted)
    }

    fn adapted(&self, value: &Value) -> Result<Value, FormulaError> {
        Ok(match value {
            Value::Formula(formula) => Value::Formula(self.coded(formula)?),
            Value::List(items) => {
                let mut adapted = Vec::new();
                for item in items {
                    let mut factors = self.factors.iter();
                    let named = factors.find(|factor| item.text() == Some(&factor.name));
                    match named.and_then(|factor| factor.indicators.clone()) {
                        Some(names) => adapted.extend(names.into_iter().map(Value::Text)),
                        None => adapted.push(self.adapted(item)?),
                    }
                }
                Value::List(adapted)
            }
            other => other.clone(),
        })
    }

    /// Refuses a column that formulas would take for something else.
    fn check_names(&self, design: &Settings) -> Result<(), ConfigError> {
        let numbers = [design.names(PARAMETERS.name), design.names(CALIBRATE)].concat();
        let expanded = self.factors.iter().filter(|own| own.indicators.is_some());
        let expanded = Vec::from_iter(expanded.map(|factor| factor.name.as_str()));
        let is_taken = |name: &&str| {
            numbers.contains(name)
                || ["n", "horizon"].contains(name)
                || (expanded.contains(name) && design.names("covariates").contains(name))
        };
        match self.names().chain(expanded.clone()).find(is_taken) {
            Some(name) => Err(design.error(
                KEY.name,
                format!(
                    "the cohort's column `{name}` has the name of something else in the design; \
                     rename one, or leave it out of `columns`"
                ),
            )),
            None => Ok(()),
        }
    }
}
