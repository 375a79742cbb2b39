//! From one method's records for an estimand to its line of the summary.

use std::collections::BTreeMap;

use survlab_core::summary::{Measure, Performance, Record, Status};

use super::digest::digest;
use super::measures;

/// How many different reasons for flags and failures are kept.
const MOST_REASONS: usize = 5;

/// The records of one method for one estimand in one scenario, by replication.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a> {
    /// The method's position in the study.
    pub method: usize,
    /// The estimand's name.
    pub estimand: &'a str,
    /// The measure, if the records are scores of predictions and not estimates.
    pub score: Option<Measure>,
    /// The records.
    pub records: &'a [Record],
    /// The reference method's records, for the same replications in the same order.
    pub reference: Option<&'a [Record]>,
}

/// Counts and measures for `series`; tests reject below `alpha`.
pub fn summarise(series: Series<'_>, alpha: f64) -> Performance {
    let records = series.records;
    let count = |status| records.iter().filter(|it| it.status == status).count() as u64;
    let mut truths = records.iter().filter_map(|record| record.truth);
    Performance {
        method: series.method,
        estimand: series.estimand.to_owned(),
        truth: truths
            .next()
            .filter(|&first| truths.all(|truth| truth == first)),
        n_ok: count(Status::Ok),
        n_flagged: count(Status::Flagged),
        n_failed: count(Status::Failed),
        reasons: reasons(records),
        digest: digest(records),
        figures: match series.score {
            Some(measure) => vec![measures::score(measure, records)],
            None => measures::figures(records, series.reference, alpha),
        },
    }
}

fn reasons(records: &[Record]) -> Vec<(String, u64)> {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for record in records.iter().filter(|record| record.status != Status::Ok) {
        *counts
            .entry(record.message.as_deref().unwrap_or("no reason given"))
            .or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let commonest = counts.into_iter().take(MOST_REASONS);
    commonest
        .map(|(reason, count)| (reason.to_owned(), count))
        .collect()
}
