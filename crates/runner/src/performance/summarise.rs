//! From the records of a scenario to its lines of the summary.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;
use survlab_core::summary::{Figure, Measure, Performance, Record, Status};
use survlab_estimate::catalogue::{self, Scale};

use super::Records;
use super::common::Common;
use super::digest::digest;
use super::measures::Measured;
use crate::family::at_any_look;

/// How many different reasons for flags and failures are kept, and how many warnings.
const MOST_REASONS: usize = 5;
/// Methods are summarised side by side, as many as have about this many records.
const RECORDS_AT_ONCE: usize = 800_000;

/// What an estimand is, which decides the measures that mean something for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// An effect: 0 means no effect, so a standard error gives a test.
    Effect,
    /// A quantity with no null value, such as a mean survival time. Only a method's own p-values
    /// give power.
    Quantity,
    /// A test statistic, which cannot be compared between methods.
    Test,
    /// A test whose rejections a trial's efficacy bounds decide.
    Decision,
    /// The records are this score of predictions.
    Score(Measure),
}

impl Role {
    pub fn is_test(self) -> bool {
        matches!(self, Self::Test | Self::Decision)
    }
}

/// The records of one method for one estimand in one scenario, by replication.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub estimand: String,
    pub role: Role,
    pub records: Arc<Records>,
}

impl Series {
    /// `records`, which are of this series' estimand, with tests that reject below `alpha`.
    pub fn measured<'a>(&self, records: &'a Records, alpha: f64) -> Measured<'a> {
        let typed = catalogue::estimand(at_any_look(&self.estimand));
        let mut measured = Measured::new(records, self.role, alpha);
        measured.is_log_ratio = typed.is_some_and(|typed| typed.quantity.scale == Scale::LogRatio);
        measured
    }

    /// The series among another method's that has the same estimand.
    pub fn rival_in<'a>(&self, others: &'a [Self]) -> Option<&'a Self> {
        let mut others = others.iter();
        others.find(|it| it.role == self.role && it.estimand == self.estimand)
    }
}

/// Counts and measures for each series of each method of a scenario; tests reject below `alpha`.
///
/// `references` has, for each method, the one that it is compared with. `load` gives a method's
/// series, with up to `records` records in all and the same replications as any other's. Only a
/// few methods are held at a time, so it is called again if they lose different replications.
pub(crate) fn summarise<E: Send>(
    references: &[Option<usize>],
    records: usize,
    load: impl Fn(usize) -> Result<Vec<Series>, E> + Sync,
    alpha: f64,
) -> Result<Vec<Performance>, E> {
    let at_once = (RECORDS_AT_ONCE / records.max(1)).max(1);
    let with_reference = |method: usize| {
        let theirs = references[method].map(&load).transpose()?;
        Ok((load(method)?, theirs.unwrap_or_default()))
    };

    let mut commons: HashMap<(String, Role), Common> = HashMap::new();
    let mut lines: Vec<Vec<(Role, Performance)>> = Vec::new();
    for methods in Vec::from_iter(0..references.len()).chunks(at_once) {
        let summarised = methods.par_iter().map(|&method| {
            let (own, theirs) = with_reference(method)?;
            let summarised = own.par_iter().map(|series| {
                let (own, reference) = (whole(series, alpha), series.rival_in(&theirs));
                let reference = reference.map(|it| whole(it, alpha));
                let line = line(method, &series.estimand, &own, reference.as_ref());
                ((series.role, line), Common::of(&own))
            });
            Ok(summarised.unzip())
        });
        for (own, parts) in summarised.collect::<Result<Vec<(Vec<_>, Vec<_>)>, E>>()? {
            for ((role, line), part) in own.iter().zip(parts) {
                let entry = commons.entry((line.estimand.clone(), *role));
                entry.and_modify(|it| it.add(&part)).or_insert(part);
            }
            lines.push(own);
        }
    }

    let commons: HashMap<_, _> = (commons.iter())
        .map(|((estimand, role), it)| ((estimand.as_str(), *role), (it, it.measures())))
        .collect();
    let add_common = |lines: &mut Vec<(Role, Performance)>| {
        let mut loaded = None;
        for (at, (role, line)) in lines.iter_mut().enumerate().filter(|it| it.1.1.n_ok > 0) {
            let (common, is_wanted) = &commons[&(line.estimand.as_str(), *role)];
            for measure in line
                .figures
                .iter()
                .map(|it| it.measure)
                .filter(|&it| is_wanted(it))
            {
                let (own, theirs) = match &mut loaded {
                    Some(loaded) => loaded,
                    empty => empty.insert(with_reference(line.method)?),
                };
                let reference = own[at].rival_in(theirs).map(|it| whole(it, alpha));
                let reps = common.replications(measure);
                let figure = whole(&own[at], alpha).figure(measure, &reps, reference.as_ref());
                line.common.push(figure);
            }
        }
        Ok(())
    };
    for methods in lines.chunks_mut(at_once) {
        methods.par_iter_mut().try_for_each(add_common)?;
    }
    Ok(lines.into_iter().flatten().map(|(_, line)| line).collect())
}

