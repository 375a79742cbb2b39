//! Reduces a method's records to what distribution and zip plots need.

use survlab_core::sort;
use survlab_core::stats::quantile;
use survlab_core::summary::Digest;
use survlab_core::vector::update;

use super::Records;

pub(super) fn digest(records: &Records) -> Digest {
    let centred = |column: &[f64]| {
        let mut values = records.where_ok(column);
        update(&mut values, &records.truth, |value, truth| value - truth);
        values
    };
    let mut values = match records.has_truth() {
        true => centred(&records.estimate),
        false => records.where_ok(&records.estimate),
    };
    values.retain(|value| !value.is_nan());
    let quantiles = Digest::PROBABILITIES.map(|probability| quantile(&mut values, probability));

    let ends = centred(&records.lower)
        .into_iter()
        .zip(centred(&records.upper));
    let ends = ends.filter(|(lower, upper)| !lower.is_nan() && !upper.is_nan());
    let ends = Vec::from_iter(ends.map(<[f64; 2]>::from));
    let intervals = sort::rising(&Vec::from_iter(ends.iter().copied().map(off_centre)));
    let kept = intervals.len().min(Digest::MOST_INTERVALS);
    let middle_of_share = |share: usize| {
        ends[intervals[(2 * share + 1) * intervals.len() / (2 * kept)]].map(|it| it as f32)
    };
    let are_finite = quantiles.iter().all(|it| it.is_finite());
    Digest {
        quantiles: are_finite.then_some(quantiles),
        intervals: (0..kept).map(middle_of_share).collect(),
    }
}

/// The distance from an interval's middle to 0, in half-widths: above 1 exactly when it misses.
/// It ranks Wald intervals as |z| does, and also ranks those that have no standard error.
fn off_centre([lower, upper]: [f64; 2]) -> f64 {
    match ((lower + upper) / (upper - lower)).abs() {
        distance if !distance.is_nan() => distance,
        _ if lower <= 0.0 && 0.0 <= upper => 0.0,
        _ => f64::INFINITY,
    }
}

#[cfg(test)]
mod tests {
    use survlab_core::summary::{Record, Status};

    use super::*;

    fn digest(records: &[Record]) -> Digest {
        super::digest(&records.into())
    }

    fn record(error: f64, half_width: f64) -> Record {
        Record {
            estimate: Some(5.0 + error),
            lower: Some(5.0 + error - half_width),
            upper: Some(5.0 + error + half_width),
            status: Status::Ok,
            ..Record::failed(Some(5.0), "")
        }
    }

    #[test]
    fn a_digest_keeps_the_quantiles_and_the_coverage_of_many_records() {
        // Errors 0, 1, …, 10000 in a scrambled order, of which 90% are within the half-width.
        let records = (0..10_001).map(|at| record(f64::from(at * 37 % 10_001), 9000.0));
        let mut records: Vec<Record> = records.collect();
        records.push(Record {
            status: Status::Flagged,
            ..record(1e9, 1.0)
        });
        let digest = digest(&records);
        assert_eq!(
            digest.quantiles,
            Some([250.0, 2500.0, 5000.0, 7500.0, 9750.0])
        );
        let covers: Vec<bool> = digest.intervals.iter().map(|ends| ends[0] <= 0.0).collect();
        assert_eq!(covers, [vec![true; 90], vec![false; 10]].concat());
    }

    #[test]
    fn unbounded_and_empty_intervals_rank_by_whether_they_cover() {
        let records = [
            record(1.0, 0.0),
            record(1.0, 2.0),
            record(1.0, f64::INFINITY),
        ];
        let expected = [[f32::NEG_INFINITY, f32::INFINITY], [-1.0, 3.0], [1.0, 1.0]];
        assert_eq!(digest(&records).intervals, expected);
        assert_eq!(digest(&[Record::failed(None, "")]), Digest::default());
    }
}
