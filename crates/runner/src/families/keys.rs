//! Design keys that several families have.

use std::ops::Bound::{Excluded, Included};

use survlab_core::Choice;
use survlab_generate::{CensoringModel, CovariateModel};

use crate::config::{ConfigError, Key, Kind, Settings};

/// The most covariate values in one sample: 800 MB for each thread.
const MOST_VALUES: usize = 100_000_000;

/// The heading of the share of a sample that is censored.
pub(super) const CENSORED: &str = "censoring achieved";

pub(super) const N: Key = Key::new(
    "n",
    Kind::Count(2, 10_000_000),
    "Subjects with an outcome in each sample.",
)
.factor();

pub(super) const COVARIATES: Key = Key::new(
    "covariates",
    Kind::Table(&Kind::Formula),
    "Each covariate's distribution, as in { x1 = \"normal(0, 1)\" }; it may use earlier ones.",
);

pub(super) const CENSORING: Key = Key::new(
    "censoring",
    Kind::Number(Included(0.0), Excluded(1.0)),
    "The share of the population that is censored.",
)
.default("0")
.factor();

pub(super) const CENSORING_MODEL: Key = Key::new(
    "censoring_model",
    Kind::Choice(CensoringModel::NAMES),
    "The distribution of censoring times, whose scale is calibrated to `censoring`.",
)
.default("\"exponential\"");

pub(super) fn censoring_model(design: &Settings) -> CensoringModel {
    design.choice(CENSORING_MODEL.name)
}

/// The covariates of samples with `rows` rows, none of which may have a `reserved` name.
pub(super) fn covariates(
    design: &Settings,
    rows: usize,
    reserved: &[&str],
) -> Result<CovariateModel, ConfigError> {
    let terms = design.terms(COVARIATES.name);
    if rows * terms.len() > MOST_VALUES {
        let message = format!("a sample's rows times its covariates may be at most {MOST_VALUES}");
        return Err(design.error(N.name, message));
    }
    CovariateModel::new(terms, reserved).map_err(design.locate())
}
