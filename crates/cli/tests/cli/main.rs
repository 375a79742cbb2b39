//! The `survlab` binary, run as a user runs it. One test program, so that it is linked once.

mod config;
mod cure;
mod fuzz;
mod harness;
mod itr_designs;
mod paper;
mod report;
mod resume;
mod run;
mod slurm;
mod summarise;
