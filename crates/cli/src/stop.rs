//! Requests to stop: Ctrl-C, a scheduler's signal, and a package that closes our input.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::Error;

/// The signals that ask a run to stop, each with the number that gives the exit code. On Windows,
/// Ctrl-C arrives as SIGINT and Ctrl-Break as SIGBREAK.
#[cfg(unix)]
const SIGNALS: [(c_int, c_int); 2] = [(SIGINT, SIGINT), (SIGTERM, SIGTERM)];
#[cfg(windows)]
const SIGNALS: [(c_int, c_int); 2] = [(SIGINT, SIGINT), (signal_hook::consts::SIGBREAK, SIGINT)];

/// The number of the signal that asked us to stop, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether a run will notice [`SIGNAL`], and store its fits before it ends.
static IS_HEEDED: AtomicBool = AtomicBool::new(false);

/// From here on, a request to stop sets [`requested`] instead of ending the process.
pub fn heed_requests() -> Result<(), Error> {
    IS_HEEDED.store(true, Ordering::SeqCst);
    for (signal, number) in SIGNALS {
        signal_hook::flag::register_usize(signal, SIGNAL.clone(), number as usize)
            .map_err(|error| Error::Failure(format!("cannot catch signals: {error}")))?;
    }
    Ok(())
}

/// The number of the signal that has asked us to stop, if one has.
pub fn requested() -> Option<u8> {
    Some(SIGNAL.load(Ordering::SeqCst) as u8).filter(|&number| number != 0)
}

/// Stops the program as SIGTERM does on Unix, but with no signal, so that it works everywhere.
pub fn request() {
    SIGNAL.store(SIGTERM as usize, Ordering::SeqCst);
    if !IS_HEEDED.load(Ordering::SeqCst) {
        std::process::exit(128 + SIGTERM);
    }
}

/// `survlab guard`, which survlab starts to end its workers should it be killed.
#[derive(clap::Args)]
pub struct Guard {
    folder: PathBuf,
}

impl Guard {
    /// The name of the subcommand.
    pub const NAME: &str = "guard";

    /// A signal to every process named survlab must not end the guard before its work is done.
    pub fn execute(self) -> Result<(), Error> {
        heed_requests()?;
        survlab_runner::guard(&self.folder);
        Ok(())
    }
}
