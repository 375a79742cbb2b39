//! What a run tells its caller.

use crate::Error;

/// Receives a run's progress, and may stop the run.
pub trait Observer: Sync {
    /// Reports that `fits` more fits are to be computed.
    fn plan(&self, fits: u64);
    /// Reports that `fits` more fits have been computed.
    fn advance(&self, fits: u64);
    /// Reports something that the user should know.
    fn notice(&self, message: &str);
    /// Whether to store what is finished and return [`Error::Stopped`].
    fn should_stop(&self) -> bool;

    /// # Errors
    /// [`Error::Stopped`], if the run should stop.
    fn go_on(&self) -> Result<(), Error> {
        match self.should_stop() {
            true => Err(Error::Stopped),
            false => Ok(()),
        }
    }
}
