//! One pass over a cell's blocks, which turns their outcomes into a column for each estimand.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use survlab_core::summary::Record;

use crate::Error;
use crate::performance::Records;
use crate::store::Holdings;

/// What some replications of a cell hold.
#[derive(Default)]
pub(super) struct Gathered {
    pub seconds: f64,
    /// The length of all the reasons of the failed fits.
    pub reason_bytes: u64,
    rows: usize,
    /// Each estimand's place in `found`.
    numbers: HashMap<String, usize>,
    found: Vec<Found>,
    /// The rows in which the whole fit failed, with the reason.
    failures: Vec<(usize, Arc<str>)>,
}

struct Found {
    /// Where the estimand first appears: the replication, and the position within it.
    first: (u32, usize),
    records: Option<Records>,
}

/// Which estimands' records to keep, by their name and by how many others came before.
pub(super) type Wanted<'a> = &'a dyn Fn(&str, usize) -> bool;

impl Gathered {
    /// Reads `reps`, which rise. With nothing `wanted` it keeps no message either; `trim` may
    /// shorten those that it does keep.
    pub fn read(
        holdings: &Holdings<'_>,
        reps: &[u32],
        wanted: Option<Wanted<'_>>,
        trim: impl Fn(&mut Record),
    ) -> Result<Self, Error> {
        let mut all = Self {
            rows: reps.len(),
            ..Self::default()
        };
        holdings.visit(span(reps), &mut |names, outcomes| {
            let mut numbers = vec![None; names.len()];
            for (row, outcome) in outcomes.filter_map(|it| Some((position(reps, it.0)?, it.1))) {
                all.seconds += f64::from(outcome.seconds);
                let records = outcome.records.unwrap_or_else(|reason| {
                    all.reason_bytes += reason.len() as u64;
                    all.failures.extend(wanted.map(|_| {
                        let mut failure = Record::failed(None, &reason);
                        trim(&mut failure);
                        (row, failure.message.unwrap_or_default().into())
                    }));
                    Vec::new()
                });
                for (place, (name, mut record)) in records.into_iter().enumerate() {
                    let number =
                        numbers[name].get_or_insert_with(|| all.meet(&names[name], wanted));
                    let found = &mut all.found[*number];
                    found.first = found.first.min((reps[row], place));
                    if let Some(records) = &mut found.records {
                        trim(&mut record);
                        records.set(row, record);
                    }
                }
            }
        })?;
        Ok(all)
    }

    fn meet(&mut self, name: &str, wanted: Option<Wanted<'_>>) -> usize {
        *self.numbers.entry(name.into()).or_insert_with(|| {
            let is_wanted = wanted.is_some_and(|wants| wants(name, self.found.len()));
            self.found.push(Found {
                first: (u32::MAX, 0),
                records: is_wanted.then(|| Records::blank(self.rows)),
            });
            self.found.len() - 1
        })
    }

    /// The estimands, in order of first appearance.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.numbers.keys().map(String::as_str));
        names.sort_by_key(|&name| self.found[self.numbers[name]].first);
        names
    }

    /// Whether there are estimands, and the records of all were kept.
    pub fn is_whole(&self) -> bool {
        !self.found.is_empty() && self.found.iter().all(|it| it.records.is_some())
    }

    /// The records of a wanted estimand, with a failure wherever a fit gave none.
    pub fn take(&mut self, name: &str, truth: Option<f64>) -> Records {
        let found = self.numbers.get(name);
        let records = found.and_then(|&number| self.found[number].records.take());
        let mut records = records.unwrap_or_else(|| Records::blank(self.rows));
        // A method's own truth, or its lack of one, holds for its failures too.
        let mut own = (0..self.rows)
            .filter(|&row| !records.is_blank(row))
            .map(|row| records.truth[row]);
        let truth = match own.next() {
            Some(first) => Some(first)
                .filter(|_| own.all(|truth| truth == first))
                .filter(|it| !it.is_nan()),
            None => truth,
        };
        for (row, reason) in &self.failures {
            records.fail(*row, truth, reason);
        }
        let absent = "the method gave no such estimate".into();
        for row in 0..self.rows {
            if records.is_blank(row) {
                records.fail(row, truth, &absent);
            }
        }
        records
    }
}

pub(super) fn span(reps: &[u32]) -> Range<u32> {
    reps.first()
        .zip(reps.last())
        .map_or(0..0, |(&first, &last)| first..last + 1)
}

/// The position of `rep` in `reps`. They seldom have gaps, so the first guess is seldom wrong.
pub(super) fn position(reps: &[u32], rep: u32) -> Option<usize> {
    let guess = rep.checked_sub(*reps.first()?)? as usize;
    match reps.get(guess) == Some(&rep) {
        true => Some(guess),
        false => reps.binary_search(&rep).ok(),
    }
}
