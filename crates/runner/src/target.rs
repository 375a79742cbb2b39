//! How many replications a study asks for: a fixed count, or as many as reach a precision.

use serde::{Deserialize, Serialize};
use survlab_core::summary::{Figure, Measure};

/// The most replications of a scenario.
pub const MOST_REPLICATIONS: u32 = 1_000_000;

/// How many replications each scenario gets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The count or, with a precision, the most.
    pub replications: u32,
    /// For each measure, the Monte Carlo SE at which a scenario stops.
    pub precision: Vec<(Measure, f64)>,
}

impl Target {
    /// The replications before a precision is first checked.
    pub const FIRST_CHECK: u32 = 200;

    /// Whether `figure` needs no more replications. A standard error from few usable fits is
    /// not believed, and a figure with none is given up.
    pub fn is_met_by(&self, figure: &Figure) -> bool {
        let enough = figure.n_used >= Self::FIRST_CHECK.into();
        let mut bounds = self.precision.iter().filter(|it| it.0 == figure.measure);
        figure.n_used == 0 || bounds.all(|&(_, most)| enough && figure.mcse <= Some(most))
    }

    /// The counts at which a scenario may stop. They are fixed in advance, so that threads and
    /// shards cannot change where it does: steps of 100, and of about a tenth beyond 2000.
    pub(crate) fn stops(&self) -> impl Iterator<Item = u32> {
        let most = self.replications;
        let first = if self.precision.is_empty() {
            most
        } else {
            Self::FIRST_CHECK
        };
        std::iter::successors(Some(first), move |&count| {
            (count < most).then(|| most.min(count + 100 * (count / 1000).max(1)))
        })
    }
}
