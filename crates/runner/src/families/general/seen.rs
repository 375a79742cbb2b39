//! What methods see of a sample, and the headings of its statistics.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

use survlab_core::Frame;
use survlab_estimate::frame::SharedOutcomes;

/// The usual names of a status column, which is 0 for a censored time. The first that exists is used.
pub(super) const STATUSES: [&str; 3] = ["cause", "event", "status"];

/// What methods see of a sample, or of one look at it.
pub(crate) struct Seen {
    pub(super) frame: Frame,
    /// The columns `time` and `event`, so that methods share one sorting of them.
    pub(super) usual: SharedOutcomes,
}

/// Interns `text`, so that each distinct heading is allocated once for the life of the program.
pub(super) fn heading(text: String) -> &'static str {
    static KEPT: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut kept = crate::locked(&KEPT);
    let heading = kept
        .get(text.as_str())
        .copied()
        .unwrap_or_else(|| text.leak());
    kept.insert(heading);
    heading
}
