//! The subjects whose biomarker is not far out.
//!
//! One extreme value hardly moves C, which counts pairs. But it would flatten the Cox fits
//! behind the start and the screen, and stretch the risk curve's grid. Those use the bulk.

use survlab_core::sample::UShapeSample;
use survlab_core::stats;

use super::identifiable;

/// A value is far out when it is this many interquartile ranges beyond a quartile: over seven
/// standard deviations from a normal mean.
pub const FENCE: f64 = 5.0;

/// The rows whose biomarker is within the fences of their group, ascending. These are all rows
/// if the rest could not be fitted alone.
pub fn bulk_rows(sample: &UShapeSample) -> Vec<usize> {
    let subjects = &sample.subjects;
    let fences = |group| {
        let members = subjects.members(group).into_iter();
        let mut values: Vec<f64> = members.map(|row| subjects.biomarker[row]).collect();
        let [lower, upper] = [0.25, 0.75].map(|p| stats::quantile(&mut values, p));
        let reach = if upper > lower {
            FENCE * (upper - lower)
        } else {
            f64::INFINITY
        };
        lower - reach..=upper + reach
    };
    let fences: Vec<_> = (0..subjects.groups()).map(fences).collect();
    let inside = |&row: &usize| fences[subjects.group(row)].contains(&subjects.biomarker[row]);
    let rows: Vec<usize> = (0..subjects.rows()).filter(inside).collect();
    if rows.len() < subjects.rows() && identifiable::check(&sample.select(&rows)).is_err() {
        return (0..subjects.rows()).collect();
    }
    rows
}
