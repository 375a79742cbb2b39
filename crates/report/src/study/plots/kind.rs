//! The kinds of plot that an estimand can have, and their names.

use survlab_core::Choice;
use survlab_core::summary::{Layout, Measure, View};

/// A kind of plot of one estimand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The truth and the mean estimates against the horizon.
    OverTime,
    /// A measure across the scenarios, as lines or as a forest plot.
    Measure(View, Measure),
    /// A measure across the scenarios, as a nested-loop plot.
    NestedLoop(View, Measure),
    /// Box plots of the estimates.
    Distribution,
    /// A zip plot of the intervals.
    Zip,
}

impl Kind {
    /// The kind whose [`name`](Self::name) this is.
    pub(super) fn named(name: &str) -> Option<Self> {
        let views = [View::Own, View::Paired, View::Common].into_iter();
        let pairs = views.flat_map(|view| Measure::ALL.iter().map(move |&own| (view, own)));
        let measures =
            pairs.flat_map(|(view, own)| [Self::Measure(view, own), Self::NestedLoop(view, own)]);
        let mut kinds = measures.chain([Self::OverTime, Self::Distribution, Self::Zip]);
        kinds.find(|kind| kind.name() == name)
    }

    /// What follows the estimand in the name of the plot's file.
    pub(super) fn name(self) -> String {
        match self {
            Self::OverTime => "over-time".into(),
            Self::Distribution => "distribution".into(),
            Self::Zip => "zip".into(),
            Self::NestedLoop(view, measure) => Self::Measure(view, measure).name() + "-nested-loop",
            Self::Measure(view, measure) => {
                let view = match view {
                    View::Own => "",
                    View::Paired => "-paired",
                    View::Common => "-common",
                };
                Layout::file_name(measure.name()) + view
            }
        }
    }
}

/// A plot that a report can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    /// The curves behind the solved values.
    Solved,
    /// A trial's stopping bounds.
    Bounds,
    /// A trial's cumulative chance of stopping for efficacy.
    Stopping,
    /// One measure, with a row for each estimand.
    ByEstimand(Measure),
    /// A plot of the estimand at this position.
    Estimand(usize, Kind),
}
