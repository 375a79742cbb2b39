//! Functions in the user's own R or Python files.
//!
//! `function` calls one, in a `worker` that speaks in the fields of `message`; `watch` keeps track
//! of its `sources`. A worker has a `guard` and a `console`, and waits in `idle` between calls.
//! `method` makes a method of a function, and `result` a fit of what it returned.

mod argument;
mod calls;
mod console;
mod function;
mod generator;
mod guard;
mod idle;
mod launch;
mod message;
mod method;
mod result;
mod several;
mod sources;
mod system;
mod watch;
mod worker;

pub use calls::FunctionCall;
pub(crate) use function::Function;
pub(crate) use generator::{GENERATOR_KEY, Generator, generator_of};
pub(crate) use method::{function_of, methods};
pub(crate) use several::methods_of;
pub(crate) use sources::Sources;