fn whole(series: &Series, alpha: f64) -> Measured<'_> {
    series.measured(&series.records, alpha)
}

fn line(
    method: usize,
    estimand: &str,
    own: &Measured<'_>,
    reference: Option<&Measured<'_>>,
) -> Performance {
    let Measured { records, role, .. } = *own;
    let count = |status| records.status.iter().filter(|&&it| it == status).count() as u64;
    let mut truths = records.truth.iter().copied().filter(|it| !it.is_nan());
    let notes = records.headlines(true).flatten();
    let figures = own.figures(reference, |_| true);
    Performance {
        method,
        estimand: estimand.to_owned(),
        truth: truths
            .next()
            .filter(|&first| truths.all(|truth| truth == first)),
        n_ok: count(Status::Ok),
        n_flagged: count(Status::Flagged),
        n_failed: count(Status::Failed),
        reasons: commonest(
            records
                .headlines(false)
                .map(|it| it.unwrap_or("no reason given")),
        ),
        warnings: commonest(notes.filter_map(|note| note.strip_prefix(Record::WARNING))),
        is_test: role.is_test(),
        is_decided_by_bounds: role == Role::Decision,
        digest: digest(records),
        paired: reference.map_or(Vec::new(), |it| differences(own, &figures, it)),
        common: Vec::new(),
        figures,
    }
}

/// The paired difference in each of `figures` that the reference has too.
fn differences(own: &Measured<'_>, figures: &[Figure], reference: &Measured<'_>) -> Vec<Figure> {
    let theirs = reference.figures(None, |_| true);
    let compares = |measure: &Measure| {
        let is_of_test = matches!(measure, Measure::Power | Measure::PowerAnswered);
        // The reference has that figure only if it lost replications itself.
        let needed = if is_of_test { Measure::Power } else { *measure };
        (is_of_test || !own.role.is_test()) && theirs.iter().any(|it| it.measure == needed)
    };
    let measures = figures.iter().map(|it| it.measure).filter(compares);
    let differences = measures.map(|measure| own.difference(measure, reference));
    differences.filter(|it| it.n_used > 0).collect()
}

fn commonest<'a>(reasons: impl Iterator<Item = &'a str>) -> Vec<(String, u64)> {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for reason in reasons {
        *counts.entry(reason).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let rarer: u64 = counts.iter().skip(MOST_REASONS).map(|it| it.1).sum();
    counts.truncate(MOST_REASONS);
    counts.extend((rarer > 0).then_some(("other reasons", rarer)));
    counts.iter().map(|&(why, n)| (why.into(), n)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_are_grouped_by_their_first_line_and_add_up_to_the_failures() {
        let messages = ["a\nprinted 1", "a\nprinted 2", "b", "c", "d", "e", "f", "g"];
        let records = messages.map(|message| Record::failed(None, message));
        let reasons = commonest(records.iter().filter_map(Record::headline));
        assert_eq!(reasons.len(), 6);
        assert_eq!(reasons[0], ("a".into(), 2));
        assert_eq!(reasons[5], ("other reasons".into(), 2));
    }
}
