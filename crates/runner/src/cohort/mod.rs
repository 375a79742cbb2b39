//! `cohort`: covariates from the rows of a user's table.
//!
//! The rows stay in memory. All that is stored of them is a digest, in the key of each fit.

mod attached;
mod columns;
mod reading;

pub(crate) use attached::{AttachedCohort, attach};
pub(crate) use reading::KEY;
