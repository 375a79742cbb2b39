//! Standard errors of a rule's coefficients: by bootstrap, by perturbation or by formula.

use nalgebra::DMatrix;
use survlab_core::Estimate;

use super::Rule;
use super::learner::Learned;
use crate::linalg;
use crate::resample::Refits;

/// The normalised coefficients, and then the unscaled ones. A rule whose coefficients have no scale
/// gives the first twice. Neither has p-values: a coefficient places the boundary, and is no test
/// of whether its covariate modifies the effect.
pub(super) fn estimates(
    learned: &Learned,
    rule: &Rule,
    names: &[String],
    refits: Option<&Refits<Vec<f64>>>,
) -> [Vec<Estimate>; 2] {
    let unscaled = &learned.index.coefficients;
    let roots =
        |covariance: &DMatrix<f64>| Vec::from_iter(covariance.diagonal().iter().map(|v| v.sqrt()));
    let Some(by_formula) = &learned.covariance else {
        let errors = refits.and_then(|it| distances(rule, &it.kept));
        let direction = rule.estimates(names, errors.as_deref());
        return [direction.clone(), direction];
    };
    // Resampled vectors are longer on average, so scaling each would understate the spread.
    let covariance = refits.map_or(Some(by_formula.clone()), |it| it.covariance());
    // One coefficient without a valid estimate spoils the norm by which all are divided.
    let sound = covariance.as_ref().filter(|_| learned.unsound.is_empty());
    let direction = rule.estimates(
        names,
        sound.map(|it| Rule::unit_norm_se(unscaled, it)).as_deref(),
    );
    let errors = covariance.as_ref().map(roots);
    let coefficient = |(place, unit): (usize, &Estimate)| {
        let estimate = Estimate::new(&unit.name, unscaled[place]);
        match (learned.unsound.iter().find(|it| it.0 == place), &errors) {
            (Some((_, reason)), _) => Estimate {
                flag: Some((*reason).to_owned()),
                ..estimate
            },
            (None, Some(errors)) if errors[place] > 0.0 => estimate.with_se(errors[place]),
            _ => estimate,
        }
    };
    let coefficients = direction.iter().enumerate().map(coefficient).collect();
    [direction, coefficients]
}

/// The root mean square of β̌ − β̃ in each coefficient, for refits β̌ at unit length. Their
/// spread about their own mean is too small: on the sphere they all fall short of β̃.
fn distances(rule: &Rule, refits: &[Vec<f64>]) -> Option<Vec<f64>> {
    let mut squares = vec![0.0; refits.first()?.len()];
    for refit in refits {
        let length = linalg::norm(refit);
        for ((square, value), estimate) in squares.iter_mut().zip(refit).zip(rule.coefficients()) {
            *square += (value / length - estimate).powi(2) / refits.len() as f64;
        }
    }
    Some(squares.into_iter().map(f64::sqrt).collect())
}
