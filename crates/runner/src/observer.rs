//! What a run tells its caller.

use crate::Error;

/// Hears how a run is going, and may stop it.
pub trait Observer: Sync {
    /// This many more fits are to be computed.
    fn plan(&self, fits: u64);
    /// This many more have been.
    fn advance(&self, fits: u64);
    /// Something that the user should know.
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
