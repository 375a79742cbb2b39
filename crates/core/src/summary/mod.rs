//! The performance of methods over replications: what the runner computes and reports show.

mod digest;
mod measure;
mod record;
mod solved;
mod study;

pub use digest::Digest;
pub use measure::{Figure, Measure, View};
pub use record::{Record, Status};
pub use solved::{CurvePoint, Root, SearchStatus, Solution, Solved};
pub use study::{Fact, Layout, Level, MethodInfo, Performance, ScenarioSummary, StudySummary};
