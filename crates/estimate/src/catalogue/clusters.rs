//! What few clusters do to standard errors, whatever the method.

use survlab_core::Failure;
use survlab_core::sample::TrialSample;

use super::{Fitted, Question};

/// With fewer clusters, standard errors that allow for them are too small by about 5% or more.
const FEW: usize = 30;

/// Handles a `sample` with few clusters: removes the standard errors that cannot be estimated, and warns
/// that the others are too small.
pub(super) fn review(
    sample: &TrialSample,
    question: &Question<'_>,
    fitted: &mut Fitted,
) -> Result<Option<String>, Failure> {
    if sample
        .clusters()
        .is_none_or(|clusters| clusters.iter().len() >= FEW)
    {
        return Ok(None);
    }
    withhold_errors_without_replication(sample, question.coefficients().len(), fitted)?;
    Ok(Some(format!(
        "there are fewer than {FEW} clusters, which is too few: standard errors are too small, and tests reject too often"
    )))
}

/// Removes the standard errors of between-cluster contrasts when those contrasts and a mean use up all the
/// clusters, which leaves no degrees of freedom for the variance between clusters.
fn withhold_errors_without_replication(
    sample: &TrialSample,
    coefficients: usize,
    fitted: &mut Fitted,
) -> Result<(), Failure> {
    let clusters = Vec::from_iter(sample.clusters().into_iter().flat_map(|it| it.iter()));
    let is_shared = |value: &dyn Fn(usize) -> f64| {
        (clusters.iter()).all(|rows| rows.iter().all(|&row| value(row) == value(rows[0])))
    };
    let columns = sample.regressors().columns();
    let between = Vec::from_iter((0..columns.len()).filter(|&j| is_shared(&|row| columns[j][row])));
    if clusters.len() <= between.len() + 1 {
        for (at, (_, se)) in fitted.values.iter_mut().enumerate() {
            if clusters.len() == 1 || at >= coefficients || between.contains(&(at % columns.len()))
            {
                *se = f64::NAN;
            }
        }
    }
    let are_arms = |arms: &[bool]| clusters.len() <= 2 && is_shared(&|row| f64::from(arms[row]));
    if sample.treatment().is_some_and(are_arms) {
        fitted.values.iter_mut().for_each(|(_, se)| *se = f64::NAN);
        if fitted.scores.is_some() {
            return Err(Failure::new("a test needs more than one cluster in an arm"));
        }
    }
    Ok(())
}
