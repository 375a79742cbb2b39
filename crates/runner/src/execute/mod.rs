//! Finds what a folder lacks of a plan, and computes it.

mod pool;
mod replay;
mod run;
mod schedule;
mod status;
mod timing;

pub use replay::{Replay, replay};
pub use run::{RunCounts, run};
pub use schedule::Shard;
pub(crate) use schedule::{complete_replications, planned_replications};
pub use status::{ScenarioStatus, status};
pub use timing::seconds_per_replication;
