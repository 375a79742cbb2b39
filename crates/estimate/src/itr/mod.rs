//! Individualised treatment rules from censored, partly labelled data.
//!
//! [`analyse`] checks that a sample can support a rule, fits its working models, and hands them
//! to one of the [`learners`]. For three or more arms, [`analyse_arms`] does so for each pair.

mod additive_models;
mod adjustment;
mod analysis;
mod arms_analysis;
mod arms_rule;
mod ascent;
mod bandwidth;
mod canonical;
mod censoring;
mod chain;
mod converged;
mod cross_fit;
mod doubts;
mod effect_tests;
mod extrapolation;
mod folds;
mod gain;
mod global;
mod hinge;
mod imbalance;
mod imputed;
mod kernel;
mod labelling;
mod learner;
mod learners;
mod logistic_rule;
mod options;
mod outcome;
mod pair;
mod panels;
mod pseudo_outcome;
mod redrawn;
mod refit;
mod rule;
mod scores;
mod smoothed_value;
mod start;
mod support;
#[cfg(test)]
mod tests;
mod thresholds;
mod uncertainty;
mod value;
mod working_terms;

pub use analysis::{Analysis, RuleFit, Verdict, analyse, analyse_with_gains, fit_rule, value_of};
pub use arms_analysis::{ArmsAnalysis, ArmsFit, analyse_arms, fit_arms_rule, value_among_arms};
pub use arms_rule::{ArmChoice, ArmsRule, PairRule};
pub use chain::LEAST_PROPENSITY;
pub use doubts::Doubt;
pub use gain::{ExpectedGain, GainGroup};
pub use learner::LearnerEntry;
pub use learners::{learner_keys, learners, method_key};
pub use options::{CensoringModel, ItrOptions, Labelling, Method, OutcomeModel, Propensity};
pub use rule::Rule;
pub use support::{Horizon, ItrError};
pub use value::{ArmValues, Values};
