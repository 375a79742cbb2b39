//! The ways to draw a variable that no formula can say.

mod arrivals;
mod blocks;
mod effects;
mod visits;

pub use arrivals::Arrivals;
pub use blocks::{Blocks, ENTRY};
pub use effects::{EffectScale, Effects, LateEffect};
pub use visits::Visits;
