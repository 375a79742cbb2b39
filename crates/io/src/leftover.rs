//! Removes output files that an earlier run wrote and the present run did not.

use std::path::Path;

/// Removes `name` from `folder` if it is one of `ours`, or lies below one. The name comes from
/// a stored list, which may have been edited.
pub fn remove_leftover(folder: &Path, name: &str, ours: &[&str]) {
    if ours.iter().any(|own| Path::new(name).starts_with(own)) && !name.contains("..") {
        // A leftover that cannot be removed does the new tables no harm.
        std::fs::remove_file(folder.join(name)).ok();
    }
}
