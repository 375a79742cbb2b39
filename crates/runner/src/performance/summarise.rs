//! From the records of a scenario to its lines of the summary.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use survlab_core::summary::{Figure, Measure, Performance, Record, Status};

use super::digest::digest;
use super::measures::Measured;

/// How many different reasons for flags and failures are kept, and how many warnings.
const MOST_REASONS: usize = 5;

/// What an estimand is, which decides the measures that mean something for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// 0 means no effect, so a standard error gives a test.
    Effect,
    /// 0 is no hypothesis, as for a mean survival time. Only a method's own p-values give power.
    Quantity,
    /// The estimate is a test's statistic, which other methods' do not compare with.
    Test,
    /// The records are this score of predictions.
    Score(Measure),
}

/// The records of one method for one estimand in one scenario, by replication.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Series<'a> {
    /// The method's position in the study.
    pub method: usize,
    pub estimand: &'a str,
    pub role: Role,
    pub records: &'a [Record],
    /// The position of the method that it is compared with.
    pub reference: Option<usize>,
}

/// Counts and measures for each series of a scenario; tests reject below `alpha`. All have the
/// same replications in the same order.
pub(crate) fn summarise(all: &[Series<'_>], alpha: f64) -> Vec<Performance> {
    let mut rivals: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, series) in all.iter().enumerate() {
        rivals
            .entry((series.estimand, series.role))
            .or_default()
            .push(at);
    }
    let mut lines = vec![Performance::default(); all.len()];
    for positions in rivals.values() {
        let rivals = Vec::from_iter(positions.iter().map(|&at| Measured::new(all[at], alpha)));
        for (&at, line) in positions.iter().zip(compared(&rivals)) {
            lines[at] = line;
        }
    }
    lines
}

/// The lines of the methods that give one estimand.
fn compared(rivals: &[Measured<'_>]) -> Vec<Performance> {
    let reference = |of: &Measured<'_>| {
        rivals
            .iter()
            .find(|it| Some(it.series.method) == of.series.reference)
    };
    let mut lines = Vec::from_iter(rivals.iter().map(|it| line(it, reference(it))));
    let measures = lines.iter().flat_map(|it| &it.figures).map(|it| it.measure);
    let common = common_replications(rivals, measures);
    for (own, line) in rivals.iter().zip(&mut lines) {
        let on_common = |figure: &Figure| {
            let reps = common.get(&figure.measure)?;
            Some(own.figure(figure.measure, reps, reference(own)))
        };
        if line.n_ok > 0 {
            line.common = line.figures.iter().filter_map(on_common).collect();
        }
    }
    lines
}

/// For each measure, the replications in which every method has what it needs. A method that has
/// it in none does not count. All measures are there if methods lose different fits, and otherwise
/// those for which they lose different standard errors or tests.
fn common_replications(
    rivals: &[Measured<'_>],
    measures: impl Iterator<Item = Measure>,
) -> BTreeMap<Measure, Vec<usize>> {
    let all = 0..rivals[0].series.records.len();
    let common = |need: Measure| {
        let has = |it: &Measured<'_>, rep: usize| it.term(need, rep).is_some();
        let givers = rivals
            .iter()
            .filter(|it| all.clone().any(|rep| has(it, rep)));
        let givers = Vec::from_iter(givers);
        let count = |rep: usize| givers.iter().filter(|it| has(it, rep)).count();
        let reps = Vec::from_iter(all.clone().filter(|&rep| count(rep) == givers.len()));
        let differ = all.clone().filter(|&rep| count(rep) > 0).count() > reps.len();
        (reps, differ)
    };
    let (_, fits_differ) = common(Measure::Mean);
    let with_reps = |measure: Measure| {
        let (reps, differ) = match measure {
            Measure::PowerAnswered => return None,
            Measure::Power => common(Measure::PowerAnswered),
            other => common(other),
        };
        (fits_differ || differ).then_some((measure, reps))
    };
    let measures = BTreeSet::from_iter(measures);
    measures.into_iter().filter_map(with_reps).collect()
}

fn line(own: &Measured<'_>, reference: Option<&Measured<'_>>) -> Performance {
    let Series { records, role, .. } = own.series;
    let count = |status| records.iter().filter(|it| it.status == status).count() as u64;
    let mut truths = records.iter().filter_map(|record| record.truth);
    let (ok, lost): (Vec<_>, Vec<_>) = records.iter().partition(|it| it.status == Status::Ok);
    let notes = ok.iter().filter_map(|record| record.headline());
    let figures = own.figures(reference);
    Performance {
        method: own.series.method,
        estimand: own.series.estimand.to_owned(),
        truth: truths
            .next()
            .filter(|&first| truths.all(|truth| truth == first)),
        n_ok: count(Status::Ok),
        n_flagged: count(Status::Flagged),
        n_failed: count(Status::Failed),
        reasons: commonest(
            lost.iter()
                .map(|it| it.headline().unwrap_or("no reason given")),
        ),
        warnings: commonest(notes.filter_map(|note| note.strip_prefix(Record::WARNING))),
        is_test: role == Role::Test,
        digest: digest(records),
        paired: reference.map_or(Vec::new(), |it| differences(own, &figures, it)),
        common: Vec::new(),
        figures,
    }
}

/// The paired difference in each of `figures` that the reference has too.
fn differences(own: &Measured<'_>, figures: &[Figure], reference: &Measured<'_>) -> Vec<Figure> {
    let theirs = reference.figures(None);
    let compares = |measure: &Measure| {
        let is_of_test = matches!(measure, Measure::Power | Measure::PowerAnswered);
        // The reference has that figure only if it lost replications itself.
        let needed = if is_of_test { Measure::Power } else { *measure };
        (is_of_test || own.series.role != Role::Test)
            && theirs.iter().any(|it| it.measure == needed)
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
