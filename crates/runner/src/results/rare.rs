//! Monte Carlo SEs that allow for an outcome too rare to have been seen often.
//!
//! If nearly all replications give the same value, a Monte Carlo SE is small or 0 only because the
//! others have not come up yet. A precision is then judged as if two more replications had given
//! another value, much as Agresti and Coull's interval for a share adds two of each outcome. That
//! SE falls as 1/n, so a quantity that really is constant still stops. Tables show the plain SE.

use survlab_core::stats;
use survlab_core::summary::{Measure, Status};

use crate::performance::Records;
use crate::target::{ASSUMED_RARE, FEWEST_RARE};

/// `own` and the `reference`'s records with the rare replications that are assumed, if the
/// estimates or standard errors behind `measure` nearly all agree, with each other or with the
/// reference's. Shares of hits are left to [`Target::is_met_by`](crate::Target::is_met_by).
pub(super) fn with_rare_outcomes(
    measure: Measure,
    own: &Records,
    reference: Option<&Records>,
) -> Option<(Records, Option<Records>)> {
    use Measure::*;
    let estimates = own.where_ok(&own.estimate);
    let rare_se = || rare_value(&own.where_ok(&own.se));
    let (estimate, se) = match measure {
        Coverage | BiasEliminatedCoverage | Power | PowerAnswered => return None,
        IntervalWidth | RatioLower | RatioUpper => return None,
        Se | ModelSe => (None, Some(rare_se()?)),
        Eff | RelativePrecision => {
            let theirs = reference?.where_ok(&reference?.estimate);
            let gaps = Vec::from_iter(estimates.iter().zip(theirs).map(|(own, other)| own - other));
            let apart = gaps.iter().filter(|gap| gap.abs() > 0.0).count();
            let discordant = || (apart < FEWEST_RARE).then(|| other_value(&estimates));
            (Some(rare_value(&estimates).or_else(discordant)?), None)
        }
        _ => (Some(rare_value(&estimates)?), None),
    };

    // The rare replications are copies of the most ordinary one, but for the value in question.
    let column = if se.is_some() {
        own.where_ok(&own.se)
    } else {
        estimates
    };
    let usual = median(&column);
    let is_usable = |&row: &usize| {
        !column[row].is_nan()
            && reference
                .is_none_or(|other| !measure.is_relative() || other.status[row] == Status::Ok)
    };
    let distance = |row: usize| (column[row] - usual).abs();
    let rows = (0..own.len()).filter(is_usable);
    let ordinary = rows.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))?;
    let mut extended = with_copies(own, ordinary);
    for row in own.len()..extended.len() {
        extended.estimate[row] = estimate.unwrap_or(extended.estimate[row]);
        extended.se[row] = se.unwrap_or(extended.se[row]);
    }
    Some((
        extended,
        reference.map(|other| with_copies(other, ordinary)),
    ))
}

/// A value unlike the usual one, if too few of `values` are. NaN stands for no value.
fn rare_value(values: &[f64]) -> Option<f64> {
    let usual = median(values);
    let unusual = values.iter().filter(|&&value| differs(value, usual));
    (!usual.is_nan() && unusual.count() < FEWEST_RARE).then(|| other_value(values))
}

/// The value farthest from the median. If all are alike it is 0, or 1 if they are 0: that is the
/// other outcome of an indicator, and for anything else a change as large as the value itself.
fn other_value(values: &[f64]) -> f64 {
    let usual = median(values);
    let unusual = values
        .iter()
        .copied()
        .filter(|&value| differs(value, usual));
    let farthest = unusual.max_by(|a, b| (a - usual).abs().total_cmp(&(b - usual).abs()));
    farthest.unwrap_or(f64::from(usual == 0.0))
}

/// Whether `value` and `usual` differ by more than rounding error.
fn differs(value: f64, usual: f64) -> bool {
    (value - usual).abs() > 1e-9 * usual.abs()
}

fn median(values: &[f64]) -> f64 {
    let mut known = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    match known.is_empty() {
        true => f64::NAN,
        false => stats::quantile(&mut known, 0.5),
    }
}

/// `records` with a copy of `row` for each rare replication that is assumed.
fn with_copies(records: &Records, row: usize) -> Records {
    let (mut all, rows) = (records.clone(), records.len() + ASSUMED_RARE);
    let Records {
        truth,
        estimate,
        se,
        lower,
        upper,
        p_value,
        status,
        ..
    } = &mut all;
    for column in [truth, estimate, se, lower, upper, p_value] {
        column.resize(rows, column[row]);
    }
    status.resize(rows, status[row]);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 200 replications with the estimate `usual`, but for the first few.
    fn records(usual: f64, first: &[f64]) -> Records {
        let mut records = Records::blank(200);
        records.status.fill(Status::Ok);
        records.estimate.fill(usual);
        records.estimate[..first.len()].copy_from_slice(first);
        records
    }

    fn assumed(measure: Measure, own: &Records, reference: Option<&Records>) -> Option<Vec<f64>> {
        let (extended, _) = with_rare_outcomes(measure, own, reference)?;
        Some(extended.estimate[200..].to_vec())
    }

    #[test]
    fn the_outcome_assumed_is_the_farthest_seen_or_else_the_other_of_0_and_1() {
        let of_bias = |usual, first: &[f64]| assumed(Measure::Bias, &records(usual, first), None);
        assert_eq!(of_bias(0.0, &[]), Some(vec![1.0; 2]));
        assert_eq!(of_bias(1.0, &[]), Some(vec![0.0; 2]));
        assert_eq!(of_bias(0.3, &[0.1 + 0.2; 50]), Some(vec![0.0; 2]));
        assert_eq!(of_bias(300.0, &[200.0, 100.0]), Some(vec![100.0; 2]));
        assert_eq!(of_bias(0.0, &[1.0; FEWEST_RARE]), None);
    }

    #[test]
    fn two_methods_that_have_always_agreed_are_assumed_to_disagree_twice() {
        let own = records(0.0, &[1.0; 50]);
        assert_eq!(assumed(Measure::Eff, &own, Some(&own)), Some(vec![1.0; 2]));
        assert_eq!(
            assumed(Measure::Eff, &own, Some(&records(0.0, &[1.0; 70]))),
            None
        );
    }
}
