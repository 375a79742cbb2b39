//! Why a command ended early, and the exit code for it.

use std::process::ExitCode;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in a study file, a table or an argument, which the user can correct. Exit 2.
    #[error("{0}")]
    Input(String),
    /// Any failure that is not the user's mistake. Exit 1.
    #[error("{0}")]
    Failure(String),
    /// A signal asked us to stop. Exit 128 plus its number, as shells expect.
    #[error("stopped by a signal; finished fits are stored, and the same command resumes the run")]
    Signal(u8),
}

impl Error {
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::Input(_) => 2,
            Self::Failure(_) => 1,
            Self::Signal(number) => 128 + number,
        })
    }
}

impl From<survlab_runner::Error> for Error {
    fn from(error: survlab_runner::Error) -> Self {
        match error {
            survlab_runner::Error::Input(message) => Self::Input(message),
            other => Self::Failure(other.to_string()),
        }
    }
}

impl From<survlab_io::TableError> for Error {
    fn from(error: survlab_io::TableError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<survlab_core::options::OptionError> for Error {
    fn from(error: survlab_core::options::OptionError) -> Self {
        let flag = error.key.replace('_', "-");
        Self::Input(format!("--{flag} {}", error.problem))
    }
}
