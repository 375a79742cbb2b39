//! The studies that ship with survlab, for `survlab new`.

/// Each file under `configs/`, in order of path: its path from there, with `/`, and its text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
