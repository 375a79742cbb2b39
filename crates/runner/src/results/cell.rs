//! The stored fits of one method in one scenario, as records that are read a part at a time.

use std::collections::HashMap;

use survlab_core::stats;
use survlab_core::summary::{Fact, Record, Status};

use crate::family::Estimand;
use crate::performance::Series;
use crate::store::Holdings;
use crate::{Error, Plan, outside};

/// The most estimands of a method in a scenario, and so of one fit.
const MOST_ESTIMANDS: usize = 1000;

/// Each estimand has a row in every replication, so names that vary would make the tables grow as
/// the square of the study. `names` are some of the `count`.
pub(crate) fn check_estimand_count(
    label: &str,
    count: usize,
    names: &mut dyn Iterator<Item = &str>,
) -> Result<(), Error> {
    if count <= MOST_ESTIMANDS {
        return Ok(());
    }
    let examples = survlab_core::joined(names.take(2).map(|it| format!("`{it}`")), " and ");
    Err(Error::Input(format!(
        "the method `{label}` gives over {MOST_ESTIMANDS} different estimands in one scenario, \
         such as {examples}; an estimand's name must not depend on the sample"
    )))
}

pub(super) struct Cell<'a> {
    plan: &'a Plan,
    scenario: usize,
    method: usize,
    pub holdings: &'a Holdings<'a>,
    /// Each that it ever gave, with its name in chunks: the family's first, and then as they came.
    pub estimands: Vec<(Estimand, String)>,
    pub seconds: f64,
}

impl<'a> Cell<'a> {
    /// Looks through the replications `reps`, which rise and are all held.
    pub fn open(
        plan: &'a Plan,
        (scenario, method): (usize, usize),
        holdings: &'a Holdings<'a>,
        reps: &[u32],
    ) -> Result<Self, Error> {
        // Where each name first stands: the replication, and the place in it.
        let (mut given, mut seconds) = (HashMap::<String, (u32, usize)>::new(), 0.0);
        holdings.visit(span(reps), &mut |names, outcomes| {
            let mut firsts = vec![None; names.len()];
            for (rep, outcome) in outcomes.filter(|it| position(reps, it.0).is_some()) {
                seconds += f64::from(outcome.seconds);
                for (place, (name, _)) in outcome.records.iter().flatten().enumerate() {
                    firsts[*name].get_or_insert((rep, place));
                }
            }
            for (name, first) in names.iter().zip(firsts) {
                if let Some(first) = first {
                    let known = given.entry(name.clone()).or_insert(first);
                    *known = first.min(*known);
                }
            }
        })?;
        let label = &plan.outline.methods[method].label;
        check_estimand_count(label, given.len(), &mut given.keys().map(String::as_str))?;

        // A method that never gave an estimate fails at everything that the family asks for.
        let gave_none = given.is_empty();
        let listed = plan.estimands[scenario]
            .iter()
            .map(|it| (it.clone(), it.row_name()));
        let listed = listed.filter(|(_, name)| given.remove(name).is_some() || gave_none);
        let mut estimands = Vec::from_iter(listed);
        let mut own = Vec::from_iter(given);
        own.sort_by_key(|(_, first)| *first);
        estimands.extend(
            own.into_iter()
                .map(|(name, _)| (Estimand::new(&name, None), name)),
        );
        Ok(Self {
            plan,
            scenario,
            method,
            holdings,
            estimands,
            seconds,
        })
    }

    /// For each of the estimands at the positions `which`, a record in each of `reps`, after
    /// `adjust` has had it.
    pub fn records(
        &self,
        which: &[usize],
        reps: &[u32],
        adjust: impl Fn(&mut Record),
    ) -> Result<Vec<Vec<Record>>, Error> {
        let estimands = Vec::from_iter(which.iter().map(|&it| &self.estimands[it]));
        let places: HashMap<_, _> = estimands.iter().map(|it| &it.1).zip(0..).collect();
        let mut columns = vec![vec![None; reps.len()]; which.len()];
        self.holdings.visit(span(reps), &mut |names, outcomes| {
            let places = Vec::from_iter(names.iter().map(|it| places.get(it).copied()));
            for (rep, outcome) in outcomes {
                let Some(row) = position(reps, rep) else {
                    continue;
                };
                let mut put = |column: usize, mut record: Record| {
                    adjust(&mut record);
                    columns[column][row] = Some(record);
                };
                match outcome.records {
                    Ok(records) => (records.into_iter())
                        .filter_map(|(name, record)| Some((places[name]?, record)))
                        .for_each(|(column, record)| put(column, record)),
                    Err(reason) => (estimands.iter().enumerate())
                        .for_each(|(column, it)| put(column, Record::failed(it.0.truth, &reason))),
                }
            }
        })?;
        let filled = |(column, (estimand, _)): (Vec<Option<Record>>, &(Estimand, String))| {
            let absent = || Record::failed(estimand.truth, "the method gave no such estimate");
            let mut records =
                Vec::from_iter(column.into_iter().map(|it| it.unwrap_or_else(absent)));
            outside::count_warned_fits(&self.plan.outline.methods[self.method], records.iter_mut());
            records
        };
        Ok(columns.into_iter().zip(estimands).map(filled).collect())
    }

