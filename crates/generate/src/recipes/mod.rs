//! The ways to draw a variable other than by a formula.

mod arrivals;
mod blocks;
mod effects;
mod recurrence;
mod visits;

pub use arrivals::Arrivals;
pub use blocks::{Blocks, ENTRY};
pub use effects::{EffectScale, Effects, LateEffect};
pub use recurrence::Recurrence;
pub use visits::Visits;
