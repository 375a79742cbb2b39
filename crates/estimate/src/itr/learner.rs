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

/// From a sample's working models to a rule. One that resamples in its own way makes the given
/// number of refits.
pub(super) type Learner =
    Box<dyn Fn(&Chain, usize, StreamKey) -> Result<Learned, Failure> + Send + Sync>;

/// A way to fit a rule, with its own options.
#[derive(Debug)]
pub struct LearnerEntry {
    /// Its name in studies and on the command line.
    pub name: &'static str,
    /// What it is, in one sentence.
    pub about: &'static str,
    /// Its numerics version. Raise it when the same sample and options give other bits.
    pub version: u32,
    /// Its own options, beside the [`ItrOptions`](super::ItrOptions) that all learners have.
    pub keys: Vec<Key>,
    /// Whether its rule depends on unlabelled rows.
    pub uses_unlabelled: bool,
    /// Whether it depends on the horizon.
    pub uses_horizon: bool,
    /// Whether it predicts their scores, which takes labels to be missing completely at random.
    pub imputes: bool,
    /// Whether it regenerates a paper's tables, so that a study assumes what the paper does.
    pub is_published: bool,
    /// Whether a study gives the tests beside its rule. They are the same for every learner.
    pub with_tests: bool,
    /// Its working models, unless others are set.
    pub(super) models: Models,
    pub(super) build: fn(&Given) -> Result<Learner, OptionError>,
}

impl LearnerEntry {
    /// How many leading rows of a `sample` its rule depends on.
    pub(super) fn rows_used(&self, sample: &ItrSample) -> usize {
        match self.uses_unlabelled {
            true => sample.rows(),
            false => sample.labelled(),
        }
    }

    /// A learner of the labelled rows alone.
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
    /// Positive where the rule treats.
    pub index: Additive,
    /// The covariance of its coefficients by formula. Only with one does their length mean something.
    pub covariance: Option<DMatrix<f64>>,
    /// The positions of coefficients that mean nothing, each with the reason.
    pub unsound: Vec<(usize, &'static str)>,
    pub resampling: Resampling,
    /// The steps of a smoothed search.
    pub steps: usize,
    /// Why the learner does not stand by the rule.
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
    /// Not at all: the objective is a step function, for which the bootstrap is not valid.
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
