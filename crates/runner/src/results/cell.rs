//! The stored fits of one method in one scenario, as records that are read a part at a time.

use std::collections::HashSet;
use std::sync::Arc;

use survlab_core::stats;
use survlab_core::summary::{Fact, Record, Status};

use super::gathered::{Gathered, Wanted, position, span};
use crate::family::Estimand;
use crate::performance::{Records, Series};
use crate::store::Holdings;
use crate::{Error, Plan};

/// The most estimands of a method in a scenario, and so of one fit.
const MOST_ESTIMANDS: usize = 1000;
/// The memory for records that are read only once. Others are read for each use.
pub(super) const KEPT_BYTES: u64 = 48 << 20;
/// About what a record takes, besides its message.
const RECORD_BYTES: u64 = 50;

/// Refuses a method with too many estimands. Each has a row in every replication, so names that
/// vary would make the tables grow as the square of the study. `names` are some of the `count`.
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
    /// Each estimand that the method ever gave, with its name in chunks: the family's first, and
    /// then the others in order of appearance.
    pub estimands: Vec<(Estimand, String)>,
    pub seconds: f64,
    /// The total length of the reasons of the failed fits, each of which every estimand repeats.
    pub reason_bytes: u64,
    /// The replications that the cell was opened with and each estimand's records, if they fit in
    /// memory.
    kept: Option<(Vec<u32>, Vec<Arc<Records>>)>,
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
        let has_room =
            |_: &str, before: usize| ((before + 1) * reps.len()) as u64 * RECORD_BYTES <= room;
        let wanted = (holdings.bytes() <= room).then_some(&has_room as Wanted<'_>);
        let gathered = Gathered::read(holdings, reps, wanted, |_| {})?;
        let (given, label): (Vec<&str>, _) =
            (gathered.names(), &plan.outline.methods[method].label);
        check_estimand_count(label, given.len(), &mut given.iter().copied())?;

        // A method that never gave an estimate fails at all that it declares or, if it declares
        // nothing, at all that the family asks for.
        let declared = plan.outline.methods[method]
            .estimands
            .iter()
            .map(String::as_str);
        let given = if given.is_empty() {
            declared.collect()
        } else {
            given
        };
        let mut own: HashSet<&str> = given.iter().copied().collect();
        let listed = plan.estimands[scenario]
            .iter()
            .map(|it| (it.clone(), it.row_name()));
        let listed = listed.filter(|(_, name)| own.remove(name.as_str()) || given.is_empty());
        let mut estimands = Vec::from_iter(listed);
        let own = given.iter().filter(|&name| own.contains(name));
        estimands.extend(own.map(|&name| (Estimand::new(name, None), name.into())));
        let mut cell = Self {
            plan,
            scenario,
            method,
            holdings,
            estimands,
            seconds: gathered.seconds,
            reason_bytes: gathered.reason_bytes,
            kept: None,
        };
        if gathered.is_whole() {
            let all = Vec::from_iter(0..cell.estimands.len());
            cell.kept = Some((reps.to_vec(), cell.columns(&all, gathered)));
        }
        Ok(cell)
    }

    /// The records of the estimands at the positions `which`, and the row from which they are those
    /// of `reps`: a stretch of the replications that it was opened with. `trim` may shorten a
    /// message that has to be read.
    pub fn records(
        &self,
        which: &[usize],
        reps: &[u32],
        trim: impl Fn(&mut Record),
    ) -> Result<(Vec<Arc<Records>>, usize), Error> {
        if let Some((all, kept)) = &self.kept {
            let first = all.partition_point(|&rep| rep < span(reps).start);
            return Ok((which.iter().map(|&it| kept[it].clone()).collect(), first));
        }
        let names: HashSet<&str> = which.iter().map(|&it| &*self.estimands[it].1).collect();
        let is_named = |name: &str, _| names.contains(name);
        let gathered = Gathered::read(self.holdings, reps, Some(&is_named), trim)?;
        Ok((self.columns(which, gathered), 0))
    }

    fn columns(&self, which: &[usize], mut gathered: Gathered) -> Vec<Arc<Records>> {
        let column = |&at: &usize| {
            let (estimand, name) = &self.estimands[at];
            Arc::new(gathered.take(name, estimand.truth))
        };
        which.iter().map(column).collect()
    }

    /// What the measures need of the estimands whose names are among `names`, which are sorted.
    /// `reps` are all that it was opened with.
    pub fn series(&self, names: &[&str], reps: &[u32]) -> Result<Vec<Series>, Error> {
        let is_named = |&it: &usize| names.binary_search(&&*self.estimands[it].0.name).is_ok();
        let which = Vec::from_iter((0..self.estimands.len()).filter(is_named));
        if which.is_empty() {
            return Ok(Vec::new());
        }
        let (records, _) = self.records(&which, reps, |record| {
            let headline = record.headline().unwrap_or_default();
            let counts = record.status != Status::Ok || headline.starts_with(Record::WARNING);
            record.message = counts.then(|| headline.into());
        })?;
        let given = Vec::from_iter(self.estimands.iter().map(|(_, name)| name.clone()));
        let series = |(at, records): (usize, _)| Series {
            estimand: self.estimands[at].0.name.clone(),
            role: self
                .plan
                .role((self.scenario, self.method), &self.estimands[at].0, &given),
            records,
        };
        Ok(which.into_iter().zip(records).map(series).collect())
    }

    /// The statistics of the samples in `reps`.
    pub fn observed(&self, reps: &[u32]) -> Result<Vec<Statistic>, Error> {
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
        let statistic = |(name, values): (String, Vec<Option<f64>>)| Statistic {
            name,
            values: values.into_iter().flatten().collect(),
        };
        Ok(columns.into_iter().map(statistic).collect())
    }
}

/// A statistic of the samples, such as the date of a look.
pub(super) struct Statistic {
    pub name: String,
    /// The statistic's value in each sample that has it, of which there is at least one.
    pub values: Vec<f64>,
}

impl Statistic {
    /// The statistic's mean, with a Monte Carlo error unless it is the same in every sample.
    pub fn mean(&self) -> Fact {
        let (name, values) = (self.name.clone(), &self.values);
        if values.iter().all(|value| *value == values[0]) {
            return Fact::new(name, values[0]);
        }
        let mcse = stats::sd(values) / (values.len() as f64).sqrt();
        Fact {
            mcse: mcse.is_finite().then_some(mcse),
            ..Fact::new(name, stats::mean(values))
        }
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
