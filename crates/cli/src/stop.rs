//! Requests to stop: Ctrl-C, a scheduler's signal, and a package that closes our input.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use crate::error::Error;

/// The numbers of Unix's signals for Ctrl-C and for a request to end. They give the exit code on
/// every platform.
const SIGINT: u8 = 2;
const SIGTERM: u8 = 15;

/// The number of the signal that asked us to stop, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether a run will notice [`SIGNAL`], and store its fits before it ends.
static IS_HEEDED: AtomicBool = AtomicBool::new(false);

/// From here on, a request to stop sets [`requested`] instead of ending the process.
pub fn heed_requests() -> Result<(), Error> {
    if IS_HEEDED.swap(true, Ordering::SeqCst) {
        return Ok(());
    }
    catch_signals().map_err(|error| Error::Failure(format!("cannot catch signals: {error}")))
}

#[cfg(unix)]
fn catch_signals() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal.into(), SIGNAL.clone(), signal.into())?;
    }
    Ok(())
}

/// Catches Ctrl-C and Ctrl-Break.
#[cfg(windows)]
fn catch_signals() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| SIGNAL.store(SIGINT.into(), Ordering::SeqCst))
}

/// The number of the signal that has asked us to stop, if one has.
pub fn requested() -> Option<u8> {
    Some(SIGNAL.load(Ordering::SeqCst) as u8).filter(|&number| number != 0)
}

/// Stops the program as SIGTERM does on Unix, but with no signal, so that it works everywhere.
pub fn request() {
    SIGNAL.store(SIGTERM.into(), Ordering::SeqCst);
    if !IS_HEEDED.load(Ordering::SeqCst) {
        std::process::exit((128 + SIGTERM).into());
    }
}
