//! The stored fits of one scenario, as a full table of records.

use survlab_core::stats;
use survlab_core::summary::{Fact, Performance, Record};

use crate::digest::CellKey;
use crate::family::Estimand;
use crate::performance::{Series, summarise};
use crate::store::Chunks;
use crate::{Error, Plan, Ranges, outside};

/// One method's results: for each estimand that it ever gave, a record in every replication.
pub(crate) struct MethodResults {
    pub estimands: Vec<(Estimand, Vec<Record>)>,
    pub seconds: f64,
    observed: Vec<(String, Vec<f64>)>,
}

pub(crate) struct ScenarioResults {
    scenario: usize,
    pub methods: Vec<MethodResults>,
}

impl ScenarioResults {
    /// Reads the replications `reps`, which every method must have.
    pub fn load(
        plan: &Plan,
        chunks: &Chunks,
        scenario: usize,
        reps: &Ranges,
    ) -> Result<Self, Error> {
        let load = |(&cell, method)| {
            let mut results = MethodResults::load(chunks, cell, reps, &plan.estimands[scenario])?;
            let records = results.estimands.iter_mut().flat_map(|it| &mut it.1);
            outside::count_warned_fits(method, records);
            Ok::<_, Error>(results)
        };
        let methods = plan.cells[scenario]
            .iter()
            .zip(&plan.outline.methods)
            .map(load);
        Ok(Self {
            scenario,
            methods: methods.collect::<Result<_, _>>()?,
        })
    }

    /// The performance of every method in the first `count` replications read.
    pub fn performance(&self, plan: &Plan, count: usize) -> Vec<Performance> {
        let infos = &plan.outline.methods;
        let mut series = Vec::new();
        for (method, results) in self.methods.iter().enumerate() {
            let is_reference = |label: &String| infos[method].reference.as_ref() == Some(label);
            let reference = infos.iter().position(|other| is_reference(&other.label));
            series.extend(results.estimands.iter().map(|(estimand, records)| Series {
                method,
                estimand: &estimand.name,
                role: plan.role(self.scenario, estimand),
                records: &records[..count],
                reference,
            }));
        }
        let mut all = Vec::new();
        for line in summarise(&series, plan.outline.alpha) {
            merge(&mut all, line);
        }
        all
    }

    /// The means of the samples' statistics.
    pub fn observed(&self) -> impl Iterator<Item = Fact> {
        let first = self.methods.iter().take(1);
        first.flat_map(|it| &it.observed).map(|(name, values)| {
            if let [first, rest @ ..] = &values[..]
                && rest.iter().all(|value| value == first)
            {
                return Fact::new(name, *first);
            }
            let mcse = stats::sd(values) / (values.len() as f64).sqrt();
            Fact {
                mcse: mcse.is_finite().then_some(mcse),
                ..Fact::new(name, stats::mean(values))
            }
        })
    }
}

/// Several scores of one estimand, such as PCD and regret of `rule`, share a line.
fn merge(all: &mut Vec<Performance>, new: Performance) {
    match all.last_mut() {
        Some(last) if (last.method, &last.estimand) == (new.method, &new.estimand) => {
            last.figures.extend(new.figures);
            last.common.extend(new.common);
            last.paired.extend(new.paired);
        }
        _ => all.push(new),
    }
}

impl MethodResults {
    fn load(
        chunks: &Chunks,
        cell: CellKey,
        reps: &Ranges,
        known: &[Estimand],
    ) -> Result<Self, Error> {
        let mut given: Vec<(String, Vec<Option<Record>>)> = Vec::new();
        let mut observed: Vec<(String, Vec<f64>)> = Vec::new();
        let mut failures: Vec<Option<String>> = Vec::new();
        let mut seconds = 0.0;
        chunks.visit(cell, reps, |names, outcome| {
            seconds += f64::from(outcome.seconds);
            for (name, value) in outcome.observed {
                entry(&mut observed, &names[name]).push(value);
            }
            failures.push(outcome.records.as_ref().err().cloned());
            for (name, record) in outcome.records.into_iter().flatten() {
                let records = entry(&mut given, &names[name]);
                records.resize(failures.len() - 1, None);
                records.push(Some(record));
            }
        })?;

        // A method that never gave an estimate fails at everything that the family asks for.
        let row_names: Vec<String> = known.iter().map(Estimand::row_name).collect();
        if given.is_empty() {
            given.extend(row_names.iter().map(|name| (name.clone(), Vec::new())));
        }
        let position = |name: &String| row_names.iter().position(|known| known == name);
        given.sort_by_key(|(name, _)| position(name).unwrap_or(usize::MAX));
        let estimands = given.into_iter().map(|(name, mut records)| {
            let estimand =
                position(&name).map_or(Estimand::new(&name, None), |it| known[it].clone());
            records.resize(failures.len(), None);
            let filled = records.into_iter().zip(&failures).map(|(record, failure)| {
                let reason = failure
                    .as_deref()
                    .unwrap_or("the method gave no such estimate");
                record.unwrap_or_else(|| Record::failed(estimand.truth, reason))
            });
            let records = filled.collect();
            (estimand, records)
        });
        Ok(Self {
            estimands: estimands.collect(),
            seconds,
            observed,
        })
    }
}

fn entry<'a, T>(columns: &'a mut Vec<(String, Vec<T>)>, name: &str) -> &'a mut Vec<T> {
    let known = columns.iter().position(|(known, _)| known == name);
    let index = known.unwrap_or_else(|| {
        columns.push((name.to_owned(), Vec::new()));
        columns.len() - 1
    });
    &mut columns[index].1
}
