//! Standard errors of a rule's coefficients: by bootstrap, by perturbation or by formula.

use nalgebra::DMatrix;
use survlab_core::Estimate;

use super::Rule;
use super::learner::Learned;
use crate::linalg;
use crate::resample::Refits;

/// The rule at unit length, and then its coefficients before scaling with their tests. A rule
/// whose coefficients have no scale gives the first twice.
pub(super) fn estimates(
    learned: &Learned,
    rule: &Rule,
    names: &[String],
    refits: Option<Refits<Vec<f64>>>,
) -> [Vec<Estimate>; 2] {
    let roots =
        |covariance: &DMatrix<f64>| Vec::from_iter(covariance.diagonal().iter().map(|v| v.sqrt()));
    let Some(by_formula) = &learned.covariance else {
        let covariance = refits.and_then(|mut refits| {
            refits.kept.iter_mut().for_each(|it| linalg::normalise(it));
            refits.covariance()
        });
        let direction = rule.estimates(names, covariance.as_ref().map(roots).as_deref());
        return [direction.clone(), direction];
    };
    // Resampled vectors are longer on average, so scaling each would understate the spread.
    let covariance = refits.map_or(Some(by_formula.clone()), |it| it.covariance());
    // One coefficient that means nothing spoils the length that all are divided by.
    let sound = covariance.as_ref().filter(|_| learned.unsound.is_empty());
    let direction = rule.estimates(
        names,
        sound
            .map(|it| Rule::unit_norm_se(&learned.coefficients, it))
            .as_deref(),
    );
    let errors = covariance.as_ref().map(roots);
    let coefficient = |(place, unit): (usize, &Estimate)| {
        let estimate = Estimate::new(&unit.name, learned.coefficients[place]);
        match (learned.unsound.iter().find(|it| it.0 == place), &errors) {
            (Some((_, reason)), _) => Estimate {
                flag: Some((*reason).to_owned()),
                ..estimate
            },
            (None, Some(errors)) if errors[place] > 0.0 => {
                estimate.with_se(errors[place]).with_wald_test()
            }
            _ => estimate,
        }
    };
    let coefficients = direction.iter().enumerate().map(coefficient).collect();
    [direction, coefficients]
}
