//! Finds what a folder lacks of a plan, and computes it.

mod fill;
mod pool;
mod replay;
mod run;
mod saver;
mod shard;
mod status;
mod timing;

pub(crate) use fill::{Filler, Wanted};
pub use replay::{Replay, replay};
pub use run::{RunCounts, RunOptions, run};
pub use shard::Shard;
pub use status::{ScenarioStatus, status, unfinished_shards};
pub use timing::seconds_per_replication;
