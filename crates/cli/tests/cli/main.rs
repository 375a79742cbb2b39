//! The `survlab` binary, run as a user runs it. One test program, so that it is linked once.

mod cure;
mod harness;
mod itr_designs;
mod report;
mod summarise;
