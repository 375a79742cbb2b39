//! The observed gain from treatment against the expected one, in cross-fitted groups.

use survlab_estimate::itr::GainGroup;
use survlab_report::{Interval, Panel, Plot};

use super::patients::ItrPatients;

/// Each group's observed gain with its interval, and the line on which it would be as expected.
pub fn plot(patients: &ItrPatients<'_>, groups: &[GainGroup]) -> Plot {
    let interval = |group: &GainGroup| Interval {
        at: group.expected,
        estimate: group.observed.estimate,
        lower: group.observed.lower.unwrap_or(f64::NAN),
        upper: group.observed.upper.unwrap_or(f64::NAN),
    };
    let intervals = Vec::from_iter(groups.iter().map(interval));
    // The line spans 0 too, so that slight differences between the groups look slight.
    let ends = Vec::from_iter(groups.iter().map(|group| group.expected).chain([0.0]));
    let (from, to) = survlab_core::stats::range(&ends);
    let panel = Panel::default()
        .horizontal("", 0.0)
        .intervals("Observed, with its 95% interval", intervals)
        .line("Observed = expected", [(from, from), (to, to)]);
    let title = format!(
        "Gain from {} over {}",
        patients.arm(true),
        patients.arm(false)
    );
    let axis = |kind: &str| format!("{kind} gain ({})", patients.time.name());
    Plot::new(title, axis("Expected"), axis("Observed"))
        .panel(panel)
        .caption(
            "The gain is the added mean time without an event up to the horizon. Patients are grouped by \
         the gain expected by models that were fitted without them. A group's observed gain is \
         its doubly robust average effect.",
        )
}
