//! The results folder: its record of the study, and the chunks that hold every fit.

mod chunk;
mod chunks;
mod editions;
mod folder;
mod layout;
mod ranges;
mod tables;

pub(crate) use chunks::Chunks;
pub(crate) use editions::Editions;
pub use editions::IfUnable;
pub use folder::{FORMAT_VERSION, Folder};
pub use ranges::Ranges;

fn write_json(path: &std::path::Path, value: &impl serde::Serialize) -> Result<(), crate::Error> {
    let json = serde_json::to_string_pretty(value).expect("plain data can be encoded") + "\n";
    survlab_io::write_atomically(path, json.as_bytes()).map_err(crate::Error::io("write", path))
}
