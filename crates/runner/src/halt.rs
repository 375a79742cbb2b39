//! Reasons why a fit could not be made that are no fault of the method.

/// Why a fit could not be made. Unlike a failure, it is never stored.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    /// No sample could fare better, as when an interpreter is missing. It ends the run.
    Unable(String),
    /// The fit's process was killed at every try, as for want of memory. The fit stays missing.
    Killed(String),
}

impl Halt {
    /// Leaves the draw or the fit under way. The simulator catches this where it catches panics,
    /// so no family or method has to pass it on.
    pub fn raise(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }
}

impl From<Halt> for crate::Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Unable(reason) => Self::Input(reason),
            Halt::Killed(how) => Self::Killed(how),
        }
    }
}
