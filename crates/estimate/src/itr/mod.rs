//! Individualised treatment rules from censored, partly labelled data.

mod ascent;
mod bandwidth;
mod converged;
mod kernel;
mod perturbation;
mod protocol;
mod q_learning;
mod rule;
mod scores;
mod smoothed_value;
mod start;

pub use ascent::{Ascent, AscentOptions, Summit};
pub use converged::{ConvergedOptions, semi_supervised, semi_supervised_with, supervised};
pub use kernel::{Imputation, KernelImputation};
pub use perturbation::RuleFit;
pub use protocol::{Protocol, ProtocolOptions};
pub use q_learning::{QLearningOptions, interaction_model, q_learning};
pub use rule::Rule;
pub use scores::Scores;
pub use smoothed_value::{Numerics, SmoothedValue};
pub use start::Start;
