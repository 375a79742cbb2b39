//! All the comparisons of a sample's labelled rows with its unlabelled ones.

use serde::Serialize;
use survlab_core::sample::Outcomes;
use survlab_core::{Covariates, Failure, StreamKey};

use super::{Hotelling, JamshidianJalal, MeanComparison};

/// Labelled against unlabelled rows. A test that cannot be made is serialised as null.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The comparison of each column's mean.
    pub means: Vec<MeanComparison>,
    /// Hotelling's test of all means at once.
    #[serde(serialize_with = "survlab_core::or_null")]
    pub hotelling: Result<Hotelling, Failure>,
    /// Jamshidian and Jalal's test of equal covariances, from one random imputation.
    #[serde(serialize_with = "survlab_core::or_null")]
    pub jamshidian_jalal: Result<JamshidianJalal, Failure>,
}

impl Comparison {
    /// Compares the `observed` columns, of which the first rows have `outcomes`. None if all do.
    pub fn of(observed: &Covariates, outcomes: &Outcomes, key: StreamKey) -> Option<Self> {
        (observed.rows() > outcomes.rows()).then(|| Self {
            means: MeanComparison::of(observed, outcomes.rows()),
            hotelling: Hotelling::test(observed, outcomes.rows()),
            jamshidian_jalal: JamshidianJalal::test(observed, outcomes, key.child("missingness")),
        })
    }

    /// Whether labelled and unlabelled rows differ at the 5% level, of which each joint test gets
    /// half.
    pub fn differ(&self) -> bool {
        self.hotelling.as_ref().is_ok_and(|it| it.p_value < 0.025)
            || self
                .jamshidian_jalal
                .as_ref()
                .is_ok_and(|it| it.p_value < 0.025)
    }
}