    /// What the measures need of the estimands whose names are among `names`, which are sorted.
    pub fn series(&self, names: &[&str], reps: &[u32]) -> Result<Vec<Series>, Error> {
        let is_named = |&it: &usize| names.binary_search(&&*self.estimands[it].0.name).is_ok();
        let which = Vec::from_iter((0..self.estimands.len()).filter(is_named));
        if which.is_empty() {
            return Ok(Vec::new());
        }
        let records = self.records(&which, reps, |record| {
            let counts = |it: &&str| record.status != Status::Ok || it.starts_with(Record::WARNING);
            record.message = record.headline().filter(counts).map(String::from);
        })?;
        let series = |(at, records): (usize, _)| Series {
            estimand: self.estimands[at].0.name.clone(),
            role: self.plan.role(self.scenario, &self.estimands[at].0),
            records,
        };
        Ok(which.into_iter().zip(records).map(series).collect())
    }

    /// The means of the samples' statistics in `reps`.
    pub fn observed(&self, reps: &[u32]) -> Result<Vec<Fact>, Error> {
        let mut columns: Vec<(String, Vec<Option<f64>>)> = Vec::new();
        self.holdings.visit(span(reps), &mut |names, outcomes| {
            for (rep, outcome) in outcomes {
                let rows = position(reps, rep).into_iter().cycle();
                for ((name, value), row) in outcome.observed.into_iter().zip(rows) {
                    let known = columns.iter().position(|it| it.0 == names[name]);
                    let column = known.unwrap_or_else(|| {
                        columns.push((names[name].clone(), vec![None; reps.len()]));
                        columns.len() - 1
                    });
                    columns[column].1[row] = Some(value);
                }
            }
        })?;
        let fact = |(name, values): (String, Vec<Option<f64>>)| {
            let values = Vec::from_iter(values.into_iter().flatten());
            if values.iter().all(|value| *value == values[0]) {
                return Fact::new(name, values[0]);
            }
            let mcse = stats::sd(&values) / (values.len() as f64).sqrt();
            Fact {
                mcse: mcse.is_finite().then_some(mcse),
                ..Fact::new(name, stats::mean(&values))
            }
        };
        Ok(columns.into_iter().map(fact).collect())
    }
}

/// The sorted names of the estimands of `cells`, in groups of which one method's records in `reps`
/// replications may be held at once.
pub(super) fn estimand_groups<'a>(cells: &'a [Cell<'_>], reps: usize) -> Vec<Vec<&'a str>> {
    const RECORDS_AT_ONCE: usize = 400_000;
    let estimands = cells.iter().flat_map(|cell| &cell.estimands);
    let mut names = Vec::from_iter(estimands.map(|it| it.0.name.as_str()));
    names.sort_unstable();
    names.dedup();
    let groups = names.chunks((RECORDS_AT_ONCE / reps.max(1)).max(1));
    groups.map(<[_]>::to_vec).collect()
}

fn span(reps: &[u32]) -> std::ops::Range<u32> {
    reps.first()
        .zip(reps.last())
        .map_or(0..0, |(&first, &last)| first..last + 1)
}

/// There are seldom gaps in `reps`, so the first guess is seldom wrong.
fn position(reps: &[u32], rep: u32) -> Option<usize> {
    let guess = rep.checked_sub(*reps.first()?)? as usize;
    match reps.get(guess) == Some(&rep) {
        true => Some(guess),
        false => reps.binary_search(&rep).ok(),
    }
}
