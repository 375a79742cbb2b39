//! The results folder: its record of the study, and the chunks that hold every fit.

mod chunk;
mod chunks;
mod folder;
mod layout;
mod ranges;
mod tables;

pub(crate) use chunk::CellKey;
pub(crate) use chunks::Chunks;
pub use folder::{FORMAT_VERSION, Folder};
pub use ranges::Ranges;
