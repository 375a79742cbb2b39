//! The errors that stop a study. A failed fit is a result, and is not among them.

use std::io;
use std::path::Path;

/// Why a command on a study could not finish.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in a config or an argument; the text gives its place and a remedy.
    #[error("{0}")]
    Input(String),
    /// The file system refused.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was being done, and to which path.
        action: String,
        /// The system's reason.
        source: io::Error,
    },
    /// Fits are missing because their processes were killed; the text says how.
    #[error(
        "{0}, at every try. That is no failure of the method, so such fits are left missing: run \
         again with more memory or fewer --threads"
    )]
    Killed(String),
    /// The caller asked the run to stop. Finished fits are stored.
    #[error("stopped")]
    Stopped,
}

impl Error {
    /// For `map_err`: says that `verb` could not be done to `path`.
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |source| Self::Io {
            action: format!("{verb} {}", path.display()),
            source,
        }
    }
}
