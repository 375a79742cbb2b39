//! Cox's model on a U-shape sample, whose subjects may enter late.

use survlab_core::Covariates;
use survlab_core::sample::UShapeSample;

use crate::survival::{Cox, Fault, PartialLikelihood, RegressionError, Ties};

/// The partial likelihood for designs with this many `columns`, with Efron's rule for ties.
pub(super) fn likelihood(
    sample: &UShapeSample,
    weights: Option<&[f64]>,
    columns: usize,
) -> PartialLikelihood {
    PartialLikelihood::entering(
        sample.outcomes(),
        sample.entry(),
        weights,
        Ties::Efron,
        columns,
    )
}

/// The fit of `design`. Its first `required` columns must have estimates; a later one that has
/// none, such as a rare category, is only [`lost`](Cox::lost).
pub(super) fn fit(
    sample: &UShapeSample,
    design: Covariates,
    required: usize,
) -> Result<Cox, RegressionError> {
    let overflows = |column: &Vec<f64>| !column.iter().all(|value| value.is_finite());
    if let Some(at) = design.columns().iter().position(overflows) {
        return Err(RegressionError::Covariate(
            at,
            design.names()[at].clone(),
            Fault::NotFinite,
        ));
    }
    let regression = sample
        .regression(design)
        .expect("the design is finite, with a row for each subject");
    let fit = Cox::of(&regression, Ties::Efron, false)?;
    let is_required = |error: &&RegressionError| error.position().is_none_or(|at| at < required);
    match fit.lost.iter().find(is_required) {
        Some(error) => Err(error.clone()),
        None => Ok(fit),
    }
}
