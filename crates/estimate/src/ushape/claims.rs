//! What a fit may claim. Without support for a U it claims no minimum.

use survlab_core::Estimate;
use survlab_core::sample::Subjects;
use survlab_core::stats::range;

use super::{Bandwidth, Index, Questions, Screen, supports};

/// Why an estimate is not reported of anyone's patients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Withheld {
    #[error("the data do not support a U shape")]
    Unsupported,
    #[error("for this patient the fitted minimum lies outside the data")]
    OutsideData,
    /// Beyond the patients' indices the risk curve only repeats its last value.
    #[error("no patient behind the risk curve has an index near this patient's")]
    UnlikePatients,
}

/// For each of the `estimates` that follow from `index`, why it is withheld, if it is.
pub(super) fn withheld(
    estimates: &[Estimate],
    (index, screens): (&Index, &[Screen]),
    bulk: &Subjects,
    questions: &Questions,
    bandwidth: Bandwidth,
) -> Vec<Option<Withheld>> {
    let at = &questions.at;
    let of_point = |(group, (low, high)): (usize, (f64, f64))| match screens[group].supported() {
        false => Some(Withheld::Unsupported),
        true => {
            (!(low..=high).contains(&estimates[group].estimate)).then_some(Withheld::OutsideData)
        }
    };
    let mut reasons: Vec<_> = supports(bulk)
        .into_iter()
        .enumerate()
        .map(of_point)
        .collect();
    for (a, b) in questions.pairs() {
        reasons.push(reasons[a].or(reasons[b]));
    }
    reasons.resize(estimates.len(), None);

    let values = index.values(bulk);
    let ((low, high), reach) = (range(&values), bandwidth.of(&values));
    for (group, level) in index.values(at).into_iter().enumerate() {
        for (estimate, reason) in estimates.iter().zip(&mut reasons) {
            let is = |stem: &str| estimate.name == at.estimand(stem, group);
            let is_own = at.groups() == 1
                || ["a", "b0", "b1", "survival", "region_lower", "region_upper"]
                    .into_iter()
                    .any(is);
            if is_own && !screens[group].supported() {
                *reason = Some(Withheld::Unsupported);
            } else if is("survival") && !(low - reach..=high + reach).contains(&level) {
                *reason = Some(Withheld::UnlikePatients);
            }
        }
    }
    reasons
}
