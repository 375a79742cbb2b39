//! Functions in the user's own R or Python files.
//!
//! `function` calls one, in a `worker` that speaks in the fields of `message`; `watch` keeps track
//! of its `sources`. `method` makes a method of it, and `result` a fit of what it returned.

mod function;
mod generator;
mod launch;
mod message;
mod method;
mod result;
mod sources;
mod system;
mod warnings;
mod watch;
mod worker;

pub(crate) use function::Function;
pub(crate) use generator::{GENERATOR_KEY, Generator, generator_of};
pub(crate) use method::{function_of, methods};
pub(crate) use sources::Sources;
pub(crate) use warnings::{count_warned_fits, restore_warning_choices};
