//! The commands on simulation studies.

mod arguments;
mod check;
mod methods;
mod new;
mod progress;
mod replay;
mod run;
mod slurm;
mod status;
mod submit;
mod tables;

pub use arguments::StudyArguments;
pub use check::Check;
pub use methods::Methods;
pub use new::New;
pub use replay::Replay;
pub use run::Run;
pub use status::Status;
pub use submit::Submit;
pub use tables::Tables;
