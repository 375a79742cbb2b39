//! What every way to fit a rule takes and gives.

use nalgebra::DMatrix;
use survlab_core::options::{Given, Key, OptionError};
use survlab_core::sample::ItrSample;
use survlab_core::{Failure, StreamKey};

use super::chain::Chain;
use super::doubts::Doubt;
use super::options::Models;
use crate::additive::Additive;
use crate::resample::Refits;

/// A function from a sample's working models to a rule. A learner that resamples in its own way
/// makes the given number of refits.
pub(super) type Learner =
    Box<dyn Fn(&Chain, usize, StreamKey) -> Result<Learned, Failure> + Send + Sync>;

/// A way to fit a rule, with its own options.
#[derive(Debug)]
pub struct LearnerEntry {
    /// The learner's name in studies and on the command line.
    pub name: &'static str,
    /// The learner's description in the help.
    pub about: &'static str,
    /// The learner's numerics version. Raise it when the same sample and options give other bits.
    pub version: u32,
    /// The learner's own options, beside the [`ItrOptions`](super::ItrOptions) that all learners
    /// have.
    pub keys: Vec<Key>,
    /// Whether the fitted rule depends on unlabelled rows.
    pub uses_unlabelled: bool,
    /// Whether the fitted rule depends on the horizon.
    pub uses_horizon: bool,
    /// Whether the learner imputes scores for the unlabelled rows, which assumes that labels are
    /// missing completely at random.
    pub imputes: bool,
    /// Whether the learner regenerates a paper's tables, so that a study assumes what the paper
    /// does.
    pub is_published: bool,
    /// Whether a study reports the tests of no effect and of no heterogeneity with this learner.
    /// They are the same for every learner.
    pub with_tests: bool,
    /// The learner's default working models.
    pub(super) models: Models,
    pub(super) build: fn(&Given) -> Result<Learner, OptionError>,
}

impl LearnerEntry {
    /// The number of leading rows of a `sample` on which the fitted rule depends.
    pub(super) fn rows_used(&self, sample: &ItrSample) -> usize {
        match self.uses_unlabelled {
            true => sample.rows(),
            false => sample.labelled(),
        }
    }

    /// The entry of a learner that uses only the labelled rows.
    pub(super) fn new(
        name: &'static str,
        version: u32,
        about: &'static str,
        keys: &[&[Key]],
        build: fn(&Given) -> Result<Learner, OptionError>,
    ) -> Self {
        Self {
            name,
            about,
            version,
            keys: keys.concat(),
            uses_unlabelled: false,
            uses_horizon: true,
            imputes: false,
            is_published: false,
            with_tests: false,
            models: Models::ADDITIVE,
            build,
        }
    }
}

/// A fitted rule, before any bootstrap.
#[derive(Default)]
pub(super) struct Learned {
    /// The rule's index, which is positive where the rule treats.
    pub index: Additive,
    /// The covariance of the index's coefficients, by formula. Without one, the coefficients have
    /// no meaningful scale.
    pub covariance: Option<DMatrix<f64>>,
    /// The positions of the coefficients that have no valid estimate, each with the reason.
    pub unsound: Vec<(usize, &'static str)>,
    pub resampling: Resampling,
    /// The number of steps of a smoothed search.
    pub steps: usize,
    /// Why the rule is unreliable, such as a search that did not converge.
    pub flag: Option<String>,
    pub doubt: Option<Doubt>,
}

/// How a rule is resampled.
#[derive(Default)]
pub(super) enum Resampling {
    /// The working models and the rule are fitted again to rows drawn with replacement.
    #[default]
    Bootstrap,
    /// The learner has perturbed its own objective, with these coefficients for results.
    Perturbed(Refits<Vec<f64>>),
    /// No resampling: the objective is a step function, for which the bootstrap is not valid.
    Invalid,
}

impl<T: Into<Additive>> From<T> for Learned {
    fn from(index: T) -> Self {
        Self {
            index: index.into(),
            ..Self::default()
        }
    }
}
