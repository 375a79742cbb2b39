//! The outcome as predictors of a missing covariate, after White and Royston (2009).

use survlab_core::sample::Outcomes;
use survlab_core::{Covariates, sort};

/// Two columns for each cause: whether the subject had it, and its Nelson–Aalen cumulative hazard
/// over the subject's follow-up. An imputation that leaves them out shrinks hazard ratios.
///
/// `causes` has a code for each row with an event; without it all events are of cause 1. A subject
/// is at risk only after their time of `entry`. The columns are `cause:CODE` and `hazard:CODE`.
///
/// ```
/// use survlab_core::sample::Outcomes;
/// use survlab_estimate::impute::outcome_predictors;
///
/// let outcomes = Outcomes::new(vec![1.0, 2.0, 3.0, 4.0], vec![true, false, true, true])?;
/// let predictors = outcome_predictors(&outcomes, Some(&[1.0, 0.0, 2.0, 1.0]), None);
/// assert_eq!(predictors.column("hazard:1"), Some(&[0.25, 0.25, 0.25, 1.25][..]));
/// assert_eq!(predictors.column("cause:2"), Some(&[0.0, 0.0, 1.0, 0.0][..]));
/// # Ok::<(), survlab_core::Failure>(())
/// ```
///
/// # Panics
/// If `causes` or `entry` is shorter than the outcomes.
pub fn outcome_predictors(
    outcomes: &Outcomes,
    causes: Option<&[f64]>,
    entry: Option<&[f64]>,
) -> Covariates {
    let (time, event, rows) = (outcomes.time(), outcomes.event(), outcomes.rows());
    let cause = |row: usize| causes.map_or(1.0, |causes| causes[row]);
    let mut codes = Vec::from_iter((0..rows).filter(|&row| event[row]).map(cause));
    codes.sort_unstable_by(f64::total_cmp);
    codes.dedup_by(|a, b| a.total_cmp(b).is_eq());
    let entry = entry.unwrap_or_default();
    let entering = sort::rising(entry);

    let mut predictors = Covariates::new(rows);
    for code in codes {
        let has_cause = |row: usize| f64::from(event[row] & (cause(row) == code));
        let indicator = Vec::from_iter((0..rows).map(has_cause));
        let (mut hazards, mut hazard) = (vec![0.0; rows], 0.0);
        let (mut at_risk, mut waiting) = (rows - entering.len(), entering.iter().peekable());
        for tied in outcomes
            .latest_first()
            .chunk_by(|&a, &b| time[a] == time[b])
            .rev()
        {
            while let Some(&row) = waiting.next_if(|&&row| entry[row] < time[tied[0]]) {
                hazards[row] = -hazard;
                at_risk += 1;
            }
            hazard += tied.iter().map(|&row| indicator[row]).sum::<f64>() / at_risk as f64;
            tied.iter().for_each(|&row| hazards[row] += hazard);
            at_risk = at_risk.saturating_sub(tied.len());
        }
        predictors.push(&format!("cause:{code}"), indicator);
        predictors.push(&format!("hazard:{code}"), hazards);
    }
    predictors
}
