//! The ways to draw a variable that no formula can say.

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
