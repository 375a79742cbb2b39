//! Simulated survival data and their truth.
//!
//! A [`Design`] is a list of [`Variable`]s, each drawn by a [`Recipe`] from those before it. The
//! usual recipe is a [`Term`]: a formula in which a distribution, such as `normal(0, 1)`, is a
//! function. A [`Source`] evaluates them at random, for a sample, or on a lattice, for the
//! population's [`Mean`]s.

mod baseline;
mod calibration;
mod censoring;
mod cohort;
mod collinearity;
mod covariates;
pub mod cure;
mod design;
mod distribution;
pub mod episodes;
mod hazard;
mod intervention;
pub mod itr;
mod lattice;
mod law;
mod linearity;
mod looks;
mod marginal;
mod mean;
mod population;
mod recipes;
mod source;
mod tally;
mod term;
pub mod trial;
mod truth;
mod usage;
pub mod ushape;
mod variable;

pub use baseline::Baseline;
pub use calibration::{Calibration, calibrate};
pub use censoring::{Censoring, CensoringModel};
pub use cohort::{Cohort, CohortColumn};
pub use collinearity::residual_sds;
pub use covariates::CovariateModel;
pub use design::{CLUSTER, Clusters, Design};
pub use hazard::{Hazard, TIME};
pub use intervention::Intervention;
pub use looks::{Cut, Look, Looks};
pub use mean::{Event, Mean};
pub use population::{Drawn, Population};
pub use recipes::{Arrivals, Blocks, ENTRY, EffectScale, Effects, LateEffect, Recurrence, Visits};
pub use source::{POPULATION_ROWS, Source};
pub use term::{DesignError, Term};
pub use truth::{TrueValue, Truth, Truths};
pub use variable::{Domain, Recipe, Variable};
