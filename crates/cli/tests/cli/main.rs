//! The `survlab` binary, run as a user runs it. One test program, so that it is linked once.

mod config;
mod cure;
mod fit_input;
mod fit_itr;
mod fit_public_data;
mod fit_support;
mod fuzz;
mod harness;
mod itr_designs;
mod one_path;
mod outside;
mod outside_failures;
mod outside_sources;
mod outside_workers;
mod paper;
mod predict;
mod report;
mod resume;
mod run;
mod schema;
mod slurm;
mod stored;
mod summarise;
mod trial;
mod tutorial;
mod ushape;
