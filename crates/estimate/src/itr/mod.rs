//! Individualised treatment rules from censored, partly labelled data.

mod analysis;
mod ascent;
mod bandwidth;
mod censoring;
mod chain;
mod converged;
mod diagnostics;
mod effect_tests;
mod folds;
mod global;
mod hinge;
mod imputed;
mod kernel;
mod labelling;
mod learn;
mod options;
mod outcome;
mod panels;
mod perturbation;
mod protocol;
mod pseudo_outcome;
mod q_learning;
mod quantile;
mod refit;
mod rule;
mod scores;
mod smoothed_value;
mod start;
mod terms;
mod uncertainty;
mod value;

pub use analysis::{Analysis, analyse, default_horizon, fit_rule, value_of};
pub use ascent::AscentOptions;
use ascent::{Ascent, Summit};
pub use converged::{ConvergedOptions, semi_supervised, semi_supervised_with, supervised};
pub use kernel::{Imputation, KernelImputation};
pub use options::{
    CensoringModel, ImputationModel, ItrOptions, Labelling, Method, OutcomeModel, Propensity,
    Score, Search,
};
pub use perturbation::RuleFit;
pub use protocol::{Protocol, ProtocolOptions};
pub use q_learning::{QLearningOptions, q_learning};
pub use rule::Rule;
pub use scores::Scores;
pub use smoothed_value::{Numerics, SmoothedValue};
pub use start::Start;
pub use value::Values;
