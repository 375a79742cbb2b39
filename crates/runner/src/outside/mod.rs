//! Functions in the user's own R or Python files.
//!
//! `function` calls one, in a `worker` that speaks in the fields of `message`; `watch` keeps track
//! of its `sources`. A worker has a `process`, a `link` and a `console`, and waits in `idle` between
//! calls. The `guard` ends workers if survlab is killed, and `system` has what differs on Windows.
//! `method` makes a method of a function, and `result` a fit of what it returned, or `several` the
//! fits of several methods. `prompt` checks a function of a session by its `numbers`.

mod argument;
mod calls;
mod console;
mod function;
mod generator;
mod guard;
mod idle;
mod launch;
mod link;
mod message;
mod method;
mod numbers;
mod process;
mod prompt;
mod result;
mod several;
mod sources;
mod system;
mod watch;
mod worker;

pub use calls::FunctionCall;
pub(crate) use function::Function;
pub(crate) use generator::{GENERATOR_KEY, Generator, generator_of};
pub use guard::{guard, guarded_folder};
pub(crate) use method::{function_of, methods};
pub(crate) use numbers::Numbers;
pub use process::WorkerScope;
pub(crate) use several::methods_of;
pub(crate) use sources::Sources;
