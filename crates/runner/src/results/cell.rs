//! The stored fits of one method in one scenario, as records that are read a part at a time.

use std::collections::HashMap;
use std::sync::Arc;

use survlab_core::stats;
use survlab_core::summary::{Fact, Record, Status};

use crate::family::Estimand;
use crate::performance::{Records, Series};
use crate::store::Holdings;
use crate::{Error, Plan, outside};

/// The most estimands of a method in a scenario, and so of one fit.
const MOST_ESTIMANDS: usize = 1000;
/// The memory for records that are read only once. Others are read for each use.
pub(super) const KEPT_BYTES: u64 = 48 << 20;
/// About what a record takes, besides its message.
const RECORD_BYTES: u64 = 50;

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
    /// The length of all the reasons of its failed fits, each of which every estimand repeats.
    pub reason_bytes: u64,
    /// The replications that it was opened with and each estimand's records, if they had room.
    kept: Option<(Vec<u32>, Vec<Arc<Records>>)>,
}

/// Records as they are read, in no set order.
#[derive(Default)]
struct Gathered {
    columns: Vec<Records>,
    /// The rows in which the whole fit failed, with the reason.
    failures: Vec<(usize, Arc<str>)>,
}

impl<'a> Cell<'a> {
    /// Looks through the replications `reps`, which rise and are all held. It keeps their records if
    /// `room` bytes suffice.
    pub fn open(
        plan: &'a Plan,
        (scenario, method): (usize, usize),
        holdings: &'a Holdings<'a>,
        reps: &[u32],
        room: u64,
    ) -> Result<Self, Error> {
        // Each name's number, and by that where it first stands: the replication, and the place in it.
        let (mut given, mut firsts, mut seconds) = (HashMap::new(), Vec::new(), 0.0);
        let mut reason_bytes = 0;
        let mut gathered = (holdings.bytes() <= room).then(Gathered::default);
        holdings.visit(span(reps), &mut |names, outcomes| {
            let mut numbers = vec![None; names.len()];
            for (rep, outcome) in outcomes {
                let Some(row) = position(reps, rep) else {
                    continue;
                };
                seconds += f64::from(outcome.seconds);
                let records = outcome.records.unwrap_or_else(|reason| {
                    reason_bytes += reason.len() as u64;
                    if let Some(gathered) = &mut gathered {
                        gathered.failures.push((row, reason.into()));
                    }
                    Vec::new()
                });
                for (place, (name, record)) in records.into_iter().enumerate() {
                    let number = *numbers[name].get_or_insert_with(|| {
                        *given.entry(names[name].clone()).or_insert_with(|| {
                            firsts.push((rep, place));
                            gathered.take_if(|_| {
                                (firsts.len() * reps.len()) as u64 * RECORD_BYTES > room
                            });
                            gathered
                                .iter_mut()
                                .for_each(|it| it.columns.push(Records::blank(reps.len())));
                            firsts.len() - 1
                        })
                    });
                    firsts[number] = firsts[number].min((rep, place));
                    if let Some(gathered) = &mut gathered {
                        gathered.columns[number].set(row, record);
                    }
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
        let mut own = given.clone();
        let listed = listed.filter(|(_, name)| own.remove(name).is_some() || gave_none);
        let mut estimands = Vec::from_iter(listed);
        let mut own = Vec::from_iter(own);
        own.sort_by_key(|&(_, number)| firsts[number]);
        estimands.extend(
            own.into_iter()
                .map(|(name, _)| (Estimand::new(&name, None), name)),
        );
        let mut cell = Self {
            plan,
            scenario,
            method,
            holdings,
            estimands,
            seconds,
            reason_bytes,
            kept: None,
        };
        if let Some(mut gathered) = gathered.filter(|_| !gave_none) {
            let column =
                |(_, name): &(_, String)| std::mem::take(&mut gathered.columns[given[name]]);
            gathered.columns = cell.estimands.iter().map(column).collect();
            let all = Vec::from_iter(0..cell.estimands.len());
            cell.kept = Some((reps.to_vec(), cell.completed(&all, gathered)));
        }
        Ok(cell)
    }

    /// For each of the estimands at the positions `which`, a record in each of `reps`, which are a
    /// stretch of those that it was opened with. `trim` may shorten a message that has to be read.
    pub fn records(
        &self,
        which: &[usize],
        reps: &[u32],
        trim: impl Fn(&mut Record),
    ) -> Result<Vec<Arc<Records>>, Error> {
        if let Some((all, kept)) = &self.kept {
            let start = all.partition_point(|&rep| rep < span(reps).start);
            let part = |&it: &usize| match reps.len() == all.len() {
                true => kept[it].clone(),
                false => Arc::new(kept[it].rows(start..start + reps.len())),
            };
            return Ok(which.iter().map(part).collect());
        }
        let places: HashMap<_, _> = which
            .iter()
            .map(|&it| &self.estimands[it].1)
            .zip(0..)
            .collect();
        let mut gathered = Gathered {
            columns: vec![Records::blank(reps.len()); which.len()],
            failures: Vec::new(),
        };
        self.holdings.visit(span(reps), &mut |names, outcomes| {
            let places = Vec::from_iter(names.iter().map(|it| places.get(it).copied()));
            for (row, outcome) in outcomes.filter_map(|it| Some((position(reps, it.0)?, it.1))) {
                let records = outcome.records.unwrap_or_else(|reason| {
                    let mut failure = Record::failed(None, &reason);
                    trim(&mut failure);
                    gathered
                        .failures
                        .push((row, failure.message.unwrap_or_default().into()));
                    Vec::new()
                });
                for (name, mut record) in records {
                    if let Some::<usize>(column) = places[name] {
                        trim(&mut record);
                        gathered.columns[column].set(row, record);
                    }
                }
            }
        })?;
        Ok(self.completed(which, gathered))
    }

    /// The columns of the estimands at `which`, with a failure wherever a fit gave none.
    fn completed(&self, which: &[usize], gathered: Gathered) -> Vec<Arc<Records>> {
        let absent = "the method gave no such estimate".into();
        let complete = |(&at, mut records): (&usize, Records)| {
            let truth = self.estimands[at].0.truth;
            for (row, reason) in &gathered.failures {
                records.fail(*row, truth, reason);
            }
            for row in 0..records.len() {
                if records.is_blank(row) {
                    records.fail(row, truth, &absent);
                }
            }
            let method = &self.plan.outline.methods[self.method];
            outside::count_warned_fits(method, &mut records.status);
            Arc::new(records)
        };
        which.iter().zip(gathered.columns).map(complete).collect()
    }

    /// What the measures need of the estimands whose names are among `names`, which are sorted.
    pub fn series(&self, names: &[&str], reps: &[u32]) -> Result<Vec<Series>, Error> {
        let is_named = |&it: &usize| names.binary_search(&&*self.estimands[it].0.name).is_ok();
        let which = Vec::from_iter((0..self.estimands.len()).filter(is_named));
        if which.is_empty() {
            return Ok(Vec::new());
        }
        let records = self.records(&which, reps, |record| {
            let headline = record.headline().unwrap_or_default();
            let counts = record.status != Status::Ok || headline.starts_with(Record::WARNING);
            record.message = counts.then(|| headline.into());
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
