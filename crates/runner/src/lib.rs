//! Monte Carlo studies: from a config to stored replications and performance measures.
//!
//! A [`Study`] is read from a config and gives a [`Plan`]. [`run`] computes what a [`Folder`]
//! lacks of that plan, and [`write_tables`] turns the folder's chunks into tables.

pub mod catalogue;
mod cohort;
pub mod columns;
mod config;
mod digest;
mod error;
mod execute;
mod failing;
mod families;
mod family;
mod halt;
mod horizons;
mod hypotheses;
mod observer;
pub mod outline;
mod outside;
pub mod performance;
mod plan;
mod prepared;
mod preview;
mod results;
mod schema;
mod setting_up;
mod sides;
mod simulator;
mod solve;
mod stated;
mod store;
mod study;
mod target;
mod truth_notes;

pub use config::report::ReportOptions;
pub use error::Error;
pub use execute::{
    Replay, RunCounts, RunOptions, ScenarioStatus, Shard, replay, run, seconds_per_replication,
    status, unfinished_shards,
};
pub use failing::FailingMethod;
pub use family::MethodEntry;
pub use observer::Observer;
pub use outside::{FunctionCall, WorkerScope, guard, guarded_folder};
pub use plan::Plan;
pub use preview::Preview;
pub use results::{write_summary, write_tables};
pub use schema::schema;
pub use setting_up::setting_up;
pub use solve::{SearchProgress, solve};
pub use stated::imprecise_truths;
pub use store::{FORMAT_VERSION, Folder, IfUnable, Ranges};
pub use study::{MOST_STUDY_BYTES, Overrides, Study};
pub use target::{MOST_REPLICATIONS, Target};

/// Locks `mutex`. A panic under any of ours leaves nothing half done.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    (mutex.lock()).unwrap_or_else(std::sync::PoisonError::into_inner)
}
