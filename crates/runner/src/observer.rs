//! What a run tells its caller.

/// Hears how a run is going, and may stop it.
pub trait Observer {
    /// This many more fits are to be computed.
    fn plan(&self, fits: u64);
    /// This many more have been.
    fn advance(&self, fits: u64);
    /// Something that the user should know.
    fn notice(&self, message: &str);
    /// Whether to store what is finished and return [`Error::Stopped`](crate::Error::Stopped).
    fn should_stop(&self) -> bool;
}
