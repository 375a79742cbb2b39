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
        // Below its first line a message has what the fit printed, which varies between samples.
        let reason = record.message.as_deref().and_then(|it| it.lines().next());
        let reason = reason.unwrap_or("no reason given");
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
        let reasons = reasons(&messages.map(|message| Record::failed(None, message)));
        assert_eq!(reasons.len(), 6);
        assert_eq!(reasons[0], ("a".into(), 2));
        assert_eq!(reasons[5], ("other reasons".into(), 2));
    }
}
