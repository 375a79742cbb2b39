//! The results folder: its record of the study, the chunks that hold every fit, and its tables.

mod block;
mod chunks;
mod editions;
mod folder;
mod holdings;
mod json;
mod lock;
mod manifest;
mod ranges;
mod spot_check;
mod tables;

pub(crate) use block::Unsaved;
pub(crate) use chunks::{ChunkFile, Chunks};
pub use editions::IfUnable;
pub use folder::Folder;
pub(crate) use holdings::Holdings;
pub use manifest::FORMAT_VERSION;
pub use ranges::Ranges;
pub(crate) use tables::{REPLICATIONS, SCENARIOS, SOLVED, SUMMARY, TIMINGS};
