//! The bulk of a sample: the subjects whose biomarker is not an outlier.
//!
//! One extreme value hardly moves C, which counts pairs. But it would flatten the Cox fits
//! behind the start and the screen, and stretch the risk curve's grid. Those use the bulk.
//! A long tail belongs to the bulk, since it may be a whole arm of the U.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::stats;

use super::identifiable;

/// A value is an outlier when it is this many interquartile ranges beyond a quartile: over seven
/// standard deviations from a normal mean.
pub const FENCE: f64 = 5.0;

/// Values beyond a fence are a long tail, and not stray values or a code for unknown, when there
/// are this many distinct ones and they make up this share of the group.
const TAIL_VALUES: usize = 10;
const TAIL_SHARE: f64 = 0.01;

/// The rows whose biomarker is within the fences of their group or in a long tail, ascending.
/// These are all rows if the rest could not be fitted alone.
pub fn bulk_rows(sample: &UShapeSample) -> Vec<usize> {
    let subjects = &sample.subjects();
    let rows = rows_within(subjects, end_of_tail);
    if rows.len() < subjects.rows() && identifiable::check(&sample.select(&rows)).is_err() {
        return (0..subjects.rows()).collect();
    }
    rows
}

/// How many subjects are beyond a fence, and yet in the bulk as part of a long tail.
pub fn in_long_tails(subjects: &Subjects) -> usize {
    rows_within(subjects, end_of_tail).len() - rows_within(subjects, upper_fence).len()
}

/// The rows within their group's limits. The lower is the `upper` of the values' negatives.
fn rows_within(subjects: &Subjects, upper: fn(&mut [f64]) -> f64) -> Vec<usize> {
    let limits = |group| {
        let members = subjects.members(group);
        let [low, high] = [-1.0, 1.0].map(|sign| {
            let values = members.iter().map(|&row| sign * subjects.biomarker[row]);
            sign * upper(&mut values.collect::<Vec<_>>())
        });
        low..=high
    };
    let limits: Vec<_> = (0..subjects.groups()).map(limits).collect();
    let inside = |&row: &usize| limits[subjects.group(row)].contains(&subjects.biomarker[row]);
    (0..subjects.rows()).filter(inside).collect()
}

fn upper_fence(values: &mut [f64]) -> f64 {
    let [lower, upper] = [0.25, 0.75].map(|p| stats::quantile(values, p));
    if upper > lower {
        upper + FENCE * (upper - lower)
    } else {
        f64::INFINITY
    }
}

/// The upper fence, moved out to that of the values beyond it for as long as they are a tail.
fn end_of_tail(values: &mut [f64]) -> f64 {
    let mut fence = upper_fence(values);
    loop {
        let mut beyond: Vec<f64> = values.iter().copied().filter(|&x| x > fence).collect();
        let share = beyond.len() as f64 / values.len() as f64;
        beyond.sort_unstable_by(f64::total_cmp);
        beyond.dedup();
        if beyond.len() < TAIL_VALUES || share < TAIL_SHARE {
            return fence;
        }
        fence = upper_fence(&mut beyond);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_tail_is_kept_on_either_side_and_codes_and_strays_are_not() {
        for sign in [1.0, -1.0] {
            let kept = |crowd: u32, far: &[f64]| {
                let crowd_values = (0..crowd).map(|i| f64::from(i % 5));
                let values = crowd_values.chain(far.iter().copied()).map(|x| sign * x);
                let subjects = Subjects::new("x", values.collect());
                let kept = rows_within(&subjects, end_of_tail).len() - crowd as usize;
                assert_eq!(kept, in_long_tails(&subjects));
                kept
            };
            let (tail, codes): (Vec<f64>, _) = ((30..50).map(f64::from).collect(), [999.0; 30]);
            assert_eq!(kept(500, &tail), 20);
            assert_eq!(kept(500, &[&tail[..], &codes].concat()), 20);
            assert_eq!(kept(500, &codes), 0);
            assert_eq!(kept(500, &tail[..9]), 0);
            assert_eq!(kept(5000, &tail), 0);
        }
    }
}
