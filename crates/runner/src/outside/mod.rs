//! Methods that are a function in the user's own R or Python file.
//!
//! `method` declares them, `pool` keeps their workers, `worker` is one interpreter, `message` is
//! what crosses to it and back, and `result` reads what the function returned.

mod message;
mod method;
mod pool;
mod result;
mod warnings;
mod worker;

pub(crate) use method::methods;
pub(crate) use warnings::{count_warned_fits, restore_warning_choices};
